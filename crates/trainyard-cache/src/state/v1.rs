//! The first binary layout of a state. Never change these types: users' files hold their fields by
//! position and their variants by index.

use serde::Deserialize;
use serde::de::SeqAccess;
use trainyard_base::saved::{FirstLayout, next};

use crate::digest::Digest;

#[derive(Deserialize)]
pub(super) struct State {
    epoch: u64,
    steps: u64,
    account: Account,
    source: Outline,
    layout: Option<Layout>,
    digest: u64,
    kind: Kind,
}

#[derive(Deserialize)]
struct Account {
    read: u64,
    served: u64,
    dropped: u64,
    rejected: u64,
    held: u64,
}

#[derive(Deserialize)]
struct Outline {
    indexed: bool,
    count: Option<usize>,
    frames: Option<u64>,
    lengths: u64,
}

#[derive(Deserialize)]
struct Layout {
    features: usize,
    targets: usize,
    weighted: bool,
}

#[derive(Deserialize)]
enum Kind {
    Frames(Params, FillMark),
    Sequences(SequenceParams, PoolMark),
}

#[derive(Deserialize)]
struct Params {
    batch_size: usize,
    capacity: Capacity,
    shuffle: bool,
    seed: u64,
    drop_last: bool,
    context: Context,
    shard: Shard,
    queue: Option<usize>,
}

#[derive(Deserialize)]
enum Capacity {
    Frames(usize),
    Bytes(usize),
}

#[derive(Deserialize)]
struct Context {
    left: usize,
    right: usize,
}

#[derive(Deserialize)]
struct Shard {
    rank: usize,
    world_size: usize,
}

#[derive(Deserialize)]
struct FillMark {
    number: u64,
    start: Place,
    errors: u64,
    served: usize,
}

#[derive(Deserialize)]
struct Place {
    position: usize,
    frame: usize,
}

#[derive(Deserialize)]
struct SequenceParams {
    max_frames: usize,
    pool_frames: usize,
    shuffle: bool,
    seed: u64,
    shard: Shard,
    queue: Option<usize>,
}

#[derive(Deserialize)]
struct PoolMark {
    start: usize,
    step: usize,
    errors: u64,
}

impl FirstLayout for State {
    const FIELDS: &[&str] = &["epoch", "steps", "account", "source", "layout", "digest", "kind"];
    type Head = u64;

    /// Any number may be an epoch, even the largest, so this is one that nobody would choose.
    fn mark() -> u64 {
        0xd1c3_57a7_e5e9_0b6f
    }

    fn read_rest<'de, A: SeqAccess<'de>>(epoch: u64, rest: &mut A) -> Result<Self, A::Error> {
        Ok(Self {
            epoch,
            steps: next(rest)?,
            account: next(rest)?,
            source: next(rest)?,
            layout: next(rest)?,
            digest: next(rest)?,
            kind: next(rest)?,
        })
    }
}

impl From<State> for super::Saved {
    fn from(saved: State) -> Self {
        let kind = match saved.kind {
            Kind::Frames(params, fill) => super::Kind::Frames(params.into(), fill.into()),
            Kind::Sequences(params, pool) => super::Kind::Sequences(params.into(), pool.into()),
        };
        Self {
            steps: saved.steps,
            account: saved.account.into(),
            layout: saved.layout.map(Into::into),
            digest: Digest(saved.digest),
            lockstep: false,
            ..Self::start(saved.epoch, saved.source.into(), kind, None)
        }
    }
}

impl From<Account> for crate::Account {
    fn from(saved: Account) -> Self {
        Self {
            read: saved.read,
            served: saved.served,
            dropped: saved.dropped,
            rejected: saved.rejected,
            held: saved.held,
        }
    }
}

impl From<Outline> for crate::reader::Outline {
    fn from(saved: Outline) -> Self {
        Self {
            indexed: saved.indexed,
            count: saved.count,
            frames: saved.frames,
            lengths: Digest(saved.lengths),
        }
    }
}

impl From<Layout> for crate::Layout {
    fn from(saved: Layout) -> Self {
        Self { features: saved.features, targets: saved.targets, weighted: saved.weighted }
    }
}

impl From<Params> for crate::Params {
    fn from(saved: Params) -> Self {
        Self {
            batch_size: saved.batch_size,
            capacity: match saved.capacity {
                Capacity::Frames(frames) => crate::Capacity::Frames(frames),
                Capacity::Bytes(bytes) => crate::Capacity::Bytes(bytes),
            },
            shuffle: saved.shuffle,
            seed: saved.seed,
            drop_last: saved.drop_last,
            context: crate::Context { left: saved.context.left, right: saved.context.right },
            shard: saved.shard.into(),
            queue: saved.queue,
        }
    }
}

impl From<Shard> for crate::Shard {
    fn from(saved: Shard) -> Self {
        Self { rank: saved.rank, world_size: saved.world_size }
    }
}

impl From<FillMark> for super::FillMark {
    fn from(saved: FillMark) -> Self {
        Self {
            number: saved.number,
            start: super::Place { position: saved.start.position, frame: saved.start.frame },
            errors: saved.errors,
            served: saved.served,
            frames: None,
        }
    }
}

impl From<SequenceParams> for crate::SequenceParams {
    fn from(saved: SequenceParams) -> Self {
        Self {
            max_frames: saved.max_frames,
            pool_frames: saved.pool_frames,
            shuffle: saved.shuffle,
            seed: saved.seed,
            shard: saved.shard.into(),
            queue: saved.queue,
        }
    }
}

impl From<PoolMark> for super::PoolMark {
    fn from(saved: PoolMark) -> Self {
        Self { start: saved.start, step: saved.step, errors: saved.errors }
    }
}
