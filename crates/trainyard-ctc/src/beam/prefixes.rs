//! The prefixes in the beam, and their step over one frame.
//!
//! Probabilities are plain numbers, language model included, scaled by the best prefix's.

use super::cutoff::{Cutoff, VANISHING};
use super::trie::{NONE, Trie};
use super::{Hypothesis, LanguageModel};
use crate::Error;
use crate::vector::for_each_above;

/// The greatest score for one label whose exponential is safe to compute with.
const MAX_MODEL_SCORE: f64 = 600.0;

struct Prefix<State> {
    node: u32,
    parent: u32,
    /// The last label; for the empty prefix, the blank.
    label: u32,
    /// The probability of the alignments that end in a blank, and in the last label.
    in_blank: f64,
    in_label: f64,
    /// The language model's factor for the last label, and its score for them all.
    factor: f64,
    model_score: f64,
    state: State,
}

/// What a prefix, as it was before the frame, offers to longer ones.
#[derive(Clone, Copy)]
struct Source {
    label: u32,
    /// Its probability for any other next label, and for a repeat of `label`.
    probability: [f64; 2],
    /// Bit `label % 64` is set for each label by which it leads to a prefix in the beam.
    children: u64,
}

impl Source {
    const ABSENT: Self = Self { label: NONE, probability: [0.0; 2], children: 0 };

    #[inline(always)]
    fn towards(&self, label: u32) -> f64 {
        self.probability[usize::from(label == self.label)]
    }
}

pub(super) struct Beam<'a, M: LanguageModel> {
    model: &'a M,
    max_score: f64,
    blank: usize,
    trie: Trie,
    prefixes: Vec<Prefix<M::State>>,
    /// The best prefix's probability, and the logarithm of all the scaling so far.
    best: f64,
    log_scale: f64,
    // The rest is reused from frame to frame.
    cutoff: Cutoff,
    sources: Vec<Source>,
    before: Vec<f64>,
    after: Vec<f64>,
    classes: Vec<usize>,
    entrants: Vec<Prefix<M::State>>,
    vacant: Vec<usize>,
}

impl<'a, M: LanguageModel> Beam<'a, M> {
    pub fn new(model: &'a M, width: usize, blank: usize) -> Result<Self, Error> {
        let max_score = model.max_score();
        if max_score.is_nan() {
            return Err(Error::InvalidModelScore { score: max_score, limit: f64::INFINITY });
        }
        let empty = Prefix {
            node: Trie::ROOT,
            parent: 0,
            label: blank as u32,
            in_blank: 1.0,
            in_label: 0.0,
            factor: 1.0,
            model_score: 0.0,
            state: model.start(),
        };
        // Growing these step by step would take much of a short sequence's time.
        let room = width.min(256) + 1;
        let mut prefixes = Vec::with_capacity(room);
        prefixes.push(empty);
        Ok(Self {
            model,
            max_score,
            blank,
            trie: Trie::new(4 * room),
            prefixes,
            best: 1.0,
            log_scale: 0.0,
            cutoff: Cutoff::new(width, 3 * room),
            sources: Vec::with_capacity(room),
            before: Vec::with_capacity(room),
            after: Vec::with_capacity(room),
            classes: Vec::new(),
            entrants: Vec::with_capacity(2 * room),
            vacant: Vec::with_capacity(room),
        })
    }

    /// Keeps at most `width` prefixes from the next frame on.
    pub fn narrow(&mut self, width: usize) {
        self.cutoff.width = self.cutoff.width.min(width);
    }

    /// Reads a frame whose probabilities are `weights` times `factor`. False if no prefix is left.
    pub fn advance(
        &mut self,
        weights: &[f64],
        factor: f64,
        best_class: usize,
    ) -> Result<bool, Error> {
        self.log_scale += libm::log(self.best * factor);
        self.stay(weights);

        // The likeliest classes go first, since they raise the floor for the rest. The margin
        // keeps rounding from ruling out a prefix that would just have got in.
        let max_factor = exp(self.max_score) * (1.0 + 1e-9);
        if best_class != self.blank {
            self.extend(best_class, weights[best_class], max_factor)?;
        }
        let mut classes = std::mem::take(&mut self.classes);
        classes.clear();
        for_each_above(weights, self.cutoff.floor / max_factor, |class| {
            if class != self.blank && class != best_class {
                classes.push(class);
            }
        });
        classes.sort_unstable_by_key(|&class| (!weights[class].to_bits(), class));
        for &class in &classes {
            if weights[class] * max_factor <= self.cutoff.floor {
                break;
            }
            self.extend(class, weights[class], max_factor)?;
        }
        self.classes = classes;

        self.admit();
        self.trie.sweep(|slot, node, parent| {
            (self.prefixes[slot].node, self.prefixes[slot].parent) = (node, parent);
        });
        Ok(!self.prefixes.is_empty())
    }

    /// Moves on the prefixes that are in the beam, with what their parents there pass to them.
    fn stay(&mut self, weights: &[f64]) {
        let scale = 1.0 / self.best;
        self.sources.clear();
        self.sources.extend(self.prefixes.iter().map(|prefix| Source {
            label: prefix.label,
            probability: [(prefix.in_blank + prefix.in_label) * scale, prefix.in_blank * scale],
            children: 0,
        }));
        self.before.clear();
        self.before.extend(self.sources.iter().map(|source| source.probability[0]));
        self.sources.push(Source::ABSENT);

        let (absent, blank_weight) = (self.prefixes.len(), weights[self.blank]);
        let (sources, nodes) = (&mut self.sources[..], &self.trie.nodes[..]);
        self.after.clear();
        self.after.extend(self.prefixes.iter_mut().zip(&self.before).map(|(prefix, before)| {
            let parent = &mut sources[absent.min(nodes[prefix.parent as usize].slot as usize)];
            parent.children |= 1 << (prefix.label % 64);
            let arriving = prefix.in_label * scale + parent.towards(prefix.label) * prefix.factor;
            let in_label = arriving * weights[prefix.label as usize];
            // Left alone, this would dwindle into the slow subnormal numbers.
            prefix.in_label = if in_label > VANISHING { in_label } else { 0.0 };
            prefix.in_blank = before * blank_weight;
            prefix.in_blank + prefix.in_label
        }));
        self.cutoff.restart(&self.after);
    }

