use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::Folder;

pub const CHURN: &str = "train samples/customers.csv --label churned --ignore id";

/// A table of `rows` rows under `header`.
pub fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}

/// One column of `predict`'s output.
pub fn column(csv: &str, name: &str) -> Vec<String> {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let at = rows.next().unwrap().iter().position(|title| *title == name).expect(csv);
    rows.map(|row| row[at].to_owned()).collect()
}

pub fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

/// Labels that cycle through `labels`, and a feature that tells them apart.
fn cycling(labels: &[&str]) -> String {
    table("x,y", 300, |row| format!("{},{}", row % labels.len(), labels[row % labels.len()]))
}

#[test]
fn says_what_it_chose_and_what_mattered() {
    let folder = Folder::with_samples();
    let run = folder.run(&format!("{CHURN} --model m --rounds 100"));
    assert_eq!(run.stderr, "", "progress is only for a terminal");
    let report = run.ok();
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "240 rows, 6 features",
        "objective: binary, because the labels are 2 classes: no, yes",
        "plan category (3): basic, family, premium",
        "hours_used number churned label id ignored",
        "rounds: 100",
        "importance splits gain months",
    ] {
        assert!(words.contains(part), "{part:?} is not in:\n{report}");
    }
}

#[test]
fn the_labels_decide_the_objective() {
    let folder = Folder::new();
    for (labels, flags, objective, classes) in [
        (&["1", "0"][..], "", "binary", json!(["0", "1"])),
        (&["1.0", "-1"], "", "binary", json!(["-1", "1"])),
        (&["True", "False", "TRUE"], "", "binary", json!(["False", "True"])),
        (&["dog", "cat", "emu"], "", "multiclass", json!(["cat", "dog", "emu"])),
        (&["10", "2", "7"], "", "l2", Value::Null),
        (&["0.5", "2.5"], "", "l2", Value::Null),
        (&["10", "2", "7"], "--objective multiclass", "multiclass", json!(["2", "7", "10"])),
        (&["1", "2", "3+"], "--categorical y", "multiclass", json!(["1", "2", "3+"])),
        (&["a", "A", "b"], "--objective multiclass", "multiclass", json!(["A", "a", "b"])),
        (&["1"], "--objective binary", "binary", json!(["0", "1"])),
    ] {
        let run =
            folder.pipe(&format!("train - --label y --model m --json {flags}"), cycling(labels));
        let report = run.json();
        assert_eq!((&report["objective"], &report["classes"]), (&json!(objective), &classes));
    }
    let report = folder.pipe("train - --label y --model m", cycling(&["1", "2", "3"])).ok();
    assert!(report.contains("3 whole values are classes, give --objective multiclass"), "{report}");
}

#[test]
fn each_objective_finds_its_own_statistic() {
    let folder = Folder::new();
    // The labels 0, 1, 4, ..., 100 in equal shares, whatever `x` is.
    folder.write("t.csv", table("x,y", 1100, |row| format!("{},{}", row / 550, (row % 11).pow(2))));
    for (flags, expected) in [
        ("l2", 35.0),
        ("poisson", 35.0),
        ("l1", 25.0),
        ("quantile", 81.0),
        ("quantile --alpha 0.3", 9.0),
    ] {
        folder.run(&format!("train t.csv --label y --model m --objective {flags}")).ok();
        let found = numbers(&folder.pipe("predict m -", "x\n1\n").ok(), "prediction")[0];
        assert!((found - expected).abs() < 0.01, "{flags}: {found}");
    }
}

#[test]
fn weights_count() {
    let folder = Folder::new();
    folder.write("t.csv", "x,w,y\n1,3,0\n1,1,8\n1,0,1000\n");
    folder.run("train t.csv --label y --weight w --model m").ok();
    assert_eq!(folder.pipe("predict m -", "x\n1\n").ok(), "prediction\n2\n");
}

