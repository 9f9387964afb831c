//! Runs trainyard and its peers on the same inputs; `benches/README.md` describes the method.

mod process;
mod report;
mod spec;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;
use xshell::{Shell, cmd};

use crate::python;
use process::Runner;
use report::{Outcome, Report};
use spec::Case;

const KALDI: &str = "target/compare/kaldi";

pub struct Options {
    filter: String,
    runs: usize,
    only: Option<String>,
    threads: Option<usize>,
    data: Option<PathBuf>,
    prepares: bool,
    times: bool,
    memory_cap: u64,
    time_limit: Duration,
}

impl Options {
    pub fn parse(args: &mut Arguments) -> Result<Self> {
        let data: Option<PathBuf> = args.opt_value_from_str("--data")?;
        let data = data.or_else(|| std::env::var_os("TRAINYARD_DATA").map(PathBuf::from));
        let find = |path: PathBuf| {
            path.canonicalize().with_context(|| format!("no data folder {}", path.display()))
        };
        let options = Self {
            runs: args.opt_value_from_str("--runs")?.unwrap_or(3),
            only: args.opt_value_from_str("--only")?,
            threads: args.opt_value_from_str("--threads")?,
            data: data.map(find).transpose()?,
            prepares: !args.contains("--no-prepare"),
            times: !args.contains("--prepare"),
            memory_cap: args.opt_value_from_str("--memory")?.unwrap_or(16_u64) << 30,
            time_limit: Duration::from_secs(
                args.opt_value_from_str("--time-limit")?.unwrap_or(1800),
            ),
            filter: args.opt_free_from_str()?.unwrap_or_default(),
        };
        ensure!(options.runs > 0, "--runs must be at least 1");
        Ok(options)
    }

    fn selects(&self, contender: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.split(',').any(|name| name == contender))
    }
}

pub fn run(sh: &Shell, options: &Options) -> Result<()> {
    let mut cases = spec::load(sh, &options.filter)?;
    let mut report = Report::default();
    cases.retain(|case| {
        let lacks_data = case.needs_data && options.data.is_none();
        if lacks_data {
            report.note(format!("{} was not run: it needs --data", case.full_name()));
        }
        !lacks_data
    });
    let runner = Runner::new(sh, options)?;
    if options.prepares {
        install_peers(sh, &cases)?;
        build(sh, &cases)?;
        cases.retain(|case| {
            let result = runner.prepare(case);
            result.map_err(|error| report.fail(format!("{}: {error}", case.full_name()))).is_ok()
        });
    }
    if options.times {
        rlimit::Resource::DATA.set(options.memory_cap, options.memory_cap)?;
        for case in &cases {
            for &threads in &case.threads {
                if options.threads.is_none_or(|wanted| wanted == threads) {
                    report.add(case, threads, &time(&runner, options, case, threads));
                }
            }
        }
    }
    report.finish()
}

/// What fails to install here fails to run later, and so is reported as missing.
fn install_peers(sh: &Shell, cases: &[Case]) -> Result<()> {
    for package in python::PEERS.install(sh)? {
        eprintln!("could not install {package}");
    }
    if cases.iter().any(|case| case.area.starts_with("python")) {
        python::PEERS.install_wheel(sh, "release")?;
    }
    let mut words = cases.iter().flat_map(|case| {
        case.commands.values().flat_map(|program| &program.run).chain(&case.prepare)
    });
    if words.any(|word| word.contains("{kaldi}")) && !sh.path_exists(format!("{KALDI}/bin")) {
        let prefix = sh.current_dir().join(KALDI);
        let create = cmd!(sh, "micromamba create -y -q -p {prefix} -c conda-forge");
        if let Err(error) = create.arg("kaldi=5.5.1172=cpu*").ignore_stdout().run() {
            eprintln!("could not install Kaldi: {error}");
        }
    }
    Ok(())
}

fn build(sh: &Shell, cases: &[Case]) -> Result<()> {
    // An area of the Python package is compared with the binary of the area that it mirrors.
    let name = |area: &'_ str| area.trim_start_matches("python-").to_owned();
    let binaries: BTreeSet<_> =
        cases.iter().filter_map(|case| Some((name(&case.area), case.feature.as_ref()?))).collect();
    for (area, feature) in binaries {
        let build = cmd!(sh, "cargo build --release --package trainyard-benches --bin {area}");
        build.args(["--no-default-features", "--features", feature]).quiet().run()?;
    }
    Ok(())
}

/// Alternates the contenders, so that a slow spell of the machine falls on all alike.
fn time(runner: &Runner, options: &Options, case: &Case, threads: usize) -> Vec<Outcome> {
    let contenders = case.contenders();
    let mut outcomes: Vec<_> = contenders.iter().map(|(name, _)| Outcome::new(name)).collect();
    for run in 1..=options.runs {
        for ((name, program), outcome) in contenders.iter().zip(&mut outcomes) {
            if options.selects(name) && outcome.failure.is_none() {
                eprintln!("{}, {threads} thread(s), run {run}: {name}", case.full_name());
                match runner.run(program, threads) {
                    Ok(samples) => outcome.samples.extend(samples),
                    Err(error) => outcome.failure = Some(format!("{error:#}")),
                }
            }
        }
    }
    outcomes
}
