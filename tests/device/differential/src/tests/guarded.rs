//! Memory for the CPU that ends the process if a kernel reaches just outside it.

use warpsmith::{Buffer, GpuBackend};

/// That is a multiple of every size of page.
const GUARD: usize = 1 << 16;

/// Where a buffer lies between the two guards.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    Start,
    End,
    /// As near the end as an aligned buffer can, since a precondition may ask for that.
    AlignedEnd,
}

pub struct Guarded {
    start: *mut u32,
    len: usize,
}

impl Guarded {
    /// It is never unmapped.
    pub fn new(len: usize) -> Self {
        let bytes = (4 * len).next_multiple_of(GUARD);
        // SAFETY: the mapping is new, and the part that becomes accessible lies in it.
        let start = unsafe {
            let all = libc::mmap(
                std::ptr::null_mut(),
                bytes + 2 * GUARD,
                libc::PROT_NONE,
                libc::MAP_PRIVATE | libc::MAP_ANON,
                -1,
                0,
            );
            assert!(
                all != libc::MAP_FAILED
                    && libc::mprotect(all.add(GUARD), bytes, libc::PROT_READ | libc::PROT_WRITE) == 0
            );
            all.add(GUARD).cast()
        };
        Self { start, len: bytes / 4 }
    }

    /// A buffer with these elements. On a GPU it is an allocation of its own, whose ends a sanitizer watches.
    ///
    /// # Safety
    ///
    /// No earlier buffer from here is still in use.
    pub unsafe fn hold(&self, on: &GpuBackend, elements: &[u32], placement: Placement) -> Buffer<u32> {
        if on.is_gpu() || on.device().arch.has_shaders() {
            return on.upload(elements).unwrap();
        }
        let room = self.len.checked_sub(elements.len()).unwrap();
        let offset = [0, room, room / 4 * 4][placement as usize];
        // SAFETY: the elements fit there, and the caller leaves that memory to the new buffer.
        unsafe {
            let start = self.start.add(offset);
            start.copy_from_nonoverlapping(elements.as_ptr(), elements.len());
            on.default_stream().borrow_memory(start.expose_provenance() as u64, elements.len()).unwrap()
        }
    }
}
