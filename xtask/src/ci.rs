//! The checks that need only Rust.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::{FILE_CRATES, STANDALONE_CRATES, fuzz};

const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];

pub fn run(sh: &Shell, skip_tests: bool) -> Result<()> {
    // The bindings are only checked here, for which the stable ABI needs no interpreter.
    let _no_python =
        ["PYO3_NO_PYTHON", "PYO3_BUILD_EXTENSION_MODULE"].map(|name| sh.push_env(name, "1"));
    cmd!(sh, "cargo fmt --all --check").run()?;
    // All targets: this is also what compiles the benches and examples.
    cmd!(sh, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
    fuzz::lint(sh)?;
    if !skip_tests {
        cmd!(sh, "cargo test --workspace").run()?;
    }
    cmd!(sh, "cargo doc --workspace --no-deps").env("RUSTDOCFLAGS", "--deny warnings").run()?;
    // Alone, a crate cannot lean on a feature that a sibling switches on.
    for folder in sh.read_dir("crates")? {
        let manifest = folder.join("Cargo.toml");
        let check = || cmd!(sh, "cargo clippy --manifest-path {manifest}");
        check().args(DENY_WARNINGS).run()?;
        if sh.read_file(&manifest)?.contains("\ndefault = [") {
            check().arg("--no-default-features").args(DENY_WARNINGS).run()?;
        }
    }
    for feature in ["table", "parquet"] {
        let check = cmd!(sh, "cargo clippy -p trainyard --no-default-features -F {feature}");
        check.args(DENY_WARNINGS).run()?;
    }
    check_that_tables_are_optional(sh)
}

fn check_that_tables_are_optional(sh: &Shell) -> Result<()> {
    for package in ["trainyard", "recognizer"] {
        let tree = cmd!(sh, "cargo tree -p {package} --edges no-dev --prefix none").read()?;
        for heavy in ["arrow", "parquet", "zstd"] {
            let is_built = tree.lines().any(|line| line.starts_with(heavy));
            ensure!(!is_built, "{package} builds {heavy}, though no one asked for tables");
        }
    }
    Ok(())
}

pub fn check_other_targets(sh: &Shell) -> Result<()> {
    // Plain wasm32 has no files.
    let targets =
        [("aarch64-unknown-linux-gnu", &FILE_CRATES[..]), ("wasm32-unknown-unknown", &[])];
    for (target, more_crates) in targets {
        let install = cmd!(sh, "rustup target add {target}").run();
        install.with_context(|| format!("{target} cannot be installed, so it is not checked"))?;
        let packages =
            STANDALONE_CRATES.iter().chain(more_crates).flat_map(|name| ["--package", name]);
        let check = cmd!(sh, "cargo clippy --locked --target {target} {packages...}");
        // Parquet's zstd would need a C compiler for the target.
        check
            .args(["--no-default-features", "--features", "trainyard-score/views"])
            .args(DENY_WARNINGS)
            .run()?;
    }
    Ok(())
}
