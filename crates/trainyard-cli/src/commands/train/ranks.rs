//! What `--mpi` adds: a file for each rank, and rank 0 for all other files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use trainyard_io::Input;
use trainyard_io::snapshot::{self, Kind};
use trainyard_mpi::{Cluster, World};

const RANK: &str = "{rank}";

#[cfg(feature = "mpi")]
pub fn launch(job: impl FnOnce(&World) -> Result<()>) -> Result<()> {
    if trainyard_mpi::run(job) == std::process::ExitCode::SUCCESS {
        return Ok(());
    }
    // The cause has been printed, once for all ranks.
    std::process::exit(1)
}

#[cfg(not(feature = "mpi"))]
pub fn launch(_: impl FnOnce(&World) -> Result<()>) -> Result<()> {
    anyhow::bail!("--mpi needs a build with the feature `mpi`")
}

/// `path` with `rank` in place of `{rank}`, if it has one.
pub fn numbered(path: &Path, rank: usize) -> Option<PathBuf> {
    let text = path.to_str().filter(|text| text.contains(RANK))?;
    Some(text.replace(RANK, &rank.to_string()).into())
}

/// This rank's part of a table, if the table is in parts.
pub fn part(table: &Path, world: &World) -> Result<Option<PathBuf>> {
    let size = world.size();
    if let Some(surplus) = numbered(table, size).filter(|path| path.exists()) {
        anyhow::bail!("{}: no rank would read this part; there are {size}", surplus.display());
    }
    Ok(numbered(table, world.rank()))
}

pub fn training_part(table: &Path, world: &World) -> Result<PathBuf> {
    let whole = (world.size() == 1).then(|| table.into());
    part(table, world)?.or(whole).with_context(|| {
        format!("{}: each rank needs its own rows; put {RANK} in the name", table.display())
    })
}

/// What rank 0 loads, on every rank, so that the ranks need share no disk.
pub fn from_first<T: Serialize + DeserializeOwned>(
    world: &World,
    kind: Kind,
    load: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if world.size() == 1 {
        return load();
    }
    let ours = if world.rank() == 0 { snapshot::to_bytes(kind, &load()?)? } else { Vec::new() };
    Ok(snapshot::load(Input::from_bytes("rank 0", world.gather(&ours).swap_remove(0))?, kind)?)
}
