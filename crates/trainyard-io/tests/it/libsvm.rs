use std::fmt::Write;

use trainyard_io::Result;
use trainyard_io::table::libsvm::{Reader, Sparse};
use trainyard_io::table::{self, Numbers, Opened, Options};

use crate::limits::{assert_too_large, endless};
use crate::{assert_fails, input, utf16};

fn read(text: impl AsRef<[u8]>) -> Result<Sparse> {
    match table::open(input(text), &Options::default())? {
        Opened::Sparse(reader) => reader.read(),
        Opened::Columns(reader) => panic!("taken for CSV: {reader:?}"),
    }
}

#[test]
fn every_way_of_writing_gives_the_same_rows() {
    let clean = "-1\n1 0:0.5 3:2\n1 1:-4\n";
    let texts = [
        clean.to_owned(),
        clean.replace(' ', "\t").replace('\n', " \r\n\r\n"),
        "# made by hand\n-1\n+1 qid:7 3:2e0 0:.5 # note\n1.0 qid:7 1:-4".to_owned(),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf16(clean)]) {
        let Sparse { labels, offsets, indices, values, columns, .. } = read(file).unwrap();
        assert_eq!(
            (labels, offsets, indices),
            (vec![-1.0, 1.0, 1.0], vec![0, 0, 2, 3], vec![0, 3, 1])
        );
        assert_eq!((values, columns), (Numbers::F32(vec![0.5, 2.0, -4.0]), 4));
    }
}

#[test]
fn narrowing_drops_the_entries_past_the_end() {
    let mut sparse = read("1 0:1 5:2\n1 7:3\n1 1:4 2:5\n").unwrap();
    sparse.set_columns(2);
    assert_eq!((sparse.offsets, sparse.indices), (vec![0, 1, 1, 2], vec![0, 1]));
    assert_eq!(sparse.values, Numbers::F32(vec![1.0, 4.0]));
}

#[test]
fn chunks_join_up_to_the_whole() {
    let mut text = String::new();
    (0..50_000).for_each(|row| writeln!(text, "{row} {}:{row}.1", row % 9).unwrap());
    let whole = read(&text).unwrap();
    assert!(whole.labels.iter().copied().eq((0..50_000).map(f64::from)));
    let chunks: Vec<_> =
        Reader::open(input(&text)).unwrap().chunks(100).map(Result::unwrap).collect();
    assert!(chunks.len() > 1);
    assert!(
        chunks.into_iter().flat_map(|chunk| chunk.values.into_f64()).eq(whole.values.into_f64())
    );
    assert_fails(read(text + "1 2:x\n"), "line 50001: \"x\" is not a number");
}

#[test]
fn faults_name_their_line() {
    assert_fails(read("1 1:1\n1 2:1 2:3\n"), "line 2: the index 2 appears twice");
    assert_fails(read("1 1:1\n\n1 -2:1\n"), "line 3: expected index:value");
    assert_fails(read("1,2 1:1\n"), "line 1: \"1,2\" is not a number");
    assert_too_large(read("1 99999999999999999999999:1\n"));
    assert_too_large(Reader::open(endless("1 1:")).unwrap().read());
}
