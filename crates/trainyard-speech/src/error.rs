use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use trainyard_io::{Place, Position};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed. Match on [`root`](Self::root), which is the cause without its places.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Error {
    /// The cause lies in this file, line or entry.
    #[error("{place}: {cause}")]
    At { place: Place, cause: Box<Error> },
    /// A file could not be read or written.
    #[error(transparent)]
    Io(#[from] trainyard_io::Error),
    /// The scores or the vocabulary are bad.
    #[error(transparent)]
    Ctc(#[from] trainyard_ctc::Error),
    /// A language model, or the text for one, is bad.
    #[error(transparent)]
    Lm(#[from] trainyard_lm::Error),
    /// Shuffling failed.
    #[error(transparent)]
    Cache(#[from] trainyard_cache::Error),
    /// Features or their statistics are bad.
    #[error(transparent)]
    Seq(#[from] trainyard_seq::Error),
    /// The caller's progress function asked for it.
    #[error("stopped on request")]
    Stopped,

    /// Some columns have no token. `blanks` are the tokens whose names could be the blank's.
    #[error("it has {tokens} tokens, but the scores have {classes} classes")]
    TooFewTokens { tokens: usize, classes: usize, blanks: Vec<(usize, String)> },
    /// A column that has no token was taken to be unused, but is not.
    #[error("class {class} is the best at frame {frame}, but the vocabulary has no token for it")]
    UnlistedClass { frame: usize, class: usize },
    /// A file of scores has no entry.
    #[error("there are no scores in it")]
    NoScores,
    /// An id is empty or has white space.
    #[error("an id must be one word")]
    InvalidId,
    /// Two entries of one file share an id.
    #[error("an earlier entry has the same id")]
    DuplicateId,
    /// A length is below zero.
    #[error("the length {length} is negative")]
    NegativeLength { length: i32 },
    /// An utterance is not among the lengths.
    #[error("{} has no length for it", path.display())]
    NoLength { path: PathBuf },
    /// An utterance is said to be longer than it is.
    #[error("its length is given as {length} frames, but it has only {frames}")]
    LengthOutOfRange { length: usize, frames: usize },
    /// Lengths or texts without ids are not as many as the utterances.
    #[error(
        "it has {found} {what}, but there are scores for {utterances} utterances; without ids, \
         they are matched by position"
    )]
    CountMismatch { found: usize, what: &'static str, utterances: usize },

    /// The text of a single recording is empty.
    #[error("there is no text in it")]
    EmptyText,
    /// The name of the scores is also the first word that is heard in them.
    #[error("cannot tell the transcript format: {word:?} could be the id or the first word")]
    IdOrWord { word: String },
    /// An utterance has scores but no text.
    #[error("{} has no text for it", path.display())]
    ScoresWithoutText { path: PathBuf },
    /// An utterance has a text but no scores.
    #[error("there are no scores for it")]
    TextWithoutScores,
    /// A text has trn's `{ a / b }`.
    #[error("alternatives in braces cannot be aligned, so keep only what was said")]
    Alternatives,
    /// The vocabulary lacks the tokens for these words.
    #[error("{}", lines(words))]
    Unspellable { words: Vec<UnspellableWord> },
    /// No path through the scores spells the text.
    #[error(transparent)]
    Unalignable(trainyard_ctc::Error),
    /// Every utterance was skipped.
    #[error("no utterance could be aligned:\n{}", lines(skipped))]
    NothingAligned { skipped: Vec<Error> },
    /// A name is that of no [`TimedFormat`](crate::TimedFormat).
    #[error("the format must be ctm, json, srt, vtt or textgrid, not {name:?}")]
    UnknownTimedFormat { name: String },
    /// The time from one frame to the next is not one that a model could have.
    #[error("frames must be above 0 and at most 1 s apart, not {seconds}")]
    InvalidFrameStep { seconds: f64 },
    /// Subtitles and TextGrids hold one recording.
    #[error("a .{} file holds one recording, but there are {count}", format.extension())]
    SeveralRecordings { format: crate::TimedFormat, count: usize },
    /// An id would lead out of the folder that its file is for.
    #[error("the id {id:?} cannot name a file")]
    IdIsNoFileName { id: String },

    /// A hotword's line has something other than a number after its tab.
    #[error("a tab must be followed by a weight, but {text:?} is not a number")]
    InvalidHotwordWeight { text: String },
    /// An utterance of a development set has scores but no reference.
    #[error("{} has no reference for it", path.display())]
    NoReference { path: PathBuf },
    /// An utterance of a development set has a reference but no scores.
    #[error("there are no scores for this reference")]
    ReferenceWithoutScores,
    /// A development set is empty.
    #[error("the references have no words to tune on")]
    NothingToTune,
    /// A reference cannot be scored.
    #[error(transparent)]
    Score(#[from] trainyard_ctc::score::Error),

    /// A language model was given in place of sentences.
    #[error("this is a model, where text with a sentence on each line is needed")]
    ModelAsText,

    /// A file of features has no frame.
    #[error("there are no frames")]
    NoFrames,
    /// An utterance has features but no targets.
    #[error("{} has no targets for it", path.display())]
    NoTargets { path: PathBuf },
    /// Every frame was dropped.
    #[error("no frame of {} has a target in {}", features.display(), targets.display())]
    NothingJoined { features: PathBuf, targets: PathBuf },
    /// An utterance's frames and targets differ in number by more than may be trimmed.
    #[error("it has {frames} frames, but {targets} targets in {}", path.display())]
    TargetMismatch { frames: usize, targets: usize, path: PathBuf },
    /// An utterance's frames are not as wide as the others.
    #[error("it has {width} values a frame, but those before it have {expected}")]
    WidthMismatch { width: usize, expected: usize },
    /// Features would lose precision unasked.
    #[error("it is float64, but those before it are float32")]
    MixedPrecision,
    /// A feature would become infinite.
    #[error("{value:e} is too large for float32")]
    Overflow { value: f64 },

    /// One file of a data folder has an utterance that another lacks.
    #[error("{} lacks this utterance", path.display())]
    Unmatched { path: PathBuf },
    /// Every utterance of a data folder was skipped.
    #[error("no utterance is in all the files; for one, {} lacks {id:?}", path.display())]
    NothingInCommon { id: String, path: PathBuf },
    /// An entry of `feats.scp` is a vector of integers.
    #[error("expected a matrix of features, found integers")]
    NotFeatures,
    /// The features and their listed length disagree.
    #[error("it has {frames} frames, but utt2num_frames or its header said {length}")]
    LengthMismatch { frames: usize, length: usize },
    /// A line of `utt2spk` has no speaker, or several.
    #[error("a speaker must be one word")]
    InvalidSpeaker,
    /// The saved statistics lack a speaker.
    #[error("{} has no statistics for its speaker {speaker:?}", path.display())]
    NoStatistics { speaker: String, path: PathBuf },
    /// A data folder has no file of alignments.
    #[error("it has no alignments under any of the names {}", names.join(", "))]
    NoAlignments { names: &'static [&'static str] },
    /// An alignment holds a number below zero.
    #[error("the class {class} is negative")]
    NegativeClass { class: i32 },
}

impl Error {
    /// The cause, without the places around it.
    pub fn root(&self) -> &Self {
        match self {
            Self::At { cause, .. } => cause.root(),
            cause => cause,
        }
    }

    /// Whether [`AlignOptions::skip_bad`](crate::AlignOptions::skip_bad) would get past this.
    pub fn is_skippable(&self) -> bool {
        matches!(
            self.root(),
            Self::ScoresWithoutText { .. }
                | Self::TextWithoutScores
                | Self::Alternatives
                | Self::Unspellable { .. }
                | Self::Unalignable(_)
        )
    }

    pub(crate) fn at(self, path: &Path, position: Position) -> Self {
        Self::At { place: Place { path: path.to_owned(), position }, cause: Box::new(self) }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        self.at(path, Position::File)
    }

    pub(crate) fn in_entry(self, path: &Path, key: &str) -> Self {
        self.at(path, Position::Entry(key.to_owned()))
    }
}

/// A word that a vocabulary cannot spell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnspellableWord {
    /// The line on which it first stands.
    pub place: Place,
    /// The word as it is written.
    pub word: String,
    /// The character that no token gets past.
    pub character: char,
}

impl Display for UnspellableWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, word, character } = self.clone();
        write!(f, "{place}: {}", trainyard_ctc::Error::Unspellable { word, character })
    }
}

fn lines(items: &[impl Display]) -> String {
    Vec::from_iter(items.iter().map(ToString::to_string)).join("\n")
}
