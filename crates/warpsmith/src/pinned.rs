//! Host memory that a GPU can copy while the host does something else.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::engine::{Allocation, Extent};
use crate::slice::bytes_of;
use crate::{Buffer, GpuBackend, Pod, Result, Slice};

/// Elements in the host's memory, locked in place. [`GpuBackend::pinned`] makes one.
///
/// It dereferences to a [`Slice`], so [`Queue::copy`](crate::Queue::copy) takes it on either side, at the bus's full
/// speed and without waiting. Kernels can use it directly too, across the bus.
///
/// ```
/// # use warpsmith::Queue;
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let (mut host, mut device) = (gpu.pinned::<f32>(3)?, gpu.zeros(3)?);
/// host.write()?.copy_from_slice(&[1.0, 2.0, 3.0]);
/// gpu.copy(&host, &mut device)?;
/// host.write()?.fill(0.0); // waits for the copy
/// gpu.copy(&device, &mut host)?;
/// assert_eq!(*host.read()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Pinned<T>(Buffer<T>);

/// Lets the host read a [`Pinned`] buffer. While it lives, a graph that writes the buffer cannot be replayed.
pub struct PinnedRef<'a, T>(Guard<'a>, PhantomData<&'a [T]>);

/// Lets the host write a [`Pinned`] buffer. While it lives, a graph that uses the buffer cannot be replayed.
pub struct PinnedMut<'a, T>(Guard<'a>, PhantomData<&'a mut [T]>);

struct Guard<'a> {
    extent: Extent<'a>,
    is_write: bool,
}

impl GpuBackend {
    /// A pinned buffer of `len` elements whose bytes are all zero.
    ///
    /// Making and dropping one takes milliseconds, and dropping may wait for the GPU, so keep it.
    ///
    /// # Errors
    ///
    /// If the system cannot lock that much memory.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        Ok(Pinned(Buffer::new(Allocation::pinned(self, bytes_of::<T>(len)?)?)))
    }
}

impl<T: Pod> Pinned<T> {
    /// Waits for the queued work that writes the elements, and for no later work.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel panicked.
    pub fn read(&self) -> Result<PinnedRef<'_, T>> {
        Ok(PinnedRef(Guard::new(self.extent(), false)?, PhantomData))
    }

    /// Like [`read`](Self::read), and waits for the work that reads them too.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel panicked.
    pub fn write(&mut self) -> Result<PinnedMut<'_, T>> {
        Ok(PinnedMut(Guard::new(self.extent(), true)?, PhantomData))
    }
}

impl<'a> Guard<'a> {
    fn new(extent: Extent<'a>, is_write: bool) -> Result<Self> {
        extent.allocation().enter_host(is_write).map(|()| Self { extent, is_write })
    }

    fn elements<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.extent.start.cast(), self.extent.bytes / size_of::<T>())
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.extent.allocation().leave_host(self.is_write);
    }
}

impl<T> Deref for Pinned<T> {
    type Target = Slice<T>;

    #[inline]
    fn deref(&self) -> &Slice<T> {
        &self.0
    }
}

impl<T> DerefMut for Pinned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Slice<T> {
        &mut self.0
    }
}

impl<T> Deref for PinnedRef<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: earlier writes are done. The borrow keeps new ones away, and the guard those of graphs.
        unsafe { &*self.0.elements() }
    }
}

impl<T> Deref for PinnedMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: as in `deref_mut`.
        unsafe { &*self.0.elements() }
    }
}

impl<T> DerefMut for PinnedMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: earlier uses are done. The borrow keeps new ones away, and the guard those of graphs.
        unsafe { &mut *self.0.elements() }
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pinned {:?}", self.0)
    }
}

impl<T: fmt::Debug> fmt::Debug for PinnedRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for PinnedMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
