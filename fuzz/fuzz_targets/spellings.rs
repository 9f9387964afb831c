//! Files of spellings, which each normaliser then applies to the file's own text.

#![no_main]

use trainyard_fuzz::{Outcome, input};
use trainyard_score::{Normalize, Options, Scorer};
use trainyard_speech::SpellingsFile;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 3] {
    [
        "{\"colour\": \"color\", \"mm\": \"hmm\",\n\"flyer / flier\": \"\"}",
        "# pairs\r\ngrey gray\r\nall right\talright\r\ner\t\r\n",
        "\u{feff}O.K. okay\nStra\u{df}e street\ntwenty one\t21\n",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let file = SpellingsFile::read(input(bytes)?)?;
    let text = String::from_utf8_lossy(bytes);
    for normalize in Normalize::ALL {
        let mut scorer = file.apply(Scorer::new(Options { normalize, ..Options::default() }))?;
        let words = scorer.normalize(&text).split_whitespace().count();
        assert_eq!(scorer.align(&text, "").unwrap().counts().deletions, words as u64);
    }
    Ok(())
}
