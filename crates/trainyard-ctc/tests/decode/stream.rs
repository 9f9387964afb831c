use ndarray::{Axis, array};
use proptest::prelude::*;
use trainyard_ctc::{Error, GreedyStream, Scores, greedy, greedy_tokens};

use crate::oracle::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_chunks_give_the_tokens_of_the_whole(seed: u64, frames in 0..40usize, classes in 2..12usize, chunk in 1..9usize) {
        let (logits, _) = random(seed, (frames, classes), 0, 5.0);
        let whole = greedy_tokens(Scores::logits(&logits), 1).unwrap();
        assert_eq!(Vec::from_iter(whole.iter().map(|token| token.label)), greedy(Scores::logits(&logits), 1).unwrap());
        let probabilities = log_softmax(&logits).exp();
        for token in &whole {
            let own = probabilities.slice(ndarray::s![token.frames.clone(), token.label]);
            assert_close(token.confidence, own.mean().unwrap(), 1e-14);
        }

        let (mut stream, mut tokens) = (GreedyStream::new(1), Vec::new());
        for chunk in logits.axis_chunks_iter(Axis(0), chunk) {
            tokens.extend(stream.push(Scores::logits(chunk)).unwrap());
        }
        tokens.extend(stream.finish());
        assert_eq!(tokens, whole);
    }
}

#[test]
fn a_refused_chunk_leaves_the_stream_as_it_was() {
    let mut stream = GreedyStream::new(0);
    stream.push(Scores::probabilities(&array![[0.0, 1.0]])).unwrap();
    let error = stream.push(Scores::probabilities(&array![[1.0, 0.0], [0.0, -1.0]])).unwrap_err();
    assert!(matches!(error, Error::InvalidScore { frame: 2, class: 1, .. }));
    let error = stream.push(Scores::probabilities(&array![[1.0, 0.0, 0.0]])).unwrap_err();
    assert_eq!(error, Error::ClassesChanged { before: 2, now: 3 });
    assert_eq!(stream.pending().unwrap().frames, 0..1);
}
