//! `trainyard shuffle`.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use ndarray::{Array, Array2, ArrayD, array};
use trainyard_io::kaldi::{Encoding, Writer};
use trainyard_io::{npy, sequences};

use crate::support::Folder;

const SHUFFLE: &str = "shuffle feats.ark --targets ali.ark --out out";
const FEATURES: &str = "a [\n 1 10\n 2 20\n 3 30 ]\nempty [ ]\nb [\n 4 40\n 5 50 ]\n";
const TARGETS: &str = "b 4 5\nempty \na 1 2 3\n";

fn corpus(features: &str, targets: &str) -> Folder {
    let folder = Folder::new();
    folder.write("feats.ark", features).write("ali.ark", targets);
    folder
}

/// The targets written, each of which must stand beside the features `[target, 10 * target]`.
fn written(folder: &Folder) -> Vec<i32> {
    let features: ArrayD<f64> = npy::read(folder.path("out/features.npy")).unwrap();
    let targets: ArrayD<i32> = npy::read(folder.path("out/targets.npy")).unwrap();
    assert_eq!(features.shape(), [targets.len(), 2]);
    let expected = targets.iter().flat_map(|&target| [target, 10 * target].map(f64::from));
    assert!(features.iter().copied().eq(expected));
    targets.into_iter().collect()
}

fn sorted(mut values: Vec<i32>) -> Vec<i32> {
    values.sort_unstable();
    values
}

fn dtype(folder: &Folder, file: &str) -> String {
    let header = String::from_utf8_lossy(&folder.read(file)).into_owned();
    header.split_once("'descr': '").unwrap().1[..3].to_owned()
}

#[test]
fn frames_keep_their_targets_and_are_accounted_for() {
    let folder = corpus(FEATURES, TARGETS);
    let printed = folder.run(SHUFFLE).ok().replace('\\', "/");
    assert_eq!(
        printed,
        "3 utterances read: 0 skipped, 0 trimmed\n5 frames read: 5 served, 0 dropped\n\
         out/features.npy: 5 x 2\nout/targets.npy: 5\n"
    );
    assert_eq!(sorted(written(&folder)), [1, 2, 3, 4, 5]);
    assert_eq!(folder.names("out"), ["features.npy", "targets.npy"]);
    assert_eq!(dtype(&folder, "out/features.npy"), "<f8");
    assert_eq!(dtype(&folder, "out/targets.npy"), "<i4");

    let narrow = written(&folder);
    folder.run(&format!("{SHUFFLE} --target-dtype int64")).ok();
    assert_eq!((dtype(&folder, "out/targets.npy"), written(&folder)), ("<i8".into(), narrow));
}

#[test]
fn a_corpus_beyond_the_memory_is_mixed_throughout_as_the_seed_says() {
    const FRAMES: i32 = 200_000;
    let folder = Folder::new();
    let create = |name| Writer::create(folder.path(name), Encoding::Binary).unwrap();
    let (mut features, mut targets) = (create("feats.ark"), create("ali.ark"));
    for start in (0..FRAMES).step_by(2000) {
        let value = |(row, side)| ((start + row as i32) * [1, 10][side]) as f32;
        let frames =
            Array2::from_shape_fn((2000, 2), |(row, side): (usize, usize)| value((row, side)));
        features.write_matrix(&format!("u{start}"), frames.view()).unwrap();
        let start = FRAMES - 2000 - start;
        targets.write_ints(&format!("u{start}"), &Vec::from_iter(start..start + 2000)).unwrap();
    }
    features.commit().and(targets.commit()).unwrap();

    let order = |seed| {
        folder.run(&format!("{SHUFFLE} --memory 1 --seed {seed}")).ok();
        written(&folder)
    };
    let first = order(1);
    assert_eq!(dtype(&folder, "out/features.npy"), "<f4");
    assert!(first == order(1) && first != order(2));
    for part in first.chunks(10_000) {
        let early = part.iter().filter(|&&id| id < FRAMES / 2).count();
        assert!((4750..5250).contains(&early), "{early}");
    }
    assert!(sorted(first).into_iter().eq(0..FRAMES));
}

