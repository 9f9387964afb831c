//! Binning, and growing one tree on each store.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::Array2;
use trainyard_benches::uniform;
use trainyard_hist::{BinParams, BinnedTable, Leaves, SparseLayout, Subset, TreeParams};

/// Zero but for a share `density` of the values.
fn table(rows: usize, columns: usize, density: f32) -> Array2<f32> {
    let values = uniform(1).map(|value| if value < density { 1.0 + value } else { 0.0 });
    Array2::from_shape_vec((rows, columns), values.take(rows * columns).collect()).unwrap()
}

/// Splits the leaves in the order that they appear.
fn grow(leaves: &mut Leaves, gradients: &[f32]) {
    leaves.start(gradients, None, Subset::default()).unwrap();
    let mut waiting = std::collections::VecDeque::from([0]);
    while let Some(leaf) = waiting.pop_front() {
        if let Some(split) = leaves.best_split(leaf).cloned() {
            waiting.extend([leaf, leaves.split(leaf, &split.rule).unwrap()]);
        }
    }
}

fn dense(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("dense");
    for rows in [2_000, 500_000] {
        let table = table(rows, 28, 1.0);
        let bin = || BinnedTable::fit(&table, None, &BinParams::default()).unwrap();
        group.throughput(Throughput::Elements(table.len() as u64));
        group.bench_function(BenchmarkId::new("bin", rows), |bencher| bencher.iter(bin));
        let gradients: Vec<_> = table.rows().into_iter().map(|row| row.sum()).collect();
        let binned = bin();
        let mut leaves = Leaves::new(&binned, &TreeParams::default()).unwrap();
        group.bench_function(BenchmarkId::new("tree", rows), |bencher| {
            bencher.iter(|| grow(&mut leaves, &gradients));
        });
    }
}

fn sparse(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sparse");
    for (rows, columns, entries_a_row) in [
        (400_000, 100, 0.1),
        (400_000, 100, 0.5),
        (400_000, 100, 2.0),
        (400_000, 100, 10.0),
        (20_000, 2_000, 0.5),
    ] {
        let density = entries_a_row / columns as f32;
        let mut table = table(rows, columns, density);
        // A dense column gives even splits, which move the most entries.
        table.column_mut(0).iter_mut().zip(uniform(2)).for_each(|(slot, value)| *slot = value);
        let gradients = table.column(0).to_vec();
        let binned = BinnedTable::fit(&table, None, &BinParams::default()).unwrap();
        group.throughput(Throughput::Elements((table.len() as f32 * density) as u64));
        for sparse_layout in [SparseLayout::Rows, SparseLayout::Ordered] {
            let params = TreeParams { max_leaves: 63, sparse_layout, ..TreeParams::default() };
            let mut leaves = Leaves::new(&binned, &params).unwrap();
            let name = format!("{rows}x{columns}, {entries_a_row} a row, {sparse_layout:?}");
            group.bench_function(name, |bencher| bencher.iter(|| grow(&mut leaves, &gradients)));
        }
    }
}

fn all() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    dense(&mut criterion);
    sparse(&mut criterion);
}

criterion_main!(all);
