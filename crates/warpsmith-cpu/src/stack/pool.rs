//! The process's pool of stacks.
//!
//! The system limits the number of stacks. A block that has started must never wait for one, because the blocks that
//! hold them may be waiting for that block. So a worker reserves all that a block can need before it takes any block.
//! A reservation is only a count: a stack is made when a thread first needs it.

use std::io;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

use super::fiber::Stack;
use super::{LARGE_BYTES, SMALL_BYTES, Trap, has_addresses};

/// A stack and its guard are two mappings, and Linux allows a process 65,530 by default. An eighth is left to others.
static MOST_STACKS: LazyLock<usize> = LazyLock::new(|| {
    let limit = std::fs::read_to_string("/proc/sys/vm/max_map_count").ok();
    let mappings = limit.and_then(|text| text.trim().parse().ok()).unwrap_or(usize::MAX);
    (mappings / 16 * 7).min(1 << 17)
});

/// Whether every stack could be a large one, and still leave as many addresses to the program.
static MAY_ALL_BE_LARGE: LazyLock<bool> =
    LazyLock::new(|| has_addresses(2 * *MOST_STACKS as u64 * LARGE_BYTES as u64));

struct Pool {
    /// The small stacks and the large ones. A large one costs more only because it needs a page table of its own.
    idle: [Vec<Stack>; 2],
    reserved: usize,
    /// How many launches wait for a reservation.
    waiting: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: [Vec::new(), Vec::new()], reserved: 0, waiting: 0 });
static RETURNED: Condvar = Condvar::new();

/// The part that a worker has in its launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It must run the launch, so it waits until other launches leave it enough stacks.
    Launcher,
    /// The launch can do without it.
    Helper,
}

/// One worker's reservation, and the stacks that it has taken. An overflow is caught for as long as this lives.
pub(crate) struct Stacks {
    idle: Vec<Stack>,
    reserved: usize,
    /// How many it has taken from the pool.
    held: usize,
    /// The size of those that it takes from now on.
    bytes: usize,
    /// With the stack on which an overflow is handled.
    trap: Option<(Trap, Stack)>,
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The list in `Pool::idle` for stacks of this size.
fn list_of(bytes: usize) -> usize {
    usize::from(bytes > SMALL_BYTES)
}

/// Helpers leave some stacks, so that a long launch does not keep others from starting.
fn most_for_helpers() -> usize {
    *MOST_STACKS / 8 * 7
}

impl Stacks {
    /// How many workers can each reserve stacks for `threads`.
    pub fn most_workers(threads: usize) -> usize {
        (most_for_helpers() / (threads + 1)).max(1)
    }

    /// The most stacks that the blocks of one launch may hold while they wait at the grid's barrier.
    pub fn most_for_grid() -> usize {
        *MOST_STACKS / 2
    }

    /// Adds to the reservation without waiting, because the blocks that hold it cannot end before more have started.
    pub fn widen(&mut self, threads: usize) {
        pool().reserved += threads;
        self.reserved += threads;
    }

    /// Reserves stacks for `threads` that have started and not ended. A helper gets `None` if too few are left.
    pub fn reserve(threads: usize, has_small_frames: bool, role: Role) -> io::Result<Option<Self>> {
        let (reserved, mut pool) = (threads + 1, pool());
        if role == Role::Helper && (pool.waiting > 0 || pool.reserved + reserved > most_for_helpers()) {
            return Ok(None);
        }
        pool.waiting += 1;
        let is_full = |pool: &mut Pool| pool.reserved > 0 && pool.reserved + reserved > *MOST_STACKS;
        pool = RETURNED.wait_while(pool, is_full).unwrap_or_else(PoisonError::into_inner);
        pool.waiting -= 1;
        pool.reserved += reserved;
        drop(pool);

        let mut stacks = Self { idle: Vec::new(), reserved, held: 0, bytes: SMALL_BYTES, trap: None };
        let for_handler = stacks.take()?;
        // SAFETY: no fiber gets that stack, and the trap is dropped before it.
        stacks.trap = Some((unsafe { Trap::set(&for_handler.room) }, for_handler));
        // All threads that never wait run on the first stack, so it costs little to make that one large.
        stacks.bytes = LARGE_BYTES;
        stacks.borrow()?;
        stacks.bytes = SMALL_BYTES;
        if !has_small_frames {
            stacks.use_large_ones();
        }
        Ok(Some(stacks))
    }

    pub(super) fn use_large_ones(&mut self) {
        if *MAY_ALL_BE_LARGE {
            self.bytes = LARGE_BYTES;
        }
    }

    #[inline]
    pub(super) fn take(&mut self) -> io::Result<Stack> {
        match self.idle.pop() {
            Some(stack) => Ok(stack),
            None => self.borrow().and_then(|()| self.take()),
        }
    }

    #[inline]
    pub(super) fn put_back(&mut self, stack: Stack) {
        self.idle.push(stack);
    }

    /// Takes as many stacks again as it holds if the pool has them, and otherwise makes one.
    #[cold]
    fn borrow(&mut self) -> io::Result<()> {
        let (size, mut pool) = (list_of(self.bytes), pool());
        let wanted = self.held.min(self.reserved.saturating_sub(self.held)).max(1);
        let kept = pool.idle[size].len().saturating_sub(wanted);
        self.idle.extend(pool.idle[size].drain(kept..));
        if self.idle.is_empty() {
            // Idle stacks of the other size count towards the system's limit.
            let unreserved = MOST_STACKS.saturating_sub(pool.reserved);
            pool.idle[1 - size].truncate(unreserved);
            drop(pool);
            self.idle.push(Stack::new(self.bytes, self.held)?);
        }
        self.held += self.idle.len();
        Ok(())
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let for_handler = self.trap.take().map(|(_, stack)| stack);
        self.idle.iter().filter(|stack| stack.room.has_grown()).for_each(|stack| stack.room.shrink());
        let mut pool = pool();
        for stack in self.idle.drain(..).chain(for_handler) {
            pool.idle[list_of(stack.room.bytes)].push(stack);
        }
        pool.reserved -= self.reserved;
        if pool.waiting > 0 {
            RETURNED.notify_all();
        }
    }
}
