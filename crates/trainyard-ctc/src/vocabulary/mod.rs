//! From class ids to text, and back.

mod case;
mod characters;
mod detect;
mod encode;
mod words;

use hashbrown::HashMap;

pub(crate) use self::case::Case;
pub use self::words::WordSpan;
use crate::{Error, Float, Scores, Search};

/// How a vocabulary marks where words begin and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WordBoundary {
    /// The token with this id stands between words, as `|` does for wav2vec 2.0.
    Separator(usize),
    /// SentencePiece: a piece that starts a word starts with `▁`.
    Pieces,
    /// WordPiece: a piece that does not start a word starts with `##`.
    WordPieces,
    /// Each token is a word of its own, as with phones.
    EveryToken,
    /// Tokens are joined with nothing between them, as with digits or Chinese characters.
    Unmarked,
}

/// What to take as given when building a [`Vocabulary`]. The rest is found from the tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VocabularyOptions {
    /// The blank's id.
    pub blank: Option<usize>,
    /// How words are marked.
    pub boundary: Option<WordBoundary>,
}

/// The token of each class, with the blank and the marking of words.
///
/// ```
/// use trainyard_ctc::Vocabulary;
///
/// let vocabulary = Vocabulary::new(["<pad>", "|", "A", "B"])?;
/// assert_eq!(vocabulary.blank(), 0);
/// assert_eq!(vocabulary.labels("ab a")?, [2, 3, 1, 2]);
/// assert_eq!(vocabulary.text(&[2, 3, 1, 2, 1])?, "AB A");
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Vocabulary {
    tokens: Vec<String>,
    blank: usize,
    boundary: WordBoundary,
    /// What each token adds to the text, with a space for a word boundary. A byte piece is only
    /// part of a character, so these are not strings.
    spellings: Vec<Vec<u8>>,
    ids: HashMap<Vec<u8>, usize, foldhash::fast::FixedState>,
    longest: usize,
    /// The vocabulary's letter case, if it has only one.
    case: Option<Case>,
    /// A `|` that ends words as well as the separator does.
    bar: Option<usize>,
}

impl Vocabulary {
    /// A vocabulary of the tokens in order of id, whose blank and word boundary are plain.
    ///
    /// The blank is the one token named like `<blank>` or `<blk>`, or failing that the one named
    /// `<pad>` or `[PAD]` or left empty, unless a token such as `_` or `<eps>` could be it too.
    /// Otherwise this is an [`Error::UnclearBlank`].
    pub fn new(tokens: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        Self::with_options(tokens, VocabularyOptions::default())
    }

    /// As [`Self::new`], with the blank or the word boundary given.
    pub fn with_options(
        tokens: impl IntoIterator<Item = impl Into<String>>,
        options: VocabularyOptions,
    ) -> Result<Self, Error> {
        let tokens: Vec<String> = tokens.into_iter().map(Into::into).collect();
        let classes = tokens.len();
        let blank = options.blank.map_or_else(|| detect::blank(&tokens), Ok)?;
        if blank >= classes {
            return Err(Error::BlankOutOfRange { blank, classes });
        }
        let boundary = options.boundary.map_or_else(|| detect::boundary(&tokens, blank), Ok)?;
        if let WordBoundary::Separator(separator) = boundary
            && (separator >= classes || separator == blank)
        {
            return Err(Error::InvalidSeparator { separator, classes });
        }
        let bar = match (options.boundary, boundary) {
            (None, WordBoundary::Separator(separator)) => {
                (0..classes).find(|&id| tokens[id] == detect::BAR && id != separator && id != blank)
            }
            _ => None,
        };
        let spell = |(id, token): (usize, &String)| match boundary {
            _ if id == blank => Vec::new(),
            WordBoundary::Separator(separator) if id == separator => b" ".to_vec(),
            _ if Some(id) == bar => b" ".to_vec(),
            _ if detect::is_silent(token) => Vec::new(),
            WordBoundary::Pieces => match detect::byte_piece(token) {
                Some(byte) => vec![byte],
                None => token.replace(detect::WORD_START, " ").into_bytes(),
            },
            WordBoundary::WordPieces => match detect::continuation(token) {
                Some(rest) => rest.into(),
                None => format!(" {token}").into_bytes(),
            },
            WordBoundary::EveryToken => format!(" {token} ").into_bytes(),
            _ => token.clone().into_bytes(),
        };
        let spellings: Vec<_> = tokens.iter().enumerate().map(spell).collect();
        // Of two tokens that spell the same, an ordinary one beats a byte piece, and then the first.
        let mut by_rank = Vec::from_iter(0..classes);
        by_rank.sort_by_key(|&id| detect::byte_piece(&tokens[id]).is_some());
        let ids = by_rank.into_iter().rev().map(|id| (spellings[id].clone(), id)).collect();
        let longest = spellings.iter().map(Vec::len).max().unwrap_or(0);
        let case = detect::case(&tokens, blank);
        Ok(Self { tokens, blank, boundary, spellings, ids, longest, case, bar })
    }

    /// The tokens as they were given.
    pub fn tokens(&self) -> &[String] {
        &self.tokens
    }

    /// The blank's id.
    pub fn blank(&self) -> usize {
        self.blank
    }

    /// How words are marked, whether that was given or found.
    pub fn boundary(&self) -> WordBoundary {
        self.boundary
    }

    /// Checks that the scores have a column for each token and no more.
    pub fn check<F: Float>(&self, scores: Scores<'_, F>) -> Result<(), Error> {
        let (tokens, classes) = (self.tokens.len(), scores.classes());
        if tokens == classes || scores.is_shapeless() {
            Ok(())
        } else {
            Err(Error::VocabularyMismatch { tokens, classes })
        }
    }

    /// The text of decoded labels, with single spaces between words and none at the ends.
    ///
    /// Repeats are not merged again. Blanks, padding and sentence marks such as `</s>` add
    /// nothing, while `<unk>` stays in the text.
    pub fn text(&self, labels: &[usize]) -> Result<String, Error> {
        let mut bytes = Vec::with_capacity(labels.len());
        for (position, &label) in labels.iter().enumerate() {
            bytes.extend_from_slice(self.spelling(position, label)?);
        }
        let text = String::from_utf8_lossy(&bytes);
        Ok(Vec::from_iter(text.split_ascii_whitespace()).join(" "))
    }

    /// Checks the scores' width and decodes them to text, by any [`Search`]. `None` is greedy.
    pub fn transcribe<F: Float>(
        &self,
        scores: Scores<'_, F>,
        search: impl Search,
    ) -> Result<String, Error> {
        self.check(scores)?;
        self.text(&search.labels(scores, self)?)
    }

    pub(crate) fn spellings(&self) -> &[Vec<u8>] {
        &self.spellings
    }

    pub(crate) fn case(&self) -> Option<Case> {
        self.case
    }

    fn spelling(&self, position: usize, label: usize) -> Result<&[u8], Error> {
        match self.spellings.get(label) {
            Some(spelling) => Ok(spelling),
            None => Err(Error::LabelOutOfRange { position, label, classes: self.tokens.len() }),
        }
    }
}
