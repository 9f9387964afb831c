//! Finding each frame's target, and counting the frames that have none.

use std::path::PathBuf;

use trainyard_io::Labels;

use super::{ShuffleOptions, ShuffleReport};
use crate::{Error, Result};

pub(super) struct Join<'a> {
    pub labels: Labels,
    /// The file of the labels.
    pub path: PathBuf,
    pub options: &'a ShuffleOptions,
    pub report: ShuffleReport,
}

impl Join<'_> {
    /// A target for each frame that is kept of the next utterance, or `None` if it is skipped.
    pub fn targets(&mut self, key: &str, shape: (usize, usize)) -> Result<Option<Vec<i32>>> {
        let (frames, width) = shape;
        self.report.utterances += 1;
        let Some(mut labels) = self.labels.take(key)? else {
            if !self.options.skip_missing {
                return Err(Error::NoTargets { path: self.path.clone() });
            }
            self.report.skipped_utterances += 1;
            self.drop_frames(frames);
            return Ok(None);
        };
        let targets = labels.len();
        if frames.abs_diff(targets) > self.options.trim {
            return Err(Error::TargetMismatch { frames, targets, path: self.path.clone() });
        }
        if frames > 0 && width != self.report.width {
            return Err(Error::WidthMismatch { width, expected: self.report.width });
        }
        labels.truncate(frames);
        self.report.trimmed_utterances += u64::from(frames != targets);
        self.drop_frames(frames - labels.len());
        Ok(Some(labels))
    }

    fn drop_frames(&mut self, frames: usize) {
        self.report.frames.read += frames as u64;
        self.report.frames.dropped += frames as u64;
    }
}
