//! Fitting and predicting, each at a small and a large size.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::Array2;
use trainyard_benches::uniform;
use trainyard_boost::{Dataset, Objective, Params};

const COLUMNS: usize = 28;

fn all() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("boost");
    for rows in [1_000, 200_000] {
        let values = uniform(1).take(rows * COLUMNS).collect();
        let table = Array2::from_shape_vec((rows, COLUMNS), values).unwrap();
        let noisy = table.rows().into_iter().zip(uniform(2));
        let labels: Vec<_> =
            noisy.map(|(x, noise)| f64::from(x[0] * x[1] + x[2] > 2.0 * noise)).collect();
        let params = Params { objective: Objective::Binary, rounds: 20, ..Params::default() };
        let fit = || params.fit(Dataset::new(&table, &labels)).unwrap();
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function(BenchmarkId::new("fit", rows), |bencher| bencher.iter(fit));
        let model = fit();
        group.bench_function(BenchmarkId::new("predict", rows), |bencher| {
            bencher.iter(|| model.predict(&table).unwrap());
        });
    }
}

criterion_main!(all);
