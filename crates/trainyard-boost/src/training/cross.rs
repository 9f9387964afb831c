//! Cross-validation.

use std::collections::BTreeSet;

use super::history::History;
use super::regrow::add_round;
use super::rows::Rows;
use super::run::{Outcome, Run};
use super::{Ending, Evaluation, RowSet, Start, Status, Training};
use crate::folds::flagged;
use crate::loss::{Custom, Loss, Targets};
use crate::{BinParams, Dataset, Error, Folds, Metric, Params, Scheme, memory};

/// How models did on the rows that they never saw.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrossValidated {
    /// The mean of the folds' metrics after each round.
    pub history: Vec<Evaluation>,
    /// Each fold's own.
    pub folds: Vec<Vec<Evaluation>>,
    /// The earliest round with the best mean of the first metric.
    pub best_round: Option<usize>,
    /// The round of the `scores`: with early stopping the best, and else the last.
    pub rounds: usize,
    /// Each row's raw scores, offsets included, from the model that did not see it: the rows of
    /// output 0, then of output 1, and so on. NaN for a row that is never held out.
    pub scores: Vec<f64>,
    /// Why training ended.
    pub ending: Ending,
}

impl CrossValidated {
    /// The parameters for a model of all the rows: with early stopping, the best round is the last.
    pub fn for_all_rows(&self, params: &Params) -> Params {
        let rounds = if params.early_stopping.is_some() { self.rounds } else { params.rounds };
        Params { rounds, early_stopping: None, ..params.clone() }
    }

    /// Takes those of one fold's held-out rows.
    fn keep_scores(&mut self, folds: &Folds, fold: usize, scores: &[f64]) {
        let held = folds.of_rows().enumerate().filter(|&(_, of)| of == Some(fold));
        let rows: Vec<_> = held.map(|(row, _)| row).collect();
        let outputs = self.scores.chunks_mut(folds.of_rows().len().max(1));
        for (all, scores) in outputs.zip(scores.chunks(rows.len().max(1))) {
            rows.iter().zip(scores).for_each(|(&row, &score)| all[row] = score);
        }
    }
}

impl<'a> Training<'a> {
    /// Draws folds and [cross-validates](Self::cross_validate) from scratch, without the validation
    /// sets or checkpoints. [`fit`](Self::fit) then trains with
    /// [the parameters for all rows](CrossValidated::for_all_rows).
    pub fn hold_out(
        &mut self,
        scheme: Scheme,
        data: Dataset,
    ) -> Result<(Folds, CrossValidated), Error> {
        let folds = Folds::draw_on_shard(scheme, self.params, data, self.groups, self.cluster)?;
        let found = self.on_folds().cross_validate(data, &folds)?;
        self.for_all_rows = Some(found.for_all_rows(self.params));
        Ok((folds, found))
    }