#[test]
fn scripts_specifiers_and_standard_input_give_the_same() {
    let folder = corpus(FEATURES, TARGETS);
    folder.run(SHUFFLE).ok();
    let expected = written(&folder);
    let b = FEATURES.find("b [").unwrap() + 2;
    folder.write("feats.scp", format!("a feats.ark:2\nb feats.ark:{b}\n"));
    for (arguments, input) in [
        ("scp:feats.scp --targets ark,t:ali.ark", ""),
        ("- --targets ali.ark", FEATURES),
        ("feats.ark --targets ark:-", TARGETS),
    ] {
        fs::remove_dir_all(folder.path("out")).unwrap();
        folder.pipe(&format!("shuffle {arguments} --out out"), input).ok();
        assert_eq!(written(&folder), expected);
    }
}

#[test]
fn two_npy_files_are_matched_by_position() {
    let folder = Folder::new();
    let features = Array::from_shape_fn((2, 3, 2), |(a, b, c)| ((3 * a + b) * [1, 10][c]) as f64);
    npy::write(folder.path("x.npy"), features.view()).unwrap();
    npy::write(folder.path("y.npy"), array![[0_i64, 1, 2], [3, 4, 5]].view()).unwrap();
    folder.run("shuffle x.npy --targets y.npy --out out").ok();
    assert_eq!(dtype(&folder, "out/features.npy"), "<f8");
    assert_eq!(sorted(written(&folder)), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn precision_is_lost_only_on_request() {
    let folder = corpus("", "a 1\nb 2\n");
    let write = |second: f64| {
        let mut writer = Writer::create(folder.path("feats.ark"), Encoding::Binary).unwrap();
        writer.write_matrix("a", array![[1.0_f32, 10.0]].view()).unwrap();
        writer.write_matrix("b", array![[2.0, second]].view()).unwrap();
        writer.commit().unwrap();
    };
    write(20.0);
    folder.run(SHUFFLE).fails(&["entry \"b\"", "--dtype"]);
    for (name, written_as) in [("float32", "<f4"), ("float64", "<f8")] {
        folder.run(&format!("{SHUFFLE} --dtype {name}")).ok();
        assert_eq!(dtype(&folder, "out/features.npy"), written_as);
        assert_eq!(sorted(written(&folder)), [1, 2]);
    }
    write(1e300);
    folder.run(&format!("{SHUFFLE} --dtype float32")).fails(&["1e300 is too large"]);
}

#[test]
fn frames_are_dropped_only_on_request_and_counted() {
    let folder = corpus(FEATURES, "a 1 2\nempty \nother 7\n");
    folder.run(SHUFFLE).fails(&["feats.ark, entry \"a\"", "3 frames, but 2 targets", "--trim"]);
    folder.run(&format!("{SHUFFLE} --trim 1")).fails(&["entry \"b\"", "ali.ark", "--missing skip"]);
    let run = folder.run(&format!("{SHUFFLE} --trim 1 --missing skip --json"));
    assert!(run.stderr.contains("no features") && run.stderr.contains("\"other\""));
    let report = run.json();
    let fields = ["read", "served", "dropped", "skipped_utterances", "trimmed_utterances"];
    assert_eq!(fields.map(|name| report[name].as_u64().unwrap()), [5, 2, 3, 1, 1]);
    assert_eq!(sorted(written(&folder)), [1, 2]);
}

#[test]
fn bad_input_is_named_and_leaves_the_old_files_or_none() {
    let wider = FEATURES.replace("4 40\n 5 50", "4 40 0\n 5 50 0");
    for (features, targets, parts) in [
        (&wider[..], TARGETS, &["entry \"b\"", "3 values a frame", "have 2"][..]),
        (&FEATURES[..FEATURES.len() - 4], TARGETS, &["feats.ark", "\"b\""]),
        (FEATURES, "a 1 2 3\na 1 2 3\n", &["ali.ark", "\"a\"", "twice"]),
        (FEATURES, "a 1 2.5 3\n", &["ali.ark", "\"a\""]),
        (TARGETS, FEATURES, &["ali.ark", "integers"]),
        ("", TARGETS, &["feats.ark", "no frames"]),
    ] {
        let folder = corpus(features, targets);
        folder.run(SHUFFLE).fails(parts);
        assert_eq!(folder.names("."), ["ali.ark", "feats.ark"]);

        fs::create_dir(folder.path("out")).unwrap();
        folder.write("out/features.npy", "old").write("out/targets.npy", "old");
        folder.run(SHUFFLE).fails(parts);
        assert_eq!(folder.names("out"), ["features.npy", "targets.npy"]);
        assert!(
            folder.read("out/features.npy") == b"old" && folder.read("out/targets.npy") == b"old"
        );
    }
}

#[test]
fn bad_arguments_are_named() {
    let folder = corpus(FEATURES, "other 1\n");
    folder.run(&format!("{SHUFFLE} --missing skip")).fails(&["no frame of feats.ark has a target"]);
    folder.run(&format!("{SHUFFLE} --memory 0")).fails(&["--memory"]);
    folder.run(&format!("{SHUFFLE} --scratch nowhere")).fails(&["nowhere"]);
    folder.run("shuffle - --targets - --out out").fails(&["standard input"]);
    folder.run("shuffle feats.ark --targets ali.ark --out -").fails(&["--out"]);
    folder.run("shuffle feats.ark --targets ali.ark --out ali.ark").fails(&["ali.ark"]);
    folder.write("pipe.scp", "a touch ran |\n");
    folder.run("shuffle pipe.scp --targets ali.ark --out out").fails(&["pipe.scp", "command"]);
    assert_eq!(folder.names("."), ["ali.ark", "feats.ark", "pipe.scp"]);
}

#[test]
fn a_kill_leaves_the_old_files_whole() {
    let folder = corpus(FEATURES, TARGETS);
    folder.run(SHUFFLE).ok();
    let old = written(&folder);
    let mut child = folder.command("shuffle - --targets ali.ark --out out").spawn().unwrap();
    // More than a pipe holds, so the program is at work when this returns.
    child.stdin.as_mut().unwrap().write_all(FEATURES.repeat(10_000).as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(written(&folder), old);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn the_spoken_digits_keep_every_frame_with_its_digit() {
    let data = PathBuf::from(std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA"));
    let (data, folder) = (data.canonicalize().unwrap().join("features/fsdd"), Folder::new());
    let mut command = folder.command("shuffle --out out --memory 1 --targets");
    assert!(
        command
            .args([data.join("labels.ark"), data.join("feats.scp")])
            .output()
            .unwrap()
            .status
            .success()
    );

    let bits = |row: ndarray::ArrayView1<f32>| row.iter().map(|v| v.to_bits()).collect::<Vec<_>>();
    let mut balance = HashMap::<_, i32>::new();
    for (key, frames) in sequences::matrices(data.join("feats.ark")).unwrap().map(Result::unwrap) {
        let digit: i32 = key[..1].parse().unwrap();
        frames.outer_iter().for_each(|row| *balance.entry((digit, bits(row))).or_default() += 1);
    }
    let features: ArrayD<f32> = npy::read(folder.path("out/features.npy")).unwrap();
    let targets: ArrayD<i32> = npy::read(folder.path("out/targets.npy")).unwrap();
    assert_eq!(features.shape(), [125_237, 13]);
    for (row, &digit) in features.rows().into_iter().zip(&targets) {
        *balance.entry((digit, bits(row))).or_default() -= 1;
    }
    assert!(balance.values().all(|&count| count == 0));
}
