//! What the checker found, as data and in words.

use std::fmt;

use warpsmith_cpu::{Bug, Finding, Witness};

use super::{Action, Options};
use crate::launch::Geometry;
use crate::{Error, ErrorKind};

/// The details of a bug that the checker found. [`Error::kind`] says which kind of bug it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The kernel's path below its module.
    pub kernel: String,
    /// The element that the threads race on, or that the first reads or spins on.
    pub element: Option<Element>,
    /// In a race, the thread whose access ran first. Otherwise, the one that reads or waits.
    pub first: Thread,
    /// The other thread, if the bug has one.
    pub second: Option<Thread>,
}

/// An element of a buffer or of shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// The name of the kernel's parameter.
    pub name: String,
    /// The index in the whole parameter, whichever view or cast reached it.
    pub index: usize,
    /// Whether it lies in shared memory.
    pub is_shared: bool,
}

/// One thread's part in a bug.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// The position of the block in the grid.
    pub block: [usize; 3],
    /// The position of the thread in the block.
    pub thread: [usize; 3],
    /// What it did.
    pub action: Action,
    /// Where it did that. A thread that has ended has none, and neither has a read of a slice or an `Each`.
    pub location: Option<Location>,
}

/// A place in a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
}

/// `memory` gives the name of one of the launch's memories, and whether it is shared.
pub(crate) fn explain(
    finding: &Finding,
    kernel: &str,
    geometry: Geometry,
    options: Options,
    memory: impl Fn(usize) -> (String, bool),
) -> Error {
    let position = |index: usize, extent: [u32; 3]| {
        let [width, height, _] = extent.map(|n| n as usize);
        [index % width, index / width % height, index / width / height]
    };
    let thread = |witness: Witness| Thread {
        block: position(witness.block, geometry.grid),
        thread: position(witness.thread, geometry.block),
        action: witness.action,
        location: witness.site.map(|site| Location { file: site.file().into(), line: site.line() }),
    };
    let element = finding.element.map(|(number, index)| {
        let (name, is_shared) = memory(number);
        Element { name, index, is_shared }
    });
    let report = Report {
        kernel: kernel.into(),
        element,
        first: thread(finding.first),
        second: finding.second.map(thread),
    };

    let element = report.element.as_ref().map_or("memory".into(), Element::to_string);
    let (kind, what, fix) = match finding.bug {
        Bug::Race => (ErrorKind::Race, format!("has a race on {element}"), race_fix(finding, options)),
        Bug::UnwrittenRead if report.element.as_ref().is_some_and(|element| !element.is_shared) => (
            ErrorKind::UnwrittenRead,
            format!("reads {element}, which nothing has written"),
            "On a GPU a buffer from `allocate` holds what an earlier one left. Make it with `zeros`, or write it first",
        ),
        Bug::UnwrittenRead => (
            ErrorKind::UnwrittenRead,
            format!("reads {element}, which nothing has written"),
            "On a GPU it holds what an earlier block left. Write it, and call `sync_block` before other threads read it",
        ),
        Bug::Divergence if matches!(report.first.action, Action::Barrier | Action::GridBarrier) => (
            ErrorKind::Divergence,
            "has a barrier that not all threads of the block reach".into(),
            "Move the call out of the branch, and let threads with no work pass it too",
        ),
        Bug::Divergence if report.first.action == Action::Warpgroup => (
            ErrorKind::Divergence,
            "has a product that not all 128 threads of a warpgroup reach".into(),
            "Let four whole warps, of which the first is a multiple of four, make the same call",
        ),
        Bug::Divergence if report.first.action == Action::Cluster => (
            ErrorKind::Divergence,
            "has a meeting of its cluster that not all threads reach".into(),
            "Move the call out of the branch, and let threads with no work pass it too",
        ),
        Bug::Divergence => (
            ErrorKind::Divergence,
            "has a warp operation that not all lanes reach".into(),
            "Move the call out of the branch, and let lanes with no work offer a neutral value",
        ),
        Bug::Deadlock => (
            ErrorKind::Deadlock,
            "would hang, because lanes of one warp wait for each other at different calls".into(),
            "Let every lane reach the warp operation before any waits for the block",
        ),
        Bug::WaitForLaterBlock => (
            ErrorKind::Deadlock,
            format!("would hang on a small device, because it waits on {element} for a later block"),
            "A later block may have no room to start until this one has ended. Wait only for earlier blocks, or \
             use a `GridBarrier`. If the loop does end by itself, raise the checker's \
             `patience`",
        ),
        Bug::EndlessLoop => (
            ErrorKind::Deadlock,
            format!("would hang in a loop that waits on {element}"),
            "Every thread that runs is waiting, so none will change it. A block must not wait for a later one, which \
             may not have room to start. If the loop does end by itself, raise the checker's `patience`",
        ),
        Bug::EndlessPhase { arrivals, bytes } => (
            ErrorKind::Deadlock,
            format!("would hang at the barrier {element}, whose phase {}", lack(arrivals, bytes)),
            "No thread is left to end that phase. Compare the barrier's arrivals with its set-up, the announced bytes \
             with the loads, and the phase that is waited for with the turn",
        ),
        Bug::EarlyBarrier => (
            ErrorKind::Race,
            format!("uses the barrier {element}, which may not be set up yet"),
            "Call `sync_block` after making the barrier, or `meet_cluster` if another block uses it",
        ),
        Bug::Unpublished => (
            ErrorKind::Race,
            format!("may read an old value of {element}, whose write is not published"),
            "Products and stores read by a path of their own. Let each thread that wrote call `publish_tiles`, after \
             any wait for its copies and before the barrier",
        ),
        Bug::EarlySums => (
            ErrorKind::Race,
            "reads an accumulator before the wait for its product".into(),
            "`sums::<PENDING>()` leaves the latest `PENDING` products running, and this is one of them. Lower that number",
        ),
        Bug::MovedSums => (
            ErrorKind::Race,
            "has moved an accumulator while its product was running".into(),
            "The product writes the registers that it started with. Call `sums` or `finish` before the move",
        ),
        Bug::Unfinished => (
            ErrorKind::Race,
            "lets a block end while its shared memory may still be in use".into(),
            match finding.first.action {
                Action::Store => "Call `wait_for_stores::<0>()` before the thread ends",
                Action::Product => "Call `finish` before the threads end",
                _ => "Let a thread of the barrier's block wait for that phase before it ends",
            },
        ),
    };
    let threads: String =
        [&report.first].into_iter().chain(&report.second).map(|t| format!("\n  {t}")).collect();
    let message = format!("kernel `{kernel}` {what}:{threads}\n{fix}. Found with WARPSMITH_DEVICE={options}");
    Error::new(kind, message).with_report(report)
}

