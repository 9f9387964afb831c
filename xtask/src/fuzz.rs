//! Checks and runs the fuzz targets, which are a workspace of their own in `fuzz/`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const MEMORY_MB: u32 = 2048;
const INPUT_TIMEOUT_SECONDS: u32 = 10;

/// The targets build on the versions that the workspace has locked.
fn share_lock_file(sh: &Shell) -> Result<()> {
    Ok(sh.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}

pub fn lint(sh: &Shell) -> Result<()> {
    share_lock_file(sh)?;
    let _inside = sh.push_dir("fuzz");
    cmd!(sh, "cargo fmt --check").run()?;
    // Without libFuzzer itself, which needs a C++ compiler.
    cmd!(sh, "cargo clippy --no-default-features --target-dir ../target -- --deny warnings")
        .run()?;
    Ok(())
}

pub fn run(sh: &Shell, each: Duration, only: Option<String>) -> Result<()> {
    // libFuzzer takes zero for no limit.
    ensure!(!each.is_zero(), "--seconds must be at least 1");
    share_lock_file(sh)?;
    let all =
        cmd!(sh, "cargo fuzz list").read().context("run `cargo install --locked cargo-fuzz`")?;
    // Sanitizers need a nightly compiler.
    let build = &["--sanitizer", "none", "--codegen-units", "16", "--target-dir", "target"];
    let named = only.as_slice();
    cmd!(sh, "cargo fuzz build {build...} {named...}").run()?;
    let limits = &[
        format!("-max_total_time={}", each.as_secs()),
        format!("-rss_limit_mb={MEMORY_MB}"),
        format!("-timeout={INPUT_TIMEOUT_SECONDS}"),
        "-verbosity=0".to_owned(),
        "-print_funcs=0".to_owned(),
        "-print_final_stats=1".to_owned(),
    ];
    let mut failed = Vec::new();
    for target in only.as_deref().unwrap_or(&all).lines() {
        if cmd!(sh, "cargo fuzz run {build...} {target} -- {limits...}").run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "{} failed; the inputs are in fuzz/artifacts", failed.join(", "));
    Ok(())
}
