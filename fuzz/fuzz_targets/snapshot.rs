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
    // A fuzzer can forge a checksum, so other words may load, but only under their own.
    let saved = snapshot::to_bytes(WORDS, &words)?;
    if saved.len() == bytes.len() && saved[0] == bytes[0] {
        assert_eq!(saved.last_chunk::<4>(), bytes.last_chunk(), "a change passed the checksum");
    }
    Ok(())
}
