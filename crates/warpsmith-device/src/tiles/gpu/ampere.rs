//! Products with `ldmatrix` and `mma.sync`, for the GPUs from sm_80 on that lack `wgmma`.

use core::mem::transmute;

use super::team::{lane, team};
use super::values::Words;
use crate::tiles::Factor;
use crate::tiles::factors::{AsLeft, AsRight, Operand};
use crate::wgmma::Format;
use crate::{F8E4M3, F8E5M2, unrolled};

#[inline(always)]
pub fn multiply<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize, B: AsRight<T>>(
    sums: &mut Words<COLUMNS>,
    a: &impl AsLeft<T, ROWS, DEPTH>,
    b: &B,
) {
    // Each lane names one row of one of four matrices. Those lie in two rows of two.
    let (row, odd, upper) = (lane() % 8, lane() / 8 % 2, lane() / 16);
    for step in unrolled(0..(DEPTH * size_of::<T>() / 32) as u32) {
        let a = match a.operand() {
            Operand::Loaded(tile) => {
                load(tile.vector(team().warp * 16 + odd * 8 + row, 2 * step + upper), false)
            }
            Operand::Packed(packed) => {
                let word = |index: u32| packed.0.word((4 * step + index) as usize);
                [word(0), word(1), word(2), word(3)]
            }
        };
        for pair in unrolled(0..COLUMNS.div_ceil(16) as u32) {
            let has_second = 16 * pair + 8 < COLUMNS as u32;
            let eight = 2 * pair + if has_second { upper } else { 0 };
            let [b0, b1, b2, b3] = match B::IS_TRANSPOSED {
                true => load(b.tile().vector(8 * eight + row, 2 * step + odd), false),
                false => load(b.tile().vector(16 * step + 8 * odd + row, eight), true),
            };
            add::<T, COLUMNS>(sums, 8 * pair as usize, a, [b0, b1]);
            if has_second {
                add::<T, COLUMNS>(sums, 8 * pair as usize + 4, a, [b2, b3]);
            }
        }
    }
}

#[inline(always)]
fn load(address: u32, is_turned: bool) -> [u32; 4] {
    let (a, b, c, d);
    macro_rules! load {
        ($form:literal) => {
            nvidia!(
                concat!("ldmatrix.sync.aligned.m8n8.x4", $form, ".shared.b16 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg32) address, options(readonly),
            )
        };
    }
    // SAFETY: the compiler has proved that all lanes are here, and each names 16 bytes of a stage that is full.
    unsafe { if is_turned { load!(".trans") } else { load!("") } }
    [a, b, c, d]
}

/// Adds a product of 16 rows, 8 columns and a depth of 32 bytes to the four sums from `first` on.
#[inline(always)]
fn add<T: Factor, const N: usize>(sums: &mut Words<N>, first: usize, a: [u32; 4], b: [u32; 2]) {
    if size_of::<T>() == 2 {
        return mma(sums, first, a, b, matches!(T::FORMAT, Format::Bf16));
    }
    // Every 8-bit float is an `f16`. Both factors are split alike, so the order along the depth does not matter.
    for shift in unrolled([0, 16]) {
        let widen = |word: u32| {
            let pair = (word >> shift) as u16;
            // SAFETY: any two bytes are two such floats.
            unsafe {
                match T::FORMAT {
                    Format::E4M3 => F8E4M3::to_f16x2(transmute::<u16, [F8E4M3; 2]>(pair)).to_bits(),
                    _ => F8E5M2::to_f16x2(transmute::<u16, [F8E5M2; 2]>(pair)).to_bits(),
                }
            }
        };
        mma(
            sums,
            first,
            [widen(a[0]), widen(a[1]), widen(a[2]), widen(a[3])],
            [widen(b[0]), widen(b[1])],
            false,
        );
    }
}

#[inline(always)]
fn mma<const N: usize>(sums: &mut Words<N>, first: usize, a: [u32; 4], b: [u32; 2], is_bf16: bool) {
    let [mut w, mut x, mut y, mut z] =
        [sums.get(first), sums.get(first + 1), sums.get(first + 2), sums.get(first + 3)];
    macro_rules! mma {
        ($type:literal) => {
            nvidia!(
                concat!(
                    "mma.sync.aligned.m16n8k16.row.col.f32.", $type, ".", $type, ".f32 ",
                    "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};"
                ),
                inout(reg32) w, inout(reg32) x, inout(reg32) y, inout(reg32) z,
                in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3], in(reg32) b[0], in(reg32) b[1],
                options(nomem),
            )
        };
    }
    // SAFETY: it touches only its operands, and the compiler has proved that all lanes are here.
    unsafe { if is_bf16 { mma!("bf16") } else { mma!("f16") } }
    sums.set(first, w);
    sums.set(first + 1, x);
    sums.set(first + 2, y);
    sums.set(first + 3, z);
}
