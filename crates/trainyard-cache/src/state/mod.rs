//! The saved position of an epoch.

mod history;
mod v1;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trainyard_base::saved::{self, ByName, Stored};

use self::history::MAX_CHANGES;
pub(crate) use self::history::Stage;
use crate::batches::Place;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::params::MAX_FRAMES;
use crate::reader::Outline;
use crate::{Account, Layout, Params, SequenceParams, Worker};

/// All that is needed to go on after a batch: a few hundred bytes, some 70 more for each change
/// of settings within the epoch, and no frames.
///
/// It serialises with serde and is checked when loaded. That of any one rank serves all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State(pub(crate) Saved);

/// It is saved by name, so a new field, here or in a type below, needs only a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub epoch: u64,
    /// Since the last change of settings, like the account.
    pub steps: u64,
    pub account: Account,
    pub source: Outline,
    pub layout: Option<Layout>,
    /// Of the data that resuming reads again.
    pub digest: Digest,
    pub kind: Kind,
    /// Whether ranks share each step of sequences, and keep the turns of rejected frames. Those of
    /// version 1 did neither, and go on in their way until the epoch ends or the settings change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lockstep: bool,
    /// Rejected frames lost their turns even so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_adrift: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub worker: Option<Worker>,
    /// The runs of frames that each rank has.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub runs: usize,
    /// The steps of each worker, if this is the state of them all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub joined: Vec<u64>,
    /// What was served under earlier settings: of the epoch or, without lengths, of the pool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<Stage>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_steps: u64,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn one() -> usize {
    1
}

fn is_one(count: &usize) -> bool {
    *count == 1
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
    /// Its size, if it was begun under other settings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frames: Option<usize>,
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
        self.0.earlier_steps + self.0.steps
    }

    /// Whether its source declared its lengths, as the one that resumes must then do.
    pub fn has_lengths(&self) -> bool {
        self.0.source.frames.is_some()
    }

    /// The saving rank's account as of its last batch, since the last change of settings.
    pub fn account(&self) -> Account {
        self.0.account
    }
}

impl Saved {
    pub fn start(epoch: u64, source: Outline, kind: Kind, worker: Option<Worker>) -> Self {
        let (Kind::Frames(Params { shard, .. }, _)
        | Kind::Sequences(SequenceParams { shard, .. }, _)) = kind;
        Self {
            epoch,
            steps: 0,
            account: Account::default(),
            source,
            layout: None,
            digest: Digest::default(),
            kind,
            lockstep: shard.world_size > 1 || worker.is_some(),
            is_adrift: false,
            worker,
            runs: 1,
            joined: Vec::new(),
            history: Vec::new(),
            earlier_steps: 0,
        }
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
        let (stage, number, start) = match saved.kind {
            Kind::Frames(params, fill) => {
                params.check()?;
                let turns = account.served.saturating_add(account.rejected);
                require(fill.served as u64 <= turns, "one fill served more than all")?;
                let frames = fill.frames.unwrap_or(MAX_FRAMES);
                (
                    saved.stage(params.shard, params.batch_size, frames),
                    fill.number,
                    fill.start.position,
                )
            }
            Kind::Sequences(params, pool) => {
                params.check()?;
                require((pool.step as u64) < Account::LIMIT, "a count is out of range")?;
                (saved.stage(params.shard, params.max_frames, params.pool_frames), 0, pool.start)
            }
        };
        saved.history.iter().chain([&stage]).try_for_each(Stage::check)?;
        require(saved.history.len() <= MAX_CHANGES, "it has too many changes")?;
        saved.worker.map_or(Ok(()), Worker::check)?;
        let counts = [steps, saved.earlier_steps, account.read, number, start as u64];
        require(counts.iter().all(|&count| count < Account::LIMIT), "a count is out of range")?;
        let most = steps.saturating_mul(MAX_FRAMES as u64);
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
        saved::write_second::<v1::State, S>(&ByName(&self.0), serializer)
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
