//! Elements on a device, borrowed.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use warpsmith_device::__private::array_layout;

use crate::engine::Extent;
use crate::{Error, ErrorKind, GpuBackend, Pod, Ptr, PtrMut, Result, SliceMut, SliceRef};

/// Elements that a backend's kernels can use. It is to a [`Buffer`](crate::Buffer) what `[T]` is to a `Vec`.
///
/// Buffers, [pinned](crate::Pinned) buffers and views all dereference to it, and launchers take it.
///
/// ```
/// # use warpsmith::Queue;
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let mut buffer = gpu.upload(&[1u32, 2, 3, 4])?;
/// let (front, mut back) = buffer.split_at_mut(2);
/// gpu.copy(&front, &mut back)?;
/// gpu.fill(&mut buffer.slice_mut(..1).cast_mut::<f32>()?, 1.0)?;
/// assert_eq!(buffer.to_vec()?, [0x3f80_0000, 2, 1, 2]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[repr(C)]
pub struct Slice<T> {
    extent: Extent<'static>,
    elements: PhantomData<T>,
    /// Without a size it cannot be swapped for one that lives less long.
    no_size: [()],
}

impl<T> Slice<T> {
    /// The extent holds whole, aligned elements.
    #[inline]
    pub(crate) fn new<'a>(extent: &'a Extent) -> &'a Self {
        // SAFETY: the layout is that of the extent, whose lifetime `extent()` limits to this borrow.
        unsafe { &*(std::ptr::slice_from_raw_parts(extent, 0) as *const Self) }
    }

    /// Like `new`, and the extent is borrowed exclusively.
    #[inline]
    pub(crate) fn new_mut<'a>(extent: &'a mut Extent) -> &'a mut Self {
        // SAFETY: as in `new`, and nothing writes the field.
        unsafe { &mut *(std::ptr::slice_from_raw_parts_mut(extent, 0) as *mut Self) }
    }

    #[inline]
    pub(crate) fn extent(&self) -> Extent<'_> {
        self.extent
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.extent.bytes / size_of::<T>().max(1)
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extent.bytes == 0
    }

    /// The backend that this memory belongs to.
    pub fn backend(&self) -> &GpuBackend {
        &self.extent().allocation().gpu
    }

    /// A view of some of the elements.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[inline]
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> SliceRef<'_, T> {
        SliceRef::new(part::<T>(self.extent(), range))
    }

    /// A view through which some of the elements can be written.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds.
    #[inline]
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        SliceMut::new(part::<T>(self.extent(), range))
    }

    /// Views of the elements before `middle` and of the rest. Different streams can write them at the same time.
    ///
    /// # Panics
    ///
    /// If `middle` is past the end.
    #[track_caller]
    pub fn split_at_mut(&mut self, middle: usize) -> (SliceMut<'_, T>, SliceMut<'_, T>) {
        (SliceMut::new(part::<T>(self.extent(), ..middle)), SliceMut::new(part::<T>(self.extent(), middle..)))
    }

    /// Views of `len` elements each, of which the last may be shorter.
    ///
    /// # Panics
    ///
    /// If `len` is 0.
    #[track_caller]
    pub fn chunks_mut(&mut self, len: usize) -> impl ExactSizeIterator<Item = SliceMut<'_, T>> {
        assert!(len > 0, "a chunk must have at least one element");
        let (extent, all) = (self.extent(), self.len());
        (0..all).step_by(len).map(move |at| SliceMut::new(part::<T>(extent, at..at + len.min(all - at))))
    }

    /// A pointer to the first element, through which a kernel only reads.
    #[inline]
    pub fn as_ptr(&self) -> Ptr<'_, T> {
        Ptr::new(self.extent())
    }

    /// A pointer to the first element, through which a kernel may write.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> PtrMut<'_, T> {
        PtrMut(self.as_ptr())
    }
}

