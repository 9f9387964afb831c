//! Reads lines of handwritten digits with two models: the network, and boosted trees.
//!
//! ```sh
//! cargo run --release --example recognizer
//! ```

use std::ops::ControlFlow;

use anyhow::Result;
use recognizer::lines::{self, BLANK, CLASSES, Lines};
use recognizer::report;
use recognizer::training::train_network;
use trainyard::boost::{self, Dataset, Model, Objective, Training};
use trainyard::ctc::score::Tally;
use trainyard::ctc::{self, Scores};

fn main() -> Result<()> {
    let (train, test) = lines::load()?;
    let network = train_network(&train)?;
    report::test(&test, |frames| network.read(frames))?;
    train_and_test_trees(&train, &test)?;
    Ok(())
}

fn train_and_test_trees(train: &Lines, test: &Lines) -> Result<Tally> {
    let trees = train_trees(train)?;
    report::test(test, |frames| {
        Ok(ctc::greedy(Scores::logits(&trees.predict_raw(frames)?), BLANK)?)
    })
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

#[test]
fn the_trees_misread_fewer_than_15_digits_in_100() -> Result<()> {
    let (train, test) = lines::load()?;
    let tally = train_and_test_trees(&train, &test)?;
    assert!(tally.error_rate().is_some_and(|rate| rate < 0.15), "{tally}");
    Ok(())
}
