//! What holds for every file that a command writes.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Folder, Run};

const TRAIN: &str = "train t.csv --label y --rounds 2";
const SHUFFLE: &str = "shuffle feats.ark --targets ali.ark --out d";
const FEATURES: &str = "a [\n 1 10\n 2 20 ]\n";

/// Commands that write `d/features.npy`, each with the files that it reads.
const WRITERS: [(&str, &[&str]); 8] = [
    ("train t.csv --label y --rounds 2 --valid v.csv --model d/features.npy", &["t.csv", "v.csv"]),
    ("train t.csv --label y --rounds 2 --resume state --model d/features.npy", &["state"]),
    (
        "train t.csv --label y --rounds 2 --continue-from m --model n --checkpoint d/features.npy \
         --checkpoint-every 1",
        &["t.csv", "m"],
    ),
    ("predict m t.csv --out d/features.npy", &["m", "t.csv"]),
    ("export m d/features.npy", &["m"]),
    ("score ref hyp --format lines --html d/features.npy", &["ref", "hyp"]),
    (SHUFFLE, &["feats.ark", "ali.ark"]),
    (
        "shuffle feats.scp --targets ali.scp --out d",
        &["feats.scp", "ali.scp", "feats.ark", "ali.ark"],
    ),
];
const WRITTEN: &str = "d/features.npy";

fn inputs() -> Folder {
    let folder = Folder::new();
    let rows: String = (0..60).map(|x| format!("{x},{}\n", x * x)).collect();
    folder.write("t.csv", format!("x,y\n{rows}")).write("v.csv", format!("x,y\n{rows}"));
    folder.write("ref", "a b\n").write("hyp", "a c\n");
    folder.write("feats.ark", FEATURES).write("feats.scp", "a feats.ark:2\n");
    folder.write("ali.ark", "a 1 2\n").write("ali.scp", "a ali.ark:2\n");
    folder.run(&format!("{TRAIN} --model m --checkpoint state --checkpoint-every 1")).ok();
    fs::create_dir(folder.path("d")).unwrap();
    folder
}

fn mode(folder: &Folder, name: &str) -> u32 {
    folder.path(name).metadata().unwrap().permissions().mode() & 0o777
}

