//! The kernel parameters that stand for shared memory.

use core::ops::Deref;

use super::{InShared, View};
use crate::Pod;

/// A kernel parameter: `N` elements that the threads of one block share. The host passes nothing.
///
/// They hold unspecified values until they are written.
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
