//! `train --mpi` under the real `mpirun`. Run these with `cargo xtask mpi`.

use std::fs;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, Run};

const HEADER: &str = "x,gap,city,cabin,zip,w,amount,grade,level\n";

/// Later rows have categories, classes and kinds of cell that earlier ones lack.
fn row(row: usize) -> String {
    let draw = |salt: usize, below: usize| (row * row * 31 + row * salt) % 1009 % below;
    let (x, city) = (draw(7, 1000) as f64 / 10.0, draw(11, 2 + row / 150));
    let gap = if row < 300 { String::new() } else { draw(13, 9).to_string() };
    let cabin = match row {
        0..200 => ["A1", "B2", "C3"][draw(17, 3)],
        200..230 => ["12", "14", "A1"][row % 3],
        230..260 => "12",
        _ => ["B2", "D4", ""][draw(17, 3)],
    };
    let amount = x / 20.0 + (city % 2 * 3 + draw(19, 3)) as f64 + f64::from(cabin == "B2");
    let grade =
        if row > 400 && amount > 6.0 { "best" } else { ["low", "mid"][usize::from(amount > 4.0)] };
    let level = if row < 300 { 5 } else { 10 * (amount as usize / 4) };
    let (name, zip) =
        (["Zug", "Oslo", "Köln", "Bern", "Acre"][city], 70_000 + draw(23, 3 + row / 200));
    format!("{x},{gap},{name},{cabin},{zip},{},{amount},{grade},{level}\n", draw(29, 4))
}

fn table(rows: Range<usize>) -> String {
    HEADER.to_owned() + &rows.map(row).collect::<String>()
}

/// Writes `whole.csv`, and `part-N.csv` for the rows between each two `borders`.
fn split(borders: &[usize], table: impl Fn(Range<usize>) -> String) -> Folder {
    let folder = Folder::new();
    folder.write("whole.csv", table(0..borders[borders.len() - 1]));
    for (rank, ends) in borders.windows(2).enumerate() {
        folder.write(&format!("part-{rank}.csv"), table(ends[0]..ends[1]));
    }
    folder
}

/// `wrapper` goes before the program on each rank.
fn mpirun(folder: &Folder, ranks: usize, wrapper: &[&str], flags: &str) -> Command {
    let launcher = std::env::var("TRAINYARD_MPIRUN").expect("`cargo xtask mpi` names the launcher");
    let mut words = launcher.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-n", &ranks.to_string()]).args(wrapper);
    command.args([env!("CARGO_BIN_EXE_trainyard"), "train", "--mpi", "--model", "m"]);
    command.args(flags.split_whitespace()).current_dir(folder.path("")).stdin(Stdio::null());
    command
}

fn on_ranks(folder: &Folder, ranks: usize, flags: &str) -> Run {
    mpirun(folder, ranks, &[], flags).output().unwrap().into()
}

/// The model and the report must be those of one process on `whole.csv`.
#[track_caller]
fn assert_same_as_alone(folder: &Folder, ranks: usize, flags: &str) {
    let flags = format!("part-{{rank}}.csv --json --leaves 6 --min-rows 5 {flags}");
    let together = on_ranks(folder, ranks, &flags).json();
    let alone =
        folder.run(&format!("train --model alone {}", flags.replace("part-{rank}", "whole")));
    assert_eq!(together, alone.json(), "{flags}");
    assert_ne!(together["importance"][1], serde_json::Value::Null);
    assert!(folder.read("m") == folder.read("alone"), "the models differ with {flags}");
}

#[test]
fn one_to_four_ranks_write_the_model_of_one_process() {
    let borders: [&[usize]; 5] = [
        &[0, 600],
        &[0, 300, 600],
        &[0, 0, 599, 600],
        &[0, 200, 230, 260, 600],
        &[0, 150, 150, 600, 600],
    ];
    for borders in borders {
        let folder = split(borders, table);
        folder.write("valid.csv", table(100..500));
        for flags in [
            "--label amount --ignore grade,level --categorical zip --rounds 5 --valid part-{rank}.csv",
            "--label grade --ignore amount --weight w --row-fraction 0.7 --rounds 5 \
             --valid valid.csv --early-stopping 2",
            "--label level --ignore amount,grade --objective multiclass --rounds 3",
        ] {
            assert_same_as_alone(&folder, borders.len() - 1, flags);
        }
    }
}

#[test]
fn automatic_training_gives_the_model_of_one_process() {
    let folder = split(&[0, 200, 600], table);
    assert_same_as_alone(&folder, 2, "--label amount --ignore grade --group zip --effort low");
}

#[test]
fn losses_options_and_folds_give_the_model_of_one_process() {
    let with_queries = |rows: Range<usize>| {
        let line = |at: usize| format!("q{},{}", at / 20, row(at));
        format!("query,{HEADER}{}", rows.map(line).collect::<String>())
    };
    let folder = split(&[0, 200, 260, 600], with_queries);
    for flags in [
        "--label w --group query --objective lambdarank --folds 3 --ignore grade",
        "--label w --group query --objective xendcg --set bagging_fraction=0.7 --ignore grade",
        "--label amount --objective tweedie --offset w --boosting dart --ignore query",
        "--label amount --objective huber --sampling goss --learning-rate 0.5 --ignore query",
        "--label grade --class-weights balanced --holdout 0.3 --extra-trees --ignore query",
        "--label amount --boosting rf --node-fraction 0.5 --path-smoothing 3 --ignore query",
    ] {
        assert_same_as_alone(&folder, 3, &format!("{flags} --rounds 6"));
    }
}

