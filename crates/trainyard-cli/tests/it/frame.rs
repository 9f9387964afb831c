//! What all commands share.

use crate::support::{Folder, root};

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
    Folder::new().run("completion bash").fails(&["completions"]);
}
