//! Pointers into buffers, for kernels that take raw pointers.

use std::fmt;
use std::marker::PhantomData;

use crate::engine::Extent;
use crate::{Buffer, Pinned, Pod, Slice, SliceMut, SliceRef};

/// What a kernel's `const T*` takes. A reference to a buffer or a view converts to one.
///
/// It borrows its buffer. Use it for [null](Self::null), for an [offset](Self::offset) or for [another
/// type](Self::cast).
#[must_use]
pub struct Ptr<'a, T> {
    pub(crate) start: *mut u8,
    /// The slice that it points into, any part of which the kernel may use.
    pub(crate) extent: Option<Extent<'a>>,
    element: PhantomData<fn() -> T>,
}

/// What a kernel's `T*` takes. A mutable reference to a buffer or a view converts to one.
///
/// It is `Copy`, and a `const T*` takes it too. So one buffer can be both the input and the output:
///
/// ```
/// # use warpsmith::{Ptr, PtrMut};
/// # fn scale<'a>(_: impl Into<Ptr<'a, f32>>, _: impl Into<PtrMut<'a, f32>>) {}
/// # let mut buffer = warpsmith::GpuBackend::new(&[])?.zeros(4)?;
/// let both = buffer.as_mut_ptr();
/// scale(both, both);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[must_use]
pub struct PtrMut<'a, T>(pub(crate) Ptr<'a, T>);

/// The element of a `void*`, which takes a buffer of any type.
#[derive(Debug)]
pub enum Void {}

// SAFETY: only a launch, which is `unsafe`, goes through the address.
unsafe impl<T> Send for Ptr<'_, T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Ptr<'_, T> {}

impl<'a, T> Ptr<'a, T> {
    #[inline]
    pub(crate) fn new(extent: Extent<'a>) -> Self {
        Self { start: extent.start, extent: Some(extent), element: PhantomData }
    }

    /// From here to the end of its slice.
    #[inline]
    pub(crate) fn bytes(self) -> usize {
        self.extent.map_or(0, |extent| extent.start.addr() + extent.bytes - self.start.addr())
    }

    /// The null pointer.
    #[inline]
    pub const fn null() -> Self {
        Self { start: std::ptr::null_mut(), extent: None, element: PhantomData }
    }

    /// The same address, as a pointer to another type. A launch refuses one that is not aligned for it.
    #[inline]
    pub fn cast<U>(self) -> Ptr<'a, U> {
        Ptr { start: self.start, extent: self.extent, element: PhantomData }
    }

    /// The address on the device, for a pointer in a struct or in a buffer.
    ///
    /// A launch knows nothing of such a pointer. [`Queue::lend`](crate::Queue::lend) orders other streams' work with
    /// it, and has a graph keep its buffer alive.
    #[inline]
    pub fn address(self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// The pointer `count` elements further on. For [`Void`] those are bytes.
    ///
    /// # Panics
    ///
    /// If that is past the end of the buffer.
    #[inline]
    #[track_caller]
    pub fn offset(self, count: usize) -> Self {
        let size = size_of::<T>().max(1);
        let left = self.bytes() / size;
        assert!(count <= left, "cannot move a pointer by {count} elements: its buffer has {left} left");
        Self { start: self.start.wrapping_add(count * size), ..self }
    }
}

impl<'a, T> PtrMut<'a, T> {
    /// The null pointer.
    #[inline]
    pub const fn null() -> Self {
        Self(Ptr::null())
    }

    /// See [`Ptr::cast`].
    #[inline]
    pub fn cast<U>(self) -> PtrMut<'a, U> {
        PtrMut(self.0.cast())
    }

    /// See [`Ptr::address`].
    #[inline]
    pub fn address(self) -> u64 {
        self.0.address()
    }

    /// See [`Ptr::offset`].
    ///
    /// # Panics
    ///
    /// As there.
    #[inline]
    #[track_caller]
    pub fn offset(self, count: usize) -> Self {
        Self(self.0.offset(count))
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ident by $method:ident;)*) => {$(
        impl<'a, T: Pod> From<$from> for $to<'a, T> {
            #[inline]
            fn from(slice: $from) -> Self {
                slice.$method()
            }
        }

        impl<'a, T: Pod> From<$from> for $to<'a, Void> {
            #[inline]
            fn from(slice: $from) -> Self {
                slice.$method().cast()
            }
        }
    )*};
    ($($owner:ty),*) => {$(
        conversions! {
            &'a $owner => Ptr by as_ptr;
            &'a mut $owner => Ptr by as_ptr;
            &'a mut $owner => PtrMut by as_mut_ptr;
        }
    )*};
}

conversions!(Slice<T>, Buffer<T>, Pinned<T>, SliceMut<'_, T>);
conversions!(&'a SliceRef<'_, T> => Ptr by as_ptr;);

impl<'a, T> From<PtrMut<'a, T>> for Ptr<'a, T> {
    #[inline]
    fn from(pointer: PtrMut<'a, T>) -> Self {
        pointer.0
    }
}

macro_rules! like_a_raw_pointer {
    ($($name:ident)*) => {$(
        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<'_, T> {}

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({:#x})", stringify!($name), std::any::type_name::<T>(), self.address())
            }
        }
    )*};
}

like_a_raw_pointer!(Ptr PtrMut);
