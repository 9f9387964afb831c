//! The sequence crate's types, which users save under kinds of their own.

#![no_main]

use ndarray::array;
use trainyard_fuzz::{Outcome, load, payload};
use trainyard_io::snapshot::Kind;
use trainyard_seq::{CmvnStats, Ragged, SeqBuffer, Splice};

trainyard_fuzz::target!(seeds, run);

const OWN: Kind = Kind::new("own", 1);

fn seeds() -> [Vec<u8>; 3] {
    let frames = array![[1.0_f32, 2.0], [3.0, 5.0]];
    [
        payload(&SeqBuffer::filled(&[2, 1], 2, 0.5_f32).unwrap()),
        payload(&Ragged::from_sequences([&frames, &frames]).unwrap()),
        payload(&CmvnStats::of(frames.view()).unwrap()),
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    if let Ok(buffer) = load::<SeqBuffer<f32>>(OWN, bytes) {
        assert_eq!(buffer.view().len(), buffer.matrix().len());
        assert_eq!(buffer.frames().count(), buffer.len());
        buffer.means();
    }
    if let Ok(batch) = load::<Ragged<f32>>(OWN, bytes) {
        assert_eq!(batch.iter().count(), batch.len());
        let _ = batch.transform(&Splice { left: 1, right: 1 });
    }
    let stats: CmvnStats = load(OWN, bytes)?;
    stats.variances();
    (stats.clone() + stats)?.to_kaldi();
    Ok(())
}
