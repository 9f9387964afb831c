use crate::support::Folder;
use crate::train::{CHURN, column, table};

#[test]
fn the_text_predicts_as_the_model_does() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --categorical support_calls --model m")).ok();
    assert_eq!(folder.run("export m m.txt").ok(), "");
    let text = folder.run("export m -").ok();
    assert_eq!(text.as_bytes(), folder.read("m.txt"));
    assert!(text.starts_with("tree\n") && text.contains("[\"basic\",\"family\",\"premium\"]"));
    let expected = folder.run("predict m samples/customers.csv").ok();
    assert_eq!(folder.run("predict m.txt samples/customers.csv").ok(), expected);
    let run = folder.pipe("predict - samples/customers.csv", text.replace('\n', "\r\n"));
    assert_eq!(run.ok(), expected);
}

#[test]
fn a_failure_leaves_the_files_as_they_were() {
    let folder = Folder::new();
    folder.write("m", "no model").write("m.txt", "old");
    folder.run("export m m.txt").fails(&["m: neither"]);
    folder.run("export m m").fails(&["would replace"]);
    assert_eq!(folder.read("m.txt"), b"old");
}

#[test]
fn categories_keep_the_type_that_pandas_gives_them() {
    let folder = Folder::new();
    for (cells, list) in [
        (["True", "False"], "[[false,true]]"),
        (["0.5", "2.0"], "[[0.5,2]]"),
        (["1.1", "1.10"], "[[\"1.1\",\"1.10\"]]"),
    ] {
        let text = table("x,y", 80, |row| format!("{},{}", cells[row % 2], row % 2));
        folder.write("t.csv", text).run("train t.csv --label y --categorical x --model m").ok();
        assert!(folder.run("export m -").ok().ends_with(&format!("pandas_categorical:{list}\n")));
        assert_eq!(column(&folder.run("predict m t.csv").ok(), "prediction")[..2], ["0", "1"]);
    }
}
