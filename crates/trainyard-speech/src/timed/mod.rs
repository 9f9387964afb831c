//! Alignments in the formats that other programs read.

mod cues;
mod json;
mod subtitles;
mod textgrid;

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use trainyard_ctc::TextAlignment;
use trainyard_io::{Output, Place, Position, ctm};

use crate::{Error, Result};

/// A format for the times of words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimedFormat {
    /// NIST's CTM: a line for each spoken word.
    #[default]
    Ctm,
    /// Every word, spoken or not, and the gaps.
    Json,
    /// SubRip subtitles.
    Srt,
    /// WebVTT subtitles.
    Vtt,
    /// Praat's TextGrid, with a tier of words and one of lines.
    TextGrid,
}

impl TimedFormat {
    const ALL: [Self; 5] = [Self::Ctm, Self::Json, Self::Srt, Self::Vtt, Self::TextGrid];

    /// The usual ending of a file's name, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ctm => "ctm",
            Self::Json => "json",
            Self::Srt => "srt",
            Self::Vtt => "vtt",
            Self::TextGrid => "TextGrid",
        }
    }

    /// The format that a file's name ends in.
    pub fn of_path(path: &Path) -> Result<Self> {
        path.extension().unwrap_or_default().to_string_lossy().parse()
    }
}

/// An extension, in any case.
impl FromStr for TimedFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|one| one.extension().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::UnknownTimedFormat { name: name.to_owned() })
    }
}

/// An alignment with the length of its frames, ready to be written.
#[derive(Clone, Copy, Debug)]
pub struct Timed<'a> {
    id: &'a str,
    alignment: &'a TextAlignment,
    frame_seconds: f64,
}

impl<'a> Timed<'a> {
    /// `id` names the recording in CTM and JSON. Frames are `frame_seconds` apart.
    pub fn new(id: &'a str, alignment: &'a TextAlignment, frame_seconds: f64) -> Result<Self> {
        if !(frame_seconds > 0.0 && frame_seconds <= 1.0) {
            return Err(Error::InvalidFrameStep { seconds: frame_seconds });
        }
        Ok(Self { id, alignment, frame_seconds })
    }

    /// The spoken words, for [`ctm::write`].
    pub fn to_ctm(&self) -> Vec<ctm::Word> {
        let words = self.alignment.spoken().map(|(word, time)| ctm::Word {
            recording: self.id.to_owned(),
            channel: "1".to_owned(),
            start: time.frames.start as f64 * self.frame_seconds,
            duration: time.frames.len() as f64 * self.frame_seconds,
            word: word.text.clone(),
            confidence: Some(time.confidence),
        });
        words.collect()
    }

    /// Every word, spoken or not, and the gaps.
    pub fn to_json(&self) -> String {
        json::document(std::slice::from_ref(self))
    }

    /// SubRip subtitles.
    pub fn to_srt(&self) -> String {
        subtitles::srt(&cues::cut(self))
    }

    /// WebVTT subtitles.
    pub fn to_vtt(&self) -> String {
        subtitles::vtt(&cues::cut(self))
    }

    /// Praat's TextGrid, in its long text format.
    pub fn to_textgrid(&self) -> String {
        textgrid::document(self)
    }

    /// Writes `recordings` as one file. Only CTM and JSON can hold several.
    pub fn write(recordings: &[Self], format: TimedFormat, output: &mut Output) -> Result<()> {
        let text = match (format, recordings) {
            (TimedFormat::Ctm, _) => {
                let words = Vec::from_iter(recordings.iter().flat_map(Self::to_ctm));
                return Ok(ctm::write(output, &words)?);
            }
            (TimedFormat::Json, _) => json::document(recordings),
            (TimedFormat::Srt, [one]) => one.to_srt(),
            (TimedFormat::Vtt, [one]) => one.to_vtt(),
            (TimedFormat::TextGrid, [one]) => one.to_textgrid(),
            _ => return Err(Error::SeveralRecordings { format, count: recordings.len() }),
        };
        Ok(output.put(text.as_bytes())?)
    }

    /// Replaces the file at `path` with this recording.
    pub fn save(&self, path: impl AsRef<Path>, format: TimedFormat) -> Result<()> {
        let mut output = Output::create(path)?;
        Self::write(std::slice::from_ref(self), format, &mut output)?;
        Ok(output.commit()?)
    }

    /// Saves each recording in `folder`, named by its id. None may replace one of `inputs`.
    pub fn save_each(
        recordings: &[Self],
        format: TimedFormat,
        folder: &Path,
        inputs: &[&Path],
    ) -> Result<()> {
        let mut paths = Vec::new();
        for &Self { id, .. } in recordings {
            if id.contains(|c: char| c.is_control() || "/\\:".contains(c)) {
                return Err(Error::IdIsNoFileName { id: id.to_owned() });
            }
            paths.push(folder.join(format!("{id}.{}", format.extension())));
        }
        paths.iter().try_for_each(|path| trainyard_io::check_not_replacing(path, inputs))?;
        std::fs::create_dir_all(folder).map_err(|cause| {
            let place = Place { path: folder.to_owned(), position: Position::File };
            trainyard_io::Error::Io { place, cause }
        })?;
        recordings.iter().zip(paths).try_for_each(|(one, path)| one.save(path, format))
    }

    /// The time of a frame's start, to the microsecond, so that 35 × 0.02 prints as 0.7.
    fn seconds(&self, frame: usize) -> f64 {
        (frame as f64 * self.frame_seconds * 1e6).round() / 1e6
    }

    fn span(&self, frames: &Range<usize>) -> Range<f64> {
        self.seconds(frames.start)..self.seconds(frames.end)
    }
}

/// A word without the control characters that would end a text or confuse its reader.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
