//! A typed table is believed.

use std::fs;
use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float16Type, Int8Type};
use arrow_array::*;
use arrow_schema::{DataType, Field, Schema};
use parquet::basic::Compression;
use trainyard_boost::model::Categories;
use trainyard_tabular::{Options, Roles};

use crate::support::*;

const THREE: [f64; 3] = [10.5, 50.5, 90.5];

#[test]
fn a_time_is_the_same_in_any_unit() {
    let days = || (0..100).map(|day| (19_000 + day) * 86_400_i64);
    let labels: Vec<f64> = (0..100).map(f64::from).collect();
    let nanos = TimestampNanosecondArray::from_iter_values(days().map(|s| s * 1_000_000_000));
    let micros = TimestampMicrosecondArray::from_iter_values(days().map(|s| s * 1_000_000));
    let model = learn(parquet(&labelled(array(nanos), &labels)));
    assert_eq!(predicted(&model, parquet(&labelled(array(micros), &labels))), labels);
}

#[test]
fn only_a_null_is_missing() {
    for word in ["None", "NA", "", " ", "nan", "?"] {
        let x = StringArray::from([Some(word), None, Some("Gold")].repeat(40));
        let table = labelled(array(x), &THREE);
        assert_eq!(predicted(&learn(parquet(&table)), table.slice(0, 3)), THREE, "{word:?}");
    }
}

#[test]
fn strings_are_categories_whatever_they_spell() {
    for words in
        [["01", "1", "001"], ["1", "2", "4+"], ["1", "1.0", " 1"], ["true", "True", "2024-01-01"]]
    {
        let plain = array(StringArray::from(words.repeat(40)));
        let coded = array(words.repeat(40).into_iter().collect::<DictionaryArray<Int8Type>>());
        for table in [plain, coded].map(|x| labelled(x, &THREE)) {
            let model = learn(parquet(&table));
            assert!(model.model().schema().categorical[&0].is_text());
            assert_eq!(predicted(&model, parquet(&table.slice(0, 3))), THREE, "{words:?}");
        }
    }
}

#[test]
fn a_categorical_of_numbers_is_categories() {
    let values = Arc::new(Int64Array::from(vec![30, 10, 99, 20]));
    let x = DictionaryArray::new(Int8Array::from([0, 1, 3].repeat(40)), values);
    let model = learn(parquet(&labelled(array(x), &THREE)));
    assert_eq!(model.model().schema().categorical[&0], Categories::SeenCodes(vec![10, 20, 30]));
    assert_eq!(predicted(&model, text("x\n30\n10\n20\n")), THREE);
}

#[test]
fn the_index_that_pandas_names_is_no_feature() {
    let count = || array(Int64Array::from_iter_values(0..120));
    let y = array(Float64Array::from(THREE.repeat(40)));
    let table = batch([("x", count()), ("y", y), ("shop", count()), ("week", count())]);
    let pandas = r#"{"index_columns": ["shop", "week", {"kind": "range"}], "columns": []}"#;
    let schema =
        table.schema().as_ref().clone().with_metadata([("pandas".to_owned(), pandas.to_owned())]);
    let table = RecordBatch::try_new(schema.into(), table.columns().to_vec()).unwrap();
    for source in [parquet(&table), table.into()] {
        let summary = regress(source, &Roles::label("y"), Options::default()).unwrap().summary;
        assert_eq!(summary.schema.feature_names.unwrap(), ["x"]);
        assert_eq!(summary.plan.ignored, ["shop", "week"]);
    }
}

#[test]
fn half_floats_and_brotli_are_read() {
    let half = <Float16Type as ArrowPrimitiveType>::Native::from_f32;
    let x = Float16Array::from([0.5, 1.5, -2.0].map(half).repeat(40));
    let bytes = parquet_bytes(&labelled(array(x), &THREE), Compression::BROTLI(Default::default()));
    assert_eq!(predicted(&learn(text(bytes)), text("x\n0.5\n1.5\n-2\n")), THREE);
}

