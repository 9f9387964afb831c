//! No guess overrides what is known, and ordinary files are read.

use trainyard_tabular::{Error, Options, Roles};

use crate::support::*;

#[test]
fn only_the_columns_in_use_show_the_decimal_mark() {
    let roles = Roles { ignore: strings(&["note"]), ..Roles::label("y") };
    let noted = learn_as(
        csv("note,x,y", 80, |row| ["\"1,2\",1.250,1", "ok,2.500,2"][row % 2].into()),
        &roles,
    );
    assert_eq!(predicted(&noted, text("x\n1.25\n2.5\n")), [1.0, 2.0]);
    let clean = learn(repeated("x,y", &["1.25,1", "2.5,2.5", "1000,9"]));
    assert_eq!(predicted(&clean, text("note,x\n\"1,2\",1.250\nok,2.500\n")), [1.0, 2.5]);
}

#[test]
fn no_row_of_words_is_taken_for_a_header() {
    let row = |row: usize| format!("k{},{}", row * 7 % 300, ["u", "v"][row % 2]);
    let table = csv("", 3000, |at| format!("{},{}", row(at), ["no", "yes"][at % 2]));
    let fitted = trainyard_tabular::fit(table, &Roles::label("2"), &exact()).unwrap();
    assert_eq!(fitted.summary.total_rows, 3000);
    let model = trainyard_tabular::Predictor::new(fitted.trained.model);
    for first in ["k17,u", "k999,u", "k17,w", "k17,"] {
        assert_eq!(predicted(&model, csv(first, 999, row)).len(), 1000, "{first}");
    }
    assert_fails(model.predict(csv("key,kind", 999, row)), "may be names or data");
    let with_header = with_options(|options| options.header = Some(true));
    assert_eq!(predicted_with(&model, csv("key,kind", 999, row), &with_header).len(), 999);
}

#[test]
fn no_row_with_gaps_is_taken_for_a_title() {
    let file = "a,\nb,\nc,NA\na,4\nb,5\n";
    for second in [["4", "5", "6"], ["u", "v", "w"]] {
        for (header, label) in [("", "2"), ("p,q,y", "y")] {
            let row = |row: usize| {
                format!("{},{},{}.5", ["a", "b", "c"][row % 3], second[row / 3 % 3], row % 9)
            };
            let model = learn_as(csv(header, 90, row), &Roles::label(label));
            assert_eq!(predicted(&model, text(file)).len(), 5);
        }
    }
    let training =
        regress(text("a,,1\nb,,2\nc,NA,3\na,4,4\nb,5,5\n"), &Roles::label("2"), Options::default());
    assert_eq!(training.unwrap().summary.total_rows, 5);
}

#[test]
fn a_stray_word_in_the_first_row_is_no_header() {
    let model = learn_as(repeated("", &["1,1,1", "2,1,2.5", "2,2,3"]), &Roles::label("2"));
    assert_fails(
        model.predict(text("oops,1\n1,1\n2,2\n")),
        "line 1: \"oops\" is not a plain number",
    );
    assert_eq!(predicted(&model, text("Prices\n\np,q\n1,1\n2,2\n")), [1.0, 3.0]);
}

#[test]
fn a_category_named_total_is_data() {
    let model = learn(repeated("kind,x,y", &["total,3,1.5", "part,3,2"]));
    assert_eq!(predicted(&model, text("kind,x\ntotal,3\n")), [1.5]);

    let (other, file) =
        (learn(repeated("kind,x,y", &["a,3,1.5", "b,4,2"])), "kind,x\na,3\nTotal,3\n");
    assert_fails(other.predict(text(file)), "line 3: the last row holds totals");
    let keep = with_options(|options| options.keep_totals = true);
    assert_eq!(predicted_with(&other, text(file), &keep).len(), 2);
}

#[test]
fn a_libsvm_file_that_counts_differently_stops_until_it_is_named() {
    let lines = |first: usize| {
        csv("# rows", 90, move |row| {
            format!("{}.5 {first}:{} {}:{}", row % 9, row % 3, first + 1, row / 3 % 3)
        })
    };
    for (training, later) in [(0, 1), (1, 0)] {
        let model = learn_as(lines(training), &Roles::default());
        assert!(matches!(model.predict(lines(later)), Err(Error::AmbiguousIndices { .. })));
        let named = with_options(|options| options.counts_from_one = Some(later == 1));
        assert_eq!(
            predicted_with(&model, lines(later), &named),
            predicted(&model, lines(training))
        );
    }
}

