//! From counts to probabilities and back-offs.

use rayon::prelude::*;

use super::EstimateOptions;
use super::counts::{Counted, END_ID, Ngram, START_ID, UNKNOWN_ID};
use super::discounts::Discounts;
use crate::arpa::LOG_ZERO;
use crate::builder::{Tables, unigram_model};
use crate::model::Weights;
use crate::words::Words;
use crate::{Error, Model, Note, Result, WordId};

/// Fewer n-grams than this are not worth another thread.
const PARALLEL_NGRAMS: usize = 1 << 16;

/// One order's n-grams with their probabilities, which are not yet logarithms.
struct Smoothed {
    ngrams: Vec<Ngram>,
    /// An n-gram that is pruned has none.
    probabilities: Vec<f64>,
    /// The share that each n-gram, as a context, leaves to the order below. The highest has none.
    backoffs: Vec<f64>,
}

const PRUNED: f64 = -1.0;

pub(super) fn model(counted: Counted, options: &EstimateOptions) -> Result<(Model, Vec<Note>)> {
    let mut words = counted.orders[0].iter().filter(|unigram| unigram.word > END_ID).peekable();
    if words.peek().is_some() && words.all(|word| word.count <= options.threshold(1)) {
        return Err(Error::InvalidOptions("pruning would leave no word of this text".into()));
    }
    let (mut smoothed, mut too_few) = (Vec::<Smoothed>::new(), Vec::new());
    let mut orders = counted.orders.into_iter().peekable();
    while let Some(ngrams) = orders.next() {
        let length = smoothed.len() + 1;
        let counts = adjusted_counts(&ngrams, orders.peek().map_or(&[], Vec::as_slice));
        let discounts = Discounts::estimate(&counts).unwrap_or_else(|| {
            too_few.push(length);
            Discounts::FIXED
        });
        let threshold = options.threshold(length);
        let is_marker = |word| length == 1 && [UNKNOWN_ID, START_ID, END_ID].contains(&word);
        let is_kept = |ngram: &Ngram| ngram.count > threshold || is_marker(ngram.word);
        // Unigrams back off to an even share for each word. Nothing predicts `<s>`.
        let even = || [1.0 / (ngrams.iter().filter(|ngram| is_kept(ngram)).count() - 1) as f64];
        let shorter = match smoothed.last() {
            Some(shorter) => &shorter.probabilities[..],
            None => &even(),
        };
        let (probabilities, backoffs) = interpolate(&ngrams, &counts, discounts, shorter, is_kept);
        if let Some(shorter) = smoothed.last_mut() {
            shorter.backoffs = backoffs;
        }
        smoothed.push(Smoothed { ngrams, probabilities, backoffs: Vec::new() });
    }
    let note = (!too_few.is_empty()).then_some(Note::FixedDiscounts { orders: too_few });
    Ok((assemble(&counted.words, smoothed)?, Vec::from_iter(note)))
}

/// Kneser and Ney count the different words that an n-gram follows. One that is never seen after
/// any, as it opens a sentence or is of the highest order, keeps its plain count.
fn adjusted_counts(ngrams: &[Ngram], longer: &[Ngram]) -> Vec<u32> {
    let mut counts = vec![0; ngrams.len()];
    for ngram in longer {
        counts[ngram.suffix as usize] += 1;
    }
    for (count, ngram) in counts.iter_mut().zip(ngrams) {
        if *count == 0 {
            *count = ngram.count;
        }
    }
    counts
}

/// Each n-gram's probability, and each context's back-off.
fn interpolate(
    ngrams: &[Ngram],
    counts: &[u32],
    discounts: Discounts,
    shorter: &[f64],
    is_kept: impl Fn(&Ngram) -> bool + Sync,
) -> (Vec<f64>, Vec<f64>) {
    #[derive(Clone, Copy, Default)]
    struct Context {
        total: f64,
        set_aside: f64,
    }
    let mut contexts = vec![Context::default(); shorter.len()];
    for (ngram, &count) in ngrams.iter().zip(counts) {
        let context = &mut contexts[ngram.context as usize];
        context.total += f64::from(count);
        context.set_aside += if is_kept(ngram) { discounts.of(count) } else { count.into() };
    }
    let probabilities = map(ngrams.len(), |place| {
        let (ngram, count) = (&ngrams[place], counts[place]);
        if !is_kept(ngram) {
            return PRUNED;
        }
        let Context { total, set_aside } = contexts[ngram.context as usize];
        let own = f64::from(count) - discounts.of(count);
        (own + set_aside * shorter[ngram.suffix as usize]) / total
    });
    let backoff = |&Context { total, set_aside }| if total > 0.0 { set_aside / total } else { 1.0 };
    (probabilities, contexts.iter().map(backoff).collect())
}

fn map<T: Send>(count: usize, item: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if count < PARALLEL_NGRAMS {
        return (0..count).map(item).collect();
    }
    (0..count).into_par_iter().map(item).collect()
}

impl Smoothed {
    /// The places of the n-grams that are kept, and their weights.
    fn kept(&self) -> (Vec<u32>, Vec<Weights>) {
        let is_kept = |&place: &u32| self.probabilities[place as usize] != PRUNED;
        let places = Vec::from_iter((0..self.ngrams.len() as u32).filter(is_kept));
        let log10 = |share: f64| libm::log10(share.min(1.0)) as f32;
        let weights = map(places.len(), |index| {
            let place = places[index] as usize;
            let backoff = self.backoffs.get(place).map_or(0.0, |&backoff| log10(backoff));
            Weights { log10: log10(self.probabilities[place]), backoff }
        });
        (places, weights)
    }
}

fn assemble(all_words: &Words, orders: Vec<Smoothed>) -> Result<Model> {
    let (places, mut unigrams) = orders[0].kept();
    unigrams[START_ID as usize].log10 = LOG_ZERO;
    let mut words = Words::with_capacity(places.len());
    let mut ids: Vec<WordId> = vec![0; all_words.len()];
    for place in places {
        ids[place as usize] = words.push(all_words.get(place))?;
    }
    let mut tables = Tables::new(words.len(), orders.len());
    let mut context_slots = ids.clone();
    for order in orders.into_iter().skip(1) {
        let (places, weights) = order.kept();
        let keys = map(places.len(), |index| {
            let Ngram { context, word, .. } = order.ngrams[places[index] as usize];
            (context_slots[context as usize], ids[word as usize])
        });
        context_slots = vec![0; order.ngrams.len()];
        drop(order);
        for (place, slot) in places.into_iter().zip(tables.add_order(&keys, &weights)?) {
            context_slots[place as usize] = slot;
        }
    }
    Ok(tables.finish(unigram_model(words, unigrams)?).0)
}
