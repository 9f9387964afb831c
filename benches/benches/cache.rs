//! Epochs of frames and of sequences, and the full shuffle, each on a small and a large corpus.

use std::hint::black_box;
use std::io::Cursor;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::{Array1, Array2};
use trainyard_cache::{
    Batches, Cache, Context, Error, FullShuffle, FullShuffleParams, Params, Segment,
    SequenceBatches, SequenceParams,
};

const WIDTH: usize = 40;

fn drain<B>(batches: impl Iterator<Item = Result<B, Error>>) {
    batches.for_each(|batch| _ = black_box(batch.unwrap()));
}

fn epochs(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("epoch");
    group.sample_size(10);
    for (name, count, frames) in
        [("small", 10, 100), ("large", 1000, 1000), ("one-frame segments", 200_000, 1)]
    {
        let features = Array2::from_elem((frames, WIDTH), 1.0_f32);
        let segment = Segment::new(features).with_targets(Array1::<u32>::ones(frames));
        let segments = vec![segment; count];
        let plain = Params::default();
        let spliced = Params { context: Context { left: 5, right: 5 }, ..plain };
        let start = |params| Batches::new(&segments, params, 0).unwrap();

        group.throughput(Throughput::Elements((count * frames) as u64));
        let mut time = |job: &str, epoch: &dyn Fn()| {
            group.bench_function(BenchmarkId::new(job, name), |bencher| bencher.iter(epoch));
        };
        time("frames", &|| drain(start(&plain)));
        time("spliced", &|| drain(start(&spliced)));
        time("prefetched", &|| {
            std::thread::scope(|scope| drain(start(&plain).prefetch_scoped(scope).unwrap()));
        });
        time("pushed", &|| {
            let mut cache = Cache::new(&plain).unwrap();
            for segment in &segments {
                cache.push(segment).unwrap();
                drain(cache.drain().map(Ok));
            }
            cache.finish();
            drain(cache.drain().map(Ok));
        });
        time("sequences", &|| {
            drain(SequenceBatches::new(&segments, &SequenceParams::default(), 0).unwrap());
        });
        time("full shuffle", &|| {
            let params = FullShuffleParams { memory_bytes: 16 << 20, ..<_>::default() };
            let mut shuffle = FullShuffle::new(Cursor::new(Vec::new()), &params).unwrap();
            segments.iter().for_each(|segment| shuffle.push(segment).unwrap());
            drain(shuffle.finish().unwrap());
        });
    }
}

fn benches() {
    epochs(&mut Criterion::default().configure_from_args());
}

criterion_main!(benches);
