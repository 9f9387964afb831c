//! Sums and gathers as MPI's collectives.

use std::sync::{Mutex, MutexGuard};

use mpi::Count;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use trainyard_hist::Cluster;

/// Most bytes in one call, far below what MPI's 32-bit counts can hold.
const PIECE: usize = 1 << 24;

/// MPI's world communicator, which any thread may use in its turn.
#[derive(Debug)]
pub(crate) struct Link {
    rank: usize,
    size: usize,
    /// Room for a copy of what is summed. Holding its lock is the turn to call MPI.
    spare: Mutex<Vec<i64>>,
}

impl Link {
    pub fn new(world: &SimpleCommunicator) -> Self {
        Self { rank: world.rank() as usize, size: world.size() as usize, spare: Mutex::default() }
    }

    fn turn(&self) -> (SimpleCommunicator, MutexGuard<'_, Vec<i64>>) {
        (SimpleCommunicator::world(), self.spare.lock().expect("no call to MPI has panicked"))
    }
}

impl Cluster for Link {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn sum(&self, values: &mut [i64]) {
        let (world, mut ours) = self.turn();
        for piece in values.chunks_mut(PIECE / size_of::<i64>()) {
            piece.clone_into(&mut ours);
            world.all_reduce_into(&ours[..], piece, SystemOperation::sum());
        }
    }

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let (world, _turn) = self.turn();
        gather(&world, bytes)
    }
}

/// Every rank's bytes, of any lengths.
pub(crate) fn gather(ranks: &SimpleCommunicator, bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut lengths = vec![0; ranks.size() as usize];
    ranks.all_gather_into(&bytes.len(), &mut lengths[..]);
    let mut all: Vec<Vec<u8>> = lengths.iter().map(|&length| Vec::with_capacity(length)).collect();
    let step = PIECE.div_ceil(lengths.len());
    for start in (0..lengths.iter().copied().max().unwrap_or(0)).step_by(step) {
        let piece = |length: usize| start.min(length)..(start + step).min(length);
        let (mut counts, mut offsets, mut total) = (Vec::new(), Vec::new(), 0);
        for &length in &lengths {
            offsets.push(total as Count);
            counts.push(piece(length).len() as Count);
            total += piece(length).len();
        }
        let mut joined = vec![0u8; total];
        let mut parts = PartitionMut::new(&mut joined[..], &counts[..], &offsets[..]);
        ranks.all_gather_varcount_into(&bytes[piece(bytes.len())], &mut parts);
        for ((theirs, offset), count) in all.iter_mut().zip(offsets).zip(counts) {
            theirs.extend_from_slice(&joined[offset as usize..][..count as usize]);
        }
    }
    all
}
