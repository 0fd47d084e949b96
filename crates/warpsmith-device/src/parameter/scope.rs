//! The raw arguments of a launch, and one thread's way through them.

use core::cell::Cell;

use crate::backend::{self, Place};
use crate::layout::shared_start;

/// One argument, without its type.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawArg {
    /// The value, or the first element.
    pub start: *mut u8,
    /// The number of elements, or of rows.
    pub len: usize,
    /// The number of elements in a row.
    pub width: usize,
}

/// One thread's run of a kernel. Parameters borrow from it, so that none can outlive the run.
///
/// It hands out the arguments and the shared arrays in order. All its methods are inlined, so each place is a constant.
pub struct Scope {
    pub(super) place: Place,
    next: Cell<*const RawArg>,
    /// Where the shared arrays end that have been handed out.
    shared_end: Cell<usize>,
    /// Where they all end, and a `SharedSlice` starts.
    shared_bytes: usize,
    /// The kernel's barrier of the grid, which must hear of the thread's end.
    #[cfg(warpsmith_gpu)]
    pub(super) barrier: Cell<Option<crate::GridBarrier<'static>>>,
}

#[cfg(warpsmith_gpu)]
impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(barrier) = self.barrier.get() {
            barrier.end();
        }
    }
}

impl Scope {
    /// That of the thread at `place`, in a kernel whose own shared memory has `shared_bytes`.
    #[inline(always)]
    pub fn new(place: Place, args: *const RawArg, shared_bytes: usize) -> Self {
        Self {
            place,
            next: Cell::new(args),
            shared_end: Cell::new(0),
            shared_bytes,
            #[cfg(warpsmith_gpu)]
            barrier: Cell::new(None),
        }
    }

    /// # Safety
    ///
    /// The launch has another argument.
    #[inline(always)]
    pub(crate) unsafe fn next(&self) -> RawArg {
        let own = self.next.get();
        // SAFETY: the caller vouches for the argument, and the address after it is at most the end of the list.
        unsafe {
            self.next.set(own.add(1));
            *own
        }
    }

    /// Whether the checker runs this thread.
    #[cfg(all(not(warpsmith_gpu), feature = "std"))]
    pub(crate) fn is_watched(&self) -> bool {
        self.place.watch().is_on()
    }

    /// The bytes of the next argument, as a number.
    ///
    /// # Safety
    ///
    /// That argument is a value with the size of `T`, which is at most 16 bytes, and without padding.
    #[inline(always)]
    pub unsafe fn tag<T>(&self) -> u128 {
        // SAFETY: passed on from the caller.
        unsafe { super::tag_of(self.next().start.cast::<T>()) }
    }

    /// # Safety
    ///
    /// The kernel's next shared array has this type.
    #[inline(always)]
    pub(super) unsafe fn shared_array<T, const N: usize>(&self) -> *mut T {
        let start = shared_start(self.shared_end.get(), align_of::<T>());
        self.shared_end.set(start + size_of::<[T; N]>());
        // SAFETY: `Needs` has counted the array at this same place, so it lies within the block's memory.
        unsafe { backend::shared_base().add(start).cast() }
    }

    /// # Safety
    ///
    /// The kernel has a `SharedSlice` of this type.
    #[inline(always)]
    pub(super) unsafe fn shared_slice<T>(&self) -> *mut T {
        // SAFETY: the launch provides the slice after the kernel's own shared memory.
        unsafe { backend::shared_base().add(self.shared_bytes).cast() }
    }
}
