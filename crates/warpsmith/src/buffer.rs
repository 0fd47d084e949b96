//! Typed memory on a device.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::engine::{Allocation, Extent};
use crate::slice::{castable, dereferences};
use crate::{Pod, Result};

/// Elements in the memory of one backend's device. It dereferences to a [`Slice`](crate::Slice).
///
/// [`GpuBackend::upload`](crate::GpuBackend::upload) and [`Queue::zeros`](crate::Queue::zeros) make one. It may be
/// dropped, or moved to another thread, while queued work or a graph still uses it. Dropping does not wait: the memory
/// goes back to the backend's pool, for work that comes later.
///
/// ```
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let mut buffer = gpu.zeros::<u32>(4)?;
/// buffer.slice_mut(1..3).copy_from(&[7, 8])?;
/// assert_eq!(buffer.to_vec()?, [0, 7, 8, 0]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Buffer<T> {
    extent: Extent<'static>,
    _allocation: Arc<Allocation>,
    elements: PhantomData<T>,
}

impl<T> Buffer<T> {
    /// The allocation is new, and holds whole, aligned elements.
    pub(crate) fn new(allocation: Arc<Allocation>) -> Self {
        // SAFETY: this keeps the allocation, and lends the extent only with a borrow of itself.
        let extent = unsafe { allocation.whole().detach() };
        Self { extent, _allocation: allocation, elements: PhantomData }
    }
}

impl<T: Pod> Buffer<T> {
    /// The same memory as a buffer of another type. Nothing is copied, and nothing waits.
    ///
    /// ```
    /// # let gpu = warpsmith::GpuBackend::new(&[])?;
    /// let words = gpu.upload(&[7u8; 8])?.into_cast::<u32>()?;
    /// assert_eq!(words.to_vec()?, [0x0707_0707; 2]);
    /// assert!(words.into_cast::<[u8; 3]>().is_err());
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Slice::cast`](crate::Slice::cast). The buffer is dropped then.
    pub fn into_cast<U: Pod>(self) -> Result<Buffer<U>> {
        castable::<U>(self.extent)?;
        Ok(Buffer { extent: self.extent, _allocation: self._allocation, elements: PhantomData })
    }
}

dereferences!(mut Buffer<T>);
