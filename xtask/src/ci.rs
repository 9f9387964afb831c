//! The checks that need only Rust.

use anyhow::Result;
use xshell::{Shell, cmd};

pub fn run(sh: &Shell, skip_tests: bool) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    // All targets: this is also what compiles the benches and examples.
    cmd!(sh, "cargo clippy --locked --workspace --all-targets -- --deny warnings").run()?;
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
