//! An epoch of minibatches for `cargo xtask compare`; `peers/cache.py` is the other side.

use std::hint::black_box;
use std::ops::Range;

use anyhow::{Result, bail};
use ndarray::{Array1, Array2};
use trainyard_benches::{arguments, measure, scramble};
use trainyard_cache::{
    Batch, Batches, Cache, Capacity, Context, Indexed, Params, Sampler, Segment, SequenceParams,
    Shard,
};

const CAPACITY: usize = 32_768;
const BATCH: usize = 256;

type Utterance = (Array2<f32>, Array1<u32>);
/// Takes a batch's features and targets.
type Consumer<'a> = &'a mut dyn FnMut(&[f32], &[u32]);

fn main() -> Result<()> {
    let (case, contender) = arguments()?;
    let (corpus, context) = match case.as_str() {
        "narrow" => (corpus(2500, 100..1501, 40), 0),
        "wide" => (corpus(500, 100..1501, 440), 0),
        "spliced" => (corpus(2500, 100..1501, 40), 5),
        "crumbs" => (corpus(1_000_000, 1..2, 40), 0),
        "monolith" => (corpus(1, 10_000_000..10_000_001, 13), 0),
        "planning" => return plan(),
        _ => bail!("unknown case {case}"),
    };
    let params = Params {
        batch_size: BATCH,
        capacity: Capacity::Frames(CAPACITY),
        context: Context { left: context, right: context },
        ..Params::default()
    };
    match contender.as_str() {
        "trainyard" => {
            time(&["epoch"], |consume| pull(&corpus, &params, consume))?;
            time(&["pushed"], |consume| push(&corpus, &params, consume))
        }
        "copy" => time(&["epoch", "pushed"], |consume| Ok(copy(&corpus, consume))),
        "bare" => {
            measure(|| bare(&corpus, 2 * context + 1)).1.report("epoch", ());
            Ok(())
        }
        _ => bail!("unknown contender {contender}"),
    }
}

/// Times an epoch that returns its frames, and runs one more for the checksum.
fn time(rows: &[&str], epoch: impl Fn(Consumer) -> Result<u64>) -> Result<()> {
    let (frames, cost) = measure(|| epoch(&mut |features, _| _ = black_box(features)));
    let mut sum = frames? as f64;
    epoch(&mut |features, targets| sum += checksum(features, targets))?;
    rows.iter().for_each(|row| cost.report(row, sum));
    Ok(())
}

/// Values are whole numbers below 256, so that their sums are exact in any order.
fn corpus(count: usize, lengths: Range<usize>, width: usize) -> Vec<Utterance> {
    let mut start = 0;
    let utterance = |index| {
        let frames = lengths.start + scramble(index) as usize % lengths.len();
        let ids = start..start + frames;
        start += frames;
        let value = |(row, column)| (scramble(ids.start + row) as usize + column) as u8 as f32;
        (Array2::from_shape_fn((frames, width), value), ids.map(|id| id as u32 % 7).collect())
    };
    (0..count).map(utterance).collect()
}

fn checksum(features: &[f32], targets: &[u32]) -> f64 {
    let rows = features.chunks(features.len() / targets.len());
    let weighted =
        |row: &[f32]| row.iter().zip(0..).map(|(&v, at)| v as u32 * (at & 15)).sum::<u32>();
    rows.zip(targets).map(|(row, target)| f64::from(weighted(row) * (target + 1))).sum()
}

fn pull(corpus: &[Utterance], params: &Params, consume: Consumer) -> Result<u64> {
    let source = Indexed::new(corpus.len(), |index| {
        let (features, targets) = &corpus[index];
        Segment::new(features).with_targets(targets)
    });
    let mut batches = Batches::new(source, params, 0)?;
    for batch in &mut batches {
        let batch = batch?;
        consume(flat(&batch.features), flat(&batch.targets));
    }
    Ok(batches.account().served)
}

