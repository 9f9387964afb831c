//! The settings of an epoch, and where it starts.

use pyo3::prelude::*;
use trainyard_cache::{Capacity, Context, Params, SequenceParams, Shard, State};
use trainyard_seq::Layout;

use crate::arrays::whole;
use crate::error::{Error, Result};

pub enum Settings {
    Frames {
        params: Params,
        origins: bool,
    },
    /// Without a layout, the sequences lie end to end.
    Sequences {
        params: SequenceParams,
        layout: Option<Layout>,
    },
}

impl Settings {
    pub fn new(settings: &Bound<PyAny>, shard: Shard) -> Result<Self> {
        let (size, flag) = (|name| number(settings, name), |name| flag(settings, name));
        if settings.contains("max_frames")? {
            let params = sequence_params(settings, shard)?;
            let layout = if flag("batch_first")? { Layout::BatchMajor } else { Layout::TimeMajor };
            return Ok(Self::Sequences { params, layout: flag("padded")?.then_some(layout) });
        }
        let params = Params {
            batch_size: size("batch_size")?,
            capacity: Capacity::Frames(size("capacity")?),
            shuffle: flag("shuffle")?,
            seed: number(settings, "seed")?,
            drop_last: flag("drop_last")?,
            context: Context { left: size("context.left")?, right: size("context.right")? },
            shard,
            queue: None,
        };
        Ok(Self::Frames { params, origins: flag("origins")? })
    }
}

pub fn sequence_params(settings: &Bound<PyAny>, shard: Shard) -> Result<SequenceParams> {
    Ok(SequenceParams {
        max_frames: number(settings, "max_frames")?,
        pool_frames: number(settings, "pool_frames")?,
        shuffle: flag(settings, "shuffle")?,
        seed: number(settings, "seed")?,
        shard,
        queue: None,
    })
}

pub fn shard((rank, world_size): &(Bound<PyAny>, Bound<PyAny>)) -> Result<Shard> {
    Ok(Shard { rank: whole(rank, "rank")?, world_size: whole(world_size, "world_size")? })
}

fn number<T: TryFrom<u64>>(settings: &Bound<PyAny>, name: &str) -> Result<T> {
    whole(&settings.get_item(name)?, name)
}

fn flag(settings: &Bound<PyAny>, name: &str) -> PyResult<bool> {
    settings.get_item(name)?.is_truthy()
}

pub enum Start {
    Epoch(u64),
    After(Box<State>),
}

impl Start {
    pub fn new(epoch: u64, position: Option<&str>) -> Result<Self> {
        match position.map(parse_position).transpose()? {
            None => Ok(Self::Epoch(epoch)),
            Some(state) if state.epoch() == epoch => Ok(Self::After(state.into())),
            Some(_) => Err(Error::value("the saved state is damaged: it names two epochs")),
        }
    }
}

pub fn parse_position(text: &str) -> Result<State> {
    let damaged = |cause| Error::value(format!("the saved state is damaged: {cause}"));
    serde_json::from_str(text).map_err(damaged)
}