#[test]
fn files_as_numpy_and_r_write_them_give_the_clean_model() {
    let cells = |row: usize| (row % 7, ["u", "v w"][row % 2], row % 14);
    let clean = learn(csv("a,b,y", 56, |row| {
        format!("{0}.5,{1},{2}", cells(row).0, cells(row).1, cells(row).2)
    }));
    type Line = fn(usize, (usize, &str, usize)) -> String;
    let files: [(&str, Line); 4] = [
        ("\"a\" \"b\" \"y\"", |row, (a, b, y)| format!("\"{}\" {a}.5 \"{b}\" {y}", row + 1)),
        ("a\tb\ty", |row, (a, b, y)| format!("r{row}\t{a}.5\t{b}\t{y}")),
        ("# a,b,y", |_, (a, b, y)| format!("{a}.5,{b},{y}")),
        ("    a      b   y", |_, (a, b, y)| format!("{a:3}.5 {:>6} {y:3} ", format!("\"{b}\""))),
    ];
    for (header, line) in files {
        assert_eq!(
            learn(csv(header, 56, |row| line(row, cells(row)))).model(),
            clean.model(),
            "{header}"
        );
    }
}

#[test]
fn spaces_separate_columns_of_numbers_and_words() {
    let clean = learn(repeated("a,b,y", &["0.5,u,1.5", "-10,v,2"]));
    for (header, rows) in [
        ("a b y", ["0.5 u 1.5", "-10 v 2"]),
        ("# a b y", ["0.5 u 1.5", "-10 v 2"]),
        ("   a  b    y", [" 0.5  u  1.5", " -10  v    2"]),
    ] {
        assert_eq!(learn(repeated(header, &rows)).model(), clean.model(), "{header}");
    }
    let lined_up =
        learn_as(repeated("", &[" 0.5   2.0   1.5", "10.5  12.0   2.5"]), &Roles::label("2"));
    assert_eq!(predicted(&lined_up, text("0.5,2\n10.5,12\n")), [1.5, 2.5]);

    let streets = learn(repeated("the street,y", &["Route 66,1.5", "Highway 1,2"]));
    assert_eq!(predicted(&streets, text("the street\nRoute 66\nHighway 1\n")), [1.5, 2.0]);
}

#[test]
fn names_that_are_numbers_or_stand_in_a_title_do_not_mislead() {
    let years = learn(repeated("2019,2020,y", &["1,5,1.5", "2019,5,2"]));
    assert_eq!(predicted(&years, text("2019,5\n1,5\n")), [2.0, 1.5]);
    let numbered = learn(repeated("0,1,2,y", &["0.5,1,1,1.5", "1.5,1,1,2"]));
    assert_eq!(predicted(&numbered, text("0,1,2\n1.5,1,1\n")), [2.0]);
    let cities = learn(repeated("city,y", &["Oslo,1.5", "Bern,2"]));
    assert_eq!(predicted(&cities, text("City\nid,city\n1,Bern\n2,Oslo\n")), [2.0, 1.5]);
}

#[test]
fn halves_of_a_value_are_no_row_names() {
    let european = learn(repeated("x;y", &["90,5;1,5", "20,5;2"]));
    assert_eq!(predicted(&european, text("x\n90,5\n20,5\n")), [1.5, 2.0]);
    let model = learn(repeated("x,y", &["9000,1.5", "2500,2"]));
    for file in [
        "x\n9,000\n2,500\n",
        "x\n1,000\n2,500\n",
        "z,x\n90,1,7\n20,3,8\n",
        "x\nParis, TX\nRome, GA\n",
    ] {
        assert_fails(model.predict(text(file)), "one name short");
    }
}

#[test]
fn short_tables_without_a_header_are_read_as_the_model_knows_them() {
    for cells in [["Store 1", "Store 2"], ["13 Mar 2024", "14 Mar 2024"]] {
        let model = learn(csv("x,y", 80, |row| format!("{},{}.5", cells[row % 2], row % 2)));
        assert_eq!(predicted(&model, text(cells.join("\n"))), [0.5, 1.5]);
    }
    let model = learn(repeated("g,x,y", &["x,5,1.5", "y,6,2", "y,5,3"]));
    assert_eq!(predicted(&model, text("x,5\ny,6\n")), [1.5, 2.0]);

    // pandas names its columns `0,1` if it has no other names.
    let nameless = learn_as(repeated("", &["0,1,1.5", "1,1,2"]), &Roles::label("2"));
    assert_fails(nameless.predict(text("0,1\n0.9,0.1\n")), "may be names or data");
    assert_eq!(predicted(&nameless, text("0,1\n1,1\n")), [1.5, 2.0]);
    let wider = learn_as(repeated("", &["0,1,1,1.5", "1,1,1,2"]), &Roles::label("3"));
    assert_fails(wider.predict(text("0,1,2\n0.5,1,3\n")), "may be names or data");
    assert_eq!(predicted(&wider, text("0,1,2\n0.9,1.0,3.0\n")), [2.0]);
}

#[test]
fn a_row_of_dashes_under_the_header_is_not_predicted_on_a_guess() {
    let (model, file) = (learn(repeated("a,b,y", &["1,1,1.5", "2,1,2"])), "a,b\n-,\n2,1\n");
    assert_fails(model.predict(text(file)), "line 2: this row may be the columns' units");
    let keep = with_options(|options| options.empty_rows = trainyard_io::table::EmptyRows::Keep);
    assert_eq!(predicted_with(&model, text(file), &keep).len(), 2);
}
