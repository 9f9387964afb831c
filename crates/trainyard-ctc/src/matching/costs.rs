//! What the tolerant search pays.
//!
//! The unit is what a wrong label costs at a frame. So a hesitant model and a confident one pay
//! alike, and scaling the logits changes nothing.

use super::heard::Heard;
use crate::{Error, Float, ScoreKind, Scores, Vocabulary};

/// No label costs more, so that one confident error cannot outweigh a word.
const DEAREST_LABEL: f64 = 1.2;
/// For each label of a word that nobody spoke, and each frame of speech that has no text. Their
/// sum is the mean cost of a label above which a long passage is not taken to match.
pub(super) const UNSPOKEN_LABEL: f64 = 0.38;
pub(super) const UNWRITTEN_FRAME: f64 = 0.22;
/// For a frame of a word that cannot be spelled. It is dearer, so that real gaps are not drawn there.
const UNSPELLED_FRAME: f64 = 0.29;
/// For a gap, and for each end of a run of unspoken words. Texts mostly part from their audio
/// at the break between two lines or sentences.
pub(super) const AT_BREAK: Openings = Openings { gap: 1.0, skip: 0.7 };
pub(super) const IN_SENTENCE: Openings = Openings { gap: 1.6, skip: 2.0 };
/// For an end of a gap: nothing in a pause as long as so many letters, this much where words run
/// on, and twice that within a word.
const PAUSE_LETTERS: f64 = 8.0;
const GAP_EDGE: f64 = 0.5;
/// For an end of a word within one that is heard.
const WORD_EDGE: f64 = 0.3;
/// For blanks within a word, for each letter that there would be time for.
const DAWDLING: f64 = 0.1;

/// A wrong label's cost is measured on this many labels of the text.
const SAMPLE: usize = 48;
/// A score so far below the best was pruned or masked, and counts as only [`FLOOR`] below it.
const MASKED: f64 = 1e3;
const FLOOR: f64 = 40.0;

#[derive(Clone, Copy)]
pub(super) struct Openings {
    pub gap: f64,
    pub skip: f64,
}

/// The costs of one frame, other than its labels'.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// For a blank within a word.
    pub within: f64,
    /// For a blank or a separator between words.
    pub between: f64,
    /// For speech that has no text.
    pub gap: f64,
    /// For speech whose text cannot be spelled.
    pub unspelled: f64,
    /// For a gap that begins or ends just before this frame, and just after it.
    pub gap_edges: [f64; 2],
    /// The same for a word.
    pub word_edges: [f64; 2],
}

pub(super) struct Costs<'a, F> {
    scores: Scores<'a, F>,
    /// The blank, the separators and whatever else spells nothing.
    silent: Vec<usize>,
    blank: usize,
    /// Each frame's best score, and the reciprocal of its unit.
    scales: Vec<(f64, f64)>,
    /// How unlike the end of a phrase it is before each frame and after the last: from 0 in a
    /// pause, to 1 between words, and [`Self::IN_WORD`].
    tightness: Vec<f32>,
    dawdling: f64,
}

impl<'a, F: Float> Costs<'a, F> {
    const IN_WORD: f32 = 2.0;

    pub fn new(
        vocabulary: &Vocabulary,
        scores: Scores<'a, F>,
        heard: &Heard,
        labels: &[usize],
    ) -> Self {
        let is_silent = |&class: &usize| vocabulary.letters(class).is_empty();
        let mut costs = Self {
            scores,
            silent: (0..scores.classes()).filter(is_silent).collect(),
            blank: vocabulary.blank(),
            scales: Vec::new(),
            tightness: Self::tightness(heard),
            dawdling: DAWDLING / heard.pace,
        };
        costs.scales = costs.scales(labels);
        costs
    }

    fn tightness(heard: &Heard) -> Vec<f32> {
        let mut tightness = vec![0.0; heard.frames + 1];
        let mut previous_end = None;
        for word in &heard.words {
            let frames = heard.frames_of(word);
            tightness[frames.start + 1..frames.end].fill(Self::IN_WORD);
            if let Some(end) = previous_end {
                let pause = (frames.start - end) as f64 / (PAUSE_LETTERS * heard.pace);
                tightness[end..=frames.start].fill((1.0 - pause).max(0.0) as f32);
            }
            previous_end = Some(frames.end);
        }
        tightness
    }

    fn scales(&self, labels: &[usize]) -> Vec<(f64, f64)> {
        let sample = labels.iter().step_by(labels.len().div_ceil(SAMPLE).max(1));
        let sample = Vec::from_iter(sample.copied().chain([self.blank]));
        let scale = |frame: usize| {
            let row = self.scores.values.row(frame);
            let best = row.iter().fold(f64::NEG_INFINITY, |best, &score| best.max(score.into()));
            let best = self.logarithm(best);
            let (mut count, mut sum) = (0, 0.0);
            for &class in &sample {
                let distance = best - self.logarithm(row[class].into());
                if distance > 0.0 {
                    count += 1;
                    sum += if distance < MASKED { distance } else { FLOOR };
                }
            }
            (best, if count > 0 { f64::from(count) / sum } else { 1.0 })
        };
        (0..self.scores.frames()).map(scale).collect()
    }

    fn logarithm(&self, score: f64) -> f64 {
        if self.scores.kind == ScoreKind::Probabilities { libm::log(score) } else { score }
    }

    pub fn label(&self, frame: usize, class: usize) -> f64 {
        let (best, factor) = self.scales[frame];
        let distance = best - self.logarithm(self.scores.values[[frame, class]].into());
        (distance * factor).min(DEAREST_LABEL)
    }

    pub fn frame(&self, frame: usize) -> Result<Frame, Error> {
        self.scores.check_interrupt()?;
        let silent = self.silent.iter().map(|&class| self.label(frame, class));
        let between = silent.fold(f64::INFINITY, f64::min);
        let tightness = [self.tightness[frame], self.tightness[frame + 1]];
        Ok(Frame {
            within: self.label(frame, self.blank) + self.dawdling,
            between,
            gap: UNWRITTEN_FRAME * between,
            unspelled: UNSPELLED_FRAME * between,
            gap_edges: tightness.map(|tightness| GAP_EDGE * f64::from(tightness)),
            word_edges: tightness.map(|one| if one == Self::IN_WORD { WORD_EDGE } else { 0.0 }),
        })
    }
}
