//! Runs the commands that the manual shows.

use crate::support::{Folder, root};

/// Each `trainyard` command's arguments, with its output if that is in a `console` fence.
fn commands(page: &str) -> Vec<(&str, Option<String>)> {
    let mut found = Vec::new();
    for fence in page.split("```").skip(1).step_by(2) {
        if let Some(script) = fence.strip_prefix("sh\n") {
            let lines = script.lines().filter_map(|line| line.strip_prefix("trainyard "));
            found.extend(lines.filter_map(|line| Some((line.split(" > ").next()?, None))));
        } else if let Some(session) = fence.strip_prefix("console\n") {
            let runs = session.split("$ trainyard ").filter_map(|run| run.split_once('\n'));
            found.extend(runs.map(|(arguments, output)| (arguments, Some(output.to_owned()))));
        }
    }
    found
}

#[test]
fn commands_succeed_and_print_what_is_shown() {
    for name in [
        "README.md",
        "docs/automatic.md",
        "docs/scoring.md",
        "docs/aligning.md",
        "docs/cli.md",
        "docs/decoding.md",
        "docs/evaluating.md",
        "docs/language-models.md",
        "docs/migrating.md",
        "docs/normalizing.md",
    ] {
        let page = std::fs::read_to_string(root().join(name)).unwrap();
        let (folder, commands) = (Folder::with_samples(), commands(&page));
        assert!(!commands.is_empty(), "{name}");
        for (arguments, shown) in commands {
            let printed = folder.run(arguments).ok();
            assert!(shown.is_none_or(|shown| shown == printed), "{name}: {arguments}\n{printed}");
        }
    }
}
