//! Checks that no snippet of the manual escapes the doc tests.

#[cfg(all(feature = "cache", feature = "io"))]
mod feeding;
#[cfg(all(feature = "cache", feature = "ctc", feature = "hist"))]
mod golden;
#[cfg(all(feature = "boost", feature = "cache", feature = "hist", feature = "io"))]
mod nested;

use std::fs;
use std::path::{Path, PathBuf};

/// Whether a fence is marked as Rust or not marked at all, which rustdoc takes for Rust too.
fn holds_rust(page: &str) -> bool {
    let fences = page.lines().filter_map(|line| line.trim_start().strip_prefix("```"));
    fences.step_by(2).any(|language| language.is_empty() || language.starts_with("rust"))
}

#[test]
fn only_opening_fences_name_a_language() {
    assert!(holds_rust("```sh\nls\n```\n```rust,no_run\nlet a = 1;\n```"));
    assert!(holds_rust("```\nlet a = 1;\n```"));
    assert!(!holds_rust("```sh\nls\n```\n```toml\na = 1\n```"));
}

#[test]
fn every_page_with_rust_is_a_doc_test() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let listed = include_str!("../../src/manual.rs");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let missing: Vec<PathBuf> = docs
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .filter(|path| holds_rust(&fs::read_to_string(path).unwrap()))
        .filter(|path| {
            let name = path.file_name().unwrap().display();
            !listed.contains(&format!("\n#[doc = include_str!(\"../../../docs/{name}\")]"))
        })
        .collect();
    assert!(missing.is_empty(), "add these pages to src/manual.rs: {missing:?}");
}

#[cfg(feature = "boost")]
#[test]
fn the_manuals_table_of_parameters_is_the_codes() {
    use trainyard::boost::{Parameter, Params};

    let row = |parameter: &Parameter| {
        let Parameter { name, help, .. } = parameter;
        let (field, default) = (parameter.field(), parameter.get(&Params::default()));
        let lightgbm =
            parameter.lightgbm.first().map_or(String::new(), |name| format!("`{name}` "));
        format!("| `{name}` | `{field}` | {default} | {lightgbm}| {help} |\n")
    };
    let rows: String = Parameter::ALL.iter().map(row).collect();
    let page = include_str!("../../../../docs/boost.md");
    assert!(page.contains(&format!("---|\n{rows}\n")), "docs/boost.md must have:\n{rows}");
}
