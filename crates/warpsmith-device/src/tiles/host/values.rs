//! Sums and columns as plain arrays.

use alloc::vec;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::live_rows;
use crate::tiles::Factor;

/// The rows that are worked out.
#[derive(Clone)]
pub struct Values<const ROWS: usize, const COLUMNS: usize>(pub(super) Vec<[f32; COLUMNS]>);

/// The same after rounding to `T`.
pub struct Packed<T, const ROWS: usize, const COLUMNS: usize>(
    pub(super) Values<ROWS, COLUMNS>,
    PhantomData<T>,
);

#[derive(Clone, Copy)]
pub struct RowValues<const ROWS: usize>(pub(super) [f32; ROWS]);

/// One element of a tile.
#[derive(Clone, Copy)]
pub struct Place {
    pub position: [usize; 2],
}

impl<const ROWS: usize, const COLUMNS: usize> Values<ROWS, COLUMNS> {
    pub fn zeros() -> Self {
        Self(vec![[0.0; COLUMNS]; live_rows(ROWS)])
    }

    /// The CPU finishes each product at once.
    pub fn settle(&mut self) {}

    #[inline(always)]
    pub fn at(&self, Place { position: [i, j] }: Place) -> f32 {
        self.0[i][j]
    }

    #[inline(always)]
    pub fn update(&mut self, f: impl Fn(Place, f32) -> f32) {
        for (i, row) in self.0.iter_mut().enumerate() {
            for (j, x) in row.iter_mut().enumerate() {
                *x = f(Place { position: [i, j] }, *x);
            }
        }
    }

    #[inline(always)]
    pub fn update_by_column(&mut self, of_column: impl Fn(usize) -> f32, f: impl Fn(f32, f32) -> f32) {
        let own: [f32; COLUMNS] = core::array::from_fn(of_column);
        self.update(|place, x| f(x, own[place.position[1]]));
    }

    pub fn scale(&mut self, factors: RowValues<ROWS>) {
        self.update(|place, x| x * factors.at(place));
    }

    /// It combines in a GPU's order: first the columns that are 8 apart, and then those eight results in pairs.
    #[inline(always)]
    pub fn reduce(&self, f: impl Fn(f32, f32) -> f32) -> RowValues<ROWS> {
        let mut results = RowValues::splat(0.0);
        for (result, row) in results.0.iter_mut().zip(&self.0) {
            let eights = row.as_chunks::<8>().0.iter().copied();
            let own =
                eights.reduce(|x, y| core::array::from_fn(|lane| f(x[lane], y[lane]))).unwrap_or_default();
            *result = f(f(f(own[0], own[1]), f(own[2], own[3])), f(f(own[4], own[5]), f(own[6], own[7])));
        }
        results
    }

    pub fn round<T: Factor>(mut self) -> Packed<T, ROWS, COLUMNS> {
        self.update(|_, x| T::nearest(x).widen());
        Packed(self, PhantomData)
    }
}

impl<T: Factor, const ROWS: usize, const COLUMNS: usize> Packed<T, ROWS, COLUMNS> {
    pub fn from_pairs(f: impl Fn([usize; 2]) -> [T; 2]) -> Self {
        let mut all = Values::zeros();
        for (i, row) in all.0.iter_mut().enumerate() {
            for (number, pair) in row.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                *pair = f([i, 2 * number]).map(T::widen);
            }
        }
        Self(all, PhantomData)
    }
}

impl<const ROWS: usize> RowValues<ROWS> {
    pub fn splat(value: f32) -> Self {
        Self([value; ROWS])
    }

    #[inline(always)]
    pub fn at(&self, place: Place) -> f32 {
        self.0[place.position[0]]
    }

    #[inline(always)]
    pub fn combine(mut self, other: Self, f: impl Fn(usize, f32, f32) -> f32) -> Self {
        for (row, (x, y)) in self.0.iter_mut().zip(other.0).enumerate().take(live_rows(ROWS)) {
            *x = f(row, *x, y);
        }
        self
    }

    pub fn for_each(self, f: impl Fn(u32, f32)) {
        (0..).zip(self.0).for_each(|(row, value)| f(row, value));
    }
}