    /// A run from scratch with the same settings, which reports to this one's callbacks.
    fn on_folds(&mut self) -> Training<'_> {
        let Self { params, custom, groups, cluster, .. } = *self;
        let schema = self.schema.clone();
        let mut training = Training { custom, groups, cluster, schema, ..Training::new(params) };
        if let Some(callback) = &mut self.on_round {
            training = training.on_round(callback);
        }
        if let Some(callback) = &mut self.on_status {
            training = training.on_status(callback);
        }
        training
    }

    /// Bins the rows once, and trains a model without each fold. Early stopping goes by the folds'
    /// mean, so it keeps all of them in memory; otherwise they are trained one after another.
    ///
    /// Automatic training makes its choice anew without each fold, and is measured only at its end.
    /// Validation sets, checkpoints and earlier models are refused.
    pub fn cross_validate(mut self, data: Dataset, folds: &Folds) -> Result<CrossValidated, Error> {
        let (params, cluster) = (self.params, self.cluster);
        let is_plain = matches!(self.start, Start::Fresh) && self.checkpoints.is_none();
        if !is_plain || !self.validation.is_empty() {
            return Err(Error::ParametersClash(
                "cross-validation",
                "validation sets, checkpoints or an earlier model",
            ));
        }
        cluster.agree(params.check().and_then(|()| {
            Error::check_at_least_one("the number of metrics", params.metrics.len())
        }))?;
        // Checked as a whole, so that an error names a row of the whole.
        let loss = self.loss();
        cluster.agree(loss.output().check().map_err(Error::from))?;
        let checked = data.check(&*loss, cluster)?;
        let targets = checked.targets(data.labels, cluster);
        for &metric in &params.metrics {
            metric.check_rows(params, &*loss, targets)?;
            check_classes(metric, folds, targets)?;
        }
        let mut categorical = params.bins.categorical.clone();
        categorical.extend(self.schema.iter().flat_map(|schema| schema.categorical.keys()));
        let binned = data.fit_bins(&BinParams { categorical, ..params.bins.clone() }, cluster)?;
        let data = data.with_features(&*binned);

        let scores = memory::zeros("scores", data.labels.len(), loss.output().width());
        let mut scores = cluster.agree(scores.map_err(Error::from))?;
        scores.fill(f64::NAN);
        let (history, ending) = (Vec::new(), Ending::NoSplit);
        let mut found = CrossValidated {
            history,
            folds: Vec::new(),
            best_round: None,
            rounds: 0,
            scores,
            ending,
        };
        if params.effort.is_some() {
            return self.train_each_automatically(data, folds, found);
        }
        let all: Vec<_> = (0..folds.count()).collect();
        for batch in all.chunks(if params.early_stopping.is_some() { all.len() } else { 1 }) {
            match self.train_together(data, folds, batch, &mut found)? {
                Ending::NoSplit => {}
                ending => found.ending = ending,
            }
            if found.ending == Ending::Cancelled {
                break;
            }
        }
        let mut history = History::new(params);
        let longest = found.folds.iter().map(Vec::len).max().unwrap_or(0);
        (1..=longest).for_each(|rounds| history.push(mean(&found.folds, rounds)));
        found.best_round = history.best_round();
        found.rounds = params.early_stopping.and(found.best_round).unwrap_or(longest);
        Ok(CrossValidated { history: history.into_evaluations(), ..found })
    }

    pub(super) fn loss(&self) -> Box<dyn Loss + 'a> {
        match self.custom {
            Some(objective) => Box::new(Custom(objective)),
            None => self.params.make_loss(),
        }
    }

    fn train_each_automatically(
        &mut self,
        data: Dataset,
        folds: &Folds,
        mut found: CrossValidated,
    ) -> Result<CrossValidated, Error> {
        let (params, cluster, loss) = (self.params, self.cluster, self.loss());
        for fold in 0..folds.count() {
            let [seen, held_out] = cluster.agree(folds.split(fold, data))?;
            let is_seen: Vec<_> = folds.of_rows().map(|of| of != Some(fold)).collect();
            let groups = self.groups.map(|groups| flagged(groups, &is_seen));
            let training = Training { groups: groups.as_deref(), ..self.on_folds() };
            let trained = training.fit(seen.dataset())?;

            let (held_out, width) = (held_out.dataset(), loss.output().width());
            let rows = Rows::new(held_out, &*loss, cluster, || held_out.bin(&params.bins))?;
            let mut scores = held_out.starting_scores(width)?;
            for trees in trained.model.trees().chunks(width) {
                add_round(trees, &rows, &mut scores)?;
            }
            let measure =
                |metric: &Metric| metric.measure(params, &*loss, &scores, rows.targets(cluster));
            let metrics = params.metrics.iter().map(measure).collect();
            found.folds.push(vec![Evaluation { rounds: trained.model.rounds(), metrics }]);
            found.keep_scores(folds, fold, &scores);
            found.ending = trained.ending;
            if trained.ending == Ending::Cancelled {
                break;
            }
        }
        found.rounds =
            found.folds.iter().map(|past| past[0].rounds).sum::<usize>() / found.folds.len();
        found.history = vec![mean(&found.folds, found.rounds)];
        Ok(found)
    }

    /// Trains some folds a round at a time, and adds their metrics and scores to those `found`.
    fn train_together(
        &mut self,
        data: Dataset,
        folds: &Folds,
        batch: &[usize],
        found: &mut CrossValidated,
    ) -> Result<Ending, Error> {
        let (params, cluster, set) = (self.params, self.cluster, RowSet::Validation(0));
        let parts =
            batch.iter().map(|&fold| folds.split(fold, data)).collect::<Result<Vec<_>, _>>();
        let (parts, mut runs) = (cluster.agree(parts)?, Vec::new());
        for [seen, held_out] in &parts {
            let mut training =
                Training::new(params).cluster(cluster).validation(held_out.dataset());
            training.schema.clone_from(&self.schema);
            let (rows, ensemble, _) = training.prepare(&*self.loss(), seen.dataset())?;
            let mut run = Run::new(params, self.loss(), cluster, rows, ensemble)?;
            training.add_sets(&mut run)?;
            runs.push((run, false));
        }
        let mut keep_scores = |runs: &[(Run, bool)]| {
            for (&fold, (run, _)) in batch.iter().zip(runs) {
                found.keep_scores(folds, fold, run.rows(set)?.1);
            }
            Ok::<_, Error>(())
        };
        let (mut pasts, mut means) = (vec![Vec::new(); batch.len()], History::new(params));
        let mut ending = Ending::Finished;
        for rounds in 1..=params.rounds {
            for ((run, is_over), past) in
                runs.iter_mut().zip(&mut pasts).filter(|((_, is_over), _)| !is_over)
            {
                let outcome = run.round(None)?;
                *is_over = outcome != Outcome::Added;
                if outcome != Outcome::NothingAdded {
                    past.push(Evaluation { rounds, metrics: run.measure_all(set)? });
                }
            }
            let now = mean(&pasts, rounds);
            means.push(now.clone());
            if params.early_stopping.is_some() && means.rounds_since_best() == 0 {
                keep_scores(&runs)?;
            }
            let (first, sets) = (runs[0].0.ensemble(), [(set, now.metrics)]);
            let status = Status::plain(first.rounds(), params.rounds, &sets);
            let is_stale =
                params.early_stopping.is_some_and(|most| means.rounds_since_best() >= most);
            ending = if self.is_cancelled(first, status) {
                Ending::Cancelled
            } else if is_stale {
                Ending::StoppedEarly
            } else if runs.iter().all(|&(_, is_over)| is_over) {
                Ending::NoSplit
            } else {
                continue;
            };
            break;
        }
        if params.early_stopping.is_none() {
            keep_scores(&runs)?;
        }
        found.folds.extend(pasts);
        Ok(ending)
    }
}

