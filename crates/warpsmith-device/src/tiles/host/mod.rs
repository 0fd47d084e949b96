//! The engine for the CPU. A team is one thread, which reads its tiles in place and keeps sums in plain arrays.

mod products;
mod values;

use core::marker::PhantomData;

pub(super) use products::{multiply, multiply_scaled};
pub(super) use values::{Packed, RowValues, Values};

use super::Stored;
use super::layout::{Strips, Tensor, Window};
use super::plan::TilePlans;
use crate::parameter::Scope;
use crate::{Pod, backend};

/// Sums are worked out only for the rows that some output of the launch has, since no others can be stored.
#[cfg(feature = "std")]
mod live {
    use core::cell::Cell;

    std::thread_local!(static ROWS: Cell<usize> = const { Cell::new(usize::MAX) });

    /// Forgets the limit when a team ends, also by a panic.
    pub struct Limit;

    impl Limit {
        pub fn start() -> Self {
            ROWS.set(0);
            Self
        }
    }

    impl Drop for Limit {
        fn drop(&mut self) {
            ROWS.set(usize::MAX);
        }
    }

    pub fn raise(rows: usize) {
        ROWS.set(ROWS.get().max(rows));
    }

    pub fn rows() -> usize {
        ROWS.get()
    }
}

/// Runs a team's body.
///
/// # Safety
///
/// As on a GPU: the launch follows `plans`.
#[inline(always)]
pub unsafe fn run_tiles(_plans: &'static TilePlans, body: impl FnOnce() + Copy) {
    #[cfg(feature = "std")]
    let _limit = live::Limit::start();
    body();
}

fn live_rows(rows: usize) -> usize {
    #[cfg(feature = "std")]
    let rows = rows.min(live::rows());
    rows
}

/// Notes an output, and gives the number of this team and that of all teams.
///
/// The checker works out all rows, so that it meets each panic that a GPU would.
pub(super) fn join_team<T>(_output: &Tensor<T>, _rows: usize, _scope: &Scope) -> [u32; 2] {
    #[cfg(feature = "std")]
    live::raise(if _scope.is_watched() { _rows } else { _output.layout.shape()[2] });
    [backend::block_idx()[0], backend::grid_dim()[0]]
}

pub(super) fn deal() {}

pub(super) fn expect_rows(_: usize) {}

#[inline(always)]
pub(super) fn overlap<R>(meanwhile: impl FnOnce() -> R) -> R {
    meanwhile()
}

/// A GPU's stages for one input. The CPU has none.
pub(super) struct Ring;

impl Ring {
    pub fn next<T>(_: &Tensor<T>) -> Self {
        Self
    }
}

pub(crate) struct Loaded<'t, T> {
    strips: Strips<T>,
    ring: PhantomData<&'t mut Ring>,
}

impl<T: Pod> Loaded<'_, T> {
    #[inline(always)]
    pub fn element(&self, row: u32, column: u32) -> T {
        self.strips.get(row, column)
    }

    pub fn release(&self) {}
}

#[inline(always)]
pub(super) fn load<'t, T: Pod, const ROWS: usize, const COLUMNS: usize, const STRIP: usize>(
    tensor: &Tensor<T>,
    _: &'t mut Ring,
    _is_left: bool,
    rows: usize,
    position: impl Fn(usize) -> [usize; 4],
) -> Loaded<'t, T> {
    let mut strips = Strips::empty(ROWS, STRIP);
    for (window, first) in strips.windows.iter_mut().zip((0..rows.min(ROWS)).step_by(STRIP)) {
        *window = tensor.window(position(first), [STRIP.min(rows - first), COLUMNS]);
    }
    Loaded { strips, ring: PhantomData }
}

/// # Safety
///
/// The team owns the window's rows from `skipped` on.
pub(super) unsafe fn store<T: Stored, const ROWS: usize, const COLUMNS: usize>(
    _: &Tensor<T>,
    _corner: [usize; 4],
    window: Window<T>,
    skipped: u32,
    values: Values<ROWS, COLUMNS>,
) {
    for (row, sums) in (0..window.rows).zip(&values.0).skip(skipped as usize) {
        for (column, sum) in (0..window.columns).zip(sums) {
            // SAFETY: the window holds the element, and the caller vouches for its row.
            unsafe { window.at(row, column).write(T::nearest(*sum)) }
        }
    }
}
