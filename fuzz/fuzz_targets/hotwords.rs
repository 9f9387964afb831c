//! Files of hotwords, used to decode with each kind of vocabulary.

#![no_main]

use ndarray::Array2;
use trainyard_ctc::{Scores, Vocabulary, WordSearch};
use trainyard_fuzz::{Outcome, input};
use trainyard_speech::HotwordFile;

trainyard_fuzz::target!(seeds, run);

const VOCABULARIES: [&str; 4] =
    ["<pad> | A B É '", "<blk> ▁a ▁ a B , <0xE4> <0xBA>", "[PAD] a b ##a ##b", "<blank> a b 人"];

fn seeds() -> [&'static str; 3] {
    ["a\nab ba\t2.5\r\n\nb\t-3\n", "\u{feff}Bé’a, b-a\n", "人a\t1e1\n"]
}

fn run(bytes: &[u8]) -> Outcome {
    let file = HotwordFile::read(input(bytes)?, None)?;
    for tokens in VOCABULARIES {
        let vocabulary = Vocabulary::new(tokens.split(' ')).unwrap();
        let Ok(search) = file.apply(WordSearch::without_model(&vocabulary)) else { continue };
        let shape = (8, vocabulary.tokens().len());
        let logits = Array2::from_shape_fn(shape, |(frame, class)| (frame * class % 3) as f32);
        let found = search.decode(Scores::logits(&logits)).unwrap();
        assert!(found[0].score().is_finite());
    }
    Ok(())
}
