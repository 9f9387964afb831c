//! One row of named values, and columns that are copied to the output.

use arrow_array::{Date32Array, Int64Array};
use trainyard_io::Output;
use trainyard_tabular::predict::{Request, to_csv};
use trainyard_tabular::{Predictor, Result, Roles, Source, Value};

use crate::support::*;

fn model() -> Predictor {
    learn(repeated(
        "Unit Price,since,plan,y",
        &["1,2024-01-01,a,1", "2,2024-01-01,a,2", "1,2024-06-01,a,3", "1,2024-01-01,b,4"],
    ))
}

#[test]
fn a_row_goes_by_name_and_is_checked() {
    fn is_shareable<T: Send + Sync + 'static>(_: &T) {}
    let model = model();
    is_shareable(&model);
    let predict = |price: Value, since: Value| {
        let row =
            [("plan", "A".into()), ("other", 0.into()), ("since", since), ("unit_price", price)];
        model.predict_row(row).map(|values| rounded(values[0]))
    };
    assert_eq!(predict(2.0.into(), "2024-01-01".into()).unwrap(), 2.0);
    assert_eq!(predict("1".into(), "2030-01-01 10:00".into()).unwrap(), 3.0);
    assert_fails(
        predict("cheap".into(), Value::Missing),
        "\"Unit Price\" is \"cheap\", but must be a plain number",
    );
    assert_fails(predict(1.into(), 19_000.into()), "\"since\" is \"19000\", but must be a date");
    assert_fails(predict(1.into(), "01/02/2024".into()), "beyond doubt");
    assert_fails(model.predict_row([("plan", "a")]), "no column \"Unit Price\"");
    assert_fails(model.predict_row([("plan", "a"), ("Plan", "b")]), "\"Plan\" fits more than one");
}

fn kept(model: &Predictor, table: impl Into<Source>, keep: &[&str]) -> Result<Vec<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let request = Request { keep: strings(keep), ..Request::default() };
    to_csv(model.model(), table, &request, Output::create(file.path())?, |_| {})?;
    let written = std::fs::read_to_string(file.path()).unwrap();
    Ok(written.lines().map(|line| line.rsplit_once(',').unwrap().0.to_owned()).collect())
}

#[test]
fn kept_columns_are_copied_as_they_stand() {
    let model = learn(repeated("x,y", &["1,1", "2,2.5"]));
    let file = "id,x\n007,1.0\nNA,2\n,1\n\"a,b\",1\n=1+1,2\n12345678901234567891,1\n";
    let expected =
        ["id,x", "007,1.0", "NA,2", ",1", "\"a,b\",1", "'=1+1,2", "12345678901234567891,1"];
    assert_eq!(kept(&model, text(file), &["ID", "x"]).unwrap(), expected);

    let ids = array(Int64Array::from(vec![Some(i64::MAX), Some(i64::MAX - 1), None]));
    let (x, days) = (array(Int64Array::from(vec![1; 3])), array(Date32Array::from(vec![0, 1, 0])));
    let typed = parquet(&batch([("id", ids), ("x", x), ("day", days)]));
    let expected = [
        "day,id",
        "1970-01-01,9223372036854775807",
        "1970-01-02,9223372036854775806",
        "1970-01-01,",
    ];
    assert_eq!(kept(&model, typed, &["day", "id"]).unwrap(), expected);

    let cents = [123_456_789_012_345_678_901, 123_456_789_012_345_678_902, -50];
    let amounts = array(
        arrow_array::Decimal128Array::from(cents.to_vec()).with_precision_and_scale(30, 2).unwrap(),
    );
    let typed = batch([("amount", amounts), ("x", array(Int64Array::from(vec![1; 3])))]);
    let expected = ["amount", "1234567890123456789.01", "1234567890123456789.02", "-0.5"];
    assert_eq!(kept(&model, typed, &["amount"]).unwrap(), expected);

    assert_fails(kept(&model, text("prediction,x\n1,1\n"), &["prediction"]), "two columns named");
    assert_fails(kept(&model, text("x\n1\n"), &["id"]), "no column \"id\"");
    let nameless = learn_as(repeated("", &["1,1", "2,2.5"]), &Roles::label("1"));
    assert_eq!(kept(&nameless, text("a7,1\nb8,2\n"), &["0"]).unwrap(), ["Column_0", "a7", "b8"]);
}
