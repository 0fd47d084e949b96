//! The memory of a view as another type: all of it, or one field of each element.

use super::{Space, Strided, View};
use crate::layout::array_layout;
use crate::{Pod, backend};

impl<'a, T: Pod, S: Space> View<'a, T, S> {
    /// The same bytes as elements of another type. Both views can be used side by side.
    ///
    /// ```
    /// # use warpsmith_device::prelude::*;
    /// /// Splits a block's shared memory into 256 keys and the values after them.
    /// fn split(memory: SharedSlice<u64>) -> (SharedSlice<u32>, SharedSlice<f64>) {
    ///     (memory.part(0, 128).cast(), memory.part(128, 256).cast())
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the bytes are not whole elements of `U`, or are not aligned for it. A whole buffer is aligned for every type,
    /// and a whole `Shared` or `SharedSlice` to 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Pod>(self) -> View<'a, U, S> {
        let (size, align) = const { (array_layout::<U, 1>().size(), align_of::<U>()) };
        let bytes = self.len() * size_of::<T>();
        if !bytes.is_multiple_of(size) {
            let message =
                "cannot cast \0 bytes to a type of \0 bytes. Take a part that is a multiple of that";
            backend::fail(message, [bytes, size, 0]);
        }
        let excess = backend::misalignment(S::ACCESS, self.start().cast(), align);
        if align > align_of::<T>() && excess != 0 {
            let message =
                "cannot cast to a type that is aligned to \0 bytes, because this view is \0 bytes off";
            backend::fail(message, [align, excess, 0]);
        }
        // SAFETY: the elements are aligned and cover the bytes of this view, and any bits are a valid `Pod`.
        unsafe { View::new(self.start().cast(), bytes / size, self.watch().cast_from::<T>()) }
    }

    /// One field of every element. An access through it touches no other field, and can be atomic.
    ///
    /// `choose` is called once, with a value that is all zeros, only to learn where the field lies.
    ///
    /// ```
    /// # use warpsmith_device::prelude::*;
    /// /// Each element is a position and a count.
    /// fn count(cells: Global<[u32; 2]>, cell: usize) {
    ///     cells.field(|[_, count]| count).atomic_add(cell, 1);
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If `choose` returns something other than a part of its argument.
    #[inline(always)]
    #[track_caller]
    pub fn field<F: Pod>(self, choose: impl FnOnce(&T) -> &F) -> Strided<'a, F, S> {
        let room = const {
            let size = array_layout::<T, 1>().size();
            let own = array_layout::<F, 1>().size();
            if own <= size && align_of::<F>() <= align_of::<T>() { Some(size - own) } else { None }
        };
        // SAFETY: any bits are a valid `Pod`.
        let sample: T = unsafe { core::mem::zeroed() };
        let offset = core::ptr::from_ref(choose(&sample)).addr().wrapping_sub((&raw const sample).addr());
        if room.is_none_or(|room| offset > room) {
            backend::fail(
                "`field` needs a closure that returns a field of its argument, as in `|a| &a.b`",
                [0; 3],
            );
        }
        let (start, watch) = (self.start().wrapping_byte_add(offset).cast(), self.watch().cast_from::<T>());
        // SAFETY: the field lies within each element. It is aligned in the sample, and each element is at least as
        // aligned as the field has to be.
        unsafe { Strided::with_step(start, self.len(), size_of::<T>(), watch) }
    }
}
