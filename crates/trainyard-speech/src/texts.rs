//! Which text belongs to which scores.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use trainyard_io::Error::{AmbiguousFormat, DuplicateId};
use trainyard_io::transcript::{Format, Options, Transcript, read_for_keys};
use trainyard_io::{Input, Position};

use crate::{Error, Result};

/// What one utterance says: one line, or all the lines of a single recording's text.
pub struct Text {
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: u64,
    pub words: String,
}

impl Text {
    pub fn words(&self) -> String {
        Vec::from_iter(self.lines.iter().map(|line| line.words.as_str())).join("\n")
    }

    fn is_empty(&self) -> bool {
        self.lines.iter().all(|line| line.words.trim().is_empty())
    }
}

pub struct Texts {
    path: PathBuf,
    format: Format,
    texts: Vec<Text>,
    /// The place of each id's text. Without ids, texts are matched by position.
    ids: Option<HashMap<String, usize>>,
    /// The only id, if nothing but the scores' name says that it is not a word.
    doubtful_id: Option<String>,
}

impl Texts {
    /// `first_ids` are those of the first two utterances with scores, or of the only one.
    pub fn read(input: Input, given: &Options, first_ids: &[String]) -> Result<Self> {
        let transcript = read_transcript(input, given, first_ids)?;
        let (path, format) = (transcript.path().to_owned(), transcript.format());
        let utterances = || transcript.utterances();
        let lines = utterances().map(|one| Line { number: one.line, words: one.text.to_owned() });
        let texts = if first_ids.len() == 1 && !transcript.has_ids() {
            let text = Text { lines: lines.collect() };
            if text.is_empty() {
                return Err(Error::EmptyText.in_file(&path));
            }
            vec![text]
        } else {
            lines.map(|line| Text { lines: vec![line] }).collect()
        };
        let ids = utterances().map(|one| key(format, one.id)).zip(0..);
        let ids = transcript.has_ids().then(|| ids.collect());
        let is_doubtful = given.format.is_none() && format == Format::Kaldi && texts.len() == 1;
        let doubtful_id = utterances().next().filter(|_| is_doubtful).map(|one| one.id.to_owned());
        Ok(Self { path, format, texts, ids, doubtful_id })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn all(&self) -> &[Text] {
        &self.texts
    }

    /// The text of the scores at `index`, which are called `id`.
    pub fn find(&self, index: usize, id: &str) -> Option<&Text> {
        match &self.ids {
            Some(ids) => ids.get(&key(self.format, id)).map(|&index| &self.texts[index]),
            None => self.texts.get(index),
        }
    }

    /// Whether a text has trn's `{ a / b }`.
    pub fn has_alternatives(&self, text: &Text) -> bool {
        self.format == Format::Trn
            && text.words().split_whitespace().any(|word| word.starts_with('{'))
    }

    /// Scores in `yes.npy` make the line `yes please` look like Kaldi text. It is in doubt if
    /// what is `heard` begins with that word too.
    pub fn check_id(&self, id: &str, heard: impl FnOnce() -> Result<String>) -> Result<()> {
        if self.doubtful_id.as_deref() != Some(id) || !id.chars().all(char::is_alphabetic) {
            return Ok(());
        }
        let opening = |text: &str| text.split_whitespace().next().map(str::to_lowercase);
        let (word, text) = (opening(id), &self.texts[0]);
        if opening(&heard()?) == word && opening(&text.words()) != word {
            return Err(self.locate(Error::IdOrWord { word: id.to_owned() }, text));
        }
        Ok(())
    }

    /// The texts that none of the scores' `ids` has. Without ids, the counts must agree.
    pub fn unused<'a>(&self, ids: impl ExactSizeIterator<Item = &'a str>) -> Result<Vec<&Text>> {
        let Some(places) = &self.ids else {
            let (found, utterances) = (self.texts.len(), ids.len());
            let surplus = self.texts.get(utterances..);
            if surplus.is_some_and(|texts| texts.iter().all(Text::is_empty)) {
                return Ok(Vec::new());
            }
            let error = Error::CountMismatch { found, what: "lines", utterances };
            return Err(error.in_file(&self.path));
        };
        let used: HashSet<_> = ids.filter_map(|id| places.get(&key(self.format, id))).collect();
        let unused = self.texts.iter().zip(0..).filter(|(_, place)| !used.contains(place));
        Ok(unused.map(|(text, _)| text).collect())
    }

    /// Adds the place of `text` to `error`.
    pub fn locate(&self, error: Error, text: &Text) -> Error {
        match &text.lines[..] {
            [line] => error.at(&self.path, Position::Line(line.number)),
            _ => error.in_file(&self.path),
        }
    }
}

fn read_transcript(
    mut input: Input,
    given: &Options,
    first_ids: &[String],
) -> trainyard_io::Result<Transcript> {
    // A pipe can be read only once.
    let mut bytes = Vec::new();
    let copied = input.read_to_end(&mut bytes);
    copied.map_err(|cause| trainyard_io::Error::Io { place: input.place(), cause })?;
    let read = |format| {
        let copy = Input::from_bytes(input.path(), bytes.clone())?;
        read_for_keys(
            copy,
            Options { format, ..given.clone() },
            first_ids.iter().map(String::as_str),
        )
    };
    let found = read(given.format);
    let is_in_doubt = match &found {
        // One line that begins with the recording's name does not make the others Kaldi text.
        Ok(texts) => texts.format() == Format::Kaldi && texts.utterances().nth(1).is_some(),
        Err(error) => matches!(error, AmbiguousFormat { .. } | DuplicateId { .. }),
    };
    if !is_in_doubt || given.format.is_some() || first_ids.len() != 1 {
        return found;
    }
    // A single recording needs no ids, so words are just words.
    let lines = read(Some(Format::Lines))?;
    let texts = lines.utterances().map(|line| line.text.trim());
    let texts = Vec::from_iter(texts.filter(|text| !text.is_empty()));
    let coded = texts.iter().filter(|text| may_have_id(text)).count();
    if 2 * coded < texts.len() { Ok(lines) } else { found }
}

/// Whether a line looks like one of Kaldi text, of JSON Lines or of trn.
fn may_have_id(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    first.contains(char::is_numeric) || first.starts_with('{') || line.ends_with(')')
}

/// trn ids match whatever their ASCII case.
fn key(format: Format, id: &str) -> String {
    if format == Format::Trn { id.to_ascii_lowercase() } else { id.to_owned() }
}
