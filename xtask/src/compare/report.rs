//! Judges the samples against the targets and prints the Markdown table.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::process::Sample;
use super::spec::{Case, FASTEST, OURS, QualityTarget, Relation, Targets};

/// All that one contender reported on one case. Neither samples nor failure: it was not run.
pub struct Outcome {
    name: String,
    pub samples: Vec<Sample>,
    pub failure: Option<String>,
}

impl Outcome {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), samples: Vec::new(), failure: None }
    }

    fn is_missing(&self) -> bool {
        self.failure.is_some() || self.samples.is_empty()
    }

    /// The run of median time.
    fn median(&self, row: &str) -> Option<&Sample> {
        let mut runs: Vec<_> = self.samples.iter().filter(|sample| sample.row == row).collect();
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        runs.get(runs.len() / 2).copied().filter(|_| !self.is_missing())
    }
}

#[derive(Default)]
pub struct Report {
    has_header: bool,
    notes: Vec<String>,
    failures: usize,
}

impl Report {
    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    pub fn fail(&mut self, text: String) {
        self.note(text);
        self.failures += 1;
    }

    /// Prints the case's rows at once, so that an interrupted comparison keeps what it had.
    pub fn add(&mut self, case: &Case, threads: usize, outcomes: &[Outcome]) {
        if !std::mem::replace(&mut self.has_header, true) {
            println!("| Row | Threads | Contender | Time | Ratio | Memory | Quality | Targets |");
            println!("|---|--:|---|--:|--:|--:|--:|---|");
        }
        let name = case.full_name();
        let mut rows = Vec::new();
        for sample in outcomes.iter().flat_map(|outcome| &outcome.samples) {
            if !rows.contains(&&sample.row) {
                rows.push(&sample.row);
            }
        }
        for row_name in rows {
            let row = Row { name: row_name, outcomes };
            let targets = case.rows.get(row_name).cloned().unwrap_or_default();
            let quality = targets.quality.as_ref().map(|target| row.check_quality(target));
            if quality.as_ref().is_some_and(|check| check.met == Some(false)) {
                self.fail(format!("{name} {row_name}: the answers differ"));
            }
            let checks = row.check_costs(&targets).into_iter().chain(quality);
            let verdicts: Vec<_> = checks.map(|check| check.verdict()).collect();
            for outcome in outcomes {
                if let Some(cells) = row.cells(outcome) {
                    let verdicts = if outcome.name == OURS { &verdicts[..] } else { &[] };
                    let (who, verdicts) = (&outcome.name, verdicts.join("; "));
                    println!("| {name} {row_name} | {threads} | {who} | {cells} | {verdicts} |");
                }
            }
        }
        for outcome in outcomes {
            if let Some(failure) = &outcome.failure {
                self.note(format!("{name}: {} is missing: {failure}", outcome.name));
                self.failures += usize::from(outcome.name == OURS);
            }
        }
    }

    /// Fails on a wrong answer or a crash of ours. A missed speed target shows in the table.
    pub fn finish(self) -> Result<()> {
        for note in &self.notes {
            println!("\n{note}");
        }
        ensure!(self.failures == 0, "{} case(s) failed or gave other answers", self.failures);
        Ok(())
    }
}

struct Check {
    target: String,
    /// Unknown when a contender that it needs is missing.
    met: Option<bool>,
}

impl Check {
    fn verdict(&self) -> String {
        let word = match self.met {
            Some(true) => "met",
            Some(false) => "**missed**",
            None => "unknown",
        };
        format!("{}: {word}", self.target)
    }
}

struct Row<'a> {
    name: &'a str,
    outcomes: &'a [Outcome],
}

