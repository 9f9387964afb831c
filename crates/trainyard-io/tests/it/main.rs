//! Tests of the public interface.

#[cfg(feature = "table")]
mod csv;
mod data;
mod files;
mod kaldi;
#[cfg(feature = "table")]
mod libsvm;
mod limits;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod snapshot;
mod transcript;
mod vocabulary;

use std::io::Write;

use proptest::test_runner::{Config, RngSeed};
use trainyard_io::{Input, Result};

fn input(bytes: impl AsRef<[u8]>) -> Input {
    named("sample", bytes)
}

fn named(name: &str, bytes: impl AsRef<[u8]>) -> Input {
    Input::from_bytes(name, bytes.as_ref()).unwrap()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let Err(error) = result else { panic!("expected an error with {expected:?}") };
    assert!(error.to_string().contains(expected), "{expected:?} is not in: {error}");
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
