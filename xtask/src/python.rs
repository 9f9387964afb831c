//! Virtual environments of pinned Python packages, and the checks that use one.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const UV: &str = "uv==0.14.0";

/// A virtual environment, and what goes into it.
pub struct Environment {
    folder: &'static str,
    requirements: &'static str,
    /// The oldest Python that the packages allow.
    version: &'static str,
}

const CHECKS: Environment = Environment {
    folder: "target/python",
    requirements: "benches/peers/requirements.txt",
    version: "3.11",
};

pub const PEERS: Environment = Environment {
    folder: "target/compare/python",
    requirements: "benches/peers/requirements-compare.txt",
    version: "3.12",
};

impl Environment {
    /// Its interpreter.
    pub fn python(&self) -> String {
        format!("{}/bin/python", self.folder)
    }

    /// Installs each line of the requirements that is not yet there, and returns those that failed.
    /// Going line by line keeps a package that cannot be had from holding up the others.
    pub fn install(&self, sh: &Shell) -> Result<Vec<String>> {
        let (python, uv) = (self.python(), format!("{}/bin/uv", self.folder));
        if !sh.path_exists(&uv) {
            self.create(sh)?;
            cmd!(sh, "{python} -m pip install --quiet {UV}").quiet().run()?;
        }
        let mut failed = Vec::new();
        for line in sh.read_file(self.requirements)?.lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let install = cmd!(sh, "{uv} pip install --quiet --python {python} {line}");
            if install.quiet().run().is_err() {
                failed.push(line.to_owned());
            }
        }
        Ok(failed)
    }

    fn create(&self, sh: &Shell) -> Result<()> {
        let Self { folder, version, .. } = *self;
        let is_new_enough =
            format!("import sys; sys.exit(sys.version_info < ({}))", version.replace('.', ", "));
        let create = if cmd!(sh, "python3 -c {is_new_enough}").quiet().run().is_ok() {
            cmd!(sh, "python3 -m venv {folder}")
        } else {
            // pyenv runs a version other than its default only when told to.
            cmd!(sh, "python{version} -m venv {folder}").env("PYENV_VERSION", version)
        };
        create.quiet().run().with_context(|| format!("this task needs Python {version} or newer"))
    }
}

pub fn check(sh: &Shell) -> Result<()> {
    let failed = CHECKS.install(sh)?;
    anyhow::ensure!(failed.is_empty(), "could not install {}", failed.join(", "));
    let python = CHECKS.python();
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    let files = cmd!(sh, "git ls-files *.py").read()?;
    let files = files.lines();
    cmd!(sh, "{python} -m mypy {files...}").run()?;
    cmd!(sh, "cargo test --workspace --tests -- --ignored real_lightgbm")
        .env("TRAINYARD_PYTHON", sh.current_dir().join(python))
        .run()?;
    Ok(())
}
