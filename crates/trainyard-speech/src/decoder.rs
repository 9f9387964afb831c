//! Fitting a list of tokens to the columns of a model's scores.

use std::ops::Range;

use ndarray::ArrayView2;
use trainyard_ctc::{Float, ScoreKind, Vocabulary, VocabularyOptions, WordBoundary};
use trainyard_io::vocabulary::Listing;

use crate::{Error, Result, wildcard};

/// What to take as given about a model's output. The rest is found from the tokens and scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DecoderOptions {
    /// The blank and the marking of words.
    pub vocabulary: VocabularyOptions,
    /// What the scores are. By default they must be logits or log-probabilities.
    pub kind: Option<ScoreKind>,
}

/// What a vocabulary must know of a model's scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    count: usize,
    ends_in_wildcard: bool,
}

impl Columns {
    /// Those of one utterance's scores.
    pub fn of<F: Float>(values: ArrayView2<F>) -> Self {
        Self { count: values.ncols(), ends_in_wildcard: wildcard::strip(values).is_some() }
    }

    /// This many ordinary classes, or as many as there are tokens if it is 0.
    pub fn plain(count: usize) -> Self {
        Self { count, ends_in_wildcard: false }
    }
}

/// A vocabulary with a token for each column of one model's scores.
#[derive(Clone, Debug)]
pub struct Decoder {
    pub(crate) vocabulary: Vocabulary,
    pub(crate) kind: Option<ScoreKind>,
    /// The columns whose tokens are stand-ins.
    pub(crate) unlisted: Range<usize>,
}

impl Decoder {
    /// Fits `tokens`, which are a `Vec<String>` or what a file lists, to `columns`.
    ///
    /// Closing tokens `#0`, `#1` and so on need no column. Further columns take the listing's
    /// added tokens. If some are still left, the blank must be given: either it is the one column
    /// left, or it is listed under a blank's name and those columns are never the best.
    pub fn fit(
        tokens: impl Into<Listing>,
        columns: Columns,
        options: DecoderOptions,
    ) -> Result<Self> {
        let listing = tokens.into();
        let given_blank = options.vocabulary.blank;
        let mut tokens = listing.tokens.clone();
        if tokens.len() < columns.count && given_blank != Some(tokens.len()) {
            tokens.extend(listing.added_tokens()?.into_iter().take(columns.count - tokens.len()));
        }
        let lacks_wildcard = columns.ends_in_wildcard && tokens.len() != columns.count;
        let classes = columns.count - usize::from(lacks_wildcard);
        if classes > 0 && tokens.iter().skip(classes).all(|token| is_for_graphs(token)) {
            tokens.truncate(classes);
        }
        let unlisted = fill_up(&mut tokens, classes, given_blank)?;
        if lacks_wildcard && tokens.len() == classes {
            tokens.push(wildcard::TOKEN.to_owned());
        }
        let blank = given_blank.or(listing.blank);
        let vocabulary =
            Vocabulary::with_options(tokens, VocabularyOptions { blank, ..options.vocabulary })?;
        Ok(Self { vocabulary, kind: options.kind, unlisted })
    }

    /// The tokens as they were fitted.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }
}

/// Kaldi and icefall end their lists with `#0`, `#1` and so on, which only their graphs use.
fn is_for_graphs(token: &str) -> bool {
    token.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Gives every class a token, and returns those of which nothing is known.
fn fill_up(tokens: &mut Vec<String>, classes: usize, blank: Option<usize>) -> Result<Range<usize>> {
    let listed = tokens.len();
    if classes <= listed {
        return Ok(0..0);
    }
    if classes == listed + 1 && blank == Some(listed) {
        tokens.push("<blank>".to_owned());
        return Ok(0..0);
    }
    // Any other blank may be unlisted too, which would shift the tokens after it.
    let blanks = named_like_blanks(tokens);
    if !blanks.iter().any(|&(id, _)| Some(id) == blank) {
        return Err(Error::TooFewTokens { tokens: listed, classes, blanks });
    }
    tokens.resize(classes, "<pad>".to_owned());
    Ok(listed..classes)
}

fn named_like_blanks(tokens: &[String]) -> Vec<(usize, String)> {
    let options = VocabularyOptions { blank: None, boundary: Some(WordBoundary::Unmarked) };
    let mut blanks = match Vocabulary::with_options(tokens, options) {
        Ok(vocabulary) => vec![(vocabulary.blank(), tokens[vocabulary.blank()].clone())],
        Err(trainyard_ctc::Error::UnclearBlank { candidates }) => candidates,
        Err(_) => Vec::new(),
    };
    // An empty token or a sign is as likely to be text.
    blanks.retain(|(_, token)| token.starts_with(['<', '[']));
    blanks
}
