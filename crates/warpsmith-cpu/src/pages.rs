//! Large pages for large buffers.

const LARGE_PAGE: usize = 2 << 20;

/// Asks the system to back some memory with large pages, with which a kernel streams through it faster.
pub fn prefer_large_pages(start: *mut u8, bytes: usize) {
    let skipped = start.addr().next_multiple_of(LARGE_PAGE) - start.addr();
    let whole = bytes.saturating_sub(skipped) / LARGE_PAGE * LARGE_PAGE;
    if whole > 0 {
        // SAFETY: this advice changes neither what the memory holds nor who may use it.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), whole, libc::MADV_HUGEPAGE);
        }
    }
}
