//! An epoch of minibatches for `cargo xtask compare`; `peers/cache.py` is the other side.

use std::hint::black_box;
use std::ops::Range;

use anyhow::{Result, bail};
use ndarray::{Array1, Array2};
use trainyard_benches::{arguments, measure, scramble};
use trainyard_cache::{Batch, Batches, Cache, Capacity, Context, Indexed, Params, Segment};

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
