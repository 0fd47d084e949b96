//! A tile of `f32` in the registers of a team.

use core::ops::{Mul, MulAssign};

use super::engine::{self, Values};
use super::factors::Start;
use super::{Column, Factor, HalfFactor, LeftFactor, RightFactor, Rounded};

/// A matrix of `f32` that a team holds. `ROWS` is that of the kernel's [`EachTile`](super::EachTile), and `COLUMNS` is a
/// multiple of 8 up to 256.
///
/// The closures of its methods get positions `[i, j]` within the tile, in no particular order, and also beyond the edge of
/// the tensors. So read a slice there with `get`.
#[derive(Clone)]
#[must_use]
pub struct Sums<const ROWS: usize, const COLUMNS: usize>(pub(super) Values<ROWS, COLUMNS>);

/// The product of `a` and `b`. It is faster than adding that to zeros.
#[inline(always)]
#[track_caller]
pub fn product<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize>(
    a: impl LeftFactor<T, ROWS, DEPTH>,
    b: impl RightFactor<T, DEPTH, COLUMNS>,
) -> Sums<ROWS, COLUMNS> {
    let mut sums = Sums::zeros();
    engine::multiply(&mut sums.0, a, b, Start::Afresh);
    sums
}

impl<const ROWS: usize, const COLUMNS: usize> Sums<ROWS, COLUMNS> {
    /// All zeros.
    #[inline(always)]
    #[track_caller]
    pub fn zeros() -> Self {
        const {
            assert!(
                matches!(COLUMNS, 8..=256) && COLUMNS.is_multiple_of(8),
                "sums have 8 to 256 columns, in steps of 8"
            );
            assert!(ROWS != 192 || COLUMNS <= 192, "sums of 192 rows have registers for 192 columns at most");
        }
        engine::expect_rows(ROWS);
        Self(Values::zeros())
    }

    /// `f([i, j])` at each position.
    #[inline(always)]
    #[track_caller]
    pub fn from_fn(f: impl Fn([usize; 2]) -> f32) -> Self {
        let mut sums = Self::zeros();
        sums.0.update(|place, _| f(place.position));
        sums
    }

    /// Adds the product of `a` and `b`, with sums in `f32`.
    #[inline(always)]
    #[track_caller]
    pub fn add_product<T: Factor, const DEPTH: usize>(
        &mut self,
        a: impl LeftFactor<T, ROWS, DEPTH>,
        b: impl RightFactor<T, DEPTH, COLUMNS>,
    ) {
        engine::multiply(&mut self.0, a, b, Start::Adding);
    }

    /// Like [`add_product`](Self::add_product), and runs `meanwhile` while the tensor cores work.
    ///
    /// Any other work on sums first waits for all products, so this is how one step's softmax hides behind the last step's
    /// product.
    #[inline(always)]
    #[track_caller]
    pub fn add_product_while<T: Factor, const DEPTH: usize, R>(
        &mut self,
        a: impl LeftFactor<T, ROWS, DEPTH>,
        b: impl RightFactor<T, DEPTH, COLUMNS>,
        meanwhile: impl FnOnce() -> R,
    ) -> R {
        engine::multiply(&mut self.0, a, b, Start::Adding);
        engine::overlap(meanwhile)
    }

    /// Adds the product of `a` and `b`, with each part of it scaled. That is how 8-bit floats get their scales.
    ///
    /// A part is one row by up to 128 columns, and `scale([i, j])` gives the scale of the part that starts there. `j` is 0
    /// or 128.
    #[inline(always)]
    #[track_caller]
    pub fn add_scaled_product<T: Factor, const DEPTH: usize>(
        &mut self,
        a: impl LeftFactor<T, ROWS, DEPTH>,
        b: impl RightFactor<T, DEPTH, COLUMNS>,
        scale: impl Fn([usize; 2]) -> f32,
    ) {
        let first = Column::<ROWS>::from_fn(|i| scale([i, 0]));
        let second = if COLUMNS > 128 { Column::from_fn(|i| scale([i, 128])) } else { first };
        engine::multiply_scaled(&mut self.0, a, b, [first.0, second.0]);
    }

    /// `f([i, j], x)` in the place of each `x`.
    #[inline(always)]
    #[track_caller]
    pub fn map(mut self, f: impl Fn([usize; 2], f32) -> f32) -> Self {
        self.0.settle();
        self.0.update(|place, x| f(place.position, x));
        self
    }

    /// `f(x, y)` in the place of each `x`, where `y` is the number of `column` for that row.
    #[inline(always)]
    #[track_caller]
    pub fn map_with(mut self, column: Column<ROWS>, f: impl Fn(f32, f32) -> f32) -> Self {
        self.0.settle();
        self.0.update(|place, x| f(x, column.0.at(place)));
        self
    }

    /// `f(x, y)` in the place of each `x` of column `j`, where `y` is `of_column(j)`. That suits a bias, which it reads less
    /// often than [`map`](Self::map) would.
    #[inline(always)]
    #[track_caller]
    pub fn map_by_column(mut self, of_column: impl Fn(usize) -> f32, f: impl Fn(f32, f32) -> f32) -> Self {
        self.0.update_by_column(of_column, f);
        self
    }

    /// `f(x, y)` in the place of each `x`, where `y` is the number of `other` at that position.
    #[inline(always)]
    #[track_caller]
    pub fn zip_map(mut self, mut other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        self.0.settle();
        other.0.settle();
        self.0.update(|place, x| f(x, other.0.at(place)));
        self
    }

    /// The largest number of each row. A NaN counts only in a row that has nothing else.
    #[inline(always)]
    #[track_caller]
    pub fn row_max(&self) -> Column<ROWS> {
        Column(self.0.reduce(f32::max))
    }

    /// The total of each row. Every device adds in the same order.
    #[inline(always)]
    #[track_caller]
    pub fn row_sum(&self) -> Column<ROWS> {
        Column(self.0.reduce(|x, y| x + y))
    }

    /// The nearest 16-bit floats, as the left factor of another product.
    #[inline(always)]
    #[track_caller]
    pub fn round<T: HalfFactor>(mut self) -> Rounded<T, ROWS, COLUMNS> {
        const {
            assert!(
                COLUMNS.is_multiple_of(16),
                "only sums whose columns are a multiple of 16 can be a factor"
            )
        };
        self.0.settle();
        Rounded(self.0.round())
    }
}

/// Multiplies each row by its number. A GPU skips that where it would multiply by 1.
impl<const ROWS: usize, const COLUMNS: usize> MulAssign<Column<ROWS>> for Sums<ROWS, COLUMNS> {
    #[inline(always)]
    #[track_caller]
    fn mul_assign(&mut self, factors: Column<ROWS>) {
        self.0.settle();
        self.0.scale(factors.0);
    }
}

/// Multiplies each row by its number.
impl<const ROWS: usize, const COLUMNS: usize> Mul<Column<ROWS>> for Sums<ROWS, COLUMNS> {
    type Output = Self;

    #[inline(always)]
    #[track_caller]
    fn mul(self, factors: Column<ROWS>) -> Self {
        self.map_with(factors, |x, factor| x * factor)
    }
}
