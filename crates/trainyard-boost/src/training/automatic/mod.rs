//! Training that chooses its own parameters.
//!
//! A few [recipes] are each [tried](trial) on folds of the rows until they stop gaining. Their
//! held-out scores decide a [blend], whose [members](member) are trained on all rows and added up.

mod blend;
mod choice;
mod encoding;
mod job;
mod judge;
mod material;
mod member;
mod recipes;
mod search;
mod trial;
mod workshop;

pub use choice::{Choice, Estimate, Ingredient};

use self::job::Job;
use self::material::{Parts, Size};
use self::recipes::Plan;
use self::workshop::Workshop;
use super::run::Run;
use super::{Ending, RowSet, Start, Trained, Training, booster, digest};
use crate::folds::flagged;
use crate::{Dataset, Error};

impl Training<'_> {
    pub(super) fn fit_automatically(mut self, data: Dataset) -> Result<Trained, Error> {
        let (user, cluster, loss) = (self.params, self.cluster, self.loss());
        if matches!(self.start, Start::Model(_)) {
            return Err(Error::ParametersClash("effort", "an earlier model"));
        }
        let (rows, ensemble, origin) = self.prepare(&*loss, data)?;
        // This run only keeps the rows, and in the end measures the blend, which has its constants.
        let mut plain = user.plain();
        plain.loss.starts_from_constant = false;
        let mut run = Run::new(&plain, self.loss(), cluster, rows, ensemble)?;
        let sets = self.add_sets(&mut run)?;

        let training_rows = run.rows(RowSet::Training)?.0;
        let targets = training_rows.targets(cluster);
        let judged = material::with_favours_as_weights(user, targets);
        let constants = match data.offsets {
            Some(_) => vec![0.0; loss.output().width()],
            None => material::constants(&judged, &*loss, targets)?,
        };
        let start = material::starting_scores(data, &constants)?;
        let data = data.with_features(&*training_rows.binned).with_offsets(&start);
        let first_set = self.validation.first().copied();
        let first_start =
            first_set.map(|set| material::starting_scores(set, &constants)).transpose()?;
        let validation = match first_set.zip(first_start.as_deref()) {
            Some((set, start)) => {
                let binned = &*run.rows(RowSet::Validation(0))?.0.binned;
                Some(set.with_features(binned).with_offsets(start))
            }
            None => None,
        };
        // Rows of no weight would take up places in the folds. In a query they still have an effect.
        let size = Size::of(&*loss, targets, training_rows.binned.mappers().len());
        let has_idle_rows = size.rows < cluster.shard(data.labels.len()).total;
        let counting = data.weights.filter(|_| has_idle_rows && data.queries.is_none());
        let counting: Option<Vec<_>> = counting.map(|all| all.iter().map(|&of| of > 0.0).collect());
        let kept = counting.as_ref().map(|flags| data.select(flags)).transpose()?;
        let data = kept.as_ref().map_or(data, |rows| rows.dataset());
        let groups = self.groups.map(|all| match &counting {
            Some(flags) => flagged(all, flags),
            None => all.to_vec(),
        });
        let job = Job {
            user,
            judged: &judged,
            loss: &*loss,
            cluster,
            plan: Plan::new(user, size),
            data,
            validation,
            parts: Parts::draw(user, data, groups.as_deref(), cluster)?,
            constants: &constants,
            rows: size.rows,
        };

        let is_saved = origin.is_some() || self.checkpoints.is_some();
        let digests =
            is_saved.then(|| digest::with_parts(run.digests(), &job.parts.of_rows, cluster));
        if let Some((origin, digests)) = origin.as_ref().zip(digests) {
            origin.check(user, digests)?;
        }
        let saved = origin.map(|origin| origin.members).unwrap_or_default();
        let mut shop = Workshop::new(&mut self, run.ensemble(), saved, digests);
        let mut model = run.ensemble().model().clone();
        let choice = job.run(&mut shop, &mut model)?;
        let ending = if shop.is_cancelled { Ending::Cancelled } else { Ending::Finished };
        shop.close()?;
        let leading = choice.ingredients.first().map_or(user, |first| &first.params);
        model.record_parameters(booster::leaf_parameters(leading, &*loss));
        model.record_lists(&user.loss);
        self.measure_rounds(run, sets, Trained::of(model, ending, Some(choice)))
    }
}
