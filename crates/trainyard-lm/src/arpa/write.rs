//! Writes a model, with each section sorted by its words' ids, as some readers need.

use std::io::{self, Write};

use rayon::prelude::*;

use crate::model::Weights;
use crate::table::{BACKOFF, CONTEXT, LOG10, Table, WORD};
use crate::{Model, WordId};

/// Lines that one thread spells at a time, and how many such parts are held at once.
const PART_LINES: usize = 1 << 13;
const PARTS: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    /// The place of the context in the section before.
    context: u32,
    word: WordId,
    slot: u32,
    weights: Weights,
}

impl Model {
    /// Writes the model in the ARPA format. Reading that gives the same scores, bit for bit.
    pub fn write_arpa(&self, mut writer: impl Write) -> io::Result<()> {
        writeln!(writer, "\\data\\")?;
        for (length, count) in (1..).zip(self.counts()) {
            writeln!(writer, "ngram {length}={count}")?;
        }
        let unigram = |(word, &weights)| Entry { context: 0, word, slot: word, weights };
        let mut sections = vec![Vec::from_iter((0..).zip(&self.unigrams).map(unigram))];
        self.write_last_section(&sections, &mut writer)?;
        for table in &self.tables {
            sections.push(sorted(table, &sections[sections.len() - 1]));
            self.write_last_section(&sections, &mut writer)?;
        }
        writeln!(writer, "\n\\end\\")
    }

    fn write_last_section(&self, sections: &[Vec<Entry>], out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "\n\\{}-grams:", sections.len())?;
        let (shorter, entries) = (&sections[..sections.len() - 1], &sections[sections.len() - 1]);
        if entries.len() <= PART_LINES {
            return out.write_all(self.lines(entries, shorter).as_bytes());
        }
        for entries in entries.chunks(PARTS * PART_LINES) {
            let parts = entries.par_chunks(PART_LINES).map(|part| self.lines(part, shorter));
            for part in parts.collect::<Vec<_>>() {
                out.write_all(part.as_bytes())?;
            }
        }
        Ok(())
    }

    fn lines(&self, entries: &[Entry], shorter: &[Vec<Entry>]) -> String {
        let (mut text, mut digits) = (String::new(), zmij::Buffer::new());
        for entry in entries {
            text.push_str(digits.format_finite(entry.weights.log10));
            text.push('\t');
            self.spell(entry, shorter, &mut text);
            if entry.weights.backoff != 0.0 && !self.tables.is_empty() {
                text.push('\t');
                text.push_str(digits.format_finite(entry.weights.backoff));
            }
            text.push('\n');
        }
        text
    }

    fn spell(&self, entry: &Entry, shorter: &[Vec<Entry>], text: &mut String) {
        if let [shortest @ .., contexts] = shorter {
            self.spell(&contexts[entry.context as usize], shortest, text);
            text.push(' ');
        }
        text.push_str(self.word(entry.word));
    }
}

fn sorted(table: &Table, contexts: &[Entry]) -> Vec<Entry> {
    let context_slots = contexts.iter().map(|entry| entry.slot as usize + 1).max().unwrap_or(0);
    let mut places = vec![0; context_slots];
    for (place, entry) in (0..).zip(contexts) {
        places[entry.slot as usize] = place;
    }
    let mut entries = Vec::with_capacity(table.len);
    entries.extend(table.slots_in_use().map(|slot| {
        let fields = table.slot(slot);
        let backoff = fields.get(BACKOFF).map_or(0.0, |&bits| f32::from_bits(bits));
        let weights = Weights { log10: f32::from_bits(fields[LOG10]), backoff };
        Entry { context: places[fields[CONTEXT] as usize], word: fields[WORD], slot, weights }
    }));
    let key = |entry: &Entry| u64::from(entry.context) << 32 | u64::from(entry.word);
    if entries.len() <= PART_LINES {
        entries.sort_unstable_by_key(key);
    } else {
        entries.par_sort_unstable_by_key(key);
    }
    entries
}
