//! Parts of buffers.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::engine::Extent;
use crate::slice::{castable, dereferences, part};
use crate::{Pod, Result};

/// A view of part of a buffer, or of a buffer as another type. It dereferences to a [`Slice`](crate::Slice).
#[must_use]
pub struct SliceRef<'a, T> {
    extent: Extent<'a>,
    elements: PhantomData<&'a T>,
}

/// Like a [`SliceRef`], and kernels can write through it.
#[must_use]
pub struct SliceMut<'a, T> {
    extent: Extent<'a>,
    elements: PhantomData<&'a mut T>,
}

/// Its views last as long as it could, so that calls can be chained.
impl<'a, T> SliceRef<'a, T> {
    #[inline]
    pub(crate) fn new(extent: Extent<'a>) -> Self {
        Self { extent, elements: PhantomData }
    }

    /// See [`Slice::slice`](crate::Slice::slice).
    ///
    /// # Panics
    ///
    /// As there.
    #[inline]
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(part::<T>(self.extent, range))
    }

    /// See [`Slice::cast`](crate::Slice::cast).
    ///
    /// # Errors
    ///
    /// As there.
    pub fn cast<U: Pod>(self) -> Result<SliceRef<'a, U>>
    where
        T: Pod,
    {
        castable::<U>(self.extent).map(SliceRef::new)
    }
}

impl<'a, T> SliceMut<'a, T> {
    /// The extent is borrowed exclusively.
    #[inline]
    pub(crate) fn new(extent: Extent<'a>) -> Self {
        Self { extent, elements: PhantomData }
    }
}

impl<T> Clone for SliceRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SliceRef<'_, T> {}

dereferences!(SliceRef<'_, T>);
dereferences!(mut SliceMut<'_, T>);
