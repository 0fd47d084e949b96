//! The process's pool of fiber stacks.

use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use corosensei::stack::{DefaultStack, Stack, StackPointer};

/// A GPU thread's local memory ends here too. Only the pages that a thread touches take memory.
const STACK_BYTES: usize = 512 << 10;

/// A stack and its guard page are two mappings, and Linux allows a process 65,530 by default.
const MOST_STACKS: usize = 24 << 10;

/// A guarded stack whose top is moved down a little, so that the tops do not share a few cache sets.
pub(super) struct FiberStack {
    memory: DefaultStack,
    stagger: usize,
}

struct Pool {
    idle: Vec<FiberStack>,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), lent: 0 });
static RETURNED: Condvar = Condvar::new();

/// The stacks that one worker has borrowed.
#[derive(Default)]
pub(super) struct Stacks {
    idle: Vec<FiberStack>,
    borrowed: usize,
}

impl Stacks {
    /// Takes a stack. When this worker has none left it borrows `more`, all at once, so that no two
    /// workers wait for each other's.
    #[inline]
    pub fn take(&mut self, more: usize) -> io::Result<FiberStack> {
        match self.idle.pop() {
            Some(stack) => Ok(stack),
            None => self.borrow(more).and_then(|()| self.take(more)),
        }
    }

    #[inline]
    pub fn put_back(&mut self, stack: FiberStack) {
        self.idle.push(stack);
    }

    #[cold]
    fn borrow(&mut self, count: usize) -> io::Result<()> {
        let pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = |pool: &mut Pool| count > 1 && pool.lent + count > MOST_STACKS;
        let mut pool = RETURNED.wait_while(pool, is_full).unwrap_or_else(PoisonError::into_inner);
        let kept = pool.idle.len().saturating_sub(count);
        self.idle.extend(pool.idle.drain(kept..));
        pool.lent += count;
        self.borrowed += count;
        drop(pool);
        while self.idle.len() < count {
            // Unoptimised frames nearly fill a page, and would spill into a second.
            let stagger = if cfg!(debug_assertions) { 0 } else { self.idle.len() % 32 * 64 };
            self.idle.push(FiberStack { memory: DefaultStack::new(STACK_BYTES)?, stagger });
        }
        Ok(())
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        pool.idle.append(&mut self.idle);
        pool.lent -= self.borrowed;
        RETURNED.notify_all();
    }
}

// SAFETY: this is the guarded `DefaultStack` less a few aligned bytes at its top.
unsafe impl Stack for FiberStack {
    #[inline]
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.stagger).expect("a stack lies above address 0")
    }

    #[inline]
    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory.update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}
