//! Trains a small CTC model on a Kaldi data folder, and goes on from its checkpoint if there is one.
//!
//! ```sh
//! cargo run --release --example train_ctc -- FOLDER CHECKPOINT [EPOCHS]
//! ```

mod model;

use std::path::Path;

use anyhow::{Result, bail};
use trainyard::cache::{SequenceBatches, SequenceParams, State};
use trainyard::ctc::score::Tally;
use trainyard::io::snapshot::{self, Kind};
use trainyard::seq::SpecAugment;
use trainyard::speech::{Corpus, CorpusOptions, Targets};

use crate::model::Model;

const CHECKPOINT: Kind = Kind::new("ctc example", 1);

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let (folder, checkpoint, epochs) = match &arguments[..] {
        [folder, checkpoint] => (folder, checkpoint, 10),
        [folder, checkpoint, epochs] => (folder, checkpoint, epochs.parse()?),
        _ => bail!("give a Kaldi data folder, a file for the checkpoint, and perhaps the epochs"),
    };
    let errors = train(folder.as_ref(), checkpoint.as_ref(), epochs)?;
    let percent = 100.0 * errors.error_rate().unwrap_or(0.0);
    println!("{percent:.1}% of the held-out characters are wrong after {epochs} epochs");
    Ok(())
}

/// All that joins the folder to the model. A large model would not be saved after every step.
fn train(folder: &Path, checkpoint: &Path, epochs: u64) -> Result<Tally> {
    let corpus = Corpus::open(folder, Targets::Characters, &CorpusOptions::default())?;
    let (held_out, training) = corpus.partition(|index, _id| index % 10 == 0);
    let params = SequenceParams { max_frames: 4000, ..SequenceParams::default() };
    let saved = checkpoint.exists().then(|| snapshot::load(checkpoint, CHECKPOINT)).transpose()?;
    let (mut model, state) = saved.unwrap_or_else(|| (Model::new(&corpus), None));
    for epoch in state.as_ref().map_or(0, State::epoch)..epochs {
        let source = training.clone().masked(SpecAugment::default());
        let mut batches = SequenceBatches::new_or_resume(source, &params, epoch, state.as_ref())?;
        while let Some(batch) = batches.next() {
            model.learn(&batch?.padded())?;
            snapshot::save(checkpoint, CHECKPOINT, &(&model, Some(batches.state())))?;
        }
    }
    let validation = SequenceBatches::new(held_out, &params, 0)?;
    validation.map(|batch| model.test(&batch?.padded())).sum()
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn it_learns_the_spoken_digits_and_resumes_to_the_same_bits() {
    let data = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder");
    let (digits, scratch) = (Path::new(&data).join("features/fsdd"), tempfile::tempdir().unwrap());
    let run = |name, epochs| train(&digits, &scratch.path().join(name), epochs).unwrap();
    for (name, epochs) in [("whole", 2), ("stopped", 1), ("stopped", 2)] {
        run(name, epochs);
    }
    let saved = |name| std::fs::read(scratch.path().join(name)).unwrap();
    assert!(saved("stopped") == saved("whole"));
    let errors = run("whole", 8);
    assert_eq!(errors.counts().reference_length(), 300);
    assert!(errors.error_rate() < Some(0.25), "{errors:?}");
}
