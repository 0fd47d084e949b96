//! The limits that are known when a kernel is compiled.

use core::alloc::Layout;

/// The size of a block's shared memory. It fails to compile if no GPU has that much.
#[track_caller]
pub const fn shared_bytes(arrays: &[Layout]) -> usize {
    let bytes = crate::bind::shared_offset(arrays, arrays.len());
    assert!(
        bytes <= 227 << 10,
        "no GPU gives a block more than 227 KiB of shared memory. Use smaller arrays"
    );
    bytes
}
