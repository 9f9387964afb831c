//! Scoring, decoding and the loss, each at a small and a large size.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_main};
use ndarray::Array2;
use trainyard_benches::uniform;
use trainyard_ctc::score::{Aligner, Bootstrap, Rules, Scorer};
use trainyard_ctc::{BeamSearch, Scores, forced_align, greedy, loss, loss_and_gradient};

const BLANK: usize = 0;

/// Tokens of which the low ones are common, and a copy with a tenth of them wrong.
fn noisy_pair(length: usize, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let token = |draw: f32| 10_000_f32.powf(draw) as u32;
    let reference: Vec<u32> = uniform(seed).map(token).take(length).collect();
    let heard = |(&token, draw): (&u32, f32)| match (100.0 * draw) as u32 {
        0..2 => vec![],
        2..4 => vec![token, 1],
        4..10 => vec![token + 1],
        _ => vec![token],
    };
    let hypothesis = reference.iter().zip(uniform(!seed)).flat_map(heard).collect();
    (reference, hypothesis)
}

fn tokens(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("align");
    for length in [20, 20_000] {
        let (reference, hypothesis) = noisy_pair(length, 1);
        group.throughput(Throughput::Elements(length as u64));
        for (name, rules) in [("kaldi", Rules::KALDI), ("sclite", Rules::SCLITE)] {
            let mut aligner = Aligner::new(rules);
            group.bench_function(BenchmarkId::new(name, length), |bencher| {
                bencher.iter(|| aligner.align(&reference, &hypothesis).unwrap().counts());
            });
        }
    }
}

fn corpora(criterion: &mut Criterion) {
    let text = |tokens: Vec<u32>| {
        tokens.iter().map(|token| format!("{token:o}")).collect::<Vec<_>>().join(" ")
    };
    let mut group = criterion.benchmark_group("corpus");
    for utterances in [100, 50_000] {
        let pairs = (0..utterances).map(|seed| noisy_pair(5 + seed as usize % 30, seed));
        let (references, hypotheses): (Vec<_>, Vec<_>) =
            pairs.map(|(reference, hypothesis)| (text(reference), text(hypothesis))).unzip();
        let score = || Scorer::default().score(&references, &hypotheses).unwrap();
        let report = score();
        group.throughput(Throughput::Elements(utterances));
        group.bench_function(BenchmarkId::new("score", utterances), |bencher| bencher.iter(score));
        group.bench_function(BenchmarkId::new("interval", utterances), |bencher| {
            bencher.iter(|| report.interval(Bootstrap::default()).unwrap());
        });
    }
}

/// Logits as a trained model gives them: mostly blank, with a peak in every fourth frame.
fn peaked_logits(frames: usize, classes: usize) -> Array2<f32> {
    let noise = uniform(2).map(|draw| 4.0 * draw).take(frames * classes).collect();
    let mut logits = Array2::from_shape_vec((frames, classes), noise).unwrap();
    for (frame, draw) in uniform(3).take(frames).enumerate() {
        let label = 1 + (draw * (classes - 1) as f32) as usize;
        logits[(frame, if frame % 4 == 0 { label } else { BLANK })] += 10.0;
    }
    logits
}

fn frames(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("frames");
    let beam = BeamSearch::new(100).unwrap();
    for (frames, classes) in [(100, 32), (3000, 1024)] {
        let logits = peaked_logits(frames, classes);
        let scores = Scores::logits(logits.view());
        let target = greedy(scores, BLANK).unwrap();
        let id = |name| BenchmarkId::new(name, format!("{frames}x{classes}"));
        group.throughput(Throughput::Elements(frames as u64));
        group.bench_function(id("greedy"), |bencher| {
            bencher.iter(|| greedy(scores, BLANK).unwrap());
        });
        group.bench_function(id("beam"), |bencher| {
            bencher.iter(|| beam.decode(scores, BLANK).unwrap());
        });
        group.bench_function(id("loss"), |bencher| {
            bencher.iter(|| loss(scores, &target, BLANK).unwrap());
        });
        group.bench_function(id("gradient"), |bencher| {
            bencher.iter(|| loss_and_gradient(scores, &target, BLANK).unwrap());
        });
        group.bench_function(id("forced_align"), |bencher| {
            bencher.iter(|| forced_align(scores, &target, BLANK).unwrap());
        });
    }
}

fn all() {
    let mut criterion = Criterion::default().configure_from_args();
    for group in [tokens, corpora, frames] {
        group(&mut criterion);
    }
}

criterion_main!(all);
