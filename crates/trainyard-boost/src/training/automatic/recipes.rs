//! The ways to grow trees that automatic training tries, and how much of its work a table is worth.
//!
//! The numbers were found with `cargo xtask compare accuracy`, but not on `unseen` or `others`.

use super::material::Size;
use crate::{Effort, Params};

#[derive(Clone, Copy)]
struct Recipe {
    leaves: usize,
    /// A blend averages away what large steps get wrong, so these are high.
    rate: f64,
    l2: f64,
    min_rows: usize,
    chance: Chance,
}

/// What makes a recipe's trees differ from each other.
#[derive(Clone, Copy)]
enum Chance {
    /// Each feature offers one random threshold.
    Thresholds,
    /// Each node sees this share of the features, and each tree most of the rows.
    Nodes(f64),
    /// Each tree sees this share of the features, which saves as much of its time.
    Trees(f64),
}

/// In the order in which efforts take them.
const RECIPES: [Recipe; 7] = [
    Recipe { leaves: 16, rate: 0.15, l2: 1.2, min_rows: 3, chance: Chance::Nodes(0.6) },
    Recipe { leaves: 6, rate: 0.25, l2: 1.2, min_rows: 3, chance: Chance::Thresholds },
    Recipe { leaves: 32, rate: 0.15, l2: 4.0, min_rows: 1, chance: Chance::Nodes(0.35) },
    Recipe { leaves: 16, rate: 0.2, l2: 0.2, min_rows: 2, chance: Chance::Thresholds },
    Recipe { leaves: 6, rate: 0.2, l2: 1.0, min_rows: 2, chance: Chance::Nodes(0.6) },
    Recipe { leaves: 48, rate: 0.15, l2: 10.0, min_rows: 1, chance: Chance::Thresholds },
    Recipe { leaves: 2, rate: 0.4, l2: 10.0, min_rows: 3, chance: Chance::Nodes(0.6) },
];

/// One model has no blend to steady it, so it takes smaller steps.
const OF_LARGE_TABLES: [Recipe; 2] = [
    Recipe { leaves: 48, rate: 0.1, l2: 20.0, min_rows: 20, chance: Chance::Trees(0.7) },
    Recipe { leaves: 192, rate: 0.1, l2: 10.0, min_rows: 5, chance: Chance::Nodes(0.5) },
];

/// From here on, one held-out part judges well, and its rows would add little to the model.
const LARGE_ROWS: usize = 100_000;
/// Up to this many rows, trees have their recipe's leaves. Then they grow as the root of the rows.
const PLAIN_ROWS: f64 = 10_000.0;
const ROW_FRACTION: f64 = 0.85;
/// A tree with fewer cannot find what features say together.
const MIN_FEATURES: f64 = 10.0;
const TRIAL_BINS: usize = 128;
/// Further folds are given up where they would make more rows than this to train on at once.
const MAX_TRAINING_ROWS: usize = 1_000_000;

/// With more classes, each has few rows and is told by few features, but needs trees of its own.
const FEW_OUTPUTS: usize = 10;
const SHARE_OF_MANY_OUTPUTS: f64 = 0.15;
const RATE_OF_MANY_OUTPUTS: f64 = 1.3;
/// They share one budget, down to this part of it for each.
const LEAST_BUDGET_SHARE: f64 = 0.15;

/// What an effort comes to on one table.
pub(super) struct Plan {
    /// Of each recipe that is tried, without repeats.
    pub recipes: Vec<Params>,
    /// The rows are cut into so many folds, and the first `used_folds` are held out in turn.
    pub folds: usize,
    pub used_folds: usize,
    /// Whether the model is trained anew on all rows, or is made of those that were judged.
    pub trains_again: bool,
    /// Most bins for a column of numbers while recipes are tried.
    pub trial_bins: usize,
    /// Most models in the blend.
    pub members: usize,
    /// What the blend may cost to predict, for each output: see [`cost`](super::trial::cost).
    pub budget: f64,
}

