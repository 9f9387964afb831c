//! The virtual environment of pinned Python packages, and the checks that use it.

use anyhow::Result;
use xshell::{Shell, cmd};

const VENV: &str = "target/compare/venv";
pub const PYTHON: &str = "target/compare/venv/bin/python";
const UV: &str = "uv==0.14.0";

/// Installs each line of a requirements file that is not yet there, and returns those that failed.
/// Going line by line keeps a package that cannot be had from holding up the others.
pub fn install(sh: &Shell, requirements: &str) -> Result<Vec<String>> {
    if !sh.path_exists(format!("{VENV}/bin/uv")) {
        cmd!(sh, "python3 -m venv {VENV}").quiet().run()?;
        cmd!(sh, "{PYTHON} -m pip install --quiet {UV}").quiet().run()?;
    }
    let mut failed = Vec::new();
    for line in sh.read_file(requirements)?.lines() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let install = cmd!(sh, "{VENV}/bin/uv pip install --quiet --python {PYTHON} {line}");
        if install.quiet().run().is_err() {
            failed.push(line.to_owned());
        }
    }
    Ok(failed)
}

pub fn check(sh: &Shell) -> Result<()> {
    let failed = install(sh, "benches/peers/requirements.txt")?;
    anyhow::ensure!(failed.is_empty(), "could not install {}", failed.join(", "));
    cmd!(sh, "{PYTHON} -m ruff check").run()?;
    cmd!(sh, "{PYTHON} -m ruff format --check").run()?;
    let files = cmd!(sh, "git ls-files *.py").read()?;
    let files = files.lines();
    cmd!(sh, "{PYTHON} -m mypy {files...}").run()?;
    cmd!(sh, "cargo test --package trainyard-boost --test model -- --ignored real_lightgbm")
        .env("TRAINYARD_PYTHON", sh.current_dir().join(PYTHON))
        .run()?;
    Ok(())
}