#[test]
fn a_table_as_people_save_it_gives_the_clean_model() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --model clean")).ok();
    let clean = String::from_utf8(folder.read("samples/customers.csv")).unwrap();
    let each_line = |change: &dyn Fn(usize, &str) -> String| -> String {
        clean.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
    };
    let european = clean.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{}", european.replace(';', "\t"));
    let index = |number: usize| number.checked_sub(1).map_or(String::new(), |row| row.to_string());
    let texts = [
        format!("\u{feff}{european}"),
        format!("Customers, last year\n\n{clean},,,,,,,\n\n"),
        each_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(&|number, line| {
            line.to_owned() + if number % 50 == 7 { "\n,,,,,,," } else { "" }
        }),
        each_line(&|number, line| format!("{},{line}", index(number))),
        clean.replace(',', " , "),
        format!("Report,2024,Q1,a,b,c,d,e\n{clean}"),
        clean.replace("id,", "ID,").replace("churned", "Churned"),
        clean.replacen(",,", ",NA,", 3).replacen(",,", ",#N/A,", 3).replace(",,", ",null,"),
    ];
    // The models differ in what they record of the spelling.
    let trees = |model| {
        let text = folder.run(&format!("export {model} -")).ok();
        text[..text.find("end of trees").unwrap()].to_owned()
    };
    let predictions = |model| folder.run(&format!("predict {model} samples/customers.csv")).ok();
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (number, file) in texts.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        folder.pipe("train - --label churned --ignore id --model m", file).ok();
        assert!(trees("m") == trees("clean"), "variant {number}");
        assert!(predictions("m") == predictions("clean"), "variant {number}");
    }
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let folder = Folder::with_samples();
    let model = |flags| {
        folder.run(&format!("{CHURN} --model m --rounds 9 --row-fraction 0.7 {flags}")).ok();
        folder.read("m")
    };
    assert!(model("--threads 1") == model("--threads 3"));
    assert!(model("--seed 1") != model("--seed 2"));
}

#[test]
fn every_parameter_has_a_flag() {
    fn unchanged(path: &str, usual: &Value, changed: &Value, found: &mut Vec<String>) {
        match usual {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, usual)| {
                    unchanged(&format!("{path}.{name}"), usual, &changed[name], found)
                });
            }
            _ if usual == changed => found.push(path.to_owned()),
            _ => {}
        }
    }
    let folder = Folder::with_samples();
    let flags = "--objective multiclass --rounds 3 --learning-rate 0.2 --row-fraction 0.9 \
        --feature-fraction 0.8 --valid samples/customers.csv --metrics error --early-stopping 2 \
        --leaves 5 --max-depth 4 --min-rows 6 --min-hessian 0.5 --min-gain 0.25 --l1 1.5 --l2 2.5 \
        --increasing support_calls --decreasing months --histogram-bytes 99999 --sparse-layout rows \
        --max-one-hot-bins 7 --max-category-set 8 --min-category-rows 9 --min-category-group 11 \
        --category-smoothing 12 --category-l2 13 --max-bins 14 --min-rows-per-bin 15 \
        --sample-rows 160 --weighted-quantiles --seed 17 --max-step 18";
    let params =
        |flags| folder.run(&format!("{CHURN} --model m --json {flags}")).json()["params"].take();
    let (usual, changed, mut found) = (params(""), params(flags), Vec::new());
    unchanged("", &usual, &changed, &mut found);
    // These rule each other out.
    for flags in [
        "--boosting dart --drop-rate 0.2 --max-drop 3 --skip-drop 0.4 --uniform-drop --xgboost-dart \
         --sampling goss --top-fraction 0.3 --other-fraction 0.2 --min-improvement 0.1 --extra-trees \
         --node-fraction 0.5 --path-smoothing 2 --interact months --starts-from-constant false \
         --row-seed 1 --feature-seed 1 --threshold-seed 1 --drop-seed 1 --objective-seed 1",
        "--objective binary --class-weights balanced --positive-weight 2 --sigmoid 2 --bag-rounds 2 \
         --positive-fraction 0.5 --negative-fraction 0.5 --tweedie-power 1.1 --huber-delta 2 \
         --fair-c 2 --metric-alpha 0.1 --metrics tweedie,huber,fair,quantile --training-metrics",
        "--objective binary --boosts-minority",
        "--objective poisson --poisson-damping 1",
        "--objective quantiles --quantiles 0.1,0.2",
        "--objective fair --fits-root",
        "--objective lambdarank --group q --label-gains 0,1,2 --truncation 3 --bags-by-query \
         --normalises-queries false --row-fraction 0.5",
    ] {
        folder.write("t.csv", "q,months,y\n1,1,0\n1,2,1\n");
        let run = folder.run(&format!("train t.csv --label y --model m --rounds 1 --json {flags}"));
        let mut same = Vec::new();
        unchanged("", &usual, &run.json()["params"], &mut same);
        found.retain(|path| same.contains(path));
    }
    // Category columns travel in the schema.
    assert_eq!(found, [".bins.categorical"]);
    assert_eq!(changed["tree"]["split"]["monotone"], json!([[4, "Increasing"], [2, "Decreasing"]]));
}