#[test]
fn a_member_of_a_struct_is_a_column() {
    let member = Arc::new(Field::new("a", DataType::Int32, false));
    let values = vec![array(Int32Array::from([1, 2, 2].repeat(40)))];
    let present = Some([true, true, false].repeat(40).into());
    let table = labelled(array(StructArray::new(vec![member].into(), values, present)), &THREE);
    for model in [learn(parquet(&table)), learn(table.clone())] {
        assert_eq!(predicted(&model, text("x.a\n1\n2\nNA\n")), THREE);
    }
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, table: &RecordBatch| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, parquet_bytes(table, Compression::SNAPPY)).unwrap();
    };
    let part = |x: i32| labelled(array(Int32Array::from(vec![x; 3])), &[x.into()]);
    write("plain/part.10.parquet", &part(10));
    write("plain/part.2.parquet", &part(2).project(&[1, 0]).unwrap());
    write("plain/part.3.parquet", &part(3).slice(0, 0));
    fs::write(folder.path().join("plain/_SUCCESS"), "").unwrap();
    let plain = folder.path().join("plain");
    assert_eq!(predicted(&learn(&plain), &plain), [2.0, 2.0, 2.0, 10.0, 10.0, 10.0]);

    write("plain/part.4.parquet", &part(4).project(&[0]).unwrap());
    let error = regress(&plain, &Roles::label("y"), Options::default());
    assert_fails(error, "part.4.parquet: its columns are not those of the first part");

    for (city, y) in [("New%20York", 1), ("Oslo", 2), ("__HIVE_DEFAULT_PARTITION__", 3)] {
        write(&format!("keyed/city={city}/0.parquet"), &part(y).project(&[1]).unwrap());
    }
    let model = learn(folder.path().join("keyed"));
    assert_eq!(predicted(&model, text("city\nNew York\nOslo\nNA\n")), [1.0, 2.0, 3.0]);
}

#[test]
fn a_column_of_another_kind_than_the_models_is_refused() {
    let dates = labelled(array(Date32Array::from([1, 2, 3].repeat(40))), &THREE);
    let numbers = labelled(array(Int32Array::from([1, 2, 3].repeat(40))), &THREE);
    assert_fails(
        learn(dates.clone()).predict(numbers.clone()),
        "holds numbers, where dates are expected",
    );
    assert_fails(
        learn(numbers).predict(dates.clone()),
        "holds dates, but the model was trained on numbers",
    );
    let nothing = batch([("x", array(Float64Array::from(vec![f64::NAN])))]);
    assert_eq!(predicted(&learn(dates), nothing).len(), 1);
}

#[test]
fn pandas_periods_are_the_instants_at_which_they_begin() {
    let periods = |freq: &str, counts: Vec<i64>| {
        let name = ("ARROW:extension:name".to_owned(), "pandas.period".to_owned());
        let freq = ("ARROW:extension:metadata".to_owned(), format!("{{\"freq\": \"{freq}\"}}"));
        let schema =
            Schema::new(vec![Field::new("x", DataType::Int64, false).with_metadata([name, freq])]);
        parquet(
            &RecordBatch::try_new(schema.into(), vec![array(Int64Array::from(counts))]).unwrap(),
        )
    };
    let model = learn(repeated("x,y", &["2023-12-31,1", "2024-01-01,2", "2024-01-02,3"]));
    for (freq, count) in [("Y-DEC", 54), ("Q-DEC", 216), ("M", 648), ("W-SUN", 2819), ("D", 19_723)]
    {
        assert_eq!(
            predicted(&model, periods(freq, vec![count - 1, count, count + 1])),
            [1.0, 2.0, 3.0]
        );
    }
    assert_fails(model.predict(periods("B", vec![1])), "save periods of \"B\" as timestamps");
}
