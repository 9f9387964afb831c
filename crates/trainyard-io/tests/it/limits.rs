//! Small files that claim huge sizes, and input that never ends.

use std::io::{self, Read};

use trainyard_io::{Error, Input, Result, kaldi, npy, transcript, vocabulary};

use crate::{assert_fails, gzip, input};

/// Repeats its bytes for ever.
struct Cycle(io::Cursor<Vec<u8>>);

impl Read for Cycle {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.0.position() == self.0.get_ref().len() as u64 {
            self.0.set_position(0);
        }
        self.0.read(out)
    }
}

/// `start`, then the letter `a` without end, all inside gzip.
pub fn endless(start: &str) -> Input {
    let rest = Cycle(io::Cursor::new(gzip(vec![b'a'; 1 << 20])));
    Input::from_reader("endless", io::Cursor::new(gzip(start)).chain(rest)).unwrap()
}

#[track_caller]
pub fn assert_too_large<T>(result: Result<T>) {
    let error = result.err().expect("an error");
    assert!(matches!(error, Error::TooLarge { .. }), "{error}");
}

fn first_entry(input: Input) -> Result<(String, kaldi::Object)> {
    kaldi::Reader::open(input)?.next().unwrap()
}

#[test]
fn endless_lines_are_refused() {
    assert_too_large(first_entry(endless("")));
    assert_too_large(first_entry(endless("key [\n")));
    assert_too_large(kaldi::Script::open(endless("key ")));
    assert_too_large(transcript::read(endless("u1 "), None));
    assert_too_large(vocabulary::read(endless("{\"")));
}

#[test]
fn false_sizes_are_refused() {
    let (big, most) = (60_000i32.to_le_bytes(), i32::MAX.to_le_bytes());
    let matrix = |size: &[u8]| [b"k \0BDM \x04", size, b"\x04", size].concat();
    let compressed = [b"k \0BCM ".as_slice(), &[0; 8], &big, &big].concat();
    let ints = [b"k \0B\x04".as_slice(), &most].concat();
    assert_too_large(first_entry(input(matrix(&most))));
    for ark in [matrix(&big), compressed, ints] {
        assert_fails(first_entry(input(&ark)), "cut short");
        assert_fails(first_entry(input(gzip(&ark))), "cut short");
        assert_fails(
            first_entry(Input::from_reader("pipe", io::Cursor::new(ark)).unwrap()),
            "cut short",
        );
    }

    let array = |shape| npy::read::<f32>(input(crate::npy::file("'<f8'", "False", shape, &[])));
    assert_fails(array("(60000, 60000)"), "cut short");
    assert_too_large(array("(4294967296, 4294967296, 4294967296)"));
    assert_too_large(array("(1000000000000, 0)"));
    assert_too_large(npy::read::<f32>(input(b"\x93NUMPY\x02\0\xff\xff\xff\xff")));
}
