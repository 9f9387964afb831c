//! Transcripts in every format, scored against themselves in another order.

#![no_main]

use trainyard_ctc::score::Scorer;
use trainyard_fuzz::{Outcome, input};
use trainyard_io::transcript;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 6] {
    [
        "utt1 the cat sat\nutt2\n",
        "the { cat / @ } sat (a-1)\n(uh) yes (a-2)\n",
        ";; note\nrec A 0.5 0.2 the 0.9\nrec A 0.1 0.3 cat\n",
        "{\"id\": \"a\", \"text\": \"gr\\u00f6\u{df}e\"}\n{\"id\": 2, \"text\": \"\"}\n",
        "id\ttext\r\na\tthe cat\r\n",
        "\u{feff}the cat sat\n\non the mat",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let transcript = transcript::read(input(bytes)?, None)?;
    let texts: Vec<_> = transcript.utterances().map(|utterance| utterance.text).collect();
    let reversed: Vec<_> = texts.iter().rev().collect();
    Scorer::default().score(&texts, &reversed)?.to_string();
    Ok(())
}
