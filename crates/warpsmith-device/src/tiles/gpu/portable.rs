//! Products for any GPU: each lane reads the factors of its own sums from global memory.

use core::mem::transmute_copy;

use super::team::{lane, shuffle_xor};
use super::values::{Words, position};
use crate::Float;
use crate::tiles::Factor;
use crate::tiles::factors::{AsLeft, AsRight, Operand};

/// The loops stay rolled and work on a copy in the thread's stack, which keeps this path's code small.
#[inline(always)]
pub fn multiply<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize, B: AsRight<T>>(
    sums: &mut Words<COLUMNS>,
    a: &impl AsLeft<T, ROWS, DEPTH>,
    b: &B,
) {
    let mut own = *sums;
    let (depth, count) = (core::hint::black_box(DEPTH as u32), core::hint::black_box(COLUMNS / 4));
    for step in 0..depth {
        let left = |half: u32| match a.operand() {
            Operand::Loaded(tile) => tile.element(position(lane(), 2 * half as usize)[0], step).widen(),
            Operand::Packed(packed) => {
                let word =
                    shuffle_xor(packed.0.word((step / 8 * 2 + half) as usize), (lane() ^ step / 2) % 4);
                // SAFETY: the low two bytes are a `T`, and a GPU is little-endian.
                unsafe { transmute_copy::<u32, T>(&(word >> (step % 2 * 16))) }.widen()
            }
        };
        let (upper, lower) = (left(0), left(1));
        for index in (0..count).map(|number| number / 2 * 4 + number % 2) {
            let column = position(lane(), index)[1];
            let [row, column] = if B::IS_TRANSPOSED { [column, step] } else { [step, column] };
            let right = b.tile().element(row, column).widen();
            own.set(index, Float::mul_add(upper, right, own.get(index)));
            own.set(index + 2, Float::mul_add(lower, right, own.get(index + 2)));
        }
    }
    *sums = own;
}
