//! A view of elements that lie at equal distances, such as a column of a matrix or one field of many structs.

use core::marker::PhantomData;

use super::{Atomic, AtomicRef, Element, Space, View, Writable, check_index};
use crate::Pod;
use crate::backend::Watch;

/// Elements of type `E` that lie at equal distances in the memory `S`. Every access is bounds-checked.
///
/// Made by [`View::strided`], [`View::field`], [`Matrix::column`](crate::Matrix::column) and
/// [`Volume::pillar`](crate::Volume::pillar).
#[must_use]
pub struct Strided<'a, E: Element, S: Space> {
    start: *mut E::Value,
    len: usize,
    /// It is in bytes, because the size of a struct need not be a multiple of its field's.
    step: usize,
    watch: Watch,
    memory: PhantomData<(&'a (), S)>,
}

impl<'a, E: Element, S: Space> Strided<'a, E, S> {
    /// # Safety
    ///
    /// Each of the `len` elements, `stride` elements apart, meets the contract of [`View::new`].
    #[inline(always)]
    pub(super) unsafe fn new(start: *mut E::Value, len: usize, stride: usize, watch: Watch) -> Self {
        // SAFETY: passed on from the caller. The product can wrap only if no second element exists.
        unsafe { Self::with_step(start, len, stride.wrapping_mul(size_of::<E::Value>()), watch) }
    }

    /// # Safety
    ///
    /// Each of the `len` elements, `step` bytes apart, meets the contract of [`View::new`].
    #[inline(always)]
    pub(super) unsafe fn with_step(start: *mut E::Value, len: usize, step: usize, watch: Watch) -> Self {
        Self { start, len, step, watch, memory: PhantomData }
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
        self.only(index).get(0)
    }

    /// A view of the element at `index` alone.
    #[inline(always)]
    #[track_caller]
    fn only(self, index: usize) -> View<'a, E, S> {
        check_index(index, self.len);
        // SAFETY: the element exists, so the contract of `with_step` covers it.
        unsafe { View::new(self.start.byte_add(index * self.step), 1, self.watch) }
    }
}

impl<E: Element, S: Writable> Strided<'_, E, S> {
    /// Writes the element at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, value: E::Value) {
        self.only(index).set(0, value);
    }

    /// Replaces the element at `index`, as [`View::update`] does.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update(self, index: usize, f: impl FnOnce(E::Value) -> E::Value) {
        self.only(index).update(0, f);
    }
}

// The methods have the bound `Atomic` themselves, so that a struct gets that trait's message.
impl<'a, T: Pod, S: Writable> Strided<'a, T, S> {
    /// See [`View::atomic`].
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
        self.only(index).atomic(0)
    }

    /// See [`View::atomic_add`].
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
        self.only(index).atomic_add(0, value)
    }
}

impl<E: Element, S: Space> Clone for Strided<'_, E, S> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: Element, S: Space> Copy for Strided<'_, E, S> {}
