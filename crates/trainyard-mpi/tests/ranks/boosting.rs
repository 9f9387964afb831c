//! Boosting over row shards gives the model of one process, bit for bit.

use std::convert::Infallible;
use std::ops::Range;

use ndarray::{Array2, s};
use trainyard_boost::{
    Dataset, Ending, Error, Features, Metric, Monotone, Objective, Params, Shape, Table, Trained,
    Training,
};
use trainyard_hist::Draws;
use trainyard_mpi::World;

use crate::launch::{Outcome, on_one_to_four_ranks};

const COLUMNS: usize = 6;
const CATEGORIES: usize = 3;

/// Rows that drift from first to last, so that no shard looks like the whole.
struct Rows {
    table: Array2<f32>,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
    is_sparse: bool,
}

impl Rows {
    fn new(count: usize, case: &Case) -> Self {
        let mut draws = Draws { seed: 7, stream: count as u64 }.starting_at(0);
        let mut uniform = || draws.next().unwrap() as f32 / u32::MAX as f32;
        let table = Array2::from_shape_fn((count, COLUMNS), |(row, column)| {
            let (place, draw) = (row as f32 / count as f32, uniform());
            match column {
                0 => place + draw,
                1 | CATEGORIES if place > 0.5 && draw < 0.3 => f32::NAN,
                1 => draw,
                2 => (draw - 0.9).max(0.0),
                CATEGORIES => (draw * (3.0 + 9.0 * place)).floor(),
                4 => f32::from(place > 0.9),
                _ => 1.0,
            }
        });
        let label = |row: ndarray::ArrayView1<f32>| {
            let odd = f32::from(row[CATEGORIES] % 2.0 == 1.0);
            let score = f64::from(row[0] + row[1].min(0.8) + 9.0 * row[2] + odd + 2.0 * uniform());
            match case.params.objective {
                Objective::Binary => f64::from(score > 3.0),
                Objective::Multiclass { .. } => (score - 1.5).clamp(0.0, 2.0).floor(),
                _ => score * score,
            }
        };
        let labels = table.rows().into_iter().map(label).collect();
        let weight = |row: usize| f64::from((uniform() - 0.2).max(0.0)) * row as f64;
        let weights = case.is_weighted.then(|| (0..count).map(weight).collect());
        Self { table, labels, weights, is_sparse: case.is_sparse }
    }

    fn with_part<T>(&self, rows: Range<usize>, using: impl FnOnce(Dataset) -> T) -> T {
        let dense = self.table.slice(s![rows.clone(), ..]);
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in dense.rows() {
            for (column, &value) in (0..).zip(row).filter(|&(_, &value)| value != 0.0) {
                indices.push(column);
                values.push(value);
            }
            offsets.push(values.len());
        }
        let shape = Shape { rows: rows.len(), columns: COLUMNS };
        let sparse = Table::from_csr(shape, &offsets, &indices, &values).unwrap();
        let features: Features = if self.is_sparse { sparse.into() } else { dense.into() };
        let data = Dataset::new(features, &self.labels[rows.clone()]);
        using(self.weights.as_ref().map_or(data, |weights| data.weighted(&weights[rows])))
    }
}

/// This rank's part of `count` rows: even, uneven with a single row, or with empty shards.
fn part(world: &World, count: usize, way: usize) -> Range<usize> {
    let border = |rank: usize| match way % 3 {
        _ if rank == 0 => 0,
        _ if rank == world.size() => count,
        0 => count * rank / world.size(),
        1 => [count / 5, count / 5 + 1, count * 9 / 10][rank - 1],
        _ => [0, count * 2 / 3, count][rank - 1],
    };
    border(world.rank())..border(world.rank() + 1)
}

struct Case {
    params: Params,
    rows: usize,
    is_weighted: bool,
    is_sparse: bool,
}

impl Case {
    fn new(objective: Objective, change: impl FnOnce(&mut Self)) -> Self {
        let mut params = Params { objective, rounds: 4, ..Params::default() };
        params.tree.max_leaves = 8;
        params.bins.categorical = vec![CATEGORIES];
        let mut case = Self { params, rows: 900, is_weighted: false, is_sparse: false };
        change(&mut case);
        case
    }

    fn train(&self, world: &World, way: usize, training: Training) -> Result<Trained, Error> {
        Rows::new(self.rows, self).with_part(part(world, self.rows, way), |data| {
            Rows::new(300, self).with_part(part(world, 300, way + 1), |validation| {
                training.cluster(world).validation(validation).fit(data)
            })
        })
    }

