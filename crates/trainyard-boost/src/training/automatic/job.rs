//! From prepared rows to the blend: folds, trials, the choice, and the members.

use std::collections::BTreeSet;

use trainyard_hist::Cluster;

use super::blend::{self, Base, Blend, Share};
use super::choice::{Choice, Estimate, Ingredient};
use super::encoding::Lesson;
use super::judge::Judge;
use super::material::{Parts, Split, bins_of};
use super::member::Member;
use super::recipes::Plan;
use super::search::{self, Course};
use super::trial::Trial;
use super::workshop::Workshop;
use crate::folds::flagged;
use crate::loss::Loss;
use crate::{Dataset, Error, Model, Params};

/// More rows bear more rounds than the folds did.
const ROUNDS_ON_ALL_ROWS: f64 = 1.15;

/// What stays fixed during one run.
pub(super) struct Job<'j> {
    pub user: &'j Params,
    /// The same, with the class weights that held-out rows are judged by.
    pub judged: &'j Params,
    pub loss: &'j dyn Loss,
    pub cluster: &'j dyn Cluster,
    pub plan: Plan,
    /// Binned, and with the scores to start from as offsets.
    pub data: Dataset<'j>,
    pub validation: Option<Dataset<'j>>,
    pub parts: Parts,
    pub constants: &'j [f64],
    pub rows: usize,
}

