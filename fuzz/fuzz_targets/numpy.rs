//! npy files and npz archives.

#![no_main]

use trainyard_fuzz::{Outcome, input, table, written};
use trainyard_io::{npy, sequences};

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [Vec<u8>; 4] {
    let frames = table(3, 2);
    [
        written(|path| Ok(npy::write(path, frames.view())?)),
        written(|path| Ok(npy::write(path, frames.mapv(|value| value as f32).t())?)),
        written(|path| Ok(npy::write(path, ndarray::array![1_i32, 2].view())?)),
        written(|path| {
            let mut archive = ndarray_npy::NpzWriter::new_compressed(std::fs::File::create(path)?);
            archive.add_array("a", &frames)?;
            Ok(archive.finish().map(drop)?)
        }),
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let _ = npy::read::<f64>(input(bytes)?).map(|array| array.sum());
    let _ = sequences::int_vectors(input(bytes)?).map(Iterator::count);
    for entry in sequences::matrices::<f32>(input(bytes)?)? {
        entry?.1.sum();
    }
    Ok(())
}
