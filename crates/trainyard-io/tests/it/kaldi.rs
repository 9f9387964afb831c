use std::fs;

use ndarray::{Array2, array};
use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_io::kaldi::{Compression, Encoding, Object, Reader, Script, Writer};
use trainyard_io::{Error, IntoInput, Result};

use crate::{assert_fails, gzip, input, seeded};

fn entries(input: impl IntoInput) -> Result<Vec<(String, Object)>> {
    Reader::open(input)?.collect()
}

fn written(encoding: Encoding, fill: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path().join("ark"), encoding)?;
    fill(&mut writer)?;
    writer.commit()?;
    Ok(fs::read(folder.path().join("ark")).unwrap())
}

fn ramp(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| (row * 10 + column) as f32)
}

#[test]
fn text_and_binary_mix_and_keys_repeat() {
    let ark = b"a  [\n  1 2 \n  3 1e-05 ]\na \0BFV \x04\x01\0\0\0\0\0\x80\x3fv  [ -inf 2 ]\r\n\
                e  [ ]\ni 1 -2 \nnone \nbare\n";
    let objects: Vec<_> = entries(input(ark)).unwrap().into_iter().map(|entry| entry.1).collect();
    let expected = [
        Object::DoubleMatrix(array![[1.0, 2.0], [3.0, 1e-5]]),
        Object::Vector(vec![1.0]),
        Object::DoubleVector(vec![f64::NEG_INFINITY, 2.0]),
        Object::DoubleVector(vec![]),
        Object::Ints(vec![1, -2]),
        Object::Ints(vec![]),
        Object::Ints(vec![]),
    ];
    assert_eq!(objects, expected);
}

#[test]
fn bad_entries_are_named() {
    assert_fails(entries(input("k [\n1 2\n3 ]\n")), "entry \"k\": row 2 has 1 values");
    assert_fails(entries(input("k [\n1 x ]\n")), "\"x\" is not a number");
    assert_fails(entries(input("k [\n1 2\n")), "cut short");
    assert_fails(entries(input(b"k \0BFM \x04\xff\xff\xff\xff")), "negative");
    assert_fails(entries(input(b"k \0B<Nnet3>")), "no matrix");
    assert_fails(
        Reader::open(input("k 1 2\n")).unwrap().matrices::<f32>().next().unwrap(),
        "integers",
    );
}

#[test]
fn an_empty_compressed_matrix_takes_twenty_bytes() {
    let ark = [b"e \0BCM ".as_slice(), &[0; 20], b"next 7\n"].concat();
    let read = entries(input(ark)).unwrap();
    assert_eq!(read[0].1, Object::Matrix(Array2::zeros((0, 0))));
    assert_eq!(read[1], ("next".to_owned(), Object::Ints(vec![7])));
}

#[test]
fn every_cut_of_a_binary_entry_is_an_error() {
    for encoding in [Encoding::Binary, Encoding::Compressed(Compression::Auto)] {
        let ark =
            written(encoding, |writer| writer.write_matrix("key", ramp(9, 2).view())).unwrap();
        for length in 1..ark.len() {
            assert_fails(entries(input(&ark[..length])), "cut short");
        }
    }
}

#[test]
fn what_cannot_be_read_back_is_not_written() {
    assert_fails(written(Encoding::Binary, |writer| writer.write_ints("a b", &[1])), "one word");
    let lossy = Encoding::Compressed(Compression::Auto);
    let nan = array![[1.0, f32::NAN]];
    assert_fails(written(lossy, |writer| writer.write_matrix("k", nan.view())), "finite");
}

#[test]
fn scripts_read_ranges_in_any_order() {
    let compressed = Encoding::Compressed(Compression::TwoBytes);
    for (name, encoding) in
        [("a.ark", Encoding::Text), ("a.gz", Encoding::Binary), ("a", compressed)]
    {
        let folder = tempfile::tempdir().unwrap();
        let (ark, scp) = (folder.path().join(name), folder.path().join("list"));
        let mut writer = Writer::with_script(&ark, &scp, encoding).unwrap();
        writer.write_matrix("utt1", ramp(12, 4).view()).unwrap();
        writer.write_ints("utt2", &[5]).unwrap();
        writer.commit().unwrap();
        assert_eq!(entries(&scp).unwrap(), entries(&ark).unwrap());
        let mut script = Script::open(&scp).unwrap();
        for index in [1, 0, 1] {
            assert_eq!(script.read(index).unwrap(), entries(&ark).unwrap()[index].1);
        }

        let part = |range: &str| {
            fs::write(&scp, format!("k {name}:5{range}\n")).unwrap();
            let matrix = Script::open(&scp)?.read(0)?.into_matrix::<f32>().unwrap();
            Ok((matrix.dim(), matrix[[0, 0]].round()))
        };
        assert_eq!(part("[3:5]").unwrap(), ((3, 4), 30.0));
        assert_eq!(part("[0:1,2:3]").unwrap(), ((2, 2), 2.0));
        assert_eq!(part("[:,1:2]").unwrap(), ((12, 2), 1.0));
        assert_eq!(part("[10:14]").unwrap(), ((2, 4), 100.0));
        for range in ["[10:15]", "[12:12]", "[5:3]", "[3]", "[3:]", "[:,0:4]"] {
            assert_fails(part(range), "list, line 1");
        }
    }
}

#[test]
fn commands_are_refused() {
    for line in ["k echo hello |", "k echo hello |  ", "k echo hello |[0:1]", "k | cat"] {
        assert!(matches!(entries(input(line)), Err(Error::Command { .. })), "{line}");
    }
}

