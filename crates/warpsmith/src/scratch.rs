//! Short lists that a launch needs, without an allocation.

/// Calls `work` with `len` copies of `fill`, which are on the stack unless there are very many.
#[inline]
pub(crate) fn with_scratch<T: Copy, R>(len: usize, fill: T, work: impl FnOnce(&mut [T]) -> R) -> R {
    match [fill; 32].get_mut(..len) {
        Some(items) => work(items),
        None => work(&mut vec![fill; len]),
    }
}
