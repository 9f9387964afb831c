//! The true lengths of padded scores.

use std::collections::HashMap;
use std::path::PathBuf;

use trainyard_io::sequences::Source;

use crate::{Error, Result};

#[derive(Debug)]
pub struct Lengths {
    path: PathBuf,
    lengths: Vec<usize>,
    /// The place of each id's length. An npy file has no ids, and is matched by position.
    ids: Option<HashMap<String, usize>>,
}

impl Lengths {
    pub fn read(source: Source) -> Result<Self> {
        let (path, has_ids) = (source.path().to_owned(), !source.is_npy());
        let (mut lengths, mut ids) = (Vec::new(), HashMap::new());
        for entry in source.integers()? {
            let (id, length) = entry?;
            let Ok(frames) = usize::try_from(length) else {
                return Err(Error::NegativeLength { length }.in_entry(&path, &id));
            };
            if ids.contains_key(&id) {
                return Err(Error::DuplicateId.in_entry(&path, &id));
            }
            ids.insert(id, lengths.len());
            lengths.push(frames);
        }
        Ok(Self { path, lengths, ids: has_ids.then_some(ids) })
    }

    /// The length of the scores at `index`, which are called `id`.
    pub fn find(&self, index: usize, id: &str) -> Result<usize> {
        let place = match &self.ids {
            Some(ids) => ids.get(id).copied(),
            None => Some(index),
        };
        let length = place.and_then(|place| self.lengths.get(place));
        length.copied().ok_or_else(|| Error::NoLength { path: self.path.clone() })
    }

    /// Without ids, a surplus shows that the lengths belong to other scores.
    pub fn check_count(&self, utterances: usize) -> Result<()> {
        let found = self.lengths.len();
        if self.ids.is_none() && found != utterances {
            let error = Error::CountMismatch { found, what: "lengths", utterances };
            return Err(error.in_file(&self.path));
        }
        Ok(())
    }
}
