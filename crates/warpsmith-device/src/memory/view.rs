//! A row of elements, read and written by value.

use core::marker::PhantomData;

use super::{Atomic, AtomicRef, Element, InGlobal, Lanes, Space, Writable, check_index, check_range};
use crate::backend::{self, Watch};
use crate::{Ordering, Pod};

/// A kernel parameter: a buffer that every thread may read and write at any index.
///
/// The host passes `&mut Slice<T>`.
///
/// ```
/// # use warpsmith_device::prelude::*;
/// # #[cfg(any())]
/// #[kernel]
/// # fn needs_a_build_script() {}
/// pub fn count(bytes: &[u8], counts: Global<u32>) {
///     if let Some(&byte) = bytes.get(global_idx().x) {
///         counts.atomic_add(byte.into(), 1);
///     }
/// }
/// ```
pub type Global<'a, T> = View<'a, T, InGlobal>;

/// Elements of type `E` in the memory `S`. Every access is bounds-checked.
#[must_use]
pub struct View<'a, E: Element, S: Space> {
    start: *mut E::Value,
    len: usize,
    watch: Watch,
    memory: PhantomData<(&'a (), S)>,
}

impl<'a, E: Element, S: Space> View<'a, E, S> {
    /// # Safety
    ///
    /// `len` elements at `start` lie in `S`, are aligned to `E::ALIGN` and live for `'a`. During `'a`
    /// they are reached only through views that are made from one parameter, or if read-only are not written.
    /// `watch` is that parameter's, and has been told of any cast.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut E::Value, len: usize, watch: Watch) -> Self {
        Self { start, len, watch, memory: PhantomData }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Reads the element at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> E::Value {
        // SAFETY: the element is in bounds, so the contract of `new` covers it.
        unsafe { self.watch.load::<E>(S::ACCESS, self.at(index)) }
    }

    /// The `len` elements from `start`, checked once here.
    ///
    /// With a constant `len`, the checks of an unrolled loop over the part cost nothing.
    ///
    /// # Panics
    ///
    /// If they are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn part(self, start: usize, len: usize) -> Self {
        check_range(start, len, self.len, "\0 elements from index \0 are out of bounds: the len is \0");
        // SAFETY: the range lies within this view.
        unsafe { Self::new(self.start.add(start), len, self.watch) }
    }

    #[inline(always)]
    pub(super) fn watch(self) -> Watch {
        self.watch
    }

    #[inline(always)]
    pub(crate) fn start(self) -> *mut E::Value {
        self.start
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn at(self, index: usize) -> *mut E::Value {
        check_index(index, self.len);
        // SAFETY: the index is in bounds.
        unsafe { self.start.add(index) }
    }
}

impl<E: Element, S: Writable> View<'_, E, S> {
    /// Writes the element at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: E::Value) {
        // SAFETY: the element is in bounds and writable, so the contract of `new` covers it.
        unsafe { self.watch.store::<E>(S::ACCESS, self.at(index), value) }
    }

    /// Replaces the element at `index` with what `f` makes of it.
    ///
    /// It is a [`get`](Self::get) and then a [`set`](Self::set), so it is not atomic. Threads that change one element
    /// at the same time need [`atomic`](Self::atomic).
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update(self, index: usize, f: impl FnOnce(E::Value) -> E::Value) {
        self.set(index, f(self.get(index)));
    }
}

// The methods have the bound `Atomic` themselves, so that a struct gets that trait's message.
impl<'a, T: Pod, S: Writable> View<'a, T, S> {
    /// The element at `index`, for atomic operations with an ordering and a scope.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(self, index: usize) -> AtomicRef<'a, T, S>
    where
        T: Atomic,
    {
        // SAFETY: the element is in bounds.
        unsafe { AtomicRef::new(self.at(index), self.watch) }
    }

    /// Adds `value` to the element at `index` in one step, and returns what it held before.
    ///
    /// Integers wrap. The operation orders no other access. In an NVIDIA GPU's global memory,
    /// `f32` treats subnormal numbers as zero.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_add(self, index: usize, value: T) -> T
    where
        T: Atomic,
    {
        self.atomic(index).fetch_add(value, Ordering::Relaxed)
    }
}

impl<'a, T: Pod, S: Space> View<'a, T, S> {
    /// The same memory as vectors of `N` elements, without the last `len() % N`.
    ///
    /// # Panics
    ///
    /// If the view starts inside a vector, which a part of a buffer can.
    #[inline(always)]
    #[track_caller]
    pub fn vectors<const N: usize>(self) -> View<'a, Lanes<T, N>, S> {
        let align = Lanes::<T, N>::ALIGN;
        let excess = backend::misalignment(S::ACCESS, self.start.cast(), align);
        if excess != 0 {
            let message = "vectors of \0 need memory aligned to \0 bytes, but this view is \0 bytes off";
            backend::fail(message, [N, align, excess]);
        }
        // SAFETY: just checked.
        unsafe { self.aligned_vectors() }
    }

    /// # Safety
    ///
    /// The view starts at a vector.
    #[inline(always)]
    pub(crate) unsafe fn aligned_vectors<const N: usize>(self) -> View<'a, Lanes<T, N>, S> {
        // SAFETY: the whole vectors lie within this view, and each is aligned like the first.
        unsafe { View::new(self.start.cast(), self.len / N, self.watch) }
    }
}

impl<E: Element, S: Space> Clone for View<'_, E, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: Element, S: Space> Copy for View<'_, E, S> {}
