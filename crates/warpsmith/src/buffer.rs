//! Typed memory on a device.

use std::fmt;
use std::marker::PhantomData;

use warpsmith_device::__private::{MEMORY_ALIGN, array_layout};

use crate::{Error, ErrorKind, GpuBackend, Pod, Ptr, PtrMut, Result};

/// Elements in the memory of one backend's device. Made by [`GpuBackend::upload`] and [`GpuBackend::zeros`].
///
/// It may be dropped, or moved to another thread, while queued kernels still use it.
pub struct Buffer<T> {
    address: *mut u8,
    len: usize,
    owner: GpuBackend,
    elements: PhantomData<T>,
}

// SAFETY: a buffer owns its memory like a `Vec`, and every driver can be called from any thread.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: a shared buffer is only read.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    /// Without `zeroed`, the caller writes all of it before anything reads it.
    pub(crate) fn new(owner: &GpuBackend, len: usize, zeroed: bool) -> Result<Self> {
        let size = const { array_layout::<T, 1>().size() };
        let address = match len.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize / 2) {
            Some(0) => std::ptr::without_provenance_mut(MEMORY_ALIGN),
            Some(bytes) => owner.driver().allocate(bytes, zeroed)?,
            None => {
                let message = format!("{len} elements of {size} bytes are more than any memory holds");
                return Err(Error::new(ErrorKind::OutOfMemory, message));
            }
        };
        Ok(Self { address, len, owner: owner.clone(), elements: PhantomData })
    }

    /// Waits for the queued kernels, and returns the elements.
    ///
    /// # Errors
    ///
    /// Among others, if one of those kernels panicked.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        if elements.try_reserve_exact(self.len).is_err() {
            let message = format!("the host has no memory for a copy of {} bytes", self.bytes());
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        // SAFETY: both sides hold that many bytes. The copy fills the vector, and any bits are a valid `Pod`.
        unsafe {
            self.owner.driver().read(self.address, elements.as_mut_ptr().cast(), self.bytes())?;
            elements.set_len(self.len);
        }
        Ok(elements)
    }

    /// Replaces the elements, after the kernels that are already queued.
    pub fn copy_from(&mut self, elements: &[T]) -> Result<()> {
        if elements.len() != self.len {
            let message = format!("cannot copy {} elements to a buffer of {}", elements.len(), self.len);
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // SAFETY: the buffer holds that many bytes, and is borrowed exclusively.
        unsafe { self.owner.driver().write(self.address, elements.as_ptr().cast(), self.bytes()) }
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A pointer to the first element, through which a kernel only reads.
    #[inline]
    pub fn as_ptr(&self) -> Ptr<'_, T> {
        Ptr::new(self.address, self.bytes(), Some(&self.owner))
    }

    /// A pointer to the first element, through which a kernel may write.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> PtrMut<'_, T> {
        PtrMut(self.as_ptr())
    }

    pub(crate) fn address(&self) -> *mut u8 {
        self.address
    }

    pub(crate) fn owner(&self) -> &GpuBackend {
        &self.owner
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: this driver allocated it with this size, and nothing can use it after this.
            unsafe { self.owner.driver().free(self.address, self.bytes()) }
        }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{}>({} elements on {})", std::any::type_name::<T>(), self.len, self.owner)
    }
}