/// A metric that compares classes has only a stand-in value on a fold that lacks one, and that would
/// pass into the mean unseen.
fn check_classes(metric: Metric, folds: &Folds, targets: Targets) -> Result<(), Error> {
    let class_of: fn(f64) -> usize = match metric {
        Metric::Auc | Metric::AveragePrecision => |label| usize::from(label > 0.0),
        Metric::AucMu => |label| label as usize,
        _ => return Ok(()),
    };
    let never_held = folds.count();
    let mut ours = BTreeSet::new();
    for (row, (fold, &label)) in folds.of_rows().zip(targets.labels).enumerate() {
        if targets.weights.at(row) > 0.0 {
            ours.insert([class_of(label), fold.unwrap_or(never_held)]);
        }
    }
    let mut pairs = targets.cluster.gather_values(&Vec::from_iter(ours)).concat();
    pairs.sort_unstable();
    pairs.dedup();
    for of_class in pairs.chunk_by(|a, b| a[0] == b[0]) {
        let found = of_class.iter().filter(|pair| pair[1] != never_held).count();
        if found < folds.count() {
            return Err(Error::FoldLacksClass { metric, folds: found, count: folds.count() });
        }
    }
    Ok(())
}

/// A fold that ended sooner counts as it was then.
fn mean(folds: &[Vec<Evaluation>], rounds: usize) -> Evaluation {
    let mut metrics = vec![0.0; folds[0][0].metrics.len()];
    for past in folds {
        let values = &past[rounds.min(past.len()) - 1].metrics;
        metrics.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
    metrics.iter_mut().for_each(|sum| *sum /= folds.len() as f64);
    Evaluation { rounds, metrics }
}
