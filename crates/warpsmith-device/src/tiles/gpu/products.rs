//! Hands each product to the path that the image has.

use super::ring::Release;
use super::team::{agree, computing, is_hopper, is_staged, sync_warp, team};
use super::values::Words;
use super::{RowValues, Values, ampere, hopper, portable};
use crate::tiles::Factor;
use crate::tiles::factors::{AsLeft, AsRight, Operand, Start};
use crate::{Float, unrolled};

#[inline(always)]
#[track_caller]
pub(in crate::tiles) fn multiply<
    T: Factor,
    const ROWS: usize,
    const DEPTH: usize,
    const COLUMNS: usize,
    A,
    B,
>(
    sums: &mut Values<ROWS, COLUMNS>,
    a: A,
    b: B,
    start: Start,
) where
    A: AsLeft<T, ROWS, DEPTH>,
    B: AsRight<T>,
{
    // Hopper keeps only about 14 bits of a sum of 8-bit floats, so each product is added to the true sums by itself.
    if size_of::<T>() == 1 && is_hopper() && matches!(start, Start::Adding) {
        return multiply_scaled(sums, a, b, [RowValues::splat(1.0); 2]);
    }
    agree(0);
    computing(|| match is_hopper() {
        true => hopper::multiply(&mut sums.0, &a, &b, start, releases(&a, &b)),
        false => multiply_at_once(&mut sums.0, &a, &b),
    });
}

#[inline(always)]
#[track_caller]
pub(in crate::tiles) fn multiply_scaled<
    T: Factor,
    const ROWS: usize,
    const DEPTH: usize,
    const COLUMNS: usize,
    A,
    B,
>(
    sums: &mut Values<ROWS, COLUMNS>,
    a: A,
    b: B,
    scales: [RowValues<ROWS>; 2],
) where
    A: AsLeft<T, ROWS, DEPTH>,
    B: AsRight<T>,
{
    sums.settle();
    computing(|| add_in_parts(sums, a, b, scales));
}

#[inline(always)]
fn add_in_parts<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize>(
    sums: &mut Values<ROWS, COLUMNS>,
    a: impl AsLeft<T, ROWS, DEPTH>,
    b: impl AsRight<T>,
    [first, second]: [RowValues<ROWS>; 2],
) {
    let mut part = Words::<COLUMNS>::zeros();
    // Adds the first values of `part` to the sums from `offset` up to `end`.
    let mut add = |part: &Words<COLUMNS>, offset: usize, end: usize| {
        for index in unrolled(offset..end) {
            let RowValues([upper, lower]) = if index < 64 { first } else { second };
            let scale = if index % 4 < 2 { upper } else { lower };
            sums.0.set(index, Float::mul_add(part.get(index - offset), scale, sums.0.get(index)));
        }
        if is_hopper() {
            sums.0.pin(end);
        }
    };
    if !is_hopper() {
        multiply_at_once(&mut part, &a, &b);
        return add(&part, 0, COLUMNS / 2);
    }
    // The registers do not hold a second set of 256 columns.
    if COLUMNS > 128 {
        hopper::multiply_part::<T, ROWS, DEPTH, COLUMNS, false>(&mut part, &a, &b, [Release::NONE; 2]);
        add(&part, 0, 64);
        // Both parts then use the same registers.
        hopper::end_overlap();
        hopper::multiply_part::<T, ROWS, DEPTH, COLUMNS, true>(&mut part, &a, &b, releases(&a, &b));
        add(&part, 64, COLUMNS / 2);
    } else {
        hopper::multiply_part::<T, ROWS, DEPTH, COLUMNS, false>(&mut part, &a, &b, releases(&a, &b));
        add(&part, 0, COLUMNS / 2);
    }
}

/// The paths on which a product is over when its instructions are.
#[inline(always)]
fn multiply_at_once<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize, A, B>(
    sums: &mut Words<COLUMNS>,
    a: &A,
    b: &B,
) where
    A: AsLeft<T, ROWS, DEPTH>,
    B: AsRight<T>,
{
    if !is_staged() {
        return portable::multiply(sums, a, b);
    }
    ampere::multiply(sums, a, b);
    let [left, right] = releases(a, b);
    sync_warp();
    left.run();
    right.run();
}

/// Takes on the release of the tiles that a product is the last to use.
#[inline(always)]
fn releases<T: Factor, const ROWS: usize, const DEPTH: usize, A, B>(a: &A, b: &B) -> [Release; 2]
where
    A: AsLeft<T, ROWS, DEPTH>,
    B: AsRight<T>,
{
    let left = match a.operand() {
        Operand::Loaded(tile) if A::IS_LAST_USE => tile.take_release(),
        _ => Release::NONE,
    };
    [left, if B::IS_LAST_USE { b.tile().take_release() } else { Release::NONE }]
}

/// Runs `meanwhile` right after a product has started. All earlier products are over, and that one's sums are borrowed.
#[inline(always)]
pub fn overlap<R>(meanwhile: impl FnOnce() -> R) -> R {
    team().products.is_overlapped.set(true);
    let result = meanwhile();
    team().products.is_overlapped.set(false);
    if is_hopper() {
        computing(hopper::end_overlap);
    }
    result
}