impl Job<'_> {
    /// Fills the `model`.
    pub fn run(&self, shop: &mut Workshop, model: &mut Model) -> Result<Choice, Error> {
        if let Some(held_out) = self.validation {
            let split = self.split(self.data, &self.parts, Some(held_out))?;
            let places = vec![(0..held_out.labels.len()).collect()];
            let course = Course { splits: vec![split], places, judge: self.judge(held_out)? };
            return self.choose(shop, course, None, model);
        }
        if self.parts.count < 2 {
            let params = self.plan.recipes[0].clone();
            let ingredients = vec![Ingredient { params, models: 1, share: 1.0 }];
            let encoded = self.train(shop, &ingredients, model)?;
            return Ok(Choice { ingredients, encoded, estimate: None });
        }
        let folds = self.plan.folds.min(self.parts.count);
        let used = self.plan.used_folds.min(folds);
        let is_judged = self.parts.flags(|part| part % folds < used);
        let (judged, judged_parts) = (self.data.select(&is_judged)?, self.parts.select(&is_judged));
        let (mut rows, mut places) = (Vec::new(), Vec::new());
        for fold in 0..used {
            let [is_seen, is_held] = [false, true]
                .map(|is_held| self.parts.flags(|part| (part % folds == fold) == is_held));
            rows.push((
                self.data.select(&is_seen)?,
                self.parts.select(&is_seen),
                self.data.select(&is_held)?,
            ));
            let all: Vec<_> = (0..judged_parts.of_rows.len()).collect();
            places.push(flagged(&all, &judged_parts.flags(|part| part % folds == fold)));
        }
        let splits = rows
            .iter()
            .map(|(seen, parts, held)| self.split(seen.dataset(), parts, Some(held.dataset())));
        let splits = splits.collect::<Result<_, _>>()?;
        let course = Course { splits, places, judge: self.judge(judged.dataset())? };
        self.choose(shop, course, Some(used), model)
    }

    fn split<'s>(
        &self,
        seen: Dataset<'s>,
        parts: &Parts,
        held_out: Option<Dataset<'s>>,
    ) -> Result<Split<'s>, Error> {
        let lesson = Lesson::learn(self.user, self.loss, seen, parts, self.cluster)?;
        Ok(Split { seen, lesson, held_out })
    }

    fn judge<'s>(&'s self, rows: Dataset<'s>) -> Result<Judge<'s>, Error> {
        Judge::new(self.judged, self.loss, rows, self.cluster)
    }

    fn choose(
        &self,
        shop: &mut Workshop,
        course: Course,
        folds: Option<usize>,
        model: &mut Model,
    ) -> Result<Choice, Error> {
        let (plan, judge) = (&self.plan, &course.judge);
        let stretch = if plan.trains_again && folds.is_some() { ROUNDS_ON_ALL_ROWS } else { 1.0 };
        // A user's small steps or small trees need their rounds.
        let is_sized =
            ["learning_rate", "leaves", "max_depth"].iter().any(|name| self.user.is_fixed(name));
        let limit = (!is_sized).then_some(plan.budget / stretch);
        let trials = search::try_recipes(shop, plan, limit, &course, self.cluster)?;
        let trains_again = plan.trains_again && !shop.is_cancelled;
        let stretch = if trains_again { stretch } else { 1.0 };
        let cost = |trial: &Trial| stretch * trial.cost_at(trial.best_rounds);
        let costs: Vec<_> = trials.iter().map(cost).collect();
        let blend =
            Blend::choose(&trials, &costs, limit.map_or(f64::INFINITY, |_| plan.budget), judge);
        let estimate = Estimate {
            metric: judge.metric,
            model: judge.measure(&blend.scores),
            constant: judge.measure(judge.start),
            rows: self.cluster.shard(judge.rows()).total,
            folds,
        };

        let mut picked: Vec<_> = trials.into_iter().zip(blend.shares).collect();
        picked.retain(|(trial, share)| trial.best_rounds > 0 && *share > 0.0);
        picked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (shares, costs): (Vec<_>, Vec<_>) =
            picked.iter().map(|(trial, share)| (*share, cost(trial))).unzip();
        let models = blend::count_models(&shares, &costs, plan.members, plan.budget);
        let ingredient = |((trial, share), models): (&(Trial, f64), usize)| {
            let rounds = (trial.best_rounds as f64 * stretch) as usize;
            let models = if trains_again { models } else { trial.members.len() };
            Ingredient { params: Params { rounds, ..trial.params.clone() }, models, share: *share }
        };
        let ingredients: Vec<_> = picked.iter().zip(models).map(ingredient).collect();
        let encoded = if trains_again {
            drop((picked, course));
            self.train(shop, &ingredients, model)?
        } else {
            self.add_up(&ingredients, picked.iter().flat_map(|(trial, _)| &trial.members), model)?
        };
        Ok(Choice { ingredients, encoded, estimate: Some(estimate) })
    }

    /// Trains on all rows, and adds the members up.
    fn train(
        &self,
        shop: &mut Workshop,
        ingredients: &[Ingredient],
        model: &mut Model,
    ) -> Result<Vec<usize>, Error> {
        let wanted: Vec<_> = each_model(ingredients).map(|of| &of.params).collect();
        let members =
            search::train_members(shop, &wanted, &self.split(self.data, &self.parts, None)?)?;
        self.add_up(ingredients, &members, model)
    }

    /// Returns the columns that were encoded.
    fn add_up<'m, 'a: 'm>(
        &self,
        ingredients: &[Ingredient],
        members: impl IntoIterator<Item = &'m Member<'a>>,
        model: &mut Model,
    ) -> Result<Vec<usize>, Error> {
        let share = |(member, of): (_, &Ingredient)| Share {
            member,
            rounds: of.params.rounds,
            weight: of.share / of.models as f64,
        };
        let shares: Vec<_> = members.into_iter().zip(each_model(ingredients)).map(share).collect();
        let mappers = bins_of(self.data)?.mappers();
        blend::add_up(
            &shares,
            Base { constants: self.constants, rows: self.rows, mappers },
            model,
        )?;
        let encoded = shares.iter().flat_map(|share| share.member.encoded_columns());
        Ok(BTreeSet::from_iter(encoded).into_iter().collect())
    }
}

fn each_model(ingredients: &[Ingredient]) -> impl Iterator<Item = &Ingredient> {
    ingredients.iter().flat_map(|ingredient| std::iter::repeat_n(ingredient, ingredient.models))
}
