//! Atomics and fences.
//!
//! Warpsmith's compiler defines one function for each operation and width. Its last argument, the form, picks the
//! ordering, the scope and the address space, and is a constant wherever those are. Values of 8 and 16 bits are passed in 32.

use crate::memory::number::{acquires, releases};
use crate::memory::{Access, Operation, Request};
use crate::{Atomic, Ordering, Scope};

#[inline(always)]
pub(crate) fn fence(ordering: Ordering, scope: Scope) {
    unsafe extern "C" {
        #[link_name = "warpsmith.fence"]
        fn linked(form: u32);
    }
    // SAFETY: the form exists.
    unsafe { linked(2 * scope as u32 + u32::from(matches!(ordering, Ordering::SeqCst))) }
}

/// Calls `warpsmith.atomic.NAME.BITS`.
macro_rules! call {
    ($name:literal, $at:expr, $operand:expr, $expected:expr, $form:expr) => {{
        T::with_bits(match const { size_of::<T>() } {
            1 => call!($name 8 u32, $at, $operand, $expected, $form),
            2 => call!($name 16 u32, $at, $operand, $expected, $form),
            4 => call!($name 32 u32, $at, $operand, $expected, $form),
            _ => call!($name 64 u64, $at, $operand, $expected, $form),
        })
    }};
    ($name:literal $bits:literal $word:ty, $at:expr, $operand:expr, $expected:expr, $form:expr) => {{
        unsafe extern "C" {
            #[link_name = concat!("warpsmith.atomic.", $name, ".", $bits)]
            fn linked(at: *mut u8, operand: $word, expected: $word, form: u32) -> $word;
        }
        u64::from(linked($at.cast(), $operand.bits() as $word, $expected.bits() as $word, $form))
    }};
}

/// Returns what the element held, or anything for a store.
///
/// # Safety
///
/// `at` is an element of a writable view in the memory that `access` names.
#[inline(always)]
pub(super) unsafe fn run<T: Atomic>(access: Access, at: *mut T, request: Request<T>) -> T {
    let Request { operation, operand, expected, ordering, read_ordering, scope } = request;
    if matches!(ordering, Ordering::SeqCst) || matches!(read_ordering, Ordering::SeqCst) {
        fence(Ordering::SeqCst, scope);
    }
    let relaxed = 4 * if matches!(access, Access::Shared) { 3 } else { scope as u32 };
    let acquire = u32::from(acquires(ordering) || acquires(read_ordering));
    let release = 2 * u32::from(releases(ordering));
    let form = relaxed + acquire + release;
    // SAFETY: the caller vouches for the address and its space. A load gets no form that releases, and a store
    // none that acquires.
    unsafe {
        match operation {
            Operation::Load => call!("load", at, operand, expected, relaxed + acquire),
            Operation::Store => call!("store", at, operand, expected, relaxed + release),
            Operation::Swap => call!("swap", at, operand, expected, form),
            Operation::CompareExchange => call!("compare_exchange", at, operand, expected, form),
            Operation::Add if T::IS_FLOAT && size_of::<T>() >= 4 => {
                call!("add_float", at, operand, expected, form)
            }
            // No instruction does these on every device.
            Operation::Add | Operation::Min | Operation::Max if T::IS_FLOAT => {
                let mut old = call!("load", at, operand, expected, relaxed);
                loop {
                    let new = request.apply(old).unwrap_or(old);
                    if new.bits() == old.bits() && form == relaxed {
                        return old;
                    }
                    let found = call!("compare_exchange", at, new, old, form);
                    if found.bits() == old.bits() {
                        return old;
                    }
                    old = found;
                }
            }
            Operation::Add => call!("add", at, operand, expected, form),
            Operation::Min if T::IS_SIGNED => call!("min_signed", at, operand, expected, form),
            Operation::Min => call!("min", at, operand, expected, form),
            Operation::Max if T::IS_SIGNED => call!("max_signed", at, operand, expected, form),
            Operation::Max => call!("max", at, operand, expected, form),
            Operation::And => call!("and", at, operand, expected, form),
            Operation::Or => call!("or", at, operand, expected, form),
            Operation::Xor => call!("xor", at, operand, expected, form),
        }
    }
}