impl Row<'_> {
    fn sample(&self, contender: &str) -> Option<&Sample> {
        if contender == FASTEST {
            let ours = self.sample(OURS)?;
            return self
                .peers()?
                .into_iter()
                .min_by(|a, b| ratio(a, ours).total_cmp(&ratio(b, ours)));
        }
        self.outcomes.iter().find(|outcome| outcome.name == contender)?.median(self.name)
    }

    /// Nothing if a peer is missing, since it might have been the best.
    fn peers(&self) -> Option<Vec<&Sample>> {
        let peers = || self.outcomes.iter().filter(|outcome| outcome.name != OURS);
        let samples: Vec<_> = peers().filter_map(|peer| peer.median(self.name)).collect();
        (!samples.is_empty() && !peers().any(Outcome::is_missing)).then_some(samples)
    }

    fn speedup(&self, peer: &str) -> Option<f64> {
        Some(ratio(self.sample(peer)?, self.sample(OURS)?))
    }

    fn megabytes(&self, contender: &str) -> Option<f64> {
        Some(self.sample(contender)?.bytes? as f64 / 1e6)
    }

    fn check_costs(&self, targets: &Targets) -> Vec<Check> {
        let mut checks = Vec::new();
        let mut check = |target, met| checks.push(Check { target, met });
        for (peer, &times) in &targets.faster {
            check(format!("{times}x {peer}"), self.speedup(peer).map(|ratio| ratio >= times));
        }
        for (peer, &times) in &targets.within {
            let met = self.speedup(peer).map(|ratio| ratio * times >= 1.0);
            check(format!("within {times}x of {peer}"), met);
        }
        if let Some(limit) = targets.max_seconds {
            check(format!("under {limit} s"), self.sample(OURS).map(|ours| ours.seconds < limit));
        }
        let used = self.megabytes(OURS);
        for (peer, &share) in &targets.memory {
            let met = used.zip(self.megabytes(peer)).map(|(ours, theirs)| ours <= theirs * share);
            check(format!("{share}x {peer}'s memory"), met);
        }
        if let Some(limit) = targets.max_megabytes {
            check(format!("under {limit} MB"), used.map(|ours| ours < limit));
        }
        checks
    }

    fn check_quality(&self, target: &QualityTarget) -> Check {
        let peers = match &target.peer {
            Some(peer) => self.sample(peer).map(|sample| vec![sample]),
            None => self.peers(),
        };
        let met = self.sample(OURS).zip(peers).map(|(ours, peers)| {
            peers.iter().all(|peer| is_as_good(&ours.quality, &peer.quality, target))
        });
        Check { target: "quality".to_owned(), met }
    }

    /// Time, ratio, memory and quality; nothing for a peer that takes no part in this row.
    fn cells(&self, outcome: &Outcome) -> Option<String> {
        let Some(sample) = outcome.median(self.name) else {
            let is_expected = outcome.name == OURS && !outcome.is_missing();
            return (outcome.failure.is_some() || is_expected).then(|| "missing | | |".to_owned());
        };
        let time = duration(sample.seconds);
        let ratio = match self.speedup(&outcome.name).filter(|_| outcome.name != OURS) {
            Some(ratio) if sample.call_seconds > 0.0 => {
                format!("{ratio:.2}x with {} of calls", duration(sample.call_seconds))
            }
            Some(ratio) => format!("{ratio:.2}x"),
            None => String::new(),
        };
        let memory = self.megabytes(&outcome.name).map(|size| format!("{size:.1} MB"));
        let quality = match &sample.quality {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Number(number) if number.is_f64() => {
                format!("{:.5}", number.as_f64().unwrap_or_default())
            }
            other => other.to_string(),
        };
        Some(format!("{time} | {ratio} | {} | {quality}", memory.unwrap_or_default()))
    }
}

/// The peer's time over ours, with its calls from Python charged to both.
fn ratio(peer: &Sample, ours: &Sample) -> f64 {
    peer.seconds / (ours.seconds + peer.call_seconds)
}

fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.2} µs", seconds * 1e6),
    }
}

fn is_as_good(ours: &Value, theirs: &Value, target: &QualityTarget) -> bool {
    // Integers are compared whole: a checksum does not fit an f64.
    let is_exact = matches!(target.is, Relation::Equal) && target.margin == 0.0;
    let numbers = ours.as_f64().zip(theirs.as_f64());
    match numbers.filter(|_| !is_exact || ours.is_f64() || theirs.is_f64()) {
        None => !ours.is_null() && ours == theirs,
        Some((ours, theirs)) => {
            let margin = theirs.abs() * target.margin;
            match target.is {
                Relation::Equal => (ours - theirs).abs() <= margin,
                Relation::AtMost => ours <= theirs + margin,
                Relation::AtLeast => ours >= theirs - margin,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outcome(name: &str, times: &[f64]) -> Outcome {
        let sample = |&seconds| Sample {
            row: "fit".into(),
            seconds,
            bytes: None,
            call_seconds: 0.0,
            quality: Value::Null,
        };
        Outcome { samples: times.iter().map(sample).collect(), ..Outcome::new(name) }
    }

    #[test]
    fn ratios_are_of_medians_and_a_missing_peer_is_no_win() {
        let mut outcomes =
            vec![outcome(OURS, &[9.0, 1.0, 2.0]), outcome("a", &[8.0]), outcome("b", &[6.0])];
        assert_eq!(Row { name: "fit", outcomes: &outcomes }.speedup(FASTEST), Some(3.0));
        outcomes[2].failure = Some("not installed".into());
        let row = Row { name: "fit", outcomes: &outcomes };
        assert_eq!(["a", "b", FASTEST].map(|peer| row.speedup(peer)), [Some(4.0), None, None]);
    }

    #[test]
    fn a_peers_calls_from_python_are_charged_to_us_too() {
        let mut outcomes = [outcome(OURS, &[1.0]), outcome("calls", &[8.0]), outcome("b", &[6.0])];
        outcomes[1].samples[0].call_seconds = 3.0;
        let row = Row { name: "fit", outcomes: &outcomes };
        assert_eq!(
            ["calls", "b", FASTEST].map(|peer| row.speedup(peer)),
            [2.0, 6.0, 2.0].map(Some)
        );
    }

    #[test]
    fn quality_follows_relation_and_margin() {
        let judge = |ours, is, theirs, margin| {
            is_as_good(&ours, &theirs, &QualityTarget { is, peer: None, margin })
        };
        assert!(judge(json!(1.004), Relation::AtMost, json!(1.0), 0.005));
        assert!(!judge(json!(1.006), Relation::AtMost, json!(1.0), 0.005));
        assert!(judge(json!(-1.0), Relation::AtLeast, json!(-2.0), 0.0));
        assert!(judge(json!(3), Relation::Equal, json!(3.0), 0.0));
        assert!(!judge(json!(u64::MAX), Relation::Equal, json!(u64::MAX - 1), 0.0));
        assert!(!judge(Value::Null, Relation::Equal, Value::Null, 0.0));
    }
}
