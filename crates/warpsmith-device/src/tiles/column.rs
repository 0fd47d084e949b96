//! One number for each row of a tile.

use core::ops::{Add, Div, Mul, Sub};

use super::engine::RowValues;

/// An `f32` for each of `ROWS` rows, such as each row's maximum.
///
/// The four operators work row by row, with another column or with one number.
#[derive(Clone, Copy)]
#[must_use]
pub struct Column<const ROWS: usize>(pub(super) RowValues<ROWS>);

impl<const ROWS: usize> Column<ROWS> {
    /// `value` in every row.
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self(RowValues::splat(value))
    }

    /// `f(i)` in row `i` of the tile. Rows beyond the edge of the tensors are asked for too.
    #[inline(always)]
    pub fn from_fn(f: impl Fn(usize) -> f32) -> Self {
        let zeros = RowValues::splat(0.0);
        Self(zeros.combine(zeros, |row, _, _| f(row)))
    }

    /// `f` of each number.
    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self(self.0.combine(self.0, |_, x, _| f(x)))
    }

    /// `f` of each number and that of `other` in the same row.
    #[inline(always)]
    pub fn zip_map(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self(self.0.combine(other.0, |_, x, y| f(x, y)))
    }

    /// The larger number in each row, or the other one where one is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip_map(other, f32::max)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident)*) => {$(
        impl<const ROWS: usize> $trait for Column<ROWS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip_map(other, f32::$method)
            }
        }

        impl<const ROWS: usize> $trait<f32> for Column<ROWS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}

operators!(Add add Sub sub Mul mul Div div);