fn set_mode(folder: &Folder, name: &str, mode: u32) {
    fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn no_link_leads_a_command_to_replace_its_input() {
    let folder = inputs();
    for (command, read) in WRITERS {
        for (name, link) in read.iter().flat_map(|name| [(name, "hard"), (name, "symbolic")]) {
            let (input, output) = (folder.path(name), folder.path(WRITTEN));
            let before = folder.read(name);
            if link == "hard" { fs::hard_link(input, &output) } else { symlink(input, &output) }
                .unwrap();
            folder.run(command).fails(&["would replace", name]);
            assert_eq!(folder.read(name), before);
            assert_eq!(folder.names("d"), ["features.npy"]);
            fs::remove_file(output).unwrap();
        }
    }
}

#[test]
fn shuffle_does_not_write_over_what_it_reads() {
    let folder = inputs();
    folder.run(SHUFFLE).ok();
    let before = folder.read(WRITTEN);
    folder.run("shuffle d/features.npy --targets d/targets.npy --out d").fails(&["would replace"]);
    assert_eq!(folder.read(WRITTEN), before);

    folder.write("d/targets.npy", FEATURES);
    let run = folder.pipe("shuffle - --targets ali.ark --out d", "a d/targets.npy:2\n");
    run.fails(&["would replace", "d/targets.npy"]);
}

#[test]
fn a_redirected_file_is_an_input_or_an_output_too() {
    let folder = inputs();
    let before = folder.read("t.csv");
    for command in [
        "train - --label y --model t.csv",
        "train /dev/stdin --label y --model t.csv",
        "predict m - --out t.csv",
        "score - hyp --html t.csv",
    ] {
        let table = File::open(folder.path("t.csv")).unwrap();
        Run::from(folder.command(command).stdin(table).output().unwrap()).fails(&["would replace"]);
    }
    let table = File::options().append(true).open(folder.path("t.csv")).unwrap();
    let run = folder.command("predict m t.csv").stdout(table).output().unwrap();
    Run::from(run).fails(&["would replace"]);
    assert_eq!(folder.read("t.csv"), before);
}

#[test]
fn two_outputs_are_not_one_file() {
    let folder = inputs();
    symlink("new", folder.path("latest")).unwrap();
    folder.run(&format!("{TRAIN} --model new --checkpoint latest")).fails(&["would replace"]);
    symlink("targets.npy", folder.path(WRITTEN)).unwrap();
    folder.run(SHUFFLE).fails(&["would replace"]);
}

#[test]
fn a_chain_of_links_is_written_through_whether_or_not_its_end_exists() {
    let folder = inputs();
    symlink("../latest", folder.path(WRITTEN)).unwrap();
    symlink("end", folder.path("latest")).unwrap();
    for (command, _) in WRITERS {
        folder.run(command).ok();
        assert_eq!(mode(&folder, "end"), mode(&folder, "t.csv"), "{command}");
        let written = folder.read("end");
        folder.write("end", "old").run(command).ok();
        assert_eq!(folder.read("end"), written, "{command}");
        assert!(folder.path(WRITTEN).is_symlink() && folder.path("latest").is_symlink());
        fs::remove_file(folder.path("end")).unwrap();
    }
    symlink("latest", folder.path("end")).unwrap();
    folder.run("export m latest").fails(&["latest", "symbolic links"]);
}

#[test]
fn the_folder_of_shuffle_keeps_its_link_and_its_mode() {
    let folder = inputs();
    fs::remove_dir(folder.path("d")).unwrap();
    symlink("elsewhere", folder.path("d")).unwrap();
    folder.run(SHUFFLE).ok();
    set_mode(&folder, "elsewhere", 0o710);
    folder.run(SHUFFLE).ok();
    assert!(folder.path("d").is_symlink());
    assert_eq!(mode(&folder, "elsewhere"), 0o710);
    assert_eq!(folder.names("elsewhere"), ["features.npy", "targets.npy"]);
}

#[test]
fn a_mode_is_kept_and_a_read_only_file_is_refused() {
    let folder = inputs();
    for (command, _) in WRITERS {
        set_mode(folder.write(WRITTEN, "old"), WRITTEN, 0o400);
        folder.run(command).fails(&["features.npy", "read-only"]);
        assert_eq!(folder.read(WRITTEN), b"old");
        set_mode(&folder, WRITTEN, 0o600);
        folder.run(command).ok();
        assert_ne!(folder.read(WRITTEN), b"old");
        assert_eq!(mode(&folder, WRITTEN), 0o600, "{command}");
    }
}

#[test]
fn killed_runs_leave_nothing_to_pile_up() {
    let folder = inputs();
    let before = folder.names(".");
    for _ in 0..3 {
        let mut shuffle = folder.command("shuffle - --targets ali.ark --out d").spawn().unwrap();
        // More than a pipe holds, so the program is at work when this returns.
        shuffle.stdin.as_mut().unwrap().write_all(FEATURES.repeat(20_000).as_bytes()).unwrap();
        shuffle.kill().and_then(|()| shuffle.wait()).unwrap();

        let endless = "train t.csv --label y --rounds 1000000 --model m --checkpoint-every 1";
        let mut train = folder.command(&format!("{endless} --checkpoint d/state")).spawn().unwrap();
        while !folder.path("d/state").exists() {
            assert_eq!(train.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        train.kill().and_then(|()| train.wait()).unwrap();
        fs::remove_file(folder.path("d/state")).unwrap();
    }
    folder.run(&format!("{TRAIN} --model m --checkpoint d/state --checkpoint-every 1")).ok();
    folder.run(SHUFFLE).ok();
    assert_eq!(folder.names("d"), ["features.npy", "state", "targets.npy"]);
    assert_eq!(folder.names("."), before);
}

#[test]
fn every_name_of_standard_output_acts_as_a_dash() {
    let folder = inputs();
    symlink("/dev/stdout", folder.path("link")).unwrap();
    for command in [&format!("{TRAIN} --model"), "score ref hyp --format lines --html"] {
        let run = |name| folder.command(&format!("{command} {name}"));
        let expected = run("-").output().unwrap().stdout;
        for name in ["/dev/stdout", "/dev/fd/1", "/dev/../dev/stdout", "link"] {
            assert!(run(name).output().unwrap().stdout == expected, "{command} {name}");
        }
        for name in ["/dev/stdout", "link", "caught"] {
            let caught = File::create(folder.path("caught")).unwrap();
            assert!(run(name).stdout(caught).output().unwrap().status.success());
            assert!(folder.read("caught") == expected, "{command} {name}");
        }
    }
    folder.run(&format!("{TRAIN} --model n --checkpoint link")).fails(&["needs a file"]);
    folder.run("score ref hyp --json --html link").fails(&["standard output"]);

    symlink("/dev/stdout", folder.path(WRITTEN)).unwrap();
    let run = folder.command(SHUFFLE).output().unwrap();
    assert!(
        run.stdout.ends_with(&10_f64.to_le_bytes()) || run.stdout.ends_with(&20_f64.to_le_bytes())
    );
    assert!(String::from_utf8(run.stderr).unwrap().contains("2 served"));
}
