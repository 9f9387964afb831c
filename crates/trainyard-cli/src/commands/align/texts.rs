//! Which text belongs to which scores.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use trainyard_io::transcript::{Format, read_for_keys};
use trainyard_io::{Error, Input};

const NAME_THE_FORMAT: &str = "name it with --format";

pub struct Text {
    pub words: String,
    line: u64,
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
    pub fn read(path: &Path, given: Option<Format>, first_ids: &[&str]) -> Result<Self> {
        let mut bytes = Vec::new();
        Input::open(path)?.read_to_end(&mut bytes).with_context(|| path.display().to_string())?;
        let read = |format| {
            let input = Input::from_bytes(path, bytes.clone())?;
            read_for_keys(input, format, first_ids.iter().copied())
        };
        let is_single = first_ids.len() == 1;
        let transcript = match read(given) {
            Err(doubt @ Error::AmbiguousFormat { .. }) => {
                // No line begins with the one id that there is, so plain words are just words.
                let lines = read(Some(Format::Lines))?;
                let is_plain = |text: &str| !text.contains(|c: char| c.is_numeric() || c == '(');
                let are_words = is_single && lines.utterances().all(|line| is_plain(line.text));
                are_words.then_some(lines).ok_or_else(|| anyhow!("{doubt}; {NAME_THE_FORMAT}"))?
            }
            other => other?,
        };

        let (format, lines) = (transcript.format(), transcript.utterances());
        let mut texts = Vec::from_iter(
            lines.clone().map(|line| Text { words: line.text.to_owned(), line: line.line }),
        );
        if is_single && !transcript.has_ids() {
            let words = Vec::from_iter(lines.clone().map(|line| line.text)).join(" ");
            ensure!(!words.trim().is_empty(), "{}: there is no text in it", path.display());
            texts = vec![Text { words, line: 1 }];
        }
        let ids = lines.clone().map(|line| key(format, line.id)).zip(0..);
        let is_doubtful = given.is_none() && format == Format::Kaldi && texts.len() == 1;
        Ok(Self {
            path: path.to_owned(),
            format,
            texts,
            ids: transcript.has_ids().then(|| ids.collect()),
            doubtful_id: lines
                .clone()
                .next()
                .filter(|_| is_doubtful)
                .map(|line| line.id.to_owned()),
        })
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
            && text.words.split_whitespace().any(|word| word.starts_with('{'))
    }

    /// Scores in `yes.npy` make the line `yes please` look like Kaldi text. It is in doubt if
    /// what is `heard` begins with that word too.
    pub fn check_id<E>(&self, id: &str, heard: impl FnOnce() -> Result<String, E>) -> Result<()>
    where
        anyhow::Error: From<E>,
    {
        if self.doubtful_id.as_deref() == Some(id) && id.chars().all(char::is_alphabetic) {
            let opening = |text: &str| text.split_whitespace().next().map(str::to_lowercase);
            let word = opening(id);
            ensure!(
                opening(&heard()?) != word || opening(&self.texts[0].words) == word,
                "{}: cannot tell the transcript format: {id:?} could be the id or the first word; \
                 {NAME_THE_FORMAT}",
                self.place(&self.texts[0])
            );
        }
        Ok(())
    }

    /// The texts that none of the scores' `ids` has. Without ids, the counts must agree.
    pub fn unused<'a>(&self, ids: impl ExactSizeIterator<Item = &'a str>) -> Result<Vec<&Text>> {
        let Some(places) = &self.ids else {
            let (lines, utterances) = (self.texts.len(), ids.len());
            let surplus = self.texts.get(utterances..);
            ensure!(
                surplus.is_some_and(|texts| texts.iter().all(|text| text.words.is_empty())),
                "{}: it has {lines} lines, but there are scores for {utterances} utterances; \
                 without ids, they are matched by position",
                self.name()
            );
            return Ok(Vec::new());
        };
        let used: HashSet<_> = ids.filter_map(|id| places.get(&key(self.format, id))).collect();
        let unused = self.texts.iter().zip(0..).filter(|(_, place)| !used.contains(place));
        Ok(unused.map(|(text, _)| text).collect())
    }

    pub fn name(&self) -> std::path::Display<'_> {
        self.path.display()
    }

    pub fn place(&self, text: &Text) -> String {
        format!("{}, line {}", self.name(), text.line)
    }
}

/// trn ids match whatever their ASCII case.
fn key(format: Format, id: &str) -> String {
    if format == Format::Trn { id.to_ascii_lowercase() } else { id.to_owned() }
}
