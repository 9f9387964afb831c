use serde_json::json;

use crate::support::Folder;
use crate::train::table;

fn sample() -> String {
    table("size,東京,rare", 100, |row| {
        let size = if row % 4 == 0 { String::new() } else { (row % 4 * 8).to_string() };
        format!("{size},{},{}", if row < 25 { "a" } else { "b\x1b" }, u8::from(row < 10))
    })
}

#[test]
fn each_column_is_described() {
    let expected = "\
100 rows

column  type      missing  bins  storage    histogram         values
size    number      25.0%     4  dense u8   █       █      █  8 to 24
東京    category     0.0%     3  dense u8   █▃                b\\u{1b}, a
rare    number       0.0%     2  sparse u8  █              ▁  0 to 1
";
    assert_eq!(Folder::new().pipe("bins -", sample()).ok(), expected);
}

#[test]
fn flags_apply_and_json_has_the_counts() {
    let flags = "--json --max-bins 2 --categorical rare --ignore 東京";
    let report = Folder::new().pipe(&format!("bins - {flags}"), sample()).json();
    let [size, rare] = &report["columns"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&size["bins"], &size["missing"]), (&json!(3), &json!(0.25)));
    assert_eq!((&rare["commonest"], &rare["histogram"]), (&json!(["0", "1"]), &json!([90, 10])));
}

#[test]
fn absent_libsvm_entries_are_zeros() {
    let report = Folder::new().pipe("bins - --json", "1 1:4\n0 1:nan\n0\n0\n").json();
    let column = &report["columns"][1];
    assert_eq!((&column["range"], &column["missing"]), (&json!([0.0, 4.0]), &json!(0.25)));
    assert_eq!((&column["histogram"][0], &column["histogram"][15]), (&json!(2), &json!(1)));
}
