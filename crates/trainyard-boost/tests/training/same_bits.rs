//! The model does not depend on threads, vector width, layout or shards.

use std::process::Command;

use ndarray::s;
use trainyard_boost::{
    Dataset, Features, Folds, Metric, Objective, Params, Scheme, Shape, Table, Trained, Training,
};
use trainyard_hist::{Alone, Cluster, SparseLayout};

use crate::support::{
    OPTIONS, Sample, bits, on_ranks, on_threads, option, params, queries, sample,
};

const OBJECTIVES: [Objective; 5] = [
    Objective::SquaredError,
    Objective::Binary,
    Objective::Multiclass { classes: 3 },
    Objective::Poisson,
    Objective::Quantile { alpha: 0.7 },
];

/// Enough rows for narrow cells and for several threads; with and without weights and bagging.
fn runs() -> impl Iterator<Item = (Sample, Params, bool)> {
    OBJECTIVES.into_iter().flat_map(|objective| {
        [false, true].map(|is_weighted| {
            let fraction = if is_weighted { 0.8 } else { 1.0 };
            let mut params = Params {
                row_fraction: fraction,
                feature_fraction: fraction,
                ..params(objective, 3)
            };
            params.bins.sample_rows = 5000;
            (sample(35_000, objective, 1), params, is_weighted)
        })
    })
}

fn fit<'a>(
    features: impl Into<Features<'a>>,
    data: &'a Sample,
    params: &Params,
    is_weighted: bool,
) -> String {
    let rows = Dataset::new(features, &data.labels);
    bits(&params.fit(if is_weighted { rows.weighted(&data.weights) } else { rows }).unwrap())
}

#[test]
fn any_number_of_threads() {
    for (data, params, is_weighted) in runs() {
        let [one, two, seven] = [1, 2, 7]
            .map(|threads| on_threads(threads, || fit(&data.table, &data, &params, is_weighted)));
        assert!(one == two && one == seven, "{params:?}");
    }
}

#[test]
fn dense_or_sparse_and_f32_or_f64() {
    for (data, mut params, is_weighted) in runs().step_by(3) {
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in data.table.rows() {
            for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                indices.push(column);
                values.push(value as f32);
            }
            offsets.push(values.len());
        }
        let shape = Shape { rows: data.table.nrows(), columns: data.table.ncols() };
        let dense = fit(&data.table, &data, &params, is_weighted);
        params.tree.sparse_layout = SparseLayout::Ordered;
        let sparse = Table::from_csr(shape, &offsets, &indices, &values).unwrap();
        assert!(fit(sparse, &data, &params, is_weighted) == dense, "{params:?}");
    }
}

/// The width is chosen once in a process, so this test runs itself again for each.
#[test]
fn any_vector_width() {
    let models: String = runs()
        .map(|(data, params, is_weighted)| fit(&data.table, &data, &params, is_weighted))
        .collect();
    if std::env::var_os("PRINT_MODELS").is_some() {
        return println!("{models}");
    }
    for level in ["avx2", "baseline"] {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "same_bits::any_vector_width", "--nocapture"]);
        let output = child.env("PRINT_MODELS", "1").env("TRAINYARD_SIMD", level).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains(&models), "{level}");
    }
}

#[test]
fn uneven_and_empty_shards() {
    for (data, mut params, is_weighted) in runs().take(8) {
        if params.objective == Objective::Binary {
            params.metrics.push(Metric::Auc);
        }
        let fit = |first: usize, end: usize, cluster: &dyn Cluster| -> Trained {
            let rows = Dataset::new(data.table.slice(s![first..end, ..]), &data.labels[first..end]);
            let rows = if is_weighted { rows.weighted(&data.weights[first..end]) } else { rows };
            Training::new(&params).validation(rows).cluster(cluster).fit(rows).unwrap()
        };
        let (alone, cuts) = (fit(0, 35_000, &Alone), [0, 0, 13, 30_000, 35_000]);
        for trained in on_ranks(4, |rank| fit(cuts[rank.rank()], cuts[rank.rank() + 1], rank)) {
            assert!(
                trained.history == alone.history && bits(&trained.model) == bits(&alone.model),
                "{params:?}"
            );
        }
    }
}

