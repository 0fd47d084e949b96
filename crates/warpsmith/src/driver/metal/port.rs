//! The memory that Rust kernels reach without an argument: the data of their images, and the mailbox for their panics.

use std::ptr::with_exposed_provenance_mut;

use super::Metal;
use super::memory::Block;
use crate::Result;
use crate::driver::mailbox::{Port, address};
use crate::locks::exclusive;

impl Metal {
    /// The buffer with an image's data. Only the kernels of that image read it, so other launches need not name it.
    pub(super) fn claim_data(&self, start: u64) -> Block {
        exclusive(&self.common).retain(|(own, _)| *own != start);
        self.block_at(start)
    }

    fn block_at(&self, start: u64) -> Block {
        self.memory.blocks.find(pointer(start)).expect("the port allocated it").object
    }
}

fn pointer(address: u64) -> *mut u8 {
    with_exposed_provenance_mut(address as usize)
}

impl Port for Metal {
    fn allocate_mapped(&self, bytes: usize) -> Result<*mut u8> {
        self.allocate_on_device(bytes).map(pointer)
    }

    fn allocate_on_device(&self, bytes: usize) -> Result<u64> {
        let start = address(self.memory.allocate(bytes)?);
        exclusive(&self.common).push((start, self.block_at(start)));
        Ok(start)
    }

    unsafe fn free(&self, mapped: *mut u8, on_device: u64) {
        for start in [address(mapped), on_device] {
            exclusive(&self.common).retain(|(own, _)| *own != start);
            self.memory.free(pointer(start));
        }
    }

    fn for_kernels(&self, address: u64) -> u64 {
        self.memory.for_shaders(pointer(address)).expect("the port allocated it").1
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both sides. The host reaches every buffer, and the queued work is over.
        self.queue.finish().map(|()| unsafe { pointer(to).copy_from(pointer(from), bytes) })
    }
}
