//! The hypotheses of a word search, and their step over one frame.

use std::fmt;

use super::context::{Answers, Context};
use super::shortlist::{Choice, Shortlist};
use super::text::Text;
use super::trail::{Link, Trail};
use super::{WordModel, WordSearch};
use crate::{TimedHypothesis, TokenSpan};

/// The alignments that spell one text and end in one class. Its times are those of the likeliest
/// of the entries that were merged into it.
#[derive(Clone, Copy)]
struct Entry {
    text: Text,
    context: Context,
    class: u32,
    /// The summed log-probability of the alignments, and the scores of the finished words.
    log_probability: f64,
    model_score: f64,
    /// The tokens before the current run of `class`, that run's first frame, and the sum of its
    /// probabilities.
    trail: Link,
    since: usize,
    sum: f64,
}

/// An entry after the next frame, before it is known to be kept.
#[derive(Clone, Copy)]
struct Candidate {
    text: Text,
    context: Context,
    source: u32,
    log_probability: f64,
    model_score: f64,
    /// Those two with the outlook, which is what pruning goes by.
    rank: f64,
    class: u32,
    /// That of the class in this frame.
    probability: f64,
}

/// The memory that a [`WordSearch`] works in. Keep one for each thread, and later calls allocate
/// little but their results.
pub struct WordScratch<M: WordModel> {
    pub(super) beam: Beam<M>,
    pub(super) shortlist: Shortlist,
}

impl<M: WordModel> Default for WordScratch<M> {
    fn default() -> Self {
        let beam = Beam {
            frames: 0,
            entries: Vec::new(),
            answers: Answers::new(),
            trail: Trail::default(),
            proposed: Vec::new(),
            candidates: Vec::new(),
            next: Vec::new(),
        };
        Self { beam, shortlist: Shortlist::default() }
    }
}

impl<M: WordModel> fmt::Debug for WordScratch<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WordScratch").finish_non_exhaustive()
    }
}

pub(super) struct Beam<M: WordModel> {
    pub frames: usize,
    entries: Vec<Entry>,
    answers: Answers<M::State>,
    trail: Trail,
    // The rest is reused from frame to frame.
    proposed: Vec<Candidate>,
    candidates: Vec<Candidate>,
    next: Vec<Entry>,
}

impl<M: WordModel> Beam<M> {
    pub fn restart(&mut self, search: &WordSearch<M>) {
        self.frames = 0;
        self.answers.restart(search.lexicon.as_ref().map(|lexicon| lexicon.model.start()));
        self.trail.clear();
        self.entries.clear();
        self.entries.push(Entry {
            text: Text::EMPTY,
            context: Context::START,
            class: search.blank(),
            log_probability: 0.0,
            model_score: 0.0,
            trail: Link::NONE,
            since: 0,
            sum: 0.0,
        });
    }

    /// Reads one frame, which has at least one choice.
    pub fn advance(&mut self, search: &WordSearch<M>, choices: &[Choice]) {
        // Most frames only lengthen the run that every entry is in.
        if let [only] = choices
            && self.entries.iter().all(|entry| entry.class == only.class)
        {
            for entry in &mut self.entries {
                entry.log_probability += only.log_probability;
                entry.sum += only.probability;
            }
        } else {
            self.choose(search, choices);
            self.admit(search);
        }
        self.frames += 1;
    }

    /// Follows each entry with each choice, and leaves the candidates that are within bounds.
    fn choose(&mut self, search: &WordSearch<M>, choices: &[Choice]) {
        let width = search.pruning.width;
        let mut floor = f64::NEG_INFINITY;
        self.candidates.clear();
        for &choice in choices {
            self.propose(search, choice, &mut floor);
            merge(&mut self.proposed, search.n_best, &mut self.candidates);
            if self.candidates.len() > 4 * width {
                floor = floor.max(keep_best(&mut self.candidates, width));
            }
        }
        self.candidates.retain(|candidate| candidate.rank >= floor);
        if self.candidates.len() > width {
            keep_best(&mut self.candidates, width);
        }
    }

    /// Follows each entry with one choice. Those below `floor` are dropped, and others raise it.
    fn propose(&mut self, search: &WordSearch<M>, choice: Choice, floor: &mut f64) {
        let Choice { class, probability, .. } = choice;
        self.proposed.clear();
        for (source, entry) in (0..).zip(&self.entries) {
            let Entry { mut text, mut context, mut model_score, .. } = *entry;
            let log_probability = entry.log_probability + choice.log_probability;
            let is_new_token = class != entry.class && class != search.blank();
            if is_new_token {
                let gain;
                (context, gain) = search.extend(context, class, &mut self.answers);
                model_score += gain;
            }
            let (guess, credit) = search.outlook(context);
            let rank = log_probability + model_score + guess + credit;
            if rank < *floor {
                continue;
            }
            // Credit may yet be taken back, so it pushes nothing out of the margin.
            *floor = floor.max(rank - credit - search.pruning.margin);
            if is_new_token {
                text = text.then(&search.spelling.token(class).written);
            }
            self.proposed.push(Candidate {
                text,
                context,
                source,
                log_probability,
                model_score,
                rank,
                class,
                probability,
            });
        }
    }

