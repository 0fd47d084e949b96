//! The views of a plain slice.

use super::{Lanes, Matrix, ReadOnly, Strided, View, Volume};
use crate::Pod;
use crate::backend::Watch;

/// Gives slices the views that [`Global`](crate::Global) and [`Shared`](crate::Shared) have.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait SliceViews<T: Pod>: Sealed<T> {
    /// The slice as a [`View`].
    fn view(&self) -> View<'_, T, ReadOnly>;

    /// See [`View::vectors`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn vectors<const N: usize>(&self) -> View<'_, Lanes<T, N>, ReadOnly> {
        self.view().vectors()
    }

    /// See [`View::matrix`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn matrix(&self, rows: usize, columns: usize) -> Matrix<'_, T, ReadOnly> {
        self.view().matrix(rows, columns)
    }

    /// See [`View::volume`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn volume(&self, layers: usize, rows: usize, columns: usize) -> Volume<'_, T, ReadOnly> {
        self.view().volume(layers, rows, columns)
    }

    /// See [`View::strided`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn strided(&self, start: usize, len: usize, stride: usize) -> Strided<'_, T, ReadOnly> {
        self.view().strided(start, len, stride)
    }

    /// See [`View::strided_matrix`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn strided_matrix(&self, rows: usize, columns: usize, stride: usize) -> Matrix<'_, T, ReadOnly> {
        self.view().strided_matrix(rows, columns, stride)
    }

    /// See [`View::strided_volume`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn strided_volume(&self, size: [usize; 3], strides: [usize; 2]) -> Volume<'_, T, ReadOnly> {
        self.view().strided_volume(size, strides)
    }

    /// See [`View::field`], also for when it panics.
    #[inline(always)]
    #[track_caller]
    fn field<F: Pod>(&self, choose: impl FnOnce(&T) -> &F) -> Strided<'_, F, ReadOnly> {
        self.view().field(choose)
    }

    /// The same bytes as a slice of another type. See [`View::cast`] for when it panics.
    #[inline(always)]
    #[track_caller]
    fn cast<U: Pod>(&self) -> &[U] {
        let view = self.view().cast::<U>();
        // SAFETY: these are whole, aligned elements in the borrowed slice, and any bits are a valid `Pod`.
        unsafe { core::slice::from_raw_parts(view.start(), view.len()) }
    }
}

trait Sealed<T> {}

impl<T> Sealed<T> for [T] {}

impl<T: Pod> SliceViews<T> for [T] {
    #[inline(always)]
    fn view(&self) -> View<'_, T, ReadOnly> {
        // SAFETY: the borrow keeps the elements alive and unwritten, and the view is read-only.
        unsafe { View::new(self.as_ptr().cast_mut(), self.len(), Watch::OFF) }
    }
}