fn push(corpus: &[Utterance], params: &Params, consume: Consumer) -> Result<u64> {
    let mut cache = Cache::new(params)?;
    let mut serve = |batch: Batch<f32, u32>| consume(flat(&batch.features), flat(&batch.targets));
    for (features, targets) in corpus {
        cache.feed(&Segment::new(features).with_targets(targets), &mut serve)?;
    }
    cache.finish();
    cache.drain().for_each(serve);
    Ok(cache.account().served)
}

fn flat<V, D: ndarray::Dimension>(array: &ndarray::Array<V, D>) -> &[V] {
    array.as_slice().expect("arrays are row-major")
}

/// Copies segments into a fill, and the fill out a batch at a time, with no shuffling.
fn copy(corpus: &[Utterance], consume: Consumer) -> u64 {
    let width = corpus[0].0.ncols();
    let mut fill = (Vec::with_capacity(CAPACITY * width), Vec::with_capacity(CAPACITY));
    let (mut batch, mut served) = ((Vec::new(), Vec::new()), 0);
    let mut drain = |fill: &mut (Vec<f32>, Vec<u32>)| {
        for (features, targets) in fill.0.chunks(BATCH * width).zip(fill.1.chunks(BATCH)) {
            features.clone_into(&mut batch.0);
            targets.clone_into(&mut batch.1);
            consume(&batch.0, &batch.1);
            served += targets.len() as u64;
        }
        fill.0.clear();
        fill.1.clear();
    };
    for (features, targets) in corpus {
        let (mut features, mut targets) = (flat(features), flat(targets));
        while !targets.is_empty() {
            let count = targets.len().min(CAPACITY - fill.1.len());
            fill.0.extend_from_slice(&features[..count * width]);
            fill.1.extend_from_slice(&targets[..count]);
            (features, targets) = (&features[count * width..], &targets[count..]);
            if fill.1.len() == CAPACITY {
                drain(&mut fill);
            }
        }
    }
    drain(&mut fill);
    served
}

/// Copies each segment's features `copies` times, and its targets, through the room of one batch.
fn bare(corpus: &[Utterance], copies: usize) {
    let width = corpus[0].0.ncols();
    let (mut out, mut labels) = (Vec::with_capacity(BATCH * width * copies), Vec::new());
    for (features, targets) in corpus {
        let parts = flat(features).chunks(BATCH * width).zip(flat(targets).chunks(BATCH));
        for (features, targets) in parts {
            out.clear();
            (0..copies).for_each(|_| out.extend_from_slice(features));
            targets.clone_into(&mut labels);
            black_box((&out, &labels));
        }
    }
}

fn plan() -> Result<()> {
    const RANKS: usize = 8;
    // From 1 to 35 seconds, and mostly short.
    let length = |index| 100 + (scramble(index) as usize % 1000).pow(3) / 294_000;
    let lengths = Vec::from_iter((0..10_000_000).map(length));
    let on =
        |rank, world_size| SequenceParams { shard: Shard { rank, world_size }, ..<_>::default() };

    let (sampler, plan_cost) = measure(|| Sampler::new(&lengths, &on(0, RANKS), 0));
    let mut sampler = sampler?;
    sampler.nth(sampler.len() * 99 / 100);
    let state = sampler.state();
    drop(sampler);
    let changed = SequenceParams { max_frames: 8192, ..on(1, 5) };
    for (row, params) in [("resume", on(1, RANKS)), ("change", changed)] {
        let (steps, cost) = measure(|| Sampler::resume(&lengths, &params, &state).map(|s| s.len()));
        cost.report(row, steps?);
    }

    let work = |rank| {
        let batches = Sampler::new(&lengths[..1_000_000], &on(rank, RANKS), 0)?;
        Ok(Vec::from_iter(batches.map(|batch| (batch.len() * lengths[batch[0]].pow(2)) as f64)))
    };
    let ranks: Vec<Vec<f64>> = (0..RANKS).map(work).collect::<Result<_>>()?;
    let imbalance = |step: usize| {
        let all = || ranks.iter().map(|rank| rank[step]);
        all().fold(0.0, f64::max) * RANKS as f64 / all().sum::<f64>()
    };
    let steps = ranks[0].len();
    plan_cost.report("plan", (0..steps).map(imbalance).sum::<f64>() / steps as f64);
    Ok(())
}
