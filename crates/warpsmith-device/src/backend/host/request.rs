//! What the building blocks in `tensor` ask of the scheduler, in place of their instructions.

use core::ops::Range;
use core::panic::Location;

/// One of those requests. Barriers and tiles are named by their offsets in a block's shared memory, and a `rank` of `None`
/// means the running block.
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum Request<'a> {
    /// Makes a barrier that takes `arrivals` in each phase.
    SetUp { barrier: u32, arrivals: u32 },
    /// Arrives and announces `bytes`. The answer is the phase that the arrival counts for.
    Arrive { barrier: u32, rank: Option<usize>, bytes: u32 },
    /// Waits until the barrier's current phase has another lowest bit than `phase`.
    Wait { barrier: u32, phase: u32 },
    /// Writes `bytes` at `to`, and counts them at the barrier.
    Load { to: u32, bytes: &'a [u8], barrier: u32, rank: Option<usize> },
    /// Asks for the block's rank in its cluster.
    Rank,
    /// Waits for all the threads of the cluster.
    MeetCluster { orders_memory: bool },
    /// Waits for the warpgroup, after this thread's warp has read these tiles. The product is a group by itself, and the
    /// answer is the checker's number for it.
    Product { tiles: [Range<u32>; 2] },
    /// Tells the checker of something that needs no work on the CPU.
    Note(Note),
}

/// What only the checker needs to know, because copies on the CPU are complete as soon as they start.
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum Note {
    /// `copy_async` has written these bytes.
    Copy(Range<u32>),
    /// The thread's latest copies become a group.
    CommitCopies,
    /// A tensor map's store reads these bytes. It is a group by itself.
    Store(Range<u32>),
    /// The thread waits for its groups of one kind, but for the latest `pending`.
    Await { kind: Group, pending: usize },
    /// The thread calls `publish_tiles`.
    Publish,
    /// The thread reads an accumulator whose latest product has this number.
    ReadSums { product: u32, started: &'static Location<'static> },
    /// The thread uses an accumulator that has moved since its latest product started.
    MovedSums { started: &'static Location<'static> },
}

/// The kinds of work that a thread waits for in groups.
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Group {
    Copies,
    Stores,
    Products,
}

/// Makes a request for the running thread.
#[inline]
#[track_caller]
pub(crate) fn ask(request: Request) -> u32 {
    super::running().0.answer(request)
}

#[inline]
#[track_caller]
pub(crate) fn note(note: Note) {
    ask(Request::Note(note));
}