    fn alone(&self) -> Result<Trained, Error> {
        self.train(&World::alone(), 0, Training::new(&self.params))
    }
}

fn cases() -> [Case; 6] {
    [
        Case::new(Objective::SquaredError, |_| ()),
        Case::new(Objective::Binary, |case| {
            case.is_weighted = true;
            case.params.bins.weighted_quantiles = true;
            case.params.metrics = vec![Metric::Auc, Metric::Loss, Metric::ErrorRate];
        }),
        Case::new(Objective::Multiclass { classes: 3 }, |case| {
            (case.params.row_fraction, case.params.feature_fraction) = (0.6, 0.7);
            case.is_weighted = true;
        }),
        Case::new(Objective::Poisson, |case| {
            case.is_sparse = true;
            case.params.tree.split.monotone = [(0, Monotone::Increasing)].into();
            case.params.tree.histogram_bytes = 0;
        }),
        // Large enough for threads, and for binning from a sample.
        Case::new(Objective::Binary, |case| {
            (case.rows, case.params.bins.sample_rows, case.params.bins.max_bins) =
                (70_000, 5000, 300);
        }),
        Case::new(Objective::SquaredError, |case| {
            (case.params.rounds, case.params.learning_rate) = (100, 1.0);
            (case.params.early_stopping, case.params.row_fraction) = (Some(2), 0.8);
        }),
    ]
}

/// Compares by text, which tells the two zeros apart as `==` does not.
#[track_caller]
fn assert_identical(found: &Trained, expected: &Trained, case: usize) {
    assert!(format!("{found:?}") == format!("{expected:?}"), "case {case} differs");
}

#[test]
fn shards_give_the_model_of_one_process() {
    on_one_to_four_ranks(|world| {
        for (index, case) in cases().iter().enumerate() {
            let expected = case.alone()?;
            assert!(expected.model.trees().iter().all(|tree| tree.nodes().len() > 3));
            assert_eq!(
                expected.ending == Ending::StoppedEarly,
                case.params.early_stopping.is_some()
            );
            for way in 0..3 {
                let found = case.train(world, way, Training::new(&case.params))?;
                assert_identical(&found, &expected, index);
            }
        }
        checkpoints_resume_on_any_number_of_ranks(world)?;
        what_needs_all_rows_is_refused_by_name(world);
        a_fault_on_one_rank_reaches_all(world);
        Ok(())
    });
}

fn checkpoints_resume_on_any_number_of_ranks(world: &World) -> Outcome {
    let alone = World::alone();
    for index in [2, 5] {
        let case = &cases()[index];
        for (before, after) in [(world, &alone), (&alone, world)] {
            let mut saved = Vec::new();
            let saving = Training::new(&case.params).checkpoint_every(2, |checkpoint| {
                saved.push(checkpoint.clone());
                Ok::<(), Infallible>(())
            });
            let expected = case.train(before, 1, saving)?;
            let resuming = Training::new(&case.params).resume(saved.swap_remove(0));
            assert_identical(&case.train(after, 2, resuming)?, &expected, index);
        }
    }
    Ok(())
}

fn what_needs_all_rows_is_refused_by_name(world: &World) {
    for objective in [Objective::AbsoluteError, Objective::Quantile { alpha: 0.9 }] {
        let case = Case::new(objective, |_| ());
        let found = case.train(world, 0, Training::new(&case.params));
        if world.size() == 1 {
            assert_eq!(found, case.alone());
        } else {
            assert!(found.unwrap_err().to_string().contains(&format!("objective {objective} ")));
        }
    }
}

fn a_fault_on_one_rank_reaches_all(world: &World) {
    let last = world.size() - 1;
    let is_odd = usize::from(world.rank() == last);
    let fails_with = |columns: usize, label: f64, seed: usize, cause: &str| {
        let params =
            Params { objective: Objective::Binary, seed: seed as u64, ..Params::default() };
        let (table, labels) = (Array2::<f32>::zeros((2, columns)), [0.0, label]);
        let result = Training::new(&params).cluster(world).fit(Dataset::new(&table, &labels));
        let message = result.unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("rank {last}: ")) && message.contains(cause),
            "{message}"
        );
    };
    if last > 0 {
        fails_with(2 + is_odd, 1.0, 0, "columns");
        fails_with(2, 1.0 + is_odd as f64, 0, "the label of row 1 is 2");
        fails_with(2, 1.0, is_odd, "differ from rank 0's");
    }
}
