//! Finds the columns of a LightGBM model's category lists, which its file leaves open.
//!
//! A typed table says which columns are categories. In plain text, the lists go where they leave
//! the fewest cells that training cannot have had.

use std::collections::BTreeMap;
use std::sync::Arc;

use trainyard_boost::model::{Candidate, Categories, Encoder, UnplacedLists};
use trainyard_io::Place;
use trainyard_io::table::{Reader, Typing};

use crate::categories::Seen;
use crate::{Error, Result};

/// The position of a feature's list, if it has one.
type Choice = Option<usize>;

const IMPOSSIBLE: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Placer {
    lists: Arc<[Encoder]>,
    codes: Encoder,
    features: BTreeMap<usize, Feature>,
    /// Whether the caller or the table's types have said where the lists go.
    is_told: bool,
}

#[derive(Clone, Debug)]
struct Feature {
    candidate: Candidate,
    /// The cells so far that speak against each list, and against having none.
    misses: Vec<usize>,
    misses_without: usize,
    /// The choices that have been best for every chunk so far.
    best: Option<Vec<Choice>>,
}

impl Placer {
    pub fn new(unplaced: &UnplacedLists) -> Self {
        let feature = |(&feature, &candidate): (&usize, &Candidate)| {
            let start = |list| if candidate.fits(list) { 0 } else { IMPOSSIBLE };
            let misses = unplaced.lists.iter().map(start).collect();
            (feature, Feature { candidate, misses, misses_without: 0, best: None })
        };
        Self {
            lists: unplaced.lists.iter().map(Encoder::new).collect(),
            codes: Encoder::new(&Categories::Codes),
            features: unplaced.candidates.iter().map(feature).collect(),
            is_told: false,
        }
    }

    /// `named` are the columns that the caller calls categories, and `columns` each feature's.
    pub fn for_table(
        unplaced: &UnplacedLists,
        reader: &Reader,
        named: &[String],
        columns: &[Option<usize>],
    ) -> Result<Self> {
        let named = named.iter().map(|name| reader.find(name)).collect::<Result<Vec<_>, _>>()?;
        let is_category = |column: usize| match named.is_empty() {
            true => reader.typings()[column] == Typing::Categorical,
            false => named.contains(&column),
        };
        let listed =
            (0..columns.len()).filter(|&feature| columns[feature].is_some_and(is_category));
        let mut placer = Self::new(unplaced);
        let told = placer.tell(&listed.collect::<Vec<_>>(), &reader.place());
        // A typed table may have lost a column's type, or have gained one.
        if named.is_empty() { Ok(placer) } else { told.map(|()| placer) }
    }

    /// Gives the lists to these features, which rise. After an error nothing has changed.
    pub fn tell(&mut self, listed: &[usize], place: &Place) -> Result<()> {
        let fits = |(list, feature): (usize, &usize)| {
            self.features.get(feature).is_some_and(|feature| feature.misses[list] != IMPOSSIBLE)
        };
        if listed.len() != self.lists.len() || !listed.iter().enumerate().all(fits) {
            let count = self.lists.len();
            let cause =
                format!("the model's {count} list(s) of categories do not fit those columns");
            return Err(Error::unfit(place.clone(), cause));
        }
        for (feature, state) in &mut self.features {
            state.best = Some(vec![listed.binary_search(feature).ok()]);
        }
        self.is_told = true;
        Ok(())
    }

    pub fn is_told(&self) -> bool {
        self.is_told
    }

    /// Whether this feature may have a list, and so must be read as text.
    pub fn concerns(&self, feature: usize) -> bool {
        self.features.contains_key(&feature)
    }

    /// The encoder of a feature that was weighed or told; none if it holds numbers.
    pub fn encoder(&self, feature: usize) -> Option<&Encoder> {
        let feature = &self.features[&feature];
        self.encoder_of(feature, feature.best.as_ref().and_then(|best| best[0]))
    }

