//! Combines many values into few.

use warpsmith::device::prelude::*;

/// Has each block convert and combine its share of `values`, and store the result at its own index in `results`.
///
/// `combine` must be associative and commutative, and leave a value unchanged when the other is `identity`. `scratch`
/// needs an element for each warp.
pub fn reduce_blocks<V: Copy, T: Pod + From<V>>(
    values: &[V],
    results: Global<T>,
    scratch: &SharedSlice<T>,
    identity: T,
    combine: impl Fn(T, T) -> T,
) {
    let indices = (global_idx().x..values.len()).step_by(global_dim().x);
    let own = indices.map(|index| T::from(values[index])).fold(identity, &combine);
    let all = block_reduce(own, scratch, &combine);
    if thread_idx().x == 0 {
        results.set(block_idx().x, all);
    }
}
