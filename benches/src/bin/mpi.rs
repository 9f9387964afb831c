//! Fits the `dense` workload under `mpirun`, each rank holding only its own rows.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Seek, SeekFrom};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use bytemuck::Pod;
use ndarray::{Array1, ArrayView2};
use ndarray_npy::read_npy;
use trainyard_benches::{Cost, inputs, peak_memory};
use trainyard_boost::{Dataset, Objective, Params, Training};
use trainyard_mpi::{Cluster, World};

const COLUMNS: usize = 28;

/// `count` values of a row-major npy file, which `after` more values follow.
fn read_part<T: Pod>(name: &str, count: usize, after: usize) -> Result<Vec<T>> {
    let mut file = File::open(inputs().join("trees/dense").join(name))?;
    file.seek(SeekFrom::End(-i64::try_from((count + after) * size_of::<T>())?))?;
    let mut values = vec![T::zeroed(); count];
    file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn fit(world: &World) -> Result<()> {
    let total = read_npy::<_, Array1<f64>>(inputs().join("trees/dense/train_y.npy"))?.len();
    let [start, end] = [0, 1].map(|next| total * (world.rank() + next) / world.size());
    let (rows, after) = (end - start, total - end);
    let values = read_part::<f32>("train_x.npy", rows * COLUMNS, after * COLUMNS)?;
    let labels = read_part::<f64>("train_y.npy", rows, after)?;
    let data = Dataset::new(ArrayView2::from_shape((rows, COLUMNS), &values)?, &labels);
    let mut params = Params { objective: Objective::Binary, ..Params::default() };
    params.tree.max_leaves = 63;

    let mut traffic = Vec::new();
    let training = Training::new(&params).cluster(world).on_round(|_| {
        traffic.push(world.traffic());
        std::ops::ControlFlow::Continue(())
    });
    // Returns once every rank has its rows.
    world.sum(&mut [0]);
    let clock = Instant::now();
    let model = training.fit(data)?.model;
    let seconds = clock.elapsed().as_secs_f64();

    // The whole process counts: its rows, its bins and MPI's own buffers.
    let bytes = world.exchange(&peak_memory())?.into_iter().max().flatten();
    if let (0, [first, .., last]) = (world.rank(), &traffic[..]) {
        let trees = traffic.len() as u64 - 1;
        let (size, calls) =
            ((last.bytes - first.bytes) / trees, (last.calls - first.calls) / trees);
        println!(
            "a tree sends {size} bytes in {calls} calls; the set-up {}",
            first.bytes.saturating_sub(size)
        );
        let mut hasher = DefaultHasher::new();
        model.to_lightgbm()?.hash(&mut hasher);
        Cost { seconds, bytes }.report("fit", format!("model {:x}", hasher.finish() >> 32));
    }
    Ok(())
}

fn main() -> ExitCode {
    trainyard_mpi::run(fit)
}
