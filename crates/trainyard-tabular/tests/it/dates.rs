//! Dates and times in plain text.

use arrow_array::Date32Array;
use trainyard_boost::Objective;
use trainyard_boost::model::Content;
use trainyard_io::table::{DateOrder, Reader, Type};
use trainyard_tabular::{Fit, Options, Predictor, Roles};

use crate::support::*;

/// Days since the start of 1970.
const MARCH_13_2024: f64 = 19_795.0;

fn read(cells: &[&str]) -> trainyard_io::Result<trainyard_io::table::Column> {
    let file = csv("x,y", cells.len(), |row| format!("\"{}\",1", cells[row]));
    Ok(Reader::open(file, &Options::default())?.read(&[(0, Type::Auto)])?.columns.remove(0))
}

fn march(format: fn(usize) -> String) -> Predictor {
    learn(csv("x,y", 28, |row| format!("{},{}", format(row + 1), row + 1)))
}

#[test]
fn the_usual_spellings_are_instants() {
    let days = "2024-03-13|2024/3/13|2024.03.13|13/03/2024|3/13/2024|13.03.2024|13-03-2024|3/13/24|\
        13 Mar 2024|13-MAR-24|13MAR2024|March 13, 2024|Wed, 13 Mar 2024|13th March 2024|2024年3月13日";
    let evenings = "2024-03-13 18:00|2024-03-13T18:00:00.000000000Z|2024-03-13 19:00:00+01:00|\
        2024-03-13T12:30:00-0530|2024-03-14 03:00:00+09|3/13/2024 6:00:00 PM|2024-03-13 18:00:00 UTC|\
        Wed, 13 Mar 2024 18:00:00 GMT|20240313T180000Z|Wed Mar 13 18:00:00 2024|\
        13Mar2024:18:00:00|2024-03-13 18:00:00 +0000 UTC";
    for (cells, expected) in [
        (days, MARCH_13_2024),
        (evenings, MARCH_13_2024 + 0.75),
        ("2024-03|Mar 2024|03/2024|Mar-24", MARCH_13_2024 - 12.0),
        ("2024Q2|2024-Q2", MARCH_13_2024 + 19.0),
        ("12:30|12:30:00.0|12:30 pm|0 days 12:30:00", 45_000.0),
        ("-1 days +23:00:00|-1:00:00", -3600.0),
    ] {
        for cell in cells.split('|') {
            assert_eq!(read(&[cell]).unwrap().values.into_f64(), [expected], "{cell}");
        }
    }
}

#[test]
fn what_only_looks_like_a_date_is_a_category() {
    for cell in
        ["1.2.3", "10.0.0.1", "2024-13-45", "1-2", "May", "Mon", "16:9", "12-345-6789", "A-1-2024"]
    {
        assert!(read(&[cell]).unwrap().categories.is_some(), "{cell}");
    }
}

#[test]
fn later_dates_lie_after_the_training_dates() {
    let model = march(|day| format!("2024-03-{day:02}"));
    assert_eq!(model.model().schema().reading.as_ref().unwrap().contents[&0], Content::Instant);
    assert_eq!(
        predicted(&model, text("x\n2025-01-01\n2024-03-05\n20240307\n1999-01-01\n")),
        [28.0, 5.0, 7.0, 1.0]
    );
}

#[test]
fn a_model_of_typed_dates_reads_them_from_text() {
    let x = Date32Array::from([19_794, 19_795].repeat(40));
    let model = learn(parquet(&labelled(array(x), &[1.0, 2.0])));
    assert_eq!(predicted(&model, text("x\n2024-03-13\n12 Mar 2024\n")), [2.0, 1.0]);
}

