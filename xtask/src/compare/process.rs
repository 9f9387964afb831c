//! Runs one contender in a process of its own.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use wait4::{ResUse, Wait4};
use xshell::{Shell, TempDir};

use super::spec::{Case, Program};
use super::{KALDI, Options};
use crate::python::PEERS;

/// One line of a contender's output.
#[derive(Clone, Deserialize)]
pub struct Sample {
    pub row: String,
    pub seconds: f64,
    pub bytes: Option<u64>,
    /// The part of a peer's time that is its calls from Python, one for each item.
    #[serde(default)]
    pub call_seconds: f64,
    #[serde(default)]
    pub quality: Value,
}

pub struct Runner {
    root: PathBuf,
    inputs: PathBuf,
    release: PathBuf,
    data: Option<PathBuf>,
    scratch: TempDir,
    time_limit: Duration,
}

impl Runner {
    pub fn new(sh: &Shell, options: &Options) -> Result<Self> {
        let target = sh.var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
        Ok(Self {
            root: sh.current_dir(),
            inputs: sh.create_dir("target/compare/inputs")?,
            release: sh.current_dir().join(target).join("release"),
            data: options.data.clone(),
            scratch: sh.create_temp_dir()?,
            time_limit: options.time_limit,
        })
    }

    pub fn prepare(&self, case: &Case) -> Result<()> {
        if !case.prepare.is_empty() {
            let threads = std::thread::available_parallelism()?.get();
            let status = self.command(&case.prepare, threads)?.status()?;
            ensure!(status.success(), "preparing ended with {status}");
        }
        Ok(())
    }

    pub fn run(&self, program: &Program, threads: usize) -> Result<Vec<Sample>> {
        // Files, not pipes: a full pipe would stall the contender.
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.scratch.path().join(name));
        let mut command = self.command(&program.run, threads)?;
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let (seconds, usage) = self.wait(&mut command)?;
        if !usage.status.success() {
            let message = String::from_utf8_lossy(&std::fs::read(&stderr)?).into_owned();
            eprint!("{message}");
            bail!("{} ({})", message.lines().last().unwrap_or("no message"), usage.status);
        }
        let Some(row) = program.whole_process.clone() else {
            let output = std::fs::read_to_string(&stdout)?;
            let reports = output.lines().filter(|line| line.starts_with('{'));
            let samples = reports.map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?;
            ensure!(!samples.is_empty(), "it reported no row");
            return Ok(samples);
        };
        let mut quality = Value::Null;
        if let Some(script) = &program.quality {
            let mut judge = self.command(&["sh", "-c", script].map(String::from), threads)?;
            let output = judge.stdin(File::open(&stdout)?).stderr(Stdio::inherit()).output()?;
            let text = String::from_utf8(output.stdout)?.trim().to_owned();
            ensure!(output.status.success() && !text.is_empty(), "`{script}` found no quality");
            quality = serde_json::from_str(&text).unwrap_or(Value::String(text));
        }
        Ok(vec![Sample {
            row,
            seconds,
            bytes: Some(usage.rusage.maxrss),
            call_seconds: 0.0,
            quality,
        }])
    }

    fn wait(&self, command: &mut Command) -> Result<(f64, ResUse)> {
        let start = Instant::now();
        let child = command.spawn().with_context(|| format!("{:?}", command.get_program()))?;
        let (id, limit) = (child.id(), self.time_limit);
        let (running, ended) = mpsc::channel::<()>();
        let watchdog = std::thread::spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                _ = Command::new("sh").args(["-c", &format!("kill {id}")]).status();
            }
        });
        let usage = child.wait4()?;
        let elapsed = start.elapsed();
        drop(running);
        watchdog.join().expect("the watchdog does not panic");
        ensure!(elapsed < limit, "stopped at the time limit of {} s", limit.as_secs());
        Ok((elapsed.as_secs_f64(), usage))
    }

    fn command(&self, words: &[String], threads: usize) -> Result<Command> {
        let places = [
            ("{python}", self.root.join(PEERS.python())),
            ("{kaldi}", self.root.join(KALDI).join("bin")),
            ("{release}", self.release.clone()),
            ("{inputs}", self.inputs.clone()),
            ("{scratch}", self.scratch.path().to_owned()),
            ("{data}", self.data.clone().unwrap_or_default()),
        ];
        let mut words = words.iter().map(|word| {
            let word = word.replace("{threads}", &threads.to_string());
            places.iter().fold(word, |word, (key, path)| word.replace(key, &path.to_string_lossy()))
        });
        let mut command = Command::new(words.next().context("the command is empty")?);
        command.args(words).current_dir(&self.root).stdin(Stdio::null());
        for pool in ["COMPARE", "RAYON_NUM", "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM"] {
            command.env(format!("{pool}_THREADS"), threads.to_string());
        }
        command.env("COMPARE_INPUTS", &self.inputs);
        command.envs(self.data.iter().map(|data| ("TRAINYARD_DATA", data)));
        Ok(command)
    }
}