#[test]
fn validation_reads_with_the_training_types_and_stops_early() {
    let folder = Folder::with_samples();
    // Other column order, one class only, an unseen category, and no `id`.
    let header = "churned,hours_used,support_calls,monthly_fee,months,region,plan";
    folder.write("v.csv", format!("{header}\nyes,5,4,12,2,west,new\nyes,20,0,24,45,east,family\n"));
    let flags = "--model m --valid v.csv --early-stopping 3 --metrics loss,error --json";
    let report = folder.run(&format!("{CHURN} {flags}")).json();
    assert_eq!(report["ending"], "stopped_early");
    let chances = numbers(&folder.run("predict m v.csv").ok(), "p_yes");
    let loss = -(chances[0].ln() + chances[1].ln()) / 2.0;
    assert!((report["validation"]["loss"].as_f64().unwrap() - loss).abs() < 1e-9, "{report}");

    folder
        .write("v.csv", format!("{header}\nyes,5,4,12,2,west,basic\nmaybe,2,0,24,4,east,basic\n"));
    folder.run(&format!("{CHURN} {flags}")).fails(&["v.csv, line 3", "none of the classes"]);
}

#[test]
fn resuming_and_continuing_reach_the_model_of_one_run() {
    let folder = Folder::with_samples();
    let train = |flags| folder.run(&format!("{CHURN} {flags}"));
    train("--rounds 20 --model whole").ok();
    train("--rounds 12 --model part --checkpoint state --checkpoint-every 5").ok();
    train("--rounds 20 --model resumed --resume state --checkpoint state").ok();
    train("--rounds 8 --model continued --continue-from part").ok();
    assert!(folder.read("resumed") == folder.read("whole"));
    assert!(folder.read("continued") == folder.read("whole"));
    train("--rounds 30 --model m --resume state --leaves 3").fails(&["other parameters"]);
    train("--model m --resume whole").fails(&["whole", "\"checkpoint\" is needed"]);
}

#[test]
fn tables_without_names_train() {
    let folder = Folder::new();
    let (mut csv, mut libsvm) = (String::new(), String::new());
    for row in 0..200 {
        let (a, b) = (row % 4, row % 7);
        writeln!(csv, "{},{a},{b}", a * b).unwrap();
        writeln!(libsvm, "{} 0:{a} 1:{b}", a * b).unwrap();
    }
    folder.pipe("train - --label 0 --model dense", csv).ok();
    folder.pipe("train - --model sparse", libsvm.replace(" 0:0", "")).ok();
    assert!(folder.read("dense") == folder.read("sparse"));
}

