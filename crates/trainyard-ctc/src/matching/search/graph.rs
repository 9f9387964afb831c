//! The text as the search sees it: groups of labels, and the joints between them.

use hashbrown::HashMap;

use crate::matching::heard::Heard;
use crate::matching::script::{Kind, Script};
use crate::{Vocabulary, WordBoundary};

/// The place before a group, or after the last.
pub(super) struct Joint {
    /// Whether a line or a sentence ends here.
    pub is_break: bool,
    /// About how many letters are read here for words that cannot be spelled.
    pub unspelled_letters: usize,
}

pub(crate) struct Graph {
    /// Without separators, which a joint takes if they are heard.
    pub labels: Vec<usize>,
    /// Each group's first label, and then the number of labels.
    pub starts: Vec<usize>,
    /// The mean number of bytes that a label spells.
    pub letters_per_label: f64,
    pub(super) joints: Vec<Joint>,
    /// The distinct labels, and where each label stands among them.
    pub(super) classes: Vec<usize>,
    pub(super) slots: Vec<u32>,
}

impl Graph {
    pub fn new(vocabulary: &Vocabulary, script: &Script, heard: &Heard) -> Self {
        let spelling = |labels: &[usize]| {
            Vec::from_iter(labels.iter().flat_map(|&label| vocabulary.letters(label)).copied())
        };
        // A model has its own way to cut a word into pieces, which need not be the shortest.
        let mut as_heard = HashMap::with_hasher(foldhash::fast::FixedState::default());
        if matches!(vocabulary.boundary(), WordBoundary::Pieces | WordBoundary::WordPieces) {
            for word in &heard.words {
                let labels = Vec::from_iter(heard.tokens[word.clone()].iter().map(|one| one.label));
                as_heard.entry(spelling(&labels)).or_insert(labels);
            }
        }
        let (mut labels, mut starts) = (Vec::new(), vec![0]);
        for group in &script.groups {
            let written = &script.labels[group.labels.clone()];
            let chosen = as_heard.get(&spelling(written)).map_or(written, Vec::as_slice);
            // A group keeps a label even if it spells nothing, as `|` does.
            let silent = chosen.iter().all(|&label| vocabulary.letters(label).is_empty());
            labels.extend(
                chosen.iter().filter(|&&one| silent || !vocabulary.letters(one).is_empty()),
            );
            starts.push(labels.len());
        }
        let mut classes = labels.clone();
        classes.sort_unstable();
        classes.dedup();
        let slot = |label: &usize| classes.partition_point(|class| class < label) as u32;
        let slots = labels.iter().map(slot).collect();
        let letters_per_label = spelling(&labels).len() as f64 / labels.len().max(1) as f64;
        let joints = (0..=script.groups.len()).map(|index| joint(script, index)).collect();
        Self { labels, starts, letters_per_label, joints, classes, slots }
    }

    pub fn groups(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of a group's labels.
    pub fn length(&self, group: usize) -> usize {
        self.starts[group + 1] - self.starts[group]
    }

    /// Whether a line or a sentence ends before a group.
    pub fn is_break(&self, group: usize) -> bool {
        self.joints[group].is_break
    }

    /// About how many letters are read just before a group for words that cannot be spelled.
    pub fn unspelled_letters(&self, group: usize) -> usize {
        self.joints[group].unspelled_letters
    }
}

fn joint(script: &Script, index: usize) -> Joint {
    let start = script.groups[..index].last().map_or(0, |group| group.words.end);
    let end = script.groups.get(index).map_or(script.words.len(), |group| group.words.start);
    let kinds = &script.kinds[start..end];
    let unspelled = Vec::from_iter((start..end).filter(|&word| script.kinds[word] != Kind::Remark));
    let is_break = start == 0
        || end == script.words.len()
        || script.words[start - 1].line != script.words[end].line
        || kinds.iter().any(|kind| matches!(kind, Kind::Remark | Kind::Wildcard))
        || script.words[start - 1..end]
            .iter()
            .any(|word| word.ends_sentence() || word.marks().contains(':'));
    Joint { is_break, unspelled_letters: script.usual_letters(&unspelled) }
}
