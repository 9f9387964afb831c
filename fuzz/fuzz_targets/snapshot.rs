//! The frame around every snapshot: magic, kind, version, length and checksums.

#![no_main]

use trainyard_fuzz::{Outcome, input};
use trainyard_io::snapshot::{self, Kind};

trainyard_fuzz::target!(seeds, run);

const WORDS: Kind = Kind::new("words", 2);

fn seeds() -> [Vec<u8>; 1] {
    [snapshot::to_bytes(WORDS, &vec!["a", "b"]).unwrap()]
}

fn run(bytes: &[u8]) -> Outcome {
    let words: Vec<String> = snapshot::load(input(bytes)?, WORDS)?;
    assert_eq!(words, ["a", "b"], "the checksums let a change through");
    Ok(())
}
