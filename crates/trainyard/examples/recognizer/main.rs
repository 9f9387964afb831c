//! Reads lines of handwritten digits, with a network and with boosted trees.
//!
//! Start at `lines.rs`, which turns images into sequences of frames. Both models give each frame
//! a score for each digit and for a blank, and CTC decoding turns those scores into text.

mod lines;
mod network;

use std::ops::ControlFlow;

use anyhow::Result;
use ndarray::ArrayView2;
use trainyard::boost::{self, Dataset, Model, Objective, Training};
use trainyard::cache::{SequenceBatches, SequenceParams};
use trainyard::ctc::score::{Counts, Tally};
use trainyard::ctc::{self, Scores};

use crate::lines::{BLANK, CLASSES, Lines};
use crate::network::Network;

fn main() -> Result<()> {
    let [network, trees] = train_and_test()?;
    println!("model    digits  substituted  deleted  inserted  digit errors  wrong lines");
    for (name, tally) in [("network", network), ("trees", trees)] {
        let Counts { substitutions, deletions, insertions, .. } = tally.counts();
        let digits = tally.counts().reference_length();
        let [errors, wrong] = [tally.error_rate(), tally.sentence_error_rate()]
            .map(|rate| 100.0 * rate.unwrap_or(0.0));
        print!("{name:<8} {digits:>6} {substitutions:>12} {deletions:>8} {insertions:>9}");
        println!(" {errors:>12.1}% {wrong:>11.1}%");
    }
    Ok(())
}

/// The errors of the network and of the trees on the test lines.
fn train_and_test() -> Result<[Tally; 2]> {
    let (train, test) = lines::load()?;
    let (frames, width) = train.features.frames().dim();
    println!("{} training lines: {frames} frames of {width} values", train.digits.len());
    let (network, trees) = (train_network(&train)?, train_trees(&train)?);
    let by_network = |frames: ArrayView2<f32>| network.read(frames);
    let by_trees = |frames: ArrayView2<f32>| {
        Ok(ctc::greedy(Scores::logits(&trees.predict_raw(frames)?), BLANK)?)
    };

    let shown = test.pixels.iter().zip(test.features.iter()).zip(&test.digits).take(3);
    for ((pixels, frames), digits) in shown {
        println!();
        let (network, trees) = (by_network(frames)?, by_trees(frames)?);
        draw(pixels, [("written", digits), ("network", &network), ("trees", &trees)]);
    }
    println!();
    let all = 0..test.digits.len();
    Ok([test.score(all.clone(), by_network)?, test.score(all, by_trees)?])
}

/// The cache serves batches of whole lines, in a new order for each epoch.
fn train_network(lines: &Lines) -> Result<Network> {
    let segments = lines.segments();
    let params = SequenceParams { max_frames: 200, ..Default::default() };
    let mut network = Network::new(lines.features.width());
    for epoch in 1..=8 {
        let mut total = 0.0;
        for batch in SequenceBatches::new(&segments, &params, epoch)? {
            let (loss, gradient) = network.gradient(&batch?)?;
            network.descend(&gradient, 0.01 / epoch as f32);
            total += loss;
        }
        println!("network: epoch {epoch}, loss {:.3} a line", total / segments.len() as f64);
    }
    Ok(network)
}

/// The trees take all frames at once, as the rows of a table, and learn each frame's class.
fn train_trees(lines: &Lines) -> Result<Model> {
    let labels: Vec<f64> = lines.classes.iter().flatten().map(|&class| class as f64).collect();
    let mut params = boost::Params {
        objective: Objective::Multiclass { classes: CLASSES },
        rounds: 40,
        feature_fraction: 0.3,
        ..Default::default()
    };
    params.tree.split.l2 = 1.0;
    let training = Training::new(&params).on_round(|progress| {
        if progress.model.rounds() % 10 == 0 {
            println!("trees: round {} of {}", progress.model.rounds(), progress.planned_rounds);
        }
        ControlFlow::Continue(())
    });
    Ok(training.fit(Dataset::new(lines.features.frames(), &labels))?.model)
}

/// Prints a line, two rows of pixels to a row of text, beside its readings.
fn draw(pixels: ArrayView2<f32>, readings: [(&str, &Vec<usize>); 3]) {
    for row in 0..pixels.ncols() / 2 {
        let block = |x: usize| match [0, 1].map(|y| pixels[[x, 2 * row + y]] >= 8.0) {
            [true, true] => '█',
            [true, false] => '▀',
            [false, true] => '▄',
            [false, false] => ' ',
        };
        let ink: String = (0..pixels.nrows()).map(block).collect();
        match readings.get(row) {
            Some((name, digits)) => {
                let text: String = digits.iter().map(usize::to_string).collect();
                println!("{name:<7} {text:<9}{ink}");
            }
            None => println!("{:17}{ink}", ""),
        }
    }
}

#[test]
fn both_models_misread_fewer_than_15_digits_in_100() -> Result<()> {
    for tally in train_and_test()? {
        assert!(tally.error_rate().is_some_and(|rate| rate < 0.15), "{tally}");
    }
    Ok(())
}
