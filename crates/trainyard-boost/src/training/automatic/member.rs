//! One model of one recipe, on its own view of the table.

use std::borrow::Cow;

use trainyard_hist::{BinMapper, BinnedTable, Cluster};

use super::encoding::{Encoded, Encoding};
use super::material::{Split, bins_of};
use crate::loss::Loss;
use crate::model::{Categories, Schema, Tree};
use crate::training::RowSet;
use crate::training::checkpoint::Grown;
use crate::training::ensemble::Ensemble;
use crate::training::rows::{Rows, Scored};
use crate::training::run::{Outcome, Run};
use crate::{Boosting, Dataset, Error, Model, Params};

/// The one tree that gives a column of very many categories its effect has so many leaves.
const LEAVES_OF_OWN_TREE: usize = 16;

pub(super) struct Member<'a> {
    /// Its place among all that the run makes.
    pub number: usize,
    /// As its recipe has them.
    params: Params,
    /// Those of the first rounds, and then of all the others.
    schedule: Vec<Params>,
    encoding: Encoding,
    run: Run<'a>,
    /// Whether a round split nothing, and none ever will.
    is_over: bool,
}

/// What a member is made from.
pub(super) struct Order<'o, 'a> {
    pub number: usize,
    pub params: Params,
    pub split: &'o Split<'o>,
    pub max_bins: usize,
    pub loss: Box<dyn Loss + 'a>,
}

impl<'a> Member<'a> {
    pub fn new(order: Order<'_, 'a>, cluster: &'a dyn Cluster) -> Result<Self, Error> {
        let Order { number, params, split, max_bins, loss } = order;
        let mut view = bins_of(split.seen)?.coarser(max_bins, number);
        let encoding = split.lesson.teach(&mut view)?;
        let schedule = schedule(&params, &encoding, view.mappers().len(), number);

        let mut schema = Schema::new(view.mappers().len());
        let categorical = view.mappers().iter().enumerate().filter(|(_, of)| of.is_categorical());
        schema.categorical.extend(categorical.map(|(column, _)| (column, Categories::Codes)));
        let model = Model::new(schema, loss.output())?;
        let ensemble = Ensemble::new(Boosting::Gradient, model, 0, || unreachable!());
        let scored = |data: Dataset, view: BinnedTable| {
            let rows = Rows::new(data, &*loss, cluster, || Ok(Cow::Owned(view)))?;
            Ok::<_, Error>(Scored { rows, scores: ensemble.score(data)? }.into_owned())
        };
        let seen = scored(split.seen, view)?;
        let held_out = split.held_out.map(|data| {
            let mut view = bins_of(data)?.coarser(max_bins, number);
            encoding.apply(&mut view)?;
            scored(data, view)
        });
        let held_out = held_out.transpose()?;
        let mut run = Run::new(&schedule[0], loss, cluster, seen, ensemble)?;
        if let Some(rows) = held_out {
            run.add_validation(rows);
        }
        Ok(Self { number, params, schedule, encoding, run, is_over: false })
    }

    /// Goes on until it has so many rounds, with the trees of a checkpoint as far as they reach.
    pub fn grow_to(&mut self, rounds: usize, saved: Option<&Grown>) -> Result<(), Error> {
        let saved = saved.filter(|saved| saved.params.can_resume_as(&self.params));
        let saved = saved.map_or(&[][..], |saved| &saved.trees);
        let width = self.model().output().width();
        while !self.is_over && self.model().rounds() < rounds {
            let round = self.model().rounds();
            if let Some(params) = self.schedule.get(round).filter(|_| round > 0) {
                self.run.set_params(params)?;
            }
            match saved.chunks_exact(width).nth(round) {
                Some(trees) => self.run.replay(trees)?,
                None if self.run.round(None)? != Outcome::NothingAdded => {}
                // The next round has other parameters, and may yet split.
                None if round + 1 < self.schedule.len() => {
                    self.run.replay(&vec![Tree::constant(0.0, 0); width])?;
                }
                None => self.is_over = true,
            }
        }
        Ok(())
    }

    /// Brings its entry in a checkpoint up to date. Returns whether it had anything new.
    pub fn save(&self, saved: &mut Grown) -> bool {
        if !saved.params.can_resume_as(&self.params) {
            *saved = Grown { params: self.params.clone(), trees: Vec::new() };
        }
        let new = self.model().trees().get(saved.trees.len()..).unwrap_or_default();
        saved.trees.extend_from_slice(new);
        !new.is_empty()
    }

    /// Its features are those of its view.
    pub fn model(&self) -> &Model {
        self.run.ensemble().model()
    }

    pub fn held_out_scores(&self) -> Result<&[f64], Error> {
        Ok(self.run.rows(RowSet::Validation(0))?.1)
    }

    pub fn encoded_columns(&self) -> impl Iterator<Item = usize> {
        self.encoding.columns().iter().map(|column| column.source)
    }

    pub fn rate_at(&self, round: usize) -> f64 {
        self.schedule[round.min(self.schedule.len() - 1)].learning_rate
    }

    /// A round's trees for the table itself, which has these `mappers`.
    pub fn round(&self, round: usize, mappers: &[BinMapper]) -> Result<Vec<Tree>, Error> {
        let width = self.model().output().width();
        let trees = &self.model().trees()[round * width..][..width];
        trees.iter().map(|tree| self.encoding.restore(tree, mappers)).collect()
    }
}

/// Each split on an encoded column lists up to half of its categories. So where they are very many,
/// the column gets a round to itself, and no part in the others.
fn schedule(recipe: &Params, encoding: &Encoding, columns: usize, number: usize) -> Vec<Params> {
    let mut usual = recipe.clone();
    // Members that drew alike would only repeat each other.
    let shift = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    usual.seed = usual.seed.wrapping_add(shift);
    let seeds = &mut usual.seeds;
    for seed in [&mut seeds.rows, &mut seeds.features, &mut seeds.thresholds, &mut seeds.objective]
    {
        *seed = seed.map(|seed| seed.wrapping_add(shift));
    }
    let groups = &mut usual.nodes.interactions;
    for column in encoding.columns().iter().filter(|column| column.place != column.source) {
        let of_source = groups.iter_mut().filter(|group| group.contains(&column.source));
        of_source.for_each(|group| group.push(column.place));
    }

    let is_allowed = |place| groups.is_empty() || groups.iter().any(|group| group.contains(&place));
    let wide =
        encoding.columns().iter().filter(|column| column.is_wide && is_allowed(column.place));
    let wide: Vec<_> = wide.collect();
    if wide.is_empty() {
        return vec![usual];
    }
    if groups.is_empty() {
        groups.push((0..columns).collect());
    }
    for group in groups {
        group.retain(|&place| wide.iter().all(|column| column.place != place));
    }
    let own_round = |of_source: &[&Encoded]| {
        let mut own = Params { learning_rate: 1.0, feature_fraction: 1.0, ..usual.clone() };
        own.tree.max_leaves = LEAVES_OF_OWN_TREE.min(usual.tree.max_leaves);
        own.nodes.interactions = vec![of_source.iter().map(|column| column.place).collect()];
        own.nodes.random_thresholds = false;
        own.nodes.feature_fraction = 1.0;
        own
    };
    let own_rounds = wide.chunk_by(|a, b| a.source == b.source).map(own_round);
    own_rounds.chain([usual.clone()]).collect()
}
