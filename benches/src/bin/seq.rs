//! Scans, padding and frame transforms for `cargo xtask compare`; `peers/seq.py` is the other side.

use std::hint::black_box;

use anyhow::{Result, bail};
use ndarray::{Array2, ArrayView, ArrayViewMut2, Axis, Dim, Dimension, IntoDimension};
use trainyard_benches::{arguments, measure, scramble};
use trainyard_seq::Normalize::MeanAndVariance;
use trainyard_seq::{
    Deltas, Direction, Layout, SeqBuffer, SlidingCmvn, Splice, Transform, UtteranceCmvn, pad,
};

const BATCH: usize = 32;
const CONTEXT: usize = 5;

fn main() -> Result<()> {
    let (case, contender) = arguments()?;
    let feed = if contender == "bare" { copy } else { feed };
    match case.as_str() {
        "image" => scan([512, 512], &contender),
        "volume" => scan([64, 64, 64], &contender),
        "short" => feed(&corpus(3200, 12..101, 13)),
        "long" => feed(&corpus(256, 100..1501, 40)),
        _ => bail!("unknown case {case}"),
    }
}

/// Folds every value and its coordinates into a number that depends on the order of visits.
fn scan<const N: usize>(shape: [usize; N], contender: &str) -> Result<()>
where
    Dim<[usize; N]>: Dimension,
{
    let shape = black_box(shape);
    let grid = SeqBuffer::from_vec(&shape, 1, (0..shape.iter().product()).map(scramble).collect())?;
    let values = grid.as_slice();
    let visit = |digest: &mut u32, coords: &[usize], value: u32| {
        let place: usize = coords[..N].iter().sum();
        *digest = digest.rotate_left(1).wrapping_add(value ^ place as u32);
    };
    let (digest, cost) = match (contender, shape.as_slice()) {
        ("trainyard", _) => {
            let scan = grid.scan(&[Direction::Backward])?;
            measure(|| {
                let mut digest = 0;
                scan.for_each(|point| visit(&mut digest, point.coords(), values[point.index()]));
                digest
            })
        }
        ("indexed_iter", _) => {
            // Of fixed rank, as a user who knows the rank would have it.
            let view = grid.view().remove_axis(Axis(N));
            let mut view = view.into_dimensionality::<Dim<[usize; N]>>()?;
            view.invert_axis(Axis(0));
            measure(|| {
                let mut digest = 0;
                view.indexed_iter().for_each(|(coords, &value)| {
                    let mut coords = coords.into_dimension();
                    coords[0] = shape[0] - 1 - coords[0];
                    visit(&mut digest, coords.slice(), value);
                });
                digest
            })
        }
        ("loops", &[rows, columns]) => measure(|| {
            let mut digest = 0;
            for y in (0..rows).rev() {
                for x in 0..columns {
                    visit(&mut digest, &[y, x], values[y * columns + x]);
                }
            }
            digest
        }),
        ("loops", &[layers, rows, columns]) => measure(|| {
            let mut digest = 0;
            for z in (0..layers).rev() {
                for y in 0..rows {
                    for x in 0..columns {
                        visit(&mut digest, &[z, y, x], values[(z * rows + y) * columns + x]);
                    }
                }
            }
            digest
        }),
        _ => bail!("unknown contender {contender}"),
    };
    cost.report("scan", digest);
    Ok(())
}

fn corpus(count: usize, lengths: std::ops::Range<usize>, width: usize) -> Vec<Array2<f32>> {
    let mut position = 0;
    let utterance = |index| {
        let length = lengths.start + scramble(index) as usize % lengths.len();
        Array2::from_shape_simple_fn((length, width), || {
            position += 1;
            scramble(position - 1) as f32 / (1 << 20) as f32
        })
    };
    (0..count).map(utterance).collect()
}

/// A sum that changes if values are wrong or misplaced.
fn checksum<D: Dimension>(array: ArrayView<'_, f32, D>) -> f64 {
    array.iter().enumerate().map(|(at, value)| f64::from(value.abs()) * (at % 7) as f64).sum()
}

fn feed(corpus: &[Array2<f32>]) -> Result<()> {
    for (row, layout) in
        [("pad-batch-major", Layout::BatchMajor), ("pad-time-major", Layout::TimeMajor)]
    {
        let padded = |batch: &[Array2<f32>]| pad(batch, layout, 0.0);
        let (result, cost) = measure(|| {
            corpus.chunks(BATCH).try_for_each(|batch| black_box(padded(batch)).map(drop))
        });
        result?;
        cost.report(row, checksum(padded(&corpus[..BATCH])?.view()));
    }
    transform("cmvn", corpus, &UtteranceCmvn(MeanAndVariance))?;
    transform("sliding-cmvn", corpus, &SlidingCmvn::new(MeanAndVariance))?;
    transform("deltas", corpus, &Deltas::default())?;
    transform("splice", corpus, &Splice { left: CONTEXT, right: CONTEXT })
}

/// Moves the bytes that padding and splicing move, a whole utterance at a time.
fn copy(corpus: &[Array2<f32>]) -> Result<()> {
    let corpus = Vec::from_iter(corpus.iter().filter_map(|frames| frames.as_slice()));
    let longest = |some: &[&[f32]]| some.iter().map(|values| values.len()).max().unwrap_or(0);
    let ((), cost) = measure(|| {
        for batch in corpus.chunks(BATCH) {
            let size = batch.len() * longest(batch);
            let mut out = Vec::with_capacity(size);
            batch.iter().for_each(|values| out.extend_from_slice(values));
            out.resize(size, 0.0);
            black_box(out);
        }
    });
    cost.report("pad-batch-major", ());
    cost.report("pad-time-major", ());

    let copies = 2 * CONTEXT + 1;
    let mut buffer = vec![1.0; copies * longest(&corpus)];
    let ((), cost) = measure(|| {
        for values in &corpus {
            let parts = black_box(&mut buffer).chunks_exact_mut(values.len()).take(copies);
            parts.for_each(|out| out.copy_from_slice(values));
        }
    });
    cost.report("splice", ());
    Ok(())
}

/// Transforms one utterance after another into the same buffer.
fn transform(row: &str, corpus: &[Array2<f32>], transform: &impl Transform<f32>) -> Result<()> {
    let longest = corpus.iter().map(|frames| frames.dim()).max().unwrap_or_default();
    let mut buffer = Array2::from_elem(transform.output_dim(longest)?, 1.0);
    let (result, cost) = measure(|| {
        corpus.iter().try_for_each(|frames| {
            let out: ArrayViewMut2<_> = buffer.view_mut().split_at(Axis(0), frames.nrows()).0;
            transform.apply_into(frames.view(), black_box(out))
        })
    });
    result?;
    cost.report(row, checksum(buffer.view()));
    Ok(())
}