#[test]
fn doubt_about_day_and_month_stops_unless_something_settles_it() {
    for cells in [&["01/02/2024", "03/04/2024"][..], &["24-03-13"]] {
        assert_fails(read(cells).map_err(Into::into), "the order of day and month is in doubt");
    }
    let proved = read(&["01/03/2024", "13/03/2024"]).unwrap().values.into_f64();
    assert_eq!(proved, [MARCH_13_2024 - 12.0, MARCH_13_2024]);
    assert_fails(
        read(&["13/03/2024", "03/14/2024"]).map_err(Into::into),
        "line 3: \"03/14/2024\" does not fit the order",
    );

    let (in_doubt, iso) = ("x\n03/05/2024\n", march(|day| format!("2024-03-{day:02}")));
    assert_fails(iso.predict(text(in_doubt)), "line 2: in \"03/05/2024\"");
    let month_first = with_options(|options| options.date_order = Some(DateOrder::MonthFirst));
    assert_eq!(predicted_with(&iso, text(in_doubt), &month_first), [5.0]);

    // The model knows how its own table had them.
    let day_first = march(|day| format!("{day:02}/03/2024"));
    assert_eq!(predicted(&day_first, text("x\n05/03/2024\n")), [5.0]);
    assert_eq!(rounded(day_first.predict_row([("x", "05/03/2024")]).unwrap()[0]), 5.0);
    let other_order = "x\n03/05/2024\n03/20/2024\n";
    assert_fails(
        day_first.predict(text(other_order)),
        "line 3: \"03/20/2024\" does not fit the order",
    );
    assert_eq!(predicted_with(&day_first, text(other_order), &month_first), [5.0, 20.0]);

    assert_fails(read(&["05/01/24", "31/04/24"]).map_err(Into::into), "\"31/04/24\" does not fit");
    let year_first = with_options(|options| options.date_order = Some(DateOrder::YearFirst));
    assert_eq!(predicted_with(&iso, text("x\n24/03/05\n24-Mar-06\n"), &year_first), [5.0, 6.0]);
}

#[test]
fn one_column_settles_the_order_for_another() {
    let file = repeated("start,end,y", &["01/03/2024,13/03/2024,1", "02/03/2024,13/03/2024,2"]);
    assert_eq!(predicted(&learn(file), text("start\n2024-03-02\n2024-03-01\n")), [2.0, 1.0]);
}

#[test]
fn columns_that_disagreed_settle_nothing_for_each_other() {
    let rows = ["13/04/2024,04/13/2024,1", "14/04/2024,04/13/2024,2", "13/04/2024,04/14/2024,3"];
    let model = learn(repeated("a,b,y", &rows));
    assert_fails(model.predict(text("a,b\n13/04/2024,03/04/2024\n")), "is in doubt");
}

#[test]
fn a_stray_word_among_dates_is_named() {
    for (rows, strays) in [(30, 7..8), (500, 400..401), (900, 0..200), (900, 0..700)] {
        let line = strays.start + 2;
        let cell = |row| {
            if strays.contains(&row) { "never".into() } else { format!("2024-03-{}", row % 28 + 1) }
        };
        let result = regress(
            csv("x,y", rows, |row| cell(row) + ",1"),
            &Roles::label("y"),
            Options::default(),
        );
        assert_fails(result, &format!("line {line}: \"never\" is no date"));
    }
}

#[test]
fn dates_that_are_named_as_categories_match_typed_ones() {
    let model =
        learn_as(repeated("x,y", &["2024-03-13,1", "2024-03-12,2"]), &categorical("y", &["x"]));
    let typed = batch([("x", array(Date32Array::from(vec![19_794, 19_795])))]);
    assert_eq!(predicted(&model, typed), [2.0, 1.0]);
    assert_eq!(predicted(&model, text("x\n2024-03-12 01:00:00+01:00\n13 Mar 2024\n")), [2.0, 1.0]);

    // pandas would hold these as timestamps, which no list in LightGBM's file can match.
    let typed = labelled(array(Date32Array::from([19_794, 19_795].repeat(40))), &[1.0, 2.0]);
    let refusal = learn_as(typed, &categorical("y", &["x"])).model().to_lightgbm().unwrap_err();
    assert!(refusal.to_string().contains("typed dates or times as categories"));
}

#[test]
fn classes_may_look_like_times() {
    let (roles, params) = (Roles::label("y"), exact());
    let fitted = Fit::new(&roles, &params)
        .objective(Objective::Binary)
        .fit(repeated("x,y", &["1,09:00", "2,10:00"]));
    assert_eq!(fitted.unwrap().summary.schema.class_names.unwrap(), ["09:00", "10:00"]);
}