impl<T: Pod> Slice<T> {
    /// The same bytes as elements of another type.
    ///
    /// # Errors
    ///
    /// If they are not whole elements of it, or not aligned for it. A whole buffer is aligned for every type.
    pub fn cast<U: Pod>(&self) -> Result<SliceRef<'_, U>> {
        castable::<U>(self.extent()).map(SliceRef::new)
    }

    /// Like [`cast`](Self::cast), for writing.
    ///
    /// # Errors
    ///
    /// As there.
    pub fn cast_mut<U: Pod>(&mut self) -> Result<SliceMut<'_, U>> {
        castable::<U>(self.extent()).map(SliceMut::new)
    }

    /// Waits for the stream that wrote the elements last, and returns them.
    ///
    /// # Errors
    ///
    /// Among others, if a kernel panicked.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        if elements.try_reserve_exact(self.len()).is_err() {
            let message =
                format!("the host has no memory for a copy of {} bytes. Read it in parts", self.extent.bytes);
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        // SAFETY: the copy fills the vector, and any bits are a valid `Pod`.
        unsafe {
            self.extent().download(elements.as_mut_ptr().cast())?;
            elements.set_len(self.len());
        }
        Ok(elements)
    }

    /// Like [`to_vec`](Self::to_vec), into memory that the caller has.
    ///
    /// # Errors
    ///
    /// Among others, if the lengths differ or a kernel panicked.
    pub fn copy_to(&self, elements: &mut [T]) -> Result<()> {
        same_length(self.len(), elements.len())?;
        // SAFETY: it holds that many bytes, and any bits are a valid `Pod`.
        unsafe { self.extent().download(elements.as_mut_ptr().cast()) }
    }

    /// Replaces the elements, after the queued work that uses them, and waits for that.
    ///
    /// A copy that does not wait is [`Queue::copy`](crate::Queue::copy) from a [`Pinned`](crate::Pinned) buffer.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or the memory was imported as read-only.
    pub fn copy_from(&mut self, elements: &[T]) -> Result<()> {
        same_length(elements.len(), self.len())?;
        // SAFETY: it holds that many bytes, and this is borrowed exclusively.
        unsafe { self.extent().upload(elements.as_ptr().cast()) }
    }
}

pub(crate) fn same_length(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    let message = format!("cannot copy {from} elements to a buffer of {to}. Take a slice of the longer one");
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

/// The size of `len` elements.
pub(crate) fn bytes_of<T: Pod>(len: usize) -> Result<usize> {
    let size = const { array_layout::<T, 1>().size() };
    len.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize / 2).ok_or_else(|| {
        Error::new(
            ErrorKind::OutOfMemory,
            format!("{len} elements of {size} bytes are more than any memory holds"),
        )
    })
}

#[inline]
#[track_caller]
pub(crate) fn part<T>(extent: Extent<'_>, range: impl RangeBounds<usize>) -> Extent<'_> {
    let len = extent.bytes / size_of::<T>().max(1);
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len, "the range {start}..{end} does not lie in a slice of {len} elements");
    extent.part(start * size_of::<T>(), (end - start) * size_of::<T>())
}

pub(crate) fn castable<U: Pod>(extent: Extent<'_>) -> Result<Extent<'_>> {
    let (size, align, name) =
        (const { array_layout::<U, 1>().size() }, align_of::<U>(), std::any::type_name::<U>());
    let why = match (extent.bytes % size, extent.start.addr() % align) {
        (0, 0) => return Ok(extent),
        (0, off) => format!(
            "they start {off} bytes past a multiple of {align}, its alignment. Start the slice at one"
        ),
        _ => format!("it has {size} bytes. Take a slice of a multiple of that"),
    };
    Err(Error::new(
        ErrorKind::InvalidArgument,
        format!("cannot cast {} bytes to `{name}`: {why}", extent.bytes),
    ))
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", std::any::type_name::<T>(), self.len(), self.backend())
    }
}

/// Makes a type with an `extent` field stand for its slice. `mut` says that it has that to itself.
macro_rules! dereferences {
    (mut $type:ty) => {
        $crate::slice::dereferences!($type);

        impl<T> std::ops::DerefMut for $type {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                $crate::Slice::new_mut(&mut self.extent)
            }
        }
    };
    ($type:ty) => {
        impl<T> std::ops::Deref for $type {
            type Target = $crate::Slice<T>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                $crate::Slice::new(&self.extent)
            }
        }

        impl<T> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&**self, f)
            }
        }
    };
}
pub(crate) use dereferences;
