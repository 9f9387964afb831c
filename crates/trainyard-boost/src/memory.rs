//! Asks for memory in ways that can fail. A plain allocation that fails ends the process.

use crate::model::{Error, Tree};

/// Zeros for each of `rows` times `outputs`. Pages are not touched until they are used.
pub(crate) fn zeros<T: bytemuck::Zeroable>(
    what: &str,
    rows: usize,
    outputs: usize,
) -> Result<Vec<T>, Error> {
    let count = rows.saturating_mul(outputs);
    bytemuck::allocation::try_zeroed_vec(count).map_err(|()| Error::OutOfMemory {
        what: format!("the {what} of {rows} rows times {outputs} outputs"),
        bytes: count.saturating_mul(size_of::<T>()),
    })
}

/// Less than this is not worth asking about.
pub(crate) const SMALL_BYTES: usize = 16 << 20;

/// Fails unless there is room for `bytes` more. This guards what is made of many small
/// allocations, such as trees, which cannot fail one by one.
pub(crate) fn check_room(what: impl FnOnce() -> String, bytes: usize) -> Result<(), Error> {
    if bytes < SMALL_BYTES {
        return Ok(());
    }
    let mut room = Vec::<u8>::new();
    let outcome = room.try_reserve_exact(bytes);
    // The compiler would remove an allocation that nothing uses, and take it to succeed.
    std::hint::black_box(&room);
    outcome.map_err(|_| Error::OutOfMemory { what: what(), bytes })
}

/// About what these trees take in a model, with their layout for prediction.
pub(crate) fn bytes_of(trees: &[Tree]) -> usize {
    let of_tree =
        |tree: &Tree| size_of::<Tree>() + size_of_val(tree.nodes()) + size_of_val(tree.leaves());
    2 * trees.iter().map(of_tree).sum::<usize>()
}

/// Watches a model grow, and stops it while there is still room to stop.
pub(crate) struct Growth {
    bytes: usize,
    /// The size up to which there is known to be room.
    checked: usize,
}

impl Growth {
    pub fn new(trees: &[Tree]) -> Self {
        Self { bytes: bytes_of(trees), checked: SMALL_BYTES }
    }

    /// Counts a tree, and says whether [`Growth::check`] is due. All ranks get the same answer.
    pub fn add(&mut self, tree: &Tree) -> bool {
        self.bytes += bytes_of(std::slice::from_ref(tree));
        self.bytes > self.checked
    }

    /// Asks for the model's size again: an eighth to grow by, and the rest for the vectors that
    /// double and for saving it.
    pub fn check(&mut self, trees: usize) -> Result<(), Error> {
        self.checked = self.bytes + self.bytes / 8;
        check_room(|| format!("a model of more than {trees} trees"), self.bytes)
    }
}
