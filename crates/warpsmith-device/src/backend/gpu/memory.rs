//! Loads and stores, each in its address space.

use core::mem::MaybeUninit;

use crate::Element;
use crate::memory::Access;

/// Calls `warpsmith.OPERATION.SPACE.BYTES`, which copies that many bytes in one instruction.
macro_rules! copy {
    ($operation:literal, $access:expr, $bytes:expr, $to:expr, $from:expr) => {
        match $access {
            Access::Plain => copy!($operation "plain", $bytes, $to, $from, 1 2 4 8 16),
            Access::Global => copy!($operation "global", $bytes, $to, $from, 1 2 4 8 16),
            Access::Shared => copy!($operation "shared", $bytes, $to, $from, 1 2 4 8 16),
        }
    };
    ($operation:literal $space:literal, $bytes:expr, $to:expr, $from:expr, $($width:literal)*) => {
        match $bytes {
            $($width => {
                unsafe extern "C" {
                    #[link_name = concat!("warpsmith.", $operation, ".", $space, ".", $width)]
                    fn copy(to: *mut u8, from: *const u8);
                }
                copy($to, $from)
            })*
            _ => core::hint::unreachable_unchecked(),
        }
    };
}

/// The bytes that one instruction moves.
const fn width<E: Element>() -> usize {
    if E::ALIGN < 16 { E::ALIGN } else { 16 }
}

/// # Safety
///
/// `from` is an element of a view in the memory that `access` names.
#[inline(always)]
pub(crate) unsafe fn load<E: Element>(access: Access, from: *const E::Value) -> E::Value {
    let mut value = MaybeUninit::<E::Value>::uninit();
    let mut offset = 0;
    // SAFETY: the width is a power of two up to 16 that divides the size and the alignment. The loop
    // writes every byte, and any bits are a valid `Pod`.
    unsafe {
        while offset < size_of::<E::Value>() {
            let (to, from) = (value.as_mut_ptr().cast::<u8>().add(offset), from.cast::<u8>().add(offset));
            copy!("load", access, const { width::<E>() }, to, from);
            offset += const { width::<E>() };
        }
        value.assume_init()
    }
}

/// # Safety
///
/// `to` is an element of a writable view in the memory that `access` names.
#[inline(always)]
pub(crate) unsafe fn store<E: Element>(access: Access, to: *mut E::Value, value: E::Value) {
    let mut offset = 0;
    while offset < size_of::<E::Value>() {
        // SAFETY: the width is a power of two up to 16 that divides the size and the alignment.
        unsafe {
            let (to, from) = (to.cast::<u8>().add(offset), (&raw const value).cast::<u8>().add(offset));
            copy!("store", access, const { width::<E>() }, to, from);
        }
        offset += const { width::<E>() };
    }
}

/// The bytes by which `at` lies past a multiple of `align`, which is 128 at most.
#[inline(always)]
pub(crate) fn misalignment(access: Access, at: *const u8, align: usize) -> usize {
    // LLVM loses the alignment of shared memory in a generic address, but sees the offset within a kernel's first array.
    let base = if matches!(access, Access::Shared) { super::shared_base().addr() } else { 0 };
    at.addr().wrapping_sub(base) % align
}
