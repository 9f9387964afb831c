//! Seeded data and small helpers.

use std::sync::{Barrier, Mutex};

use ndarray::Array2;
use trainyard_boost::{Dataset, Error, Model, Objective, Params};
use trainyard_hist::{Cluster, Draws};

/// Uniform in `[0, 1)`.
pub fn uniform(seed: u64) -> impl FnMut() -> f64 {
    let mut draws = Draws { seed, stream: 99 }.starting_at(0);
    move || f64::from(draws.next().unwrap() >> 8) / f64::from(1 << 24)
}

pub struct Sample {
    /// Two plain columns, one with missing values, categories, and sparse columns.
    pub table: Array2<f64>,
    pub labels: Vec<f64>,
    pub weights: Vec<f64>,
}

pub const CATEGORY_COLUMN: usize = 3;

pub fn sample(rows: usize, objective: Objective, seed: u64) -> Sample {
    let mut next = uniform(seed);
    let table = Array2::from_shape_fn((rows, 24), |(_, column)| match (column, next(), next()) {
        (0 | 1, value, _) => value - 0.5,
        (2, value, chance) => [value, f64::NAN][usize::from(chance < 0.2)],
        (CATEGORY_COLUMN, value, _) => (value * 12.0).floor(),
        (_, value, chance) => [0.0, value - 0.25][usize::from(chance < 0.06)],
    });
    let label = |x: ndarray::ArrayView1<f64>| {
        let signal =
            3.0 * x[0] + 4.0 * x[0] * x[1] + f64::from(x[2].is_nan()) + x[3] % 2.0 + 3.0 * x[4];
        let noisy = signal + next() - 1.2;
        match objective {
            Objective::Binary => f64::from(noisy > 0.0),
            Objective::Multiclass { classes } | Objective::OneAgainstAll { classes } => {
                (noisy + 1.5).clamp(0.0, (classes - 1) as f64).floor()
            }
            Objective::Poisson | Objective::Tweedie => (noisy / 2.0).exp().round(),
            Objective::Gamma => (noisy / 2.0).exp(),
            Objective::CrossEntropy | Objective::Intensity => (noisy / 4.0 + 0.5).clamp(0.0, 1.0),
            Objective::LambdaRank | Objective::XeNdcg => (noisy + 0.5).clamp(0.0, 4.0).floor(),
            _ => noisy,
        }
    };
    let labels = table.rows().into_iter().map(label).collect();
    Sample { table, labels, weights: (0..rows).map(|_| (next() * 4.0).floor() * 0.7).collect() }
}

pub fn params(objective: Objective, rounds: usize) -> Params {
    let mut params = Params { objective, rounds, ..Params::default() };
    params.bins.categorical = vec![CATEGORY_COLUMN];
    params
}

/// Settings with spaces between.
pub fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|setting| setting.split_once('=').unwrap())
}

pub fn from_text(text: &str) -> Result<Params, Error> {
    Params::from_settings(pairs(text))
}

/// One setting of each newer loss and option.
pub const OPTIONS: [&str; 24] = [
    "objective=tweedie tweedie_power=1.3",
    "objective=gamma starts_from_constant=false",
    "objective=huber",
    "objective=fair fits_root=true",
    "objective=cross_entropy",
    "objective=xentlambda",
    "objective=ova classes=3 sigmoid=2 boosts_minority=true metrics=loss,auc_mu",
    "objective=binary class_weights=balanced metrics=average_precision",
    "objective=binary positive_fraction=0.9 negative_fraction=0.4 bag_rounds=2",
    "objective=lambdarank metrics=ndcg@3,map@5",
    "objective=lambdarank row_fraction=0.5 bags_by_query=true",
    "objective=xendcg",
    "extra_trees=true metrics=r2",
    "path_smoothing=50",
    "node_fraction=0.3 feature_fraction=0.8",
    "interactions=[0,1],[1,2,3]",
    "sampling=goss learning_rate=0.5",
    "objective=multiclass classes=3 sampling=goss learning_rate=0.5",
    "boosting=dart drop_rate=0.6 skip_drop=0.1",
    "objective=multiclass classes=3 boosting=dart drop_rate=0.6 skip_drop=0 xgboost_dart=true",
    "boosting=rf row_fraction=0.6",
    "objective=binary boosting=rf node_fraction=0.3",
    "objective=mape",
    "objective=quantile alpha=0.1,0.5,0.9",
];

/// The parameters of one of the [`OPTIONS`], for [`sample`].
pub fn option(text: &str, rounds: usize) -> Params {
    let mut params = Params { rounds, ..from_text(text).unwrap() };
    params.bins.categorical = vec![CATEGORY_COLUMN];
    params
}

/// The sizes of queries that end at every multiple of 100.
pub fn queries(rows: usize) -> Vec<usize> {
    [1, 62, 37].repeat(rows / 100)
}

impl Sample {
    pub fn rows<'a>(&'a self, queries: &'a [usize]) -> Dataset<'a> {
        Dataset::new(&self.table, &self.labels).with_queries(queries)
    }
}

pub fn column(values: &[f64]) -> Array2<f64> {
    ndarray::aview1(values).insert_axis(ndarray::Axis(1)).to_owned()
}

pub fn predict(model: &Model, values: &[f64]) -> Vec<f64> {
    model.predict(&column(values)).unwrap().into_iter().collect()
}

/// Tells models apart that `==` does not, as with the sign of a zero.
pub fn bits(model: &Model) -> String {
    serde_json::to_string(model).unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_close, "{found:?} is not {expected:?}");
}

pub fn on_threads<R: Send>(threads: usize, task: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(task)
}

/// A rank that is a thread.
#[derive(Debug)]
pub struct Rank<'a> {
    rank: usize,
    barrier: &'a Barrier,
    posted: &'a Mutex<Vec<Vec<u8>>>,
}

impl Cluster for Rank<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.posted.lock().unwrap().len()
    }

    fn sum(&self, values: &mut [i64]) {
        let all = (self as &dyn Cluster).gather_values(values);
        values
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = all.iter().map(|rank| rank[index]).sum());
    }

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        self.posted.lock().unwrap()[self.rank] = bytes.to_vec();
        self.barrier.wait();
        let all = self.posted.lock().unwrap().clone();
        self.barrier.wait();
        all
    }
}

pub fn on_ranks<R: Send>(ranks: usize, task: impl Fn(&Rank) -> R + Sync) -> Vec<R> {
    let (barrier, posted, task) =
        (&Barrier::new(ranks), &Mutex::new(vec![Vec::new(); ranks]), &task);
    std::thread::scope(|scope| {
        let spawn = |rank| {
            scope.spawn(move || on_threads(1 + rank % 2, || task(&Rank { rank, barrier, posted })))
        };
        (0..ranks)
            .map(spawn)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}