/// What keeps a barrier's phase from ending.
fn lack(arrivals: u32, bytes: i64) -> String {
    let arrivals = (arrivals > 0).then(|| format!("lacks {arrivals} of its arrivals"));
    let bytes = match bytes {
        0 => None,
        1.. => Some(format!("lacks {bytes} of the bytes that were announced")),
        _ => Some(format!("has got {} bytes more than were announced", -bytes)),
    };
    Vec::from_iter(arrivals.into_iter().chain(bytes)).join(" and ")
}

/// The advice for a race in which a copy, a load, a store or a product takes part.
fn transfer_fix(earlier: Action, later: Action) -> Option<&'static str> {
    Some(match (earlier, later) {
        (Action::Copy, _) => {
            "The copy may still be under way. Its thread must call `commit_copies` and a `wait_for_copies` that covers it, and then meet other threads at a barrier"
        }
        (Action::Load, _) => {
            "The load may still be under way. Wait for its barrier's phase before using the tile, and refill a tile only after its readers have arrived at a barrier"
        }
        (Action::Store, _) => {
            "The store may still be reading the tile. Its thread must call a `wait_for_stores` that covers it, and then meet other threads at a barrier"
        }
        (Action::Product, _) => {
            "The product may still be reading the tile. Wait for the tile before the product, and for the product before the barrier that lets the tile be refilled"
        }
        (_, Action::Load) => {
            "The load refills a tile that may still be in use. Wait for the load's barrier before using the tile, and refill it only after its users have arrived at a barrier"
        }
        (_, Action::Store | Action::Product) => {
            "Let each thread that wrote the tile call `publish_tiles`, and then meet the thread that starts this at a barrier"
        }
        _ => return None,
    })
}

fn race_fix(finding: &Finding, options: Options) -> &'static str {
    let (a, b) = (finding.first, finding.second.unwrap_or(finding.first));
    if let Some(fix) = transfer_fix(a.action, b.action) {
        return fix;
    }
    let plain =
        [a, b].iter().filter(|witness| matches!(witness.action, Action::Read | Action::Write)).count();
    let is_for_block = |action| matches!(action, Action::BlockAtomicRead | Action::BlockAtomicWrite);
    let has_narrow_scope = a.block != b.block && (is_for_block(a.action) || is_for_block(b.action));
    match plain {
        0 if !has_narrow_scope => {
            "Atomics of different sizes on the same bytes race. Use one type for both, or order them with a barrier or a release and an acquire"
        }
        0 => "`Scope::Block` is too narrow for an element that several blocks use. Leave out `.scope(..)`",
        1 => {
            "An atomic is safe only against other atomics. Make both accesses atomic, or order them with a barrier or a release and an acquire"
        }
        _ if a.block != b.block => {
            "`sync_block` does not order two blocks. Use atomics, two launches, a `GridBarrier`, or a release and an acquire with `Scope::Device`"
        }
        _ if a.thread / options.warp_size == b.thread / options.warp_size => {
            "The lanes of a warp do not run in step. Put `sync_warp` or `sync_block` between the accesses, or use atomics"
        }
        _ => "Put `sync_block` between the accesses, or use atomics",
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}[{}]` in {} memory",
            self.name,
            self.index,
            if self.is_shared { "shared" } else { "global" }
        )
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {:?} of block {:?} {}", self.thread, self.block, self.action)?;
        self.location.as_ref().map_or(Ok(()), |location| write!(f, " at {location}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