    fn encoder_of(&self, feature: &Feature, choice: Choice) -> Option<&Encoder> {
        let codes = feature.candidate.is_categorical.then_some(&self.codes);
        choice.map(|list| &self.lists[list]).or(codes)
    }

    /// Places the lists by the cells so far and these. Fails if equally good choices give these
    /// cells different values, or if the choice for earlier cells has proved wrong.
    pub fn weigh(&mut self, seen: &BTreeMap<usize, Seen>, place: &Place) -> Result<()> {
        if self.is_told {
            return Ok(());
        }
        for (feature, seen) in seen {
            self.features.get_mut(feature).into_iter().for_each(|at| at.count(seen, &self.lists));
        }
        let all_best = best_choices(&self.features.values().collect::<Vec<_>>(), self.lists.len());
        let features: Vec<usize> = self.features.keys().copied().collect();
        for (feature, mut best) in features.into_iter().zip(all_best) {
            let Some(seen) = seen.get(&feature) else { continue };
            let state = &self.features[&feature];
            best.retain(|choice| {
                state.best.as_ref().is_none_or(|earlier| earlier.contains(choice))
            });
            let values = |&choice: &Choice| -> Vec<u64> {
                let value = |text| seen.cells.value(self.encoder_of(state, choice), text);
                seen.texts
                    .iter()
                    .map(|(text, _)| value(text).unwrap_or(f64::NAN).to_bits())
                    .collect()
            };
            let first = best.first().map(values);
            if first.is_none() || best.iter().any(|choice| Some(values(choice)) != first) {
                let (column, lists) = (seen.name.to_owned(), self.lists.len());
                return Err(Error::AmbiguousLists { place: place.clone(), column, lists });
            }
            self.features.entry(feature).and_modify(|state| state.best = Some(best));
        }
        Ok(())
    }
}

impl Feature {
    fn count(&mut self, seen: &Seen, lists: &[Encoder]) {
        let [least, greatest] = self.candidate.range.unwrap_or([0, u32::MAX]).map(f64::from);
        for &(text, rows) in &seen.texts {
            self.misses_without += match seen.cells.value(None, text) {
                // A word may be a new category, but it is never a number.
                None => 2 * rows,
                Some(number) if number < least || number > greatest => rows,
                Some(_) => 0,
            };
            for (misses, list) in self.misses.iter_mut().zip(lists) {
                if *misses != IMPOSSIBLE && seen.cells.value(Some(list), text).is_none() {
                    *misses += rows;
                }
            }
        }
    }
}

/// For each feature, its choices in all the placements that have the fewest misses.
fn best_choices(features: &[&Feature], lists: usize) -> Vec<Vec<Choice>> {
    // `before[f][l]` is the least cost of giving the first `l` lists to the first `f` features,
    // and `after[f][l]` that of giving the other lists to the other features.
    let mut before = vec![vec![IMPOSSIBLE; lists + 1]; features.len() + 1];
    let mut after = before.clone();
    (before[0][0], after[features.len()][lists]) = (0, 0);
    let steps = |at: usize| {
        let without = (0..=lists).map(move |list| (list, None, features[at].misses_without));
        without.chain((0..lists).map(move |list| (list, Some(list), features[at].misses[list])))
    };
    let next = |list: usize, choice: Choice| list + usize::from(choice.is_some());
    for at in 0..features.len() {
        for (list, choice, cost) in steps(at) {
            let total = before[at][list].saturating_add(cost);
            let least = &mut before[at + 1][next(list, choice)];
            *least = total.min(*least);
        }
    }
    let fewest = before[features.len()][lists];
    let mut best = vec![Vec::new(); features.len()];
    for at in (0..features.len()).rev() {
        for (list, choice, cost) in steps(at) {
            let rest = after[at + 1][next(list, choice)].saturating_add(cost);
            after[at][list] = rest.min(after[at][list]);
            let is_best = fewest != IMPOSSIBLE && before[at][list].saturating_add(rest) == fewest;
            if is_best && !best[at].contains(&choice) {
                best[at].push(choice);
            }
        }
    }
    best
}