#[test]
fn a_part_may_have_its_names_in_capitals() {
    let folder = split(&[0, 300, 600], table);
    folder.write("part-1.csv", table(300..600).replace(HEADER, &HEADER.to_uppercase()));
    let flags = "--label amount --ignore grade,level --categorical zip --rounds 5";
    assert_same_as_alone(&folder, 2, &format!("{flags} --valid part-{{rank}}.csv"));
}

#[test]
fn libsvm_parts_of_different_widths_and_classes_join() {
    let line = |row: usize| {
        let label = if row < 50 || row % 7 + row % 5 < 5 { -1 } else { 1 };
        format!("{label} 1:{} 2:{} {}:1\n", row % 7, row % 5, 3 + row / 40)
    };
    let folder = split(&[0, 50, 50, 200], |rows| rows.map(line).collect());
    assert_same_as_alone(&folder, 3, "--format libsvm --rounds 4");
}

#[test]
fn a_bad_part_ends_all_ranks_with_its_message_and_no_model() {
    let good = table(400..600);
    let words = |rows| format!("{HEADER}{}", "high,1,Zug,B2,70000,1,2,low,5\n".repeat(rows));
    for (bad, message) in [
        (None, &["rank 2: ", "part-2.csv"][..]),
        (Some(good.clone() + "oops,1,Zug,B2,70000,1,2,low,5\n"), &["rank 2: ", "line 202", "oops"]),
        (Some(words(3)), &["rank 2: ", "line 2", "high", "--categorical"]),
        (Some(words(1000)), &["rank 2: ", "line 2", "high", "--categorical"]),
        (Some(good.replacen("city", "town", 1)), &["rank 2: ", "part-2.csv", "no column \"town\""]),
        (Some(good.replacen("x,gap", "gap,x", 1)), &["rank 2: ", "where rank 0 has \"x\""]),
        (Some("1 1:2\n".into()), &["rank 2: ", "LibSVM"]),
    ] {
        let folder = split(&[0, 200, 400], table);
        bad.into_iter().for_each(|text| _ = folder.write("part-2.csv", text));
        folder.write("m", "the old model");
        let start = Instant::now();
        on_ranks(&folder, 3, "part-{rank}.csv --label amount").fails(message);
        assert!(start.elapsed() < Duration::from_secs(60), "a hang");
        assert_eq!(folder.read("m"), b"the old model");
    }
}

#[test]
fn rows_are_never_left_out_or_used_twice() {
    let folder = split(&[0, 200, 400, 600], table);
    on_ranks(&folder, 2, "part-{rank}.csv --label amount").fails(&["part-2.csv", "no rank"]);
    on_ranks(&folder, 2, "whole.csv --label amount").fails(&["whole.csv", "{rank}"]);
    on_ranks(&folder, 3, "part-{rank}.csv --label amount --objective l1").fails(&["l1", "ranks"]);
    assert!(!folder.path("m").exists());
}

#[test]
fn a_killed_rank_leaves_only_a_checkpoint_that_resumes_to_the_same_model() {
    let folder = split(&[0, 200, 400, 600], table);
    let files = || fs::read_dir(folder.path("")).unwrap().count();
    let flags = "--label amount --row-fraction 0.5";
    let endless = format!(
        "part-{{rank}}.csv --leaves 6 --min-rows 5 {flags} --rounds 9999999 --checkpoint state"
    );
    let before = files();
    let note_id = ["sh", "-c", "echo $$ > id-$OMPI_COMM_WORLD_RANK; exec \"$@\"", "sh"];
    let mut job = mpirun(&folder, 3, &note_id, &endless)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !folder.path("state").exists() {
        assert_eq!(job.try_wait().unwrap(), None, "the job ended by itself");
        std::thread::sleep(Duration::from_millis(5));
    }
    let start = Instant::now();
    let mut kill = Command::new("sh");
    kill.args(["-c", "kill -KILL $(cat id-1)"]).current_dir(folder.path(""));
    assert!(kill.status().unwrap().success());
    assert!(!job.wait().unwrap().success() && start.elapsed() < Duration::from_secs(60));
    assert_eq!((folder.path("m").exists(), files()), (false, before + 4));

    let saved: trainyard_boost::Checkpoint = trainyard_io::snapshot::load(
        folder.path("state"),
        trainyard_io::snapshot::Kind::CHECKPOINT,
    )
    .unwrap();
    let flags = format!("{flags} --rounds {}", saved.model().rounds() + 5);
    assert_same_as_alone(&folder, 3, &format!("{flags} --resume state"));
    folder.run(&format!("train whole.csv --model unbroken --leaves 6 --min-rows 5 {flags}")).ok();
    assert!(folder.read("m") == folder.read("unbroken"));
    assert_same_as_alone(&folder, 3, "--label amount --rounds 2 --continue-from unbroken");
}