#[test]
fn bad_tables_are_refused_by_line_and_leave_the_old_model() {
    let folder = Folder::new();
    let with =
        |bad: &str| {
            table("x,w,y", 300, |row| {
                if row == 250 { bad.into() } else { format!("{row},1,{}", row % 2) }
            })
        };
    folder.write("m", "old");
    for (text, flags, parts) in [
        (with("oops,1,1"), "", &["t.csv, line 252", "\"oops\"", "--categorical"][..]),
        (with("1,1,oops"), "--objective multiclass", &["line 252", "\"oops\""]),
        (with("1,1,"), "", &["line 252", "label is missing"]),
        (with("1,1"), "", &["line 252", "expected 3 fields"]),
        (with("1,-2,1"), "--weight w", &["line 252", "weight is -2"]),
        (with("1,,1"), "--weight w", &["line 252", "weight is missing"]),
        (with("1,1,-1"), "--objective poisson", &["line 252", "label is -1"]),
        (with("1,1,inf"), "", &["line 252", "label is inf"]),
        (with("1,1,2"), "--objective binary", &["line 252", "there are 3"]),
        (with("1,1,0.5"), "--objective multiclass", &["line 252", "whole numbers"]),
        (with("1,1,1"), "--ignore z", &["no column \"z\"", "\"x\", \"w\", \"y\""]),
        (with("1,1,1"), "--ignore x,w", &["no column is left"]),
        (with("1,1,1"), "--weight y", &["both the label and the weight"]),
        (with("1,1,1"), "--categorical x --increasing x", &["\"x\" holds categories"]),
        (with("1,1,1"), "--learning-rate -1", &["learning_rate must be positive"]),
        (with("1,1,1"), "--alpha 0.5", &["--objective quantile"]),
        (with("1,1,1"), "--missing 999", &["a number cannot"]),
        (cycling(&["no", "yes", "yes", "Yes"]), "", &["line 5", "\"Yes\" and \"yes\""]),
        (cycling(&["no", "yes"]), "--objective l2", &["line 2", "needs numbers"]),
        (cycling(&["None", "Mild"]), "", &["line 2", "--missing"]),
        (table("x,y", 9, |row| format!("{row},2")) + "36,18\n", "", &["line 11", "sums"]),
        ("2019,2020\n1,2\n".into(), "", &["--header yes"]),
        (cycling(&["y", "n"]).replace("x,y", "x,z"), "", &["no column \"y\""]),
        (cycling(&["no"]), "", &["every label"]),
        (table("x,y", 1500, |row| format!("1,n{row}")), "", &["1500 different texts"]),
        ("x,y\n".into(), "", &["no rows"]),
        (String::new(), "", &["t.csv: the file is empty"]),
    ] {
        folder
            .write("t.csv", text)
            .run(&format!("train t.csv --label y --model m {flags}"))
            .fails(parts);
        assert_eq!(folder.read("m"), b"old");
    }
    folder.pipe("train - --model m", with("1,1,1")).fails(&["--label"]);
    folder.pipe("train - --model m", "1 16000000:1\n").fails(&["indices reach 16000000"]);
}

#[test]
fn no_input_is_written_over() {
    let folder = Folder::with_samples();
    let table = folder.read("samples/customers.csv");
    for flags in ["--model ./samples/customers.csv", "--model m --checkpoint m"] {
        folder.run(&format!("{CHURN} {flags}")).fails(&["would replace"]);
    }
    assert_eq!(folder.read("samples/customers.csv"), table);
    folder.run(&format!("{CHURN} --model absent/m")).fails(&["absent/m"]);
}

#[test]
fn a_closed_pipe_does_not_cost_the_model() {
    let folder = Folder::with_samples();
    let run = folder.run_into_closed_pipe(&format!("{CHURN} --model m"));
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
    folder.run("predict m samples/new-customers.csv").ok();
}
