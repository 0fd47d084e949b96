//! What the checker reports. The runtime adds the names and the words.

use super::Checker;
use super::stamp::Stamp;
use crate::launch::Fault;
use crate::state::Site;

/// What a thread did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It read with `get`.
    Read,
    /// It wrote with `set`.
    Write,
    /// It made an atomic load, or a `compare_exchange` that failed.
    AtomicRead,
    /// It made any other atomic operation.
    AtomicWrite,
    /// It made an `AtomicRead` of global memory with `Scope::Block`.
    BlockAtomicRead,
    /// It made an `AtomicWrite` to global memory with `Scope::Block`.
    BlockAtomicWrite,
    /// It waits for its block.
    Barrier,
    /// It waits for all the blocks of its launch.
    GridBarrier,
    /// It waits for its warp.
    WarpOperation,
    /// It has returned from the kernel.
    End,
    /// It started a `copy_async`.
    Copy,
    /// It started to load a tile through a tensor map.
    Load,
    /// It started to store a tile through a tensor map.
    Store,
    /// It started a product in an `Accumulator`.
    Product,
    /// It used an `Accumulator`.
    Sums,
    /// It arrived at a `Barrier` or a `NamedBarrier`.
    Arrival,
    /// It waits at a `Barrier` or a `NamedBarrier`.
    Phase,
    /// It waits for its warpgroup to start a product.
    Warpgroup,
    /// It waits for its cluster.
    Cluster,
}

/// What follows the thread in a sentence.
impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicRead => "reads atomically",
            Self::AtomicWrite => "writes atomically",
            Self::BlockAtomicRead => "reads atomically, for its block only,",
            Self::BlockAtomicWrite => "writes atomically, for its block only,",
            Self::Barrier => "waits for its block",
            Self::GridBarrier => "waits for the whole grid",
            Self::WarpOperation => "waits for its warp",
            Self::End => "has ended",
            Self::Copy => "starts a copy",
            Self::Load => "starts a load",
            Self::Store => "starts a store",
            Self::Product => "starts a product",
            Self::Sums => "uses the accumulator",
            Self::Arrival => "arrives at a barrier",
            Self::Phase => "waits at a barrier",
            Self::Warpgroup => "waits for its warpgroup",
            Self::Cluster => "waits for its cluster",
        })
    }
}

/// The kinds of bug.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bug {
    /// Nothing orders two accesses that conflict.
    Race,
    /// The first thread waits where the second never comes.
    Divergence,
    /// The thread read memory that nothing had written.
    UnwrittenRead,
    /// The first thread waits for its warp, and a lane of that for the block.
    Deadlock,
    /// The first thread spins, and no thread will release it.
    EndlessLoop,
    /// The first thread spins until a block runs that had not started.
    WaitForLaterBlock,
    /// The first thread waits for a phase of a `Barrier`, and no thread is left to end it.
    EndlessPhase {
        /// The arrivals that the phase lacks.
        arrivals: u32,
        /// The bytes that were announced to it, less those that have landed.
        bytes: i64,
    },
    /// The thread uses a `Barrier`, and nothing orders the set-up before that.
    EarlyBarrier,
    /// The second thread's store or product reads what the first has written and not published.
    Unpublished,
    /// The thread reads sums for whose product it has not waited.
    EarlySums,
    /// The thread has moved an accumulator since it started a product there.
    MovedSums,
    /// A block can end before something that the thread has started is done with that block.
    Unfinished,
}

/// A bug, and the threads in it.
pub struct Finding {
    /// What is wrong.
    pub bug: Bug,
    /// In a race, the earlier access.
    pub first: Witness,
    /// The other thread.
    pub second: Option<Witness>,
    /// A place in `Check::memories`, and an index there.
    pub element: Option<(usize, usize)>,
}

/// One thread's part in a bug.
#[derive(Clone, Copy)]
pub struct Witness {
    /// Counted along x, then y, then z.
    pub block: usize,
    /// Counted likewise.
    pub thread: usize,
    /// What it did.
    pub action: Action,
    /// Where, if that is known.
    pub site: Option<Site>,
}

impl From<Finding> for Fault {
    fn from(finding: Finding) -> Self {
        Self::Found(Box::new(finding))
    }
}

impl Checker {
    pub(super) fn witness(&self, stamp: Stamp) -> Witness {
        Witness {
            block: self.order.block_of(stamp),
            thread: stamp.thread(),
            action: stamp.action(),
            site: self.sites.get(stamp.site()),
        }
    }

    /// A read of an unwritten element of a buffer, or of the running block's shared memory.
    ///
    /// It is reported only at the next barrier, because until then a write can turn it into a race, whose report
    /// names the line that came too late.
    pub(super) fn unwritten_read(&self) -> Option<Fault> {
        self.arrays.iter().chain(&self.buffers).find_map(|array| {
            let (index, stamp) = array.unwritten_read?;
            let element = Some((array.number, index));
            Some(
                Finding { bug: Bug::UnwrittenRead, first: self.witness(stamp), second: None, element }.into(),
            )
        })
    }
}
