//! The files in `benches/compare`, which say what to run and what to expect.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::Shell;

/// Our contender's name.
pub const OURS: &str = "trainyard";
/// Stands for the fastest peer in a speed target.
pub const FASTEST: &str = "fastest";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Area {
    feature: Option<String>,
    #[serde(default)]
    rows: BTreeMap<String, Targets>,
    case: Vec<Case>,
}

/// One input, which each contender handles in one process.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(skip)]
    pub area: String,
    /// The feature of the benches crate that the area's binary needs, if it has a binary.
    #[serde(skip)]
    pub feature: Option<String>,
    pub name: String,
    #[serde(default = "one_thread")]
    pub threads: Vec<usize>,
    #[serde(default)]
    pub needs_data: bool,
    #[serde(default)]
    pub prepare: Vec<String>,
    #[serde(default)]
    pub peers: Vec<String>,
    #[serde(default)]
    pub rust_peers: Vec<String>,
    #[serde(default)]
    pub commands: BTreeMap<String, Program>,
    #[serde(default)]
    pub rows: BTreeMap<String, Targets>,
}

fn one_thread() -> Vec<usize> {
    vec![1]
}

/// How to start a contender.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub run: Vec<String>,
    /// The row that the whole process's time and memory go to. Otherwise it reports for itself.
    pub whole_process: Option<String>,
    /// A shell command that turns a whole process's output into its quality.
    pub quality: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Targets {
    /// We must be at least this many times as fast as each peer named.
    #[serde(default)]
    pub faster: BTreeMap<String, f64>,
    /// We may take at most this many times as long as each peer named.
    #[serde(default)]
    pub within: BTreeMap<String, f64>,
    /// We may use at most this share of each named peer's memory.
    #[serde(default)]
    pub memory: BTreeMap<String, f64>,
    pub max_seconds: Option<f64>,
    pub max_megabytes: Option<f64>,
    pub quality: Option<QualityTarget>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QualityTarget {
    pub is: Relation,
    /// Absent: every peer of the row.
    pub peer: Option<String>,
    /// A share of the peer's figure.
    #[serde(default)]
    pub margin: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Equal,
    AtMost,
    AtLeast,
}

impl Case {
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.area, self.name)
    }

    /// Each contender's name and program, ours first.
    pub fn contenders(&self) -> Vec<(&str, Program)> {
        let ours = std::iter::once(OURS);
        let listed = self.peers.iter().chain(&self.rust_peers).map(String::as_str);
        let mut names: Vec<_> = ours.chain(listed).collect();
        for name in self.commands.keys() {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names.into_iter().map(|name| (name, self.program(name))).collect()
    }

    fn program(&self, contender: &str) -> Program {
        self.commands.get(contender).cloned().unwrap_or_else(|| {
            let is_our_package = contender == OURS && self.area.starts_with("python-");
            let mut run = if is_our_package || self.peers.iter().any(|peer| peer == contender) {
                let script = self.area.replace('-', "_");
                vec!["{python}".to_owned(), format!("benches/peers/{script}.py")]
            } else {
                vec![format!("{{release}}/{}", self.area)]
            };
            run.extend([self.name.clone(), contender.to_owned()]);
            Program { run, ..Program::default() }
        })
    }
}

/// The cases whose full name holds `filter`. A filter that names a case or an area takes only that.
pub fn load(sh: &Shell, filter: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in sh.read_dir("benches/compare")? {
        let area: Area = toml::from_str(&sh.read_file(&path)?)
            .with_context(|| format!("in {}", path.display()))?;
        for mut case in area.case {
            case.area = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            case.feature.clone_from(&area.feature);
            for (row, targets) in &area.rows {
                case.rows.entry(row.clone()).or_insert_with(|| targets.clone());
            }
            cases.push(case);
        }
    }
    let is_named = |case: &Case| case.full_name() == filter || case.area == filter;
    if cases.iter().any(is_named) {
        cases.retain(is_named);
    } else {
        cases.retain(|case| case.full_name().contains(filter));
    }
    ensure!(!cases.is_empty(), "no case in benches/compare matches {filter:?}");
    Ok(cases)
}
