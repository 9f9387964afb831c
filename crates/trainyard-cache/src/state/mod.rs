//! The saved position of an epoch.

mod v1;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trainyard_base::saved::{self, ByName, Stored};

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::reader::Outline;
use crate::share::Place;
use crate::{Account, Layout, Params, SequenceParams};

/// All that is needed to go on after a batch: a few hundred bytes, and no frames.
///
/// It serialises with serde and is checked when loaded. Each rank saves its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State(pub(crate) Saved);

/// It is saved by name, so a new field, here or in a type below, needs only a default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub epoch: u64,
    pub steps: u64,
    pub account: Account,
    pub source: Outline,
    pub layout: Option<Layout>,
    /// Of the data that resuming reads again.
    pub digest: Digest,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Frames(Params, FillMark),
    Sequences(SequenceParams, PoolMark),
}

/// The fill from which the last batch ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FillMark {
    pub number: u64,
    pub start: Place,
    /// Errors reported while it was read, which resuming does not report again.
    pub errors: u64,
    pub served: usize,
}

/// The last batch of sequences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PoolMark {
    /// The position at which its plan begins.
    pub start: usize,
    /// Its number in that plan.
    pub step: usize,
    /// Errors reported while it was built, which resuming does not report again.
    pub errors: u64,
}

impl State {
    /// The epoch that this state is in. Resuming ends with that epoch; start the next as usual.
    pub fn epoch(&self) -> u64 {
        self.0.epoch
    }

    /// Batches served in this epoch.
    pub fn steps(&self) -> u64 {
        self.0.steps
    }

    /// The account as of the last of them.
    pub fn account(&self) -> Account {
        self.0.account
    }
}

impl Saved {
    pub fn start(epoch: u64, source: Outline, kind: Kind) -> Self {
        let (account, digest) = Default::default();
        Self { epoch, steps: 0, account, source, layout: None, digest, kind }
    }

    pub fn wrong_kind(&self) -> Error {
        let (saved, given) = match self.kind {
            Kind::Frames(..) => ("frames", "sequences"),
            Kind::Sequences(..) => ("sequences", "frames"),
        };
        Error::SettingsChanged { name: "batches", saved: saved.into(), given: given.into() }
    }

    /// Compares the digest of what was read again.
    pub fn check_digest(&self, digest: Digest) -> Result<()> {
        if digest == self.digest {
            return Ok(());
        }
        Err(Error::SourceChanged { difference: "the keys, lengths or values read again differ" })
    }
}

pub(crate) fn require(holds: bool, reason: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::DamagedState { reason }) }
}

impl TryFrom<Saved> for State {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let Saved { steps, account, .. } = saved;
        require(account.adds_up(), "its account does not add up")?;
        let (most_per_step, number, start) = match saved.kind {
            Kind::Frames(params, fill) => {
                params.check()?;
                require(fill.served as u64 <= account.served, "one fill served more than all")?;
                (params.batch_size, fill.number, fill.start.position)
            }
            Kind::Sequences(params, pool) => {
                params.check()?;
                (params.max_frames, pool.step as u64, pool.start)
            }
        };
        let counts = [steps, account.read, number, start as u64];
        require(counts.iter().all(|&count| count < Account::LIMIT), "a count is out of range")?;
        let most = steps.saturating_mul(most_per_step as u64);
        require(account.served <= most, "it served more frames than its batches hold")?;
        require(saved.layout.is_none_or(|layout| layout.fits(1, 1)), "its frames are too wide")?;
        Ok(Self(saved))
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        saved::write_second::<v1::State, S>(&ByName(self.0), serializer)
    }
}

impl<'de> Deserialize<'de> for State {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = if deserializer.is_human_readable() {
            ByName::<Saved>::deserialize(deserializer)?.0
        } else {
            match Stored::<v1::State, ByName<Saved>>::deserialize(deserializer)? {
                Stored::First(state) => state.into(),
                Stored::Second(ByName(saved)) => saved,
            }
        };
        saved.try_into().map_err(serde::de::Error::custom)
    }
}
