//! Products on the CPU: both factors are widened to `f32`, and one loop that vectorises multiplies those.
//!
//! The product of two factors' elements is exact in `f32`. So the bits are the same with and without fused multiply-adds.

use alloc::vec;
use alloc::vec::Vec;

use super::{Loaded, RowValues, Values};
use crate::tiles::Factor;
use crate::tiles::factors::{AsLeft, AsRight, Operand, Start};

pub fn multiply<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize, B: AsRight<T>>(
    sums: &mut Values<ROWS, COLUMNS>,
    a: impl AsLeft<T, ROWS, DEPTH>,
    b: B,
    _: Start,
) {
    let b = match B::IS_TRANSPOSED {
        true => transpose(&widen(b.tile(), [COLUMNS, DEPTH]), DEPTH),
        false => widen(b.tile(), [DEPTH, COLUMNS]),
    };
    let (rows, sums) = (sums.0.len(), sums.0.as_flattened_mut());
    match a.operand() {
        Operand::Loaded(tile) => add_product(sums, &widen(tile, [rows, DEPTH]), &b, [DEPTH, COLUMNS]),
        Operand::Packed(packed) => add_product(sums, packed.0.0.as_flattened(), &b, [DEPTH, COLUMNS]),
    }
}

pub fn multiply_scaled<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize>(
    sums: &mut Values<ROWS, COLUMNS>,
    a: impl AsLeft<T, ROWS, DEPTH>,
    b: impl AsRight<T>,
    scales: [RowValues<ROWS>; 2],
) {
    let mut part = Values::<ROWS, COLUMNS>::zeros();
    multiply(&mut part, a, b, Start::Afresh);
    sums.update(|place, sum| part.at(place) * scales[place.position[1] / 128].at(place) + sum);
}

/// The top of a tile as a row-major matrix.
fn widen<T: Factor>(tile: &Loaded<T>, [rows, columns]: [usize; 2]) -> Vec<f32> {
    let mut wide = vec![0.0; rows * columns];
    for (row, to) in (0..).zip(wide.chunks_exact_mut(columns)) {
        match tile.strips.strip_of(row) {
            (window, row) if !window.holds(row, 0) => {}
            (window, row) if window.strides[1] == 1 => {
                // SAFETY: the window holds this row, whose elements lie side by side and are not written.
                let from = unsafe { core::slice::from_raw_parts(window.at(row, 0), window.columns as usize) };
                to.iter_mut().zip(from).for_each(|(to, from)| *to = from.widen());
            }
            (window, row) => (0..).zip(to).for_each(|(column, to)| *to = window.get(row, column).widen()),
        }
    }
    wide
}

/// Both sides are multiples of 8.
fn transpose(from: &[f32], columns: usize) -> Vec<f32> {
    let (mut to, rows) = (vec![0.0; from.len()], from.len() / columns);
    for (band, from) in from.chunks_exact(8 * columns).enumerate() {
        let eight: [&[f32]; 8] = core::array::from_fn(|row| &from[row * columns..][..columns]);
        for (column, to) in to.chunks_exact_mut(rows).enumerate() {
            to[band * 8..][..8].copy_from_slice(&eight.map(|row| row[column]));
        }
    }
    to
}

/// It is not generic, so it is compiled once, and for each set of instructions.
fn add_product(sums: &mut [f32], a: &[f32], b: &[f32], sides: [usize; 2]) {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(sums: &mut [f32], a: &[f32], b: &[f32], sides: [usize; 2]) {
            add_rows::<true>(sums, a, b, sides);
        }
        if std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("fma") {
            // SAFETY: the processor has those instructions.
            return unsafe { with_avx2(sums, a, b, sides) };
        }
    }
    add_rows::<false>(sums, a, b, sides);
}

#[inline(always)]
fn add_rows<const FUSES: bool>(sums: &mut [f32], a: &[f32], b: &[f32], [depth, columns]: [usize; 2]) {
    for (sums, a) in sums.chunks_mut(4 * columns).zip(a.chunks(4 * depth)) {
        if a.len() == 4 * depth && columns.is_multiple_of(16) {
            add_band::<FUSES, 4, 16>(sums, a, b, [depth, columns]);
            continue;
        }
        for (sums, a) in sums.chunks_exact_mut(columns).zip(a.chunks_exact(depth)) {
            if columns.is_multiple_of(64) {
                add_band::<FUSES, 1, 64>(sums, a, b, [depth, columns]);
            } else {
                add_band::<FUSES, 1, 8>(sums, a, b, [depth, columns]);
            }
        }
    }
}

/// Adds to `HEIGHT` rows, in pieces of `WIDTH` columns that stay in registers.
#[inline(always)]
fn add_band<const FUSES: bool, const HEIGHT: usize, const WIDTH: usize>(
    sums: &mut [f32],
    a: &[f32],
    b: &[f32],
    [depth, columns]: [usize; 2],
) {
    let a: [&[f32]; HEIGHT] = core::array::from_fn(|row| &a[row * depth..][..depth]);
    for left in (0..columns).step_by(WIDTH) {
        let mut piece = [[0.0; WIDTH]; HEIGHT];
        for (row, piece) in piece.iter_mut().enumerate() {
            piece.copy_from_slice(&sums[row * columns + left..][..WIDTH]);
        }
        for (step, b) in (0..depth).zip(b.chunks_exact(columns)) {
            let b = &b[left..][..WIDTH];
            for row in 0..HEIGHT {
                let a = a[row][step];
                for (sum, b) in piece[row].iter_mut().zip(b) {
                    *sum = if FUSES { crate::Float::mul_add(a, *b, *sum) } else { a * b + *sum };
                }
            }
        }
        for (row, piece) in piece.iter().enumerate() {
            sums[row * columns + left..][..WIDTH].copy_from_slice(piece);
        }
    }
}
