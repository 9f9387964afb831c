//! Frames on a grid of any number of axes, and the ways to walk it.

mod buffer;
mod recur;
mod scan;
mod wavefront;

pub use buffer::SeqBuffer;
pub use recur::Predecessors;
pub use scan::{Cursor, Direction, Point, Scan};
pub use wavefront::Wavefront;
