//! The kernel parameters that stand for shared memory.

use core::ops::Deref;

use super::{InShared, View};
use crate::Pod;

/// A kernel parameter: `N` elements that the threads of one block share. The host passes nothing.
///
/// They hold unspecified values until they are written.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel(block = 256)]
/// # fn needs_a_build_script() {}
/// pub fn reverse_blocks(input: &[u32], output: Global<u32>, tile: Shared<u32, 256>) {
///     let (t, i) = (thread_idx().x, global_idx().x);
///     tile.set(t, input[i]);
///     sync_block();
///     output.set(i, tile.get(255 - t));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Shared<'a, T: Pod, const N: usize>(pub(crate) View<'a, T, InShared>);

/// A kernel parameter: as many shared elements as fit in `Launch::shared_bytes`. A kernel has one at most.
pub type SharedSlice<'a, T> = View<'a, T, InShared>;

impl<'a, T: Pod, const N: usize> Deref for Shared<'a, T, N> {
    type Target = View<'a, T, InShared>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
