//! What all commands share.

use crate::support::{Folder, Run, root};
use crate::train::CHURN;

fn commands() -> Vec<String> {
    let help = Folder::new().run("--help").ok();
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<String> = listed
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .map(str::to_owned)
        .collect();
    assert!(names.iter().any(|name| name == "completions"), "{help}");
    names
}

#[test]
fn every_command_has_an_example_and_a_section_of_the_manual() {
    let manual = std::fs::read_to_string(root().join("docs/cli.md")).unwrap();
    for name in commands() {
        let help = Folder::new().run(&format!("{name} --help")).ok();
        let (_, examples) = help.split_once("\nExample").expect(&help);
        assert!(examples.contains(&format!("trainyard {name} ")), "{help}");
        assert!(manual.contains(&format!("\n## {name}\n")), "{name}");
    }
}

#[test]
fn completions_name_every_command() {
    let names = commands();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Folder::new().run(&format!("completions {shell}")).ok();
        assert!(names.iter().all(|name| script.contains(name)), "{shell}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let run = Folder::new().run_into_closed_pipe("completions bash");
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));
}

#[test]
fn bad_arguments_are_named() {
    Folder::new().run("completions bash --threads 0").fails(&["--threads"]);
    Folder::new().run("completions bash --threads 100000").fails(&["--threads", "4096"]);
    Folder::new().run("completion bash").fails(&["completions"]);
}

/// A limit on file size stands in for a full disk. Its signal kills in mid-write unless ignored.
#[test]
#[cfg(target_os = "linux")]
fn a_kill_or_a_full_disk_leaves_the_old_file() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --model m")).ok();
    let commands = [
        &format!("{CHURN} --model out"),
        "export m out",
        "predict m samples/customers.csv --out out",
    ];
    for (command, is_killed) in
        commands.iter().flat_map(|command| [(command, true), (command, false)])
    {
        let trap = if is_killed { "" } else { "trap '' XFSZ;" };
        let script = format!("{trap} ulimit -c 0; ulimit -f 2; exec \"$0\" {command}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_trainyard")]);
        let run =
            Run::from(shell.current_dir(folder.write("out", "old").path(".")).output().unwrap());
        if is_killed {
            assert_eq!(run.code, None, "{run:?}");
        } else {
            run.fails(&["out: File too large"]);
        }
        assert_eq!(folder.read("out"), b"old");
    }
}