struct Allowance {
    recipes: usize,
    large_recipes: usize,
    /// Folds are added until so many rows are held out.
    judged_rows: usize,
    members: usize,
    budget: f64,
    /// Divides the rates.
    slowness: f64,
}

impl Allowance {
    fn of(effort: Effort) -> Self {
        let (recipes, judged_rows, members, budget, slowness) = match effort {
            Effort::Low => (1, 2_000, 3, 1_000.0, 0.75),
            Effort::Medium => (4, 5_000, 8, 2_200.0, 1.0),
            Effort::High => (RECIPES.len(), 50_000, 16, 10_000.0, 2.0),
        };
        let large_recipes = if effort == Effort::High { OF_LARGE_TABLES.len() } else { 1 };
        Self { recipes, large_recipes, judged_rows, members, budget, slowness }
    }
}

impl Plan {
    pub fn new(user: &Params, size: Size) -> Self {
        let allowance = Allowance::of(user.effort.unwrap_or_default());
        let is_large = size.rows >= LARGE_ROWS;
        let recipes: Vec<_> = if is_large {
            OF_LARGE_TABLES[..allowance.large_recipes].to_vec()
        } else {
            RECIPES[..allowance.recipes].iter().map(|recipe| recipe.grown(size)).collect()
        };
        let mut distinct: Vec<Params> = Vec::new();
        for recipe in recipes {
            let params = recipe.params(user, size, allowance.slowness);
            if !distinct.contains(&params) {
                distinct.push(params);
            }
        }
        let folds: usize = if is_large { 10 } else { 5 };
        let wanted = (allowance.judged_rows * folds).div_ceil(size.telling_rows.max(1));
        let budget_share = FEW_OUTPUTS as f64 / size.outputs as f64;
        Self {
            recipes: distinct,
            folds,
            used_folds: wanted.min(MAX_TRAINING_ROWS / size.rows).clamp(1, folds),
            trains_again: !is_large,
            trial_bins: if user.is_fixed("max_bins") { usize::MAX } else { TRIAL_BINS },
            members: allowance.members,
            budget: allowance.budget * budget_share.clamp(LEAST_BUDGET_SHARE, 1.0),
        }
    }
}

impl Recipe {
    fn grown(self, size: Size) -> Self {
        let growth = (size.telling_rows as f64 / PLAIN_ROWS).max(1.0).sqrt();
        Self { leaves: (self.leaves as f64 * growth) as usize, ..self }
    }

    fn params(&self, user: &Params, size: Size, slowness: f64) -> Params {
        let mut params = user.plain();
        let has_many_outputs = size.outputs > FEW_OUTPUTS;
        let haste = if has_many_outputs { RATE_OF_MANY_OUTPUTS } else { 1.0 };
        params.choose(user, "leaves", self.leaves);
        params.choose(user, "learning_rate", self.rate * haste / slowness);
        params.choose(user, "l2", self.l2 * size.mean_weight);
        // No penalty steadies a leaf that is a quantile of its rows.
        let least_rows = if size.has_quantile_leaves { (size.rows / 10).min(20) } else { 1 };
        params.choose(user, "min_rows", self.min_rows.max(least_rows));
        let widened = |share: f64| (MIN_FEATURES / size.columns as f64).clamp(share, 1.0);
        match self.chance {
            Chance::Thresholds => params.choose(user, "extra_trees", true),
            Chance::Nodes(share) => {
                params.choose(user, "node_fraction", share);
                if !user.uses_goss() && !user.uses_bags() {
                    params.choose(user, "row_fraction", ROW_FRACTION);
                }
            }
            Chance::Trees(share) => params.choose(user, "feature_fraction", widened(share)),
        }
        if has_many_outputs {
            params.choose(user, "feature_fraction", widened(SHARE_OF_MANY_OUTPUTS));
        }
        // Columns of many categories are encoded, so the others need few safeguards.
        params.choose(user, "min_category_group", 1);
        params.choose(user, "min_category_rows", 3);
        params.choose(user, "category_l2", 1);
        params
    }
}
