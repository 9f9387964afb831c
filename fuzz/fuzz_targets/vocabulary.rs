//! Vocabularies in every format, used to turn labels into text and back.

#![no_main]

use trainyard_ctc::Vocabulary;
use trainyard_fuzz::{Outcome, input};

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 6] {
    [
        "<blank>\n|\na\nb\n",
        "<blk> 0\n\u{2581}the 1\n<0x41> 2\ns 3\n",
        r###"{"[PAD]": 0, "the": 1, "##s": 2}"###,
        r#"{"tur": {"<pad>": 0, "|": 1, "a": 2}}"#,
        "token,id\n<blank>,0\n\",\",1\n",
        r#"["<pad>", " ", "a", "<unk>"]"#,
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let vocabulary = Vocabulary::new(trainyard_io::vocabulary::read(input(bytes)?)?)?;
    let labels = (0..vocabulary.tokens().len()).filter(|&label| label != vocabulary.blank());
    vocabulary.labels(&vocabulary.text(&labels.collect::<Vec<_>>())?)?;
    Ok(())
}