    /// Makes the candidates the new entries.
    fn admit(&mut self, search: &WordSearch<M>) {
        self.next.clear();
        for candidate in &self.candidates {
            let Candidate { text, context, class, log_probability, model_score, .. } = *candidate;
            let source = &self.entries[candidate.source as usize];
            let mut entry = Entry { text, context, class, log_probability, model_score, ..*source };
            if class != source.class {
                if let Some(token) = source.token(search.blank(), self.frames) {
                    entry.trail = self.trail.push(source.trail, token);
                }
                (entry.since, entry.sum) = (self.frames, 0.0);
            }
            entry.sum += candidate.probability;
            self.next.push(entry);
        }
        std::mem::swap(&mut self.entries, &mut self.next);
        self.trail.sweep(self.entries.iter_mut().map(|entry| &mut entry.trail));
        self.answers.trim(self.entries.iter_mut().map(|entry| &mut entry.context));
    }

    /// The best texts if the sequence ended here, best first. There is at least one.
    pub fn hypotheses(&self, search: &WordSearch<M>) -> Vec<TimedHypothesis> {
        let end = |entry: &Entry| Entry {
            text: entry.text.then(b" "),
            model_score: entry.model_score + search.ending(entry.context, &self.answers),
            ..*entry
        };
        let mut ended = Vec::from_iter(self.entries.iter().map(end));
        let best_first = |a: &Entry, b: &Entry| b.score().total_cmp(&a.score());
        ended.sort_by(|a, b| a.text.cmp(&b.text).then(best_first(a, b)));
        ended.dedup_by(|other, kept| {
            let is_same = other.text == kept.text;
            if is_same {
                kept.log_probability += log_rise(kept.log_probability, other.log_probability);
            }
            is_same
        });
        ended.sort_by(best_first);
        let spell = |entry: &Entry| {
            let mut tokens = self.trail.tokens(entry.trail);
            tokens.extend(entry.token(search.blank(), self.frames));
            let Entry { log_probability, model_score, .. } = *entry;
            TimedHypothesis { tokens, log_probability, model_score }
        };
        ended.iter().take(search.n_best).map(spell).collect()
    }
}

impl Entry {
    fn score(&self) -> f64 {
        self.log_probability + self.model_score
    }

    /// The token of the current run, if that ended before frame `end`.
    #[inline]
    fn token(&self, blank: u32, end: usize) -> Option<TokenSpan> {
        (self.class != blank).then(|| TokenSpan {
            label: self.class as usize,
            frames: self.since..end,
            confidence: self.sum / (end - self.since) as f64,
        })
    }
}

/// Adds the candidates of one class to `kept`.
///
/// Those with one text are summed. Texts in one context would get the same scores from here on,
/// so only the best `n_best` of them are added.
fn merge(proposed: &mut Vec<Candidate>, n_best: usize, kept: &mut Vec<Candidate>) {
    proposed.sort_unstable_by(|a, b| {
        let likeliest_first = || b.log_probability.total_cmp(&a.log_probability);
        let by_text = (a.context, a.text).cmp(&(b.context, b.text));
        by_text.then_with(likeliest_first).then(a.source.cmp(&b.source))
    });
    proposed.dedup_by(|other, sum| {
        let is_same = (other.text, other.context) == (sum.text, sum.context);
        if is_same {
            let rise = log_rise(sum.log_probability, other.log_probability);
            sum.log_probability += rise;
            sum.rank += rise;
        }
        is_same
    });
    for rivals in proposed.chunk_by_mut(|a, b| a.context == b.context) {
        if rivals.len() > n_best {
            rivals.select_nth_unstable_by(n_best - 1, best_first);
        }
        kept.extend(rivals.iter().take(n_best));
    }
}

/// Keeps the best `width` of more candidates, and returns the rank of the last.
fn keep_best(candidates: &mut Vec<Candidate>, width: usize) -> f64 {
    let rank = candidates.select_nth_unstable_by(width - 1, best_first).1.rank;
    candidates.truncate(width);
    rank
}

fn best_first(a: &Candidate, b: &Candidate) -> std::cmp::Ordering {
    b.rank.total_cmp(&a.rank).then_with(|| (a.text, a.class).cmp(&(b.text, b.class)))
}

/// How much the logarithm `log` rises when the probability of `other` is added to it.
#[inline]
fn log_rise(log: f64, other: f64) -> f64 {
    (other - log).max(0.0) + libm::log1p(libm::exp(-(other - log).abs()))
}
