//! Scans, batches and transforms, each at a small and a large size.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::Array2;
use trainyard_benches::uniform;
use trainyard_seq::Normalize::MeanAndVariance;
use trainyard_seq::{
    CmvnStats, Deltas, Layout, Ragged, SeqBuffer, SlidingCmvn, Splice, Transform, UtteranceCmvn,
};

fn scans(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scan");
    for side in [16, 1024] {
        let mut grid = SeqBuffer::filled(&[side, side], 4, 1_u32).unwrap();
        let scan = grid.scan(&[]).unwrap().reversed();
        group.throughput(Throughput::Elements(grid.len() as u64));
        group.bench_function(BenchmarkId::new("for_each", side), |bencher| {
            bencher.iter(|| scan.for_each(|point| _ = black_box(point.index())));
        });
        group.bench_function(BenchmarkId::new("recur", side), |bencher| {
            bencher.iter(|| {
                grid.recur(&[], |_, predecessors, frame| {
                    predecessors.iter().flatten().for_each(|before| frame[0] ^= before[0]);
                })
            });
        });
    }
}

fn batches(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("batch");
    for (longest, width) in [(100, 13), (1500, 40)] {
        let lengths = (1..=32).map(|index| longest * index / 32);
        let values: Vec<_> = uniform(1).take(lengths.clone().sum::<usize>() * width).collect();
        group.throughput(Throughput::Bytes(4 * values.len() as u64));
        let batch = Ragged::from_vec(lengths, width, values).unwrap();
        for layout in [Layout::BatchMajor, Layout::TimeMajor] {
            group.bench_function(BenchmarkId::new(format!("{layout:?}"), longest), |bencher| {
                bencher.iter(|| batch.to_padded(layout, 0.0));
            });
        }
        group.bench_function(BenchmarkId::new("pack", longest), |bencher| {
            bencher.iter(|| batch.pack());
        });
    }
}

fn transforms(criterion: &mut Criterion) {
    let transforms: [(&str, &dyn Transform<f32>); 4] = [
        ("cmvn", &UtteranceCmvn(MeanAndVariance)),
        ("sliding", &SlidingCmvn::new(MeanAndVariance)),
        ("deltas", &Deltas::default()),
        ("splice", &Splice::default()),
    ];
    let mut group = criterion.benchmark_group("transform");
    for (rows, width) in [(50, 13), (100_000, 40)] {
        let values = uniform(2).take(rows * width).collect();
        let frames = Array2::from_shape_vec((rows, width), values).unwrap();
        group.throughput(Throughput::Bytes(4 * frames.len() as u64));
        for (name, transform) in transforms {
            let mut out = transform.apply(frames.view()).unwrap();
            group.bench_function(BenchmarkId::new(name, rows), |bencher| {
                bencher.iter(|| transform.apply_into(frames.view(), out.view_mut()));
            });
        }
        group.bench_function(BenchmarkId::new("stats", rows), |bencher| {
            bencher.iter(|| CmvnStats::of(frames.view()));
        });
    }
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    for group in [scans, batches, transforms] {
        group(&mut criterion);
    }
}

criterion_main!(all);
