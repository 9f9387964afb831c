//! A 2-D recurrence from all four corners: each pixel's city-block distance to the nearest ink.
//!
//! A multi-dimensional LSTM has the same form, with a network as the cell.

use trainyard_seq::{Direction, Error, SeqBuffer};

fn main() -> Result<(), Error> {
    let mut distances = SeqBuffer::filled(&[5, 9], 1, u32::MAX)?;
    distances[[1, 2]][0] = 0;
    distances[[3, 7]][0] = 0;

    for directions in Direction::all(distances.ndim()) {
        distances.par_recur(&directions, |_, predecessors, frame| {
            for neighbour in predecessors.iter().flatten() {
                frame[0] = frame[0].min(neighbour[0].saturating_add(1));
            }
        })?;
    }

    for row in distances.as_slice().chunks(9) {
        println!("{row:?}");
    }
    Ok(())
}
