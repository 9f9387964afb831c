use serde::{Deserialize, Serialize};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::{Error, Result};

use crate::{assert_fails, input};

const KIND: Kind = Kind::new("example", 1);
/// Never overwrite this file: it is what users have on disk.
const GOLDEN: &[u8] = include_bytes!("../golden/example-v1.snapshot");

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct State {
    name: String,
    counts: Vec<u64>,
    rate: Option<f64>,
}

fn state() -> State {
    State { name: "é".into(), counts: vec![1, 300], rate: Some(0.5) }
}

fn load(bytes: &[u8]) -> Result<State> {
    snapshot::load(input(bytes), KIND)
}

#[test]
fn the_layout_is_fixed() {
    assert_eq!(load(GOLDEN).unwrap(), state());
    let folder = tempfile::tempdir().unwrap();
    snapshot::save(folder.path().join("state"), KIND, &state()).unwrap();
    assert_eq!(std::fs::read(folder.path().join("state")).unwrap(), GOLDEN);
}

#[test]
fn every_cut_is_truncation() {
    for length in 1..GOLDEN.len() {
        assert!(matches!(load(&GOLDEN[..length]), Err(Error::Truncated { .. })), "{length}");
    }
}

#[test]
fn every_flipped_bit_is_damage() {
    for bit in 0..GOLDEN.len() * 8 {
        let mut bytes = GOLDEN.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(load(&bytes), Err(Error::Checksum { .. })), "{bit}");
    }
}

#[test]
fn other_faults_have_their_own_messages() {
    let saved = |kind| snapshot::to_bytes(kind, &state()).unwrap();
    assert_fails(load(&saved(Kind::MODEL)), "of kind \"model\", where \"example\"");
    assert_fails(load(&saved(Kind::new("example", 2))), "newer");
    assert_fails(load(&saved(Kind::new("example", 0))), "version 0");
    assert_fails(load(b"tree\nversion=v4\n"), "not a trainyard snapshot");
    assert_fails(load(&[GOLDEN, b"x"].concat()), "more data");
    assert_fails(load(&snapshot::to_bytes(KIND, &(state(), 1u8)).unwrap()), "left over");
    assert_fails(load(&snapshot::to_bytes(KIND, &(1u64 << 40)).unwrap()), "announces more");
}

#[test]
fn an_older_version_of_a_users_kind_opens_for_migrating() {
    let later = Kind::new("example", 3);
    assert_fails(snapshot::load::<State>(input(GOLDEN), later), "version 1, older than 3");
    let opened = snapshot::open(input(GOLDEN), later).unwrap();
    assert_eq!(opened.version(), 1);
    assert_eq!(opened.decode::<State>().unwrap(), state());
    assert_fails(snapshot::open(input(GOLDEN), Kind::new("example", 0)), "newer");
}
