//! Reads the header and the sections.

use std::io::Read;
use std::mem;

use super::entries::Entries;
use super::lines::Lines;
use crate::builder::{Batch, Tables, unigram_model};
use crate::error::quoted;
use crate::words::{END, Words};
use crate::{Error, Model, Note, Result, limits};

const KENLM_MAGIC: &[u8] = b"mmap lm ";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Model {
    /// Reads a model in the ARPA format, and says what was odd about it.
    pub fn read_arpa(mut reader: impl Read) -> Result<(Self, Vec<Note>)> {
        let mut head = Vec::new();
        (&mut reader).take(KENLM_MAGIC.len() as u64).read_to_end(&mut head)?;
        if head == KENLM_MAGIC {
            return Err(Error::KenlmBinary);
        }
        let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head);
        let lines = Lines::new(head.chain(reader));
        let mut reader = Reader { lines, heading: Vec::new(), notes: Vec::new() };
        match reader.model() {
            Ok(model) => Ok((model, reader.notes)),
            // Whatever is wrong with half a line, the cause is the cut.
            Err(Error::Line { line, .. }) if reader.lines.is_unfinished(line) => {
                Err(Error::CutShort.on_line(line))
            }
            Err(error) => Err(error),
        }
    }
}

struct Reader<R> {
    lines: Lines<R>,
    /// The line that ended the header or the last section.
    heading: Vec<u8>,
    notes: Vec<Note>,
}

/// N-grams that are parsed, and the numbers of their lines.
#[derive(Default)]
struct Parsed {
    batch: Batch,
    lines: Vec<u64>,
}

impl<R: Read> Reader<R> {
    fn model(&mut self) -> Result<Model> {
        let counts = self.header()?;
        let model = self.unigrams(counts[0])?;
        let mut tables = Tables::new(model.words.len(), counts.len());
        for (length, &announced) in (2..).zip(&counts[1..]) {
            tables.begin_order(announced);
            // An empty section may be left out.
            if announced > 0 || self.is_at_section(length) {
                self.ngrams(length, announced, &model.words, &mut tables)?;
            }
        }
        if !self.heading.eq_ignore_ascii_case(b"\\end\\") {
            return Err(self.unexpected(&format!("`\\end\\`, as the order is {}", counts.len())));
        }
        // Reading on also lets a decompressor reach its checksum.
        while let Some(line) = self.lines.next()? {
            if line.eq_ignore_ascii_case(b"\\data\\") {
                return Err(self.here(Error::malformed("a second model follows the first")));
            }
        }
        let (model, count) = tables.finish(model);
        self.notes.extend((count > 0).then_some(Note::PrunedContexts { count }));
        Ok(model)
    }

    /// The number of n-grams that is announced for each order.
    fn header(&mut self) -> Result<Vec<usize>> {
        while !self.lines.next()?.ok_or(Error::NotArpa)?.eq_ignore_ascii_case(b"\\data\\") {}
        let mut counts = Vec::new();
        loop {
            self.next_heading()?;
            let order = counts.len() + 1;
            match announcement(&self.heading) {
                Some((found, count)) if found == order => counts.push(count),
                None if order > 1 && self.heading.starts_with(b"\\") => return Ok(counts),
                _ => return Err(self.unexpected(&format!("`ngram {order}=` and a count"))),
            }
            Error::check(order, limits::ORDER, "words in an n-gram").map_err(|e| self.here(e))?;
        }
    }

    fn unigrams(&mut self, announced: usize) -> Result<Model> {
        self.expect_section(1)?;
        let (mut words, mut unigrams, mut found) = (Words::with_capacity(0), Vec::new(), 0);
        while let (first_line, block @ [_, ..]) = self.lines.entries()? {
            let mut entries = Entries::new(first_line, block);
            let read = entries.unigrams(&mut words, &mut unigrams);
            found += read.map_err(|cause| cause.on_line(entries.line))?;
        }
        self.end_section(1, announced, found)?;
        if found == 0 {
            return Err(self.here(Error::malformed("the model has no words")));
        }
        self.notes.extend(words.unknown().is_none().then_some(Note::NoUnknown));
        self.notes.extend(words.find(END.as_bytes()).is_none().then_some(Note::NoEnd));
        unigram_model(words, unigrams)
    }

    fn ngrams(
        &mut self,
        length: usize,
        announced: usize,
        words: &Words,
        tables: &mut Tables,
    ) -> Result<()> {
        self.expect_section(length)?;
        let (mut ready, mut next, mut found) = (Parsed::default(), Parsed::default(), 0);
        loop {
            let (first_line, block) = self.lines.entries()?;
            let has_both = !block.is_empty() && !ready.lines.is_empty();
            let mut add = || ready.add_to(tables);
            let mut parse = || next.parse(Entries::new(first_line, block), length, words);
            let (added, parsed) = if has_both { rayon::join(add, parse) } else { (add(), parse()) };
            added.and(parsed)?;
            if block.is_empty() {
                return self.end_section(length, announced, found);
            }
            found += next.lines.len();
            mem::swap(&mut ready, &mut next);
        }
    }

    /// Takes the next line that is neither blank nor a comment.
    fn next_heading(&mut self) -> Result<()> {
        while let Some(line) = self.lines.next()? {
            if !matches!(line, [] | [b'#', ..]) {
                line.clone_into(&mut self.heading);
                return Ok(());
            }
        }
        Err(self.here(Error::CutShort))
    }

    fn is_at_section(&self, length: usize) -> bool {
        self.heading.eq_ignore_ascii_case(format!("\\{length}-grams:").as_bytes())
    }

    fn expect_section(&self, length: usize) -> Result<()> {
        if !self.is_at_section(length) {
            return Err(self.unexpected(&format!("`\\{length}-grams:`")));
        }
        Ok(())
    }

    fn end_section(&mut self, order: usize, announced: usize, found: usize) -> Result<()> {
        self.notes.extend((found != announced).then_some(Note::WrongCount {
            order,
            announced,
            found,
        }));
        self.next_heading()
    }

    fn here(&self, cause: Error) -> Error {
        cause.on_line(self.lines.number())
    }

    fn unexpected(&self, expected: &str) -> Error {
        self.here(Error::malformed(format!(
            "expected {expected}, but found {}",
            quoted(&self.heading)
        )))
    }
}

impl Parsed {
    fn parse(&mut self, mut entries: Entries, length: usize, words: &Words) -> Result<()> {
        self.batch.words.clear();
        self.batch.weights.clear();
        self.lines.clear();
        let read = entries.ngrams(length, words, &mut self.batch, &mut self.lines);
        read.map_err(|cause| cause.on_line(entries.line))
    }

    fn add_to(&self, tables: &mut Tables) -> Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        tables.add(&self.batch).map_err(|(index, cause)| cause.on_line(self.lines[index]))
    }
}

/// The order and the count in a line such as `ngram 2=1500`.
fn announcement(line: &[u8]) -> Option<(usize, usize)> {
    let (order, count) = std::str::from_utf8(line).ok()?.strip_prefix("ngram")?.split_once('=')?;
    Some((order.trim().parse().ok()?, count.trim().parse().ok()?))
}