/// The `CM` formula, one value at a time.
fn plain_decoding(body: &[u8], (rows, columns): (usize, usize)) -> Array2<f64> {
    let float = |at: usize| f64::from(f32::from_le_bytes(body[at..at + 4].try_into().unwrap()));
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        let [a, b, c, d] = [0, 2, 4, 6].map(|at| {
            let at = 16 + column * 8 + at;
            float(0) + float(4) * f64::from(u16::from_le_bytes([body[at], body[at + 1]])) / 65535.0
        });
        match f64::from(body[16 + columns * 8 + column * rows + row]) {
            v @ ..=64.0 => a + (b - a) * v / 64.0,
            v @ ..=192.0 => b + (c - b) * (v - 64.0) / 128.0,
            v => c + (d - c) * (v - 192.0) / 63.0,
        }
    })
}

fn matrices() -> impl Strategy<Value = Array2<f32>> {
    (1..150usize, 1..40usize).prop_flat_map(|shape| {
        prop::collection::vec(-10.0f32..10.0, shape.0 * shape.1)
            .prop_map(move |values| Array2::from_shape_vec(shape, values).unwrap())
    })
}

#[test]
fn quantile_codes_decode_as_the_format_says_in_every_shape() {
    at_every_level(decode_every_shape);
}

fn decode_every_shape() {
    let sizes = [1usize, 7, 16, 17, 40];
    for (rows, columns) in sizes.into_iter().flat_map(|rows| sizes.map(|columns| (rows, columns))) {
        let ends = |column: usize| [0, 1000, 3000, 9000].map(|end| end + 7 * column as u16);
        let code = |row: usize, column: usize| (row * 37 + column * 11) as u8;
        let mut ark = [b"k \0BCM ".as_slice(), &[0; 4], &65535f32.to_le_bytes()].concat();
        ark.extend([rows, columns].into_iter().flat_map(|size| (size as u32).to_le_bytes()));
        ark.extend((0..columns).flat_map(ends).flat_map(u16::to_le_bytes));
        ark.extend((0..columns).flat_map(|column| (0..rows).map(move |row| code(row, column))));
        let expected = Array2::from_shape_fn((rows, columns), |(row, column)| {
            let ([a, b, c, d], code) = (ends(column).map(f64::from), f64::from(code(row, column)));
            match code {
                ..=64.0 => a + (b - a) * code / 64.0,
                ..=192.0 => b + (c - b) * (code - 64.0) / 128.0,
                _ => c + (d - c) * (code - 192.0) / 63.0,
            }
        });
        let found = entries(input(ark)).unwrap().remove(0).1.into_matrix::<f64>().unwrap();
        assert!((found - expected).iter().all(|gap| gap.abs() < 0.01), "{rows} by {columns}");
    }
}

#[test]
fn lent_matrices_are_the_owned_ones() {
    let lent = |ark: &[u8]| -> Result<_> {
        let mut all = Vec::new();
        Reader::open(input(ark))?.for_each_matrix(|key, matrix| {
            all.push((key.to_owned(), matrix.to_owned()));
            Ok::<_, Error>(())
        })?;
        Ok(all)
    };
    for encoding in [Encoding::Binary, Encoding::Text, Encoding::Compressed(Compression::Auto)] {
        let fill = |writer: &mut Writer| {
            let mut sizes = [3, 900, 0, 2, 700].into_iter();
            sizes.try_for_each(|rows| writer.write_matrix(&rows.to_string(), ramp(rows, 9).view()))
        };
        let ark = written(encoding, fill).unwrap();
        let owned: Result<Vec<_>> = Reader::open(input(&ark)).unwrap().matrices().collect();
        assert_eq!(lent(&ark).unwrap(), owned.unwrap());
        assert_fails(lent(&ark[..ark.len() - 3]), "entry \"700\": the file is cut short");
    }
    assert_fails(lent(b"k 1 2\n"), "expected a matrix");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..seeded() })]

    #[test]
    fn exact_encodings_round_trip(matrix in matrices(), double: f64, ints: Vec<i32>) {
        for encoding in [Encoding::Binary, Encoding::Text] {
            let ark = written(encoding, |writer| {
                writer.write_matrix("m", matrix.t())?;
                writer.write_vector("v", &[double])?;
                writer.write_ints("i", &ints)
            })?;
            let mut objects = entries(input(gzip(ark)))?.into_iter().map(|entry| entry.1);
            prop_assert_eq!(objects.next().unwrap().into_matrix::<f32>().unwrap(), matrix.t());
            prop_assert_eq!(objects.next().unwrap(), Object::DoubleVector(vec![double]));
            prop_assert_eq!(&objects.next().unwrap().into_ints().unwrap(), &ints);
        }
    }

    #[test]
    fn compression_loses_at_most_a_step_and_the_same_at_every_level(matrix in matrices()) {
        let forms =
            [(Compression::Quantiles, 63.0), (Compression::OneByte, 255.0), (Compression::TwoBytes, 65535.0)];
        for (form, steps) in forms {
            let ark = written(Encoding::Compressed(form), |w| w.write_matrix("k", matrix.view()))?;
            let decode = || entries(input(&ark)).unwrap().remove(0).1.into_matrix::<f32>().unwrap();
            let read = decode();
            at_every_level(|| assert_eq!(decode().mapv(f32::to_bits), read.mapv(f32::to_bits)));
            prop_assert!((&read - &matrix).iter().all(|error| error.abs() <= 20.0 / steps));
            if form == Compression::Quantiles {
                let errors = plain_decoding(&ark[7..], matrix.dim()) - read.mapv(f64::from);
                prop_assert!(errors.iter().all(|error| error.abs() < 1e-5));
            }
        }
    }
}
