//! Reading the part of a buffer that a block or a warp works on, which is its tile.

use warpsmith::device::prelude::*;

/// The most vectors of four elements that a thread holds.
pub const MOST_VECTORS: usize = 8;

/// How many `T` fit in `bytes`, but at least one and at most `most`. It sizes what a thread holds in registers.
///
/// An array's length cannot be computed from a generic type. So such an array has `most` elements, and the compiler
/// drops those that are never used.
pub const fn fitting<T>(bytes: usize, most: usize) -> usize {
    match bytes / size_of::<T>() {
        0 => 1,
        count if count < most => count,
        _ => most,
    }
}

/// The vectors of four `T` that a thread holds in a reduction or a scan. It is a power of two.
pub const fn vectors_of<T>() -> usize {
    1 << fitting::<[T; 4]>(128, MOST_VECTORS).ilog2()
}

/// The greatest power of two, up to 16, that divides `number`. For a size or an address, it is the widest access.
pub const fn widest_access(number: usize) -> usize {
    1 << (number | 16).trailing_zeros()
}

/// Whether `input` may be read as vectors of `N` elements.
#[inline(always)]
pub fn has_vectors<T, const N: usize>(input: &[T]) -> bool {
    input.as_ptr().addr().is_multiple_of(widest_access(size_of::<[T; N]>()))
}

/// A value whose bytes are all zero.
#[inline(always)]
pub fn zeroed<T: Pod>() -> T {
    // SAFETY: any bits are a value of a `Pod`.
    unsafe { core::mem::zeroed() }
}

/// Reads a tile from the start of `input` together with other threads: of its `steps * threads` vectors, `thread` gets
/// every `threads`th. Elements past the end of `input`, and the vectors from `steps` up to `V`, read as `filler`.
#[inline(always)]
pub fn read_tile<T: Pod, const N: usize, const V: usize>(
    input: &[T],
    steps: usize,
    [thread, threads]: [usize; 2],
    filler: T,
) -> [[T; N]; V] {
    if let Some(whole) = input.get(..steps * threads * N)
        && has_vectors::<T, N>(whole)
    {
        let (vectors, mut tile) = (whole.vectors::<N>(), [[filler; N]; V]);
        for step in unrolled(0..steps) {
            tile[step] = vectors.get(step * threads + thread);
        }
        return tile;
    }
    read_elements(input, steps, [thread, threads], filler)
}

/// [`read_tile`] with a load for each element, for a tile that is partial or not aligned.
#[inline(always)]
pub fn read_elements<T: Pod, const N: usize, const V: usize>(
    input: &[T],
    steps: usize,
    [thread, threads]: [usize; 2],
    filler: T,
) -> [[T; N]; V] {
    // With a bound on its length, the tests take 32 bits.
    let (own, mut tile) = (window(input, thread * N, steps * threads * N), [[filler; N]; V]);
    for step in unrolled(0..steps) {
        for (lane, value) in unrolled(tile[step].iter_mut().enumerate()) {
            *value = own.get(step * threads * N + lane).copied().unwrap_or(filler);
        }
    }
    tile
}

/// The `len` elements from `start`, or those of them that exist.
#[inline(always)]
pub fn window<T>(input: &[T], start: usize, len: usize) -> &[T] {
    let rest = &input[start.min(input.len())..];
    &rest[..len.min(rest.len())]
}

/// Has the block's threads ask a GPU's L2 cache to fetch `len` elements from `start`, or those of them that exist.
///
/// Fetching what is read later keeps the memory busy while this block waits or computes. `len` and the block's shape
/// must be constants.
#[inline(always)]
pub fn prefetch<T>(input: &[T], start: usize, len: usize) {
    let (wanted, line) = (input.get(start..).unwrap_or_default(), fitting::<T>(128, 128));
    for first in unrolled((0..len).step_by(block_dim().x * line)) {
        let index = first + thread_idx().x * line;
        if let Some(_element) = wanted.get(index).filter(|_| index < len) {
            // SAFETY: it names an element, and changes nothing.
            unsafe { ptx!(("prefetch.L2 [{}];", in(reg64) _element, options(readonly, nostack)) else {}) };
        }
    }
}
