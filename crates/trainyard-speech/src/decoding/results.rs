//! N-best lists with the times of their words, and the formats that hold them.

use serde::Serialize;
use trainyard_ctc::{TimedHypothesis, Vocabulary, WordSpan};
use trainyard_io::ctm;

use crate::{Error, Result, Results};

/// What may have been said.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transcription {
    /// The words, with single spaces between them.
    pub text: String,
    /// The same words, with their frames and confidence.
    pub words: Vec<WordSpan>,
    /// Its tokens and scores.
    pub hypothesis: TimedHypothesis,
}

impl Transcription {
    /// Spells a hypothesis with the vocabulary of the search that found it.
    pub fn new(hypothesis: TimedHypothesis, vocabulary: &Vocabulary) -> Result<Self> {
        let mut words = vocabulary.words(&hypothesis.tokens)?;
        // Rounded probabilities may be a little above 1.
        words.iter_mut().for_each(|word| word.confidence = word.confidence.min(1.0));
        Ok(Self { text: vocabulary.text(&hypothesis.labels())?, words, hypothesis })
    }
}

/// The n-best list of each utterance.
pub type Transcriptions = Results<Vec<Transcription>>;

impl Transcriptions {
    /// Each hypothesis with an id. If `numbered`, those of `a` are `a-1`, `a-2` and so on, as in
    /// Kaldi. Otherwise only the best are given.
    pub fn entries(&self, numbered: bool) -> impl Iterator<Item = (String, &Transcription)> {
        let most = if numbered { usize::MAX } else { 1 };
        self.utterances.iter().flat_map(move |(id, list)| {
            let name = move |rank| if numbered { format!("{id}-{rank}") } else { id.clone() };
            (1..=most).map(name).zip(list)
        })
    }

    /// The words of [`Self::entries`], for frames that are `frame_seconds` apart.
    pub fn to_ctm(&self, numbered: bool, frame_seconds: f64) -> Result<Vec<ctm::Word>> {
        check_frame_step(frame_seconds)?;
        let mut words = Vec::new();
        for (id, transcription) in self.entries(numbered) {
            words.extend(transcription.words.iter().map(|word| ctm::Word {
                recording: id.clone(),
                channel: "1".to_owned(),
                start: word.frames.start as f64 * frame_seconds,
                duration: word.frames.len() as f64 * frame_seconds,
                word: word.text.clone(),
                confidence: Some(word.confidence),
            }));
        }
        Ok(words)
    }

    /// Every hypothesis with its scores and words, for frames that are `frame_seconds` apart.
    pub fn to_json(&self, frame_seconds: f64) -> Result<String> {
        check_frame_step(frame_seconds)?;
        let recordings = self.utterances.iter().map(|(id, list)| Recording {
            id,
            hypotheses: list.iter().map(|one| Hypothesis::new(one, frame_seconds)).collect(),
        });
        let json = serde_json::to_string_pretty(&Document { recordings: recordings.collect() });
        Ok(json.expect("it has only strings and numbers") + "\n")
    }
}

#[derive(Serialize)]
struct Document<'a> {
    recordings: Vec<Recording<'a>>,
}

#[derive(Serialize)]
struct Recording<'a> {
    id: &'a str,
    hypotheses: Vec<Hypothesis<'a>>,
}

#[derive(Serialize)]
struct Hypothesis<'a> {
    text: &'a str,
    score: f64,
    log_probability: f64,
    model_score: f64,
    words: Vec<Word<'a>>,
}

#[derive(Serialize)]
struct Word<'a> {
    text: &'a str,
    start: f64,
    end: f64,
    confidence: f64,
}

impl<'a> Hypothesis<'a> {
    fn new(Transcription { text, words, hypothesis }: &'a Transcription, step: f64) -> Self {
        let word = |word: &'a WordSpan| Word {
            text: &word.text,
            start: seconds(word.frames.start, step),
            end: seconds(word.frames.end, step),
            confidence: word.confidence,
        };
        Self {
            text,
            score: hypothesis.score(),
            log_probability: hypothesis.log_probability,
            model_score: hypothesis.model_score,
            words: words.iter().map(word).collect(),
        }
    }
}

fn check_frame_step(seconds: f64) -> Result<()> {
    if seconds > 0.0 && seconds <= 1.0 { Ok(()) } else { Err(Error::InvalidFrameStep { seconds }) }
}

/// To the microsecond, so that 35 × 0.02 prints as 0.7.
fn seconds(frame: usize, step: f64) -> f64 {
    (frame as f64 * step * 1e6).round() / 1e6
}
