//! The answers that the original components should have given.

use serde::de::DeserializeOwned;
use serde_json::Value;
use trainyard_hist::{BinMapper, Column, Gradients, OrderedColumn, Storage, Sum};

fn read<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn floats(list: &Value) -> Vec<f64> {
    let float =
        |value: &Value| value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap());
    list.as_array().unwrap().iter().map(float).collect()
}

fn cases(json: &str, key: &str) -> Vec<Value> {
    let cases: Vec<Value> = read(&serde_json::from_str::<Value>(json).unwrap()[key]);
    assert!(!cases.is_empty());
    cases
}

#[test]
fn bin_bounds() {
    for case in cases(include_str!("../vectors/bin_bounds.json"), "cases") {
        let (name, expected, values) = (&case["name"], &case["expected"], floats(&case["values"]));
        let mapper = BinMapper::fit(&values, read(&case["max_bins"])).unwrap();
        assert_eq!(mapper.bounds(), floats(&expected["bounds"]), "{name}");
        let mut counts = vec![0; mapper.bounds().len()];
        values
            .iter()
            .filter(|value| !value.is_nan())
            .for_each(|&value| counts[mapper.bin(value) as usize] += 1);
        assert_eq!(counts, read::<Vec<usize>>(&expected["counts"]), "{name}");
        let found = [
            ("trivial", Value::from(mapper.is_trivial())),
            ("most_common_bin", mapper.common_bin().into()),
            ("sparse_rate", mapper.sparse_rate().into()),
        ];
        for (key, value) in found {
            assert!(expected[key].is_null() || expected[key] == value, "{name}: {key} is {value}");
        }
        assert_eq!(read::<BinMapper>(&serde_json::to_value(&mapper).unwrap()), mapper, "{name}");
    }
}

#[test]
fn storage_choice() {
    for case in cases(include_str!("../vectors/bin_bounds.json"), "storage_cases") {
        let found = Storage::choose(
            read(&case["num_bins"]),
            read(&case["sparse_rate"]),
            read(&case["allow_sparse"]),
        );
        let expected = Storage {
            sparse: read(&case["expected"]["sparse"]),
            bits: read(&case["expected"]["bits"]),
        };
        assert_eq!(found, expected, "{case}");
    }
}

#[test]
fn ordered_histograms() {
    for case in cases(include_str!("../vectors/ordered_histogram.json"), "cases") {
        let (name, bin_count, bins) =
            (&case["name"], read(&case["num_bins"]), read::<Vec<u32>>(&case["bins"]));
        let column = Column::sparse(&bins, bin_count, 0).unwrap();
        let mut ordered = OrderedColumn::new(&column).unwrap();
        let used = read::<Option<Vec<u8>>>(&case["used"]);
        let used = used.map(|flags| flags.into_iter().map(|flag| flag == 1).collect::<Vec<_>>());
        // The second tree must not see the first.
        for _ in 0..2 {
            ordered.start(read(&case["num_leaves"]), used.as_deref()).unwrap();
            for split in case["splits"].as_array().unwrap() {
                let marks: Vec<u8> = read(&split["marks"]);
                ordered
                    .split(
                        read(&split["leaf"]),
                        read(&split["right_leaf"]),
                        &marks,
                        read(&split["mark"]),
                    )
                    .unwrap();
            }
        }
        let (gradients, hessians): (Vec<f32>, Vec<f32>) =
            (read(&case["gradients"]), read(&case["hessians"]));
        for (leaf, expected) in case["expected"]["leaves"].as_array().unwrap().iter().enumerate() {
            let entries = ordered.entry_rows(leaf).unwrap();
            assert_eq!(entries, read::<Vec<u32>>(&expected["nonzero_rows"]), "{name}");
            assert_eq!(entries.len(), expected["nonzero_count"], "{name}");
            for (hessians, hessian_key) in [(Some(&hessians[..]), "hessian"), (None, "count")] {
                let (gradients, rows) = (
                    Gradients::new(&gradients, hessians).unwrap(),
                    read::<Vec<u32>>(&expected["rows"]),
                );
                let mut sums = vec![Sum::default(); bin_count];
                ordered
                    .add_histogram(leaf, &gradients, gradients.sum(&rows).unwrap(), &mut sums)
                    .unwrap();
                let totals = || sums.iter().map(|&sum| gradients.scale().totals(sum));
                assert!(
                    totals().map(|bin| bin.gradient).eq(floats(&expected["gradient"])),
                    "{name}"
                );
                assert!(
                    totals().map(|bin| bin.hessian).eq(floats(&expected[hessian_key])),
                    "{name}"
                );
                assert!(
                    totals().map(|bin| bin.count as f64).eq(floats(&expected["count"])),
                    "{name}"
                );
                for plain in [&column, &Column::dense(&bins, bin_count).unwrap()] {
                    let mut again = vec![Sum::default(); bin_count];
                    plain.add_histogram(&rows, &gradients, &mut again).unwrap();
                    assert_eq!(again, sums, "{name}");
                }
            }
        }
    }
}