    /// Enters each new prefix that ends in `class` and beats the floor.
    fn extend(&mut self, class: usize, weight: f64, max_factor: f64) -> Result<(), Error> {
        let (label, floor, limit) =
            (class as u32, self.cutoff.floor, self.max_score.min(MAX_MODEL_SCORE));
        let mut fault = None;
        for_each_above(&self.before, floor / (weight * max_factor), |slot| {
            let (source, prefix) = (&self.sources[slot], &self.prefixes[slot]);
            let in_beam = |child: u32| self.trie.nodes[child as usize].slot != NONE;
            if source.children >> (label % 64) & 1 == 1
                && self.trie.child(prefix.node, label).is_some_and(in_beam)
            {
                return;
            }
            let (state, score) = self.model.extend(&prefix.state, class);
            if score.is_nan() || score > limit {
                fault = Some(Error::InvalidModelScore { score, limit });
            }
            let factor = exp(score);
            let in_label = source.towards(label) * factor * weight;
            if in_label > floor {
                self.cutoff.offer(in_label);
                let (parent, model_score) = (prefix.node, prefix.model_score + score);
                self.entrants.push(Prefix {
                    node: NONE,
                    parent,
                    label,
                    in_blank: 0.0,
                    in_label,
                    factor,
                    model_score,
                    state,
                });
            }
        });
        self.cutoff.tighten();
        fault.map_or(Ok(()), Err)
    }

    /// Gives the slots of the prefixes that fell below the floor to the entrants above it.
    fn admit(&mut self) {
        let mut ties = self.cutoff.settle();
        let (floor, mut best) = (self.cutoff.floor, 0.0);
        let mut keep = |probability: f64| {
            best = if probability > best { probability } else { best };
            let tie = probability == floor && ties > 0;
            ties -= usize::from(tie);
            (probability > floor) | tie
        };
        self.vacant.resize(self.after.len(), 0);
        let mut vacancies = 0;
        for (slot, &probability) in self.after.iter().enumerate() {
            self.vacant[vacancies] = slot;
            vacancies += usize::from(!keep(probability));
        }
        self.vacant.truncate(vacancies);
        for &slot in &self.vacant {
            self.trie.nodes[self.prefixes[slot].node as usize].slot = NONE;
        }
        for mut entrant in self.entrants.drain(..).filter(|entrant| keep(entrant.in_label)) {
            let known = self.trie.child(entrant.parent, entrant.label);
            entrant.node = known.unwrap_or_else(|| self.trie.add(entrant.parent, entrant.label));
            let slot = self.vacant.pop().unwrap_or(self.prefixes.len());
            self.trie.nodes[entrant.node as usize].slot = slot as u32;
            match self.prefixes.get_mut(slot) {
                Some(prefix) => *prefix = entrant,
                None => self.prefixes.push(entrant),
            }
        }
        for &slot in self.vacant.iter().rev() {
            self.prefixes.swap_remove(slot);
            if let Some(moved) = self.prefixes.get(slot) {
                self.trie.nodes[moved.node as usize].slot = slot as u32;
            }
        }
        self.best = best;
    }

    /// The best prefixes at which the language model allows an end.
    pub fn finish(self, n_best: usize) -> Result<Vec<Hypothesis>, Error> {
        let mut ranked = Vec::with_capacity(self.prefixes.len());
        for (slot, prefix) in self.prefixes.iter().enumerate() {
            let score = self.model.finish(&prefix.state);
            if score.is_nan() || score > MAX_MODEL_SCORE {
                return Err(Error::InvalidModelScore { score, limit: MAX_MODEL_SCORE });
            } else if score.is_finite() {
                let log = libm::log(prefix.in_blank + prefix.in_label) + self.log_scale;
                ranked.push(Ending { slot, log, score });
            }
        }
        if n_best < ranked.len() {
            ranked.select_nth_unstable_by(n_best, Ending::best_first);
            ranked.truncate(n_best);
        }
        ranked.sort_unstable_by(Ending::best_first);
        let spell = |&Ending { slot, log, score }: &Ending| {
            let Prefix { node, model_score, .. } = self.prefixes[slot];
            Hypothesis {
                labels: self.trie.labels(node),
                log_probability: log - model_score,
                model_score: model_score + score,
            }
        };
        Ok(ranked.iter().map(spell).collect())
    }
}

/// A prefix with the logarithm of its probability, and the language model's score for ending.
struct Ending {
    slot: usize,
    log: f64,
    score: f64,
}

impl Ending {
    fn best_first(&self, other: &Self) -> std::cmp::Ordering {
        (other.log + other.score)
            .total_cmp(&(self.log + self.score))
            .then(self.slot.cmp(&other.slot))
    }
}

/// Compiles to nothing without a language model.
#[inline(always)]
fn exp(score: f64) -> f64 {
    if score == 0.0 { 1.0 } else { libm::exp(score) }
}
