//! Virtual environments of pinned Python packages, our wheel, and the checks that use them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const UV: &str = "uv==0.14.0";
pub const PACKAGE: &str = "crates/trainyard-py";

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
            let words = line.split_whitespace();
            let install = cmd!(sh, "{uv} pip install --quiet --python {python} {words...}");
            if install.quiet().run().is_err() {
                failed.push(line.to_owned());
            }
        }
        Ok(failed)
    }

    /// Builds our package with this Cargo profile and installs it. Returns the wheel's path.
    pub fn install_wheel(&self, sh: &Shell, profile: &str) -> Result<PathBuf> {
        let (python, uv) = (self.python(), format!("{}/bin/uv", self.folder));
        let wheel = build_wheel(sh, self, profile)?;
        cmd!(sh, "{uv} pip install --quiet --python {python} --no-deps --reinstall {wheel}")
            .run()?;
        Ok(wheel)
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

/// Builds the wheel with the maturin of `tools`, and returns its path.
fn build_wheel(sh: &Shell, tools: &Environment, profile: &str) -> Result<PathBuf> {
    let (folder, python) = (format!("target/wheel/{profile}"), tools.python());
    sh.remove_path(&folder)?;
    let maturin = format!("{}/bin/maturin", tools.folder);
    cmd!(sh, "{maturin} build --quiet --manifest-path {PACKAGE}/Cargo.toml")
        .args(["--profile", profile, "--interpreter", &python, "--out", &folder])
        .run()?;
    sh.read_dir(&folder)?.pop().context("maturin built no wheel")
}

pub fn check(sh: &Shell) -> Result<()> {
    let failed = CHECKS.install(sh)?;
    anyhow::ensure!(failed.is_empty(), "could not install {}", failed.join(", "));
    let python = sh.current_dir().join(CHECKS.python());
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    let files = cmd!(sh, "git ls-files *.py *.pyi :!:*/tests/*").read()?;
    let files = files.lines();
    cmd!(sh, "{python} -m mypy {files...}").run()?;

    // Unoptimised, it builds sooner, and an overflow fails a test.
    let wheel = CHECKS.install_wheel(sh, "dev")?;
    use_alone(sh, &wheel.to_string_lossy())?;
    cmd!(sh, "{python} -m mypy.stubtest --mypy-config-file mypy.ini trainyard._core").run()?;
    cmd!(sh, "{python} -m pytest --quiet {PACKAGE}").run()?;
    cmd!(sh, "cargo test --workspace --tests -- --ignored real_lightgbm")
        .env("TRAINYARD_PYTHON", python)
        .run()?;
    Ok(())
}

/// Installs the package in a new environment that has nothing else, and uses it there.
pub fn use_alone(sh: &Shell, requirement: &str) -> Result<()> {
    const PROGRAM: &str = "\
import trainyard, trainyard.cache, trainyard.ctc, trainyard.jiwer, trainyard.lightgbm, trainyard.lm
model = trainyard.Classifier().fit([[0], [1]] * 50, ['no', 'yes'] * 50)
assert trainyard.score(['yes no'], [' '.join(model.predict([[1], [1]]))]).error_rate == 0.5";
    let (outside, sh) = (sh.create_temp_dir()?, sh.clone());
    sh.change_dir(outside.path());
    cmd!(sh, "python3 -m venv alone").run()?;
    let programs = outside.path().join("alone/bin");
    cmd!(sh, "{programs}/pip install --quiet {requirement}").run()?;
    cmd!(sh, "{programs}/python -c {PROGRAM}").quiet().run()?;
    Ok(cmd!(sh, "{programs}/trainyard --version").run()?)
}
