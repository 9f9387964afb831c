//! The checks that need only Rust.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{STANDALONE_CRATES, fuzz};

pub fn run(sh: &Shell, skip_tests: bool) -> Result<()> {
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
        cmd!(sh, "cargo check --manifest-path {manifest}").run()?;
        if sh.read_file(&manifest)?.contains("\ndefault = [") {
            cmd!(sh, "cargo check --manifest-path {manifest} --no-default-features").run()?;
        }
    }
    Ok(())
}

pub fn check_other_targets(sh: &Shell) -> Result<()> {
    for target in ["aarch64-unknown-linux-gnu", "wasm32-unknown-unknown"] {
        let install = cmd!(sh, "rustup target add {target}").run();
        install.with_context(|| format!("{target} cannot be installed, so it is not checked"))?;
        let packages = STANDALONE_CRATES.iter().flat_map(|name| ["--package", name]);
        let check = cmd!(sh, "cargo clippy --locked --target {target} {packages...}");
        check.args(["--", "--deny", "warnings"]).run()?;
    }
    Ok(())
}
