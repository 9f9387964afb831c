use std::io::{Cursor, Write};

use ndarray::{Array3, array};
use trainyard_io::{Output, npy, sequences};
use zip::write::SimpleFileOptions;

use crate::{assert_fails, gzip, input, named};

pub fn file(description: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text =
        format!("{{'descr': {description}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\0".as_slice(), &(text.len() as u16).to_le_bytes(), text.as_bytes(), data]
        .concat()
}

#[test]
fn any_order_and_type_gives_row_major_values() {
    let fortran = file("'>i2'", "True", "(2, 2)", &[0, 1, 0, 2, 255, 253, 1, 0]);
    let read = npy::read::<f32>(input(gzip(fortran))).unwrap();
    assert_eq!(read.as_slice().unwrap(), [1.0, -3.0, 2.0, 256.0]);
    let halves = file("'<f2'", "False", "(4,)", &[0, 0x3c, 1, 0, 0, 0xfc, 0xff, 0x7b]);
    let expected = array![1.0, 2f64.powi(-24), f64::NEG_INFINITY, 65504.0];
    assert_eq!(npy::read::<f64>(input(halves)).unwrap(), expected.into_dyn());
}

#[test]
fn integers_are_exact_or_refused() {
    let read =
        |value: f32| npy::read::<u8>(input(file("'<f4'", "False", "()", &value.to_le_bytes())));
    assert_eq!(read(3.0).unwrap().first(), Some(&3));
    for value in [0.5, -1.0, 256.0, f32::NAN, f32::INFINITY] {
        assert_fails(read(value), "not a whole number that fits u8");
    }
}

#[test]
fn other_contents_are_refused() {
    let read = |description, data: &[u8]| {
        npy::read::<f32>(input(file(description, "False", "(1,)", data)))
    };
    assert_fails(read("'|O'", &[]), "pickled");
    assert_fails(read("[('a', '<f4')]", &[]), "records");
    assert_fails(read("'<c8'", &[]), "\"<c8\" is not supported");
    assert_fails(read("'<f4'", &[0; 3]), "cut short");
    assert_fails(read("'<f4'", &[0; 5]), "more data");
    assert_fails(npy::read::<f32>(input("a,b")), "not an npy file");
}

#[test]
fn written_files_have_the_standard_header() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    npy::write(&path, array![7i32].view()).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    let header =
        b"\x93NUMPY\x01\0\x76\0{'descr': '<i4', 'fortran_order': False, 'shape': (1,), }  ";
    assert!(bytes.starts_with(header));
    assert_eq!(bytes[126..], *b" \n\x07\0\0\0");

    let cube = Array3::from_shape_fn((2, 3, 4), |(a, b, c)| (a * 100 + b * 10 + c) as f64);
    npy::write(&path, cube.t()).unwrap();
    assert_eq!(npy::read::<f64>(&path).unwrap(), cube.t().into_dyn());
}

#[test]
fn a_stream_must_fill_its_shape() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.npy");
    let write = |pieces: usize| {
        let mut writer = npy::Writer::new(Output::create(&path)?, &[2, 2])?;
        (0..pieces).try_for_each(|piece| writer.write(&[piece as u8, 9]))?;
        writer.commit()
    };
    assert_fails(write(1), "holds 4 values, but 2");
    assert_fails(write(3), "holds 4 values, but 6");
    assert!(!path.exists());
    write(2).unwrap();
    assert_eq!(npy::read::<u8>(&path).unwrap(), array![[0, 9], [1, 9]].into_dyn());
}

#[test]
fn sequences_come_from_any_container() {
    let read = |input| sequences::matrices::<f32>(input)?.collect::<Result<Vec<_>, _>>();
    let entry = |key: &str, value| (key.to_owned(), array![[value]]);
    let single = file("'|u1'", "False", "(1, 1)", &[4]);
    assert_eq!(read(named("dir/my take.npy", &single)).unwrap(), [entry("my_take", 4.0)]);
    let batch = file("'|u1'", "False", "(2, 1, 1)", &[4, 5]);
    assert_eq!(read(named("b.npy", batch)).unwrap(), [entry("b-0", 4.0), entry("b-1", 5.0)]);
    assert_eq!(read(input("k [\n 4 ]\n")).unwrap(), [entry("k", 4.0)]);
    assert_fails(read(input(file("'|u1'", "False", "(1,)", &[4]))), "expected 2 axes");

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["z.npy", "a.npy"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&single).unwrap();
    }
    zip.start_file("my batch.npy", SimpleFileOptions::default()).unwrap();
    zip.write_all(&file("'|u1'", "False", "(2, 1, 1)", &[4, 5])).unwrap();
    let npz = zip.finish().unwrap().into_inner();
    assert_eq!(
        read(input(&npz)).unwrap(),
        [entry("z", 4.0), entry("a", 4.0), entry("my_batch-0", 4.0), entry("my_batch-1", 5.0)]
    );
    assert_fails(read(input(&npz[..npz.len() - 30])), "not a whole npz");

    let labels = named("t.npy", file("'<i8'", "False", "(1,)", &7i64.to_le_bytes()));
    assert_eq!(sequences::int_vectors(labels).unwrap().next().unwrap().unwrap().1, [7]);
}

#[test]
fn kaldi_specifiers_are_stripped() {
    for (given, path) in [("ark:-", "-"), ("scp,s,cs:a.scp", "a.scp"), ("c:a.ark", "c:a.ark")] {
        assert_eq!(sequences::strip_specifier(given.as_ref()).to_str(), Some(path));
    }
}