/// Threads decide how a wide sparse table is cut, and these ranks have one thread or two.
#[test]
fn a_wide_sparse_table_on_ranks_with_unequal_threads() {
    const ROWS: usize = 3000;
    let value = |(row, column): (usize, usize)| {
        let mixed = (row * 7919 + column * 104_729 + row * column) % 1009;
        if mixed < 60 { mixed as f32 } else { 0.0 }
    };
    let table = ndarray::Array2::from_shape_fn((ROWS, 600), value);
    let label = |row: usize| f64::from(table.slice(s![row, ..;50]).sum());
    let labels = Vec::from_iter((0..ROWS).map(label));
    let params = params(Objective::SquaredError, 2);
    let fit = |first: usize, end: usize, cluster: &dyn Cluster| {
        let rows = Dataset::new(table.slice(s![first..end, ..]), &labels[first..end]);
        bits(&Training::new(&params).cluster(cluster).fit(rows).unwrap().model)
    };
    let (alone, cuts) = (fit(0, ROWS, &Alone), [0, 900, 2000, ROWS]);
    let found = on_ranks(3, |rank| fit(cuts[rank.rank()], cuts[rank.rank() + 1], rank));
    assert!(found.iter().all(|found| *found == alone));
}

#[test]
fn a_fault_on_one_rank_is_every_ranks_error() {
    let data = sample(100, Objective::SquaredError, 2);
    let messages = |spoil: fn(&mut Params, &mut Vec<f64>)| {
        on_ranks(3, |rank| {
            let (mut params, mut labels) =
                (params(Objective::SquaredError, 2), data.labels.clone());
            if rank.rank() == 1 {
                spoil(&mut params, &mut labels);
            }
            Training::new(&params)
                .cluster(rank)
                .fit(Dataset::new(&data.table, &labels))
                .unwrap_err()
                .to_string()
        })
    };
    let all_say = |messages: Vec<String>, cause| {
        assert!(messages.iter().all(|m| m.starts_with(cause)), "{messages:?}")
    };
    all_say(messages(|_, labels| labels[5] = f64::NAN), "rank 1: the label of row 5 is NaN");
    all_say(messages(|params, _| params.seed = 1), "rank 1: the settings");
    all_say(
        messages(|params, _| params.objective = Objective::AbsoluteError),
        "rank 1: the objective l1 cannot",
    );
}

#[test]
fn each_option_on_any_threads_vector_width_and_ranks() {
    const ROWS: usize = 17_000;
    for (index, text) in OPTIONS.into_iter().enumerate() {
        let mut params = option(text, 4);
        params.tree.max_leaves = 8;
        let data = sample(ROWS, params.objective, 1);
        let fit = |first: usize, end: usize, cluster: &dyn Cluster, params: &Params| {
            let (sizes, labels) = (queries(end - first), &data.labels[first..end]);
            let rows =
                Dataset::new(data.table.slice(s![first..end, ..]), labels).with_queries(&sizes);
            let rows = if index % 2 == 1 { rows.weighted(&data.weights[first..end]) } else { rows };
            let rows =
                if index % 12 == 0 { rows.with_offsets(&data.weights[first..end]) } else { rows };
            let trained =
                Training::new(params).training_metrics().cluster(cluster).fit(rows).unwrap();
            (bits(&trained.model), trained.histories)
        };
        let alone = on_threads(1, || fit(0, ROWS, &Alone, &params));
        let mut ordered = params.clone();
        ordered.tree.sparse_layout = SparseLayout::Ordered;
        trainyard_base::testing::at_every_level(|| {
            assert!(fit(0, ROWS, &Alone, &ordered) == alone, "{text}")
        });
        if ![Objective::Mape, Objective::Quantiles].contains(&params.objective) {
            let cuts = [0, 0, 300, ROWS];
            let found =
                on_ranks(3, |rank| fit(cuts[rank.rank()], cuts[rank.rank() + 1], rank, &params));
            assert!(found.iter().all(|found| *found == alone), "{text}");
        }
    }
}

#[test]
fn folds_on_any_ranks() {
    let params = option("objective=binary early_stopping=2", 6);
    let data = sample(900, params.objective, 3);
    let groups: Vec<u64> = (0..900).map(|row| row % 77).collect();
    let validate = |first: usize, end: usize, cluster: &dyn Cluster| {
        let rows = Dataset::new(data.table.slice(s![first..end, ..]), &data.labels[first..end]);
        let folds = Folds::draw_on_shard(
            Scheme::Folds(3),
            &params,
            rows,
            Some(&groups[first..end]),
            cluster,
        );
        Training::new(&params).cluster(cluster).cross_validate(rows, &folds.unwrap()).unwrap()
    };
    let (alone, cuts) = (validate(0, 900, &Alone), [0, 2, 2, 900]);
    let parts = on_ranks(3, |rank| validate(cuts[rank.rank()], cuts[rank.rank() + 1], rank));
    assert!(parts.iter().all(|part| part.history == alone.history));
    assert_eq!(parts.into_iter().flat_map(|part| part.scores).collect::<Vec<_>>(), alone.scores);
}
