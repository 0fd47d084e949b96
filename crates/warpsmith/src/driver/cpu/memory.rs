//! The CPU's buffers.

use std::alloc::{self, Layout};

use warpsmith_device::__private::MEMORY_ALIGN;

use crate::{Error, ErrorKind, Result};

/// Memory is aligned by hand, because only at a small alignment does the allocator hand out zero pages without
/// touching them. The byte before the aligned start says how far it was moved.
fn padded(bytes: usize) -> Layout {
    Layout::from_size_align(bytes + MEMORY_ALIGN, 1).expect("a buffer's size is checked")
}

/// Zeroed memory.
pub fn allocate(bytes: usize) -> Result<*mut u8> {
    // SAFETY: the size is not zero.
    let start = unsafe { alloc::alloc_zeroed(padded(bytes)) };
    if start.is_null() {
        return Err(Error::new(ErrorKind::OutOfMemory, "the system's allocator has no room"));
    }
    let shift = MEMORY_ALIGN - start.addr() % MEMORY_ALIGN;
    warpsmith_cpu::prefer_large_pages(start.wrapping_add(shift), bytes);
    // SAFETY: the shift is 1 to `MEMORY_ALIGN`, which the padding covers.
    unsafe {
        start.add(shift - 1).write(shift as u8);
        Ok(start.add(shift))
    }
}

/// # Safety
///
/// The memory came from `allocate` with this size, and is not used again.
pub unsafe fn free(address: *mut u8, bytes: usize) {
    // SAFETY: this undoes `allocate`.
    unsafe { alloc::dealloc(address.sub(address.sub(1).read().into()), padded(bytes)) }
}

/// A figure of Linux's `/proc/meminfo`, in bytes.
pub fn system(field: &str) -> Option<usize> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    text.split_once(field)?.1.split_whitespace().next()?.parse::<usize>().ok()?.checked_mul(1024)
}
