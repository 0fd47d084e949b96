//! Matrices of 16 by 16 in the registers of a warp: `ldmatrix`, `stmatrix` and `mma.sync`.

use core::array::from_fn;
use core::marker::PhantomData;

use super::{Factor, Tile};
use crate::memory::check_index;
use crate::{Float, Pod, backend, bf16, bf16x2, f16, f16x2, has_arch, lane_idx, shuffle, warp_ballot};

/// The floats of 16 bits, which all tensor cores multiply: `f16` and `bf16`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Half: Float + Pod + Factor<Sum = f32> + Sealed {}

pub(crate) trait Sealed: Sized {
    const IS_BF16: bool;
    fn pack(pair: [Self; 2]) -> u32;
    fn nearest(pair: [f32; 2]) -> u32;
    fn unpack(bits: u32) -> [Self; 2];
}

macro_rules! half {
    ($type:ident, $pair:ident, $is_bf16:literal) => {
        impl Half for $type {}

        impl Sealed for $type {
            const IS_BF16: bool = $is_bf16;

            #[inline(always)]
            fn pack(pair: [Self; 2]) -> u32 {
                $pair::from(pair).to_bits()
            }

            #[inline(always)]
            fn nearest(pair: [f32; 2]) -> u32 {
                $pair::from_f32(pair).to_bits()
            }

            #[inline(always)]
            fn unpack(bits: u32) -> [Self; 2] {
                $pair::from_bits(bits).to_array()
            }
        }
    };
}

half!(f16, f16x2, false);
half!(bf16, bf16x2, true);

/// This lane's 8 values of a 16 by 16 matrix of `f32`. [`Sums::position`] says which they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums(pub [f32; 8]);

/// This lane's 8 values of a 16 by 16 matrix of 16-bit floats, at the same positions as those of [`Sums`].
///
/// With a type of 8 bits the matrix is 16 by 32, and two neighbours in a row take the place of each of those values.
#[derive(Clone, Copy)]
pub struct Fragment<T>([u32; 4], PhantomData<T>);

impl Sums {
    /// The `[row, column]` of this lane's value at `index`. Those at 0 and 1 are neighbours in a row, and so on.
    ///
    /// # Panics
    ///
    /// Unless `index` is below 8.
    #[inline(always)]
    #[track_caller]
    pub fn position(index: usize) -> [usize; 2] {
        check_index(index, 8);
        let lane = lane_idx() % 32;
        [lane / 4 + index / 2 % 2 * 8, lane % 4 * 2 + index % 2 + index / 4 * 8]
    }

    /// Adds the product of `a` and the transpose of `b`.
    ///
    /// # Safety
    ///
    /// All 32 lanes of the warp make this call together. So none has ended or panicked.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn add_product<T: Half>(&mut self, a: Fragment<T>, b: Fragment<T>) {
        if !has_arch!("sm_80") {
            return self.add_product_by_shuffles(a, b);
        }
        let (a, b, sums) = (a.0, b.0, &mut self.0);
        macro_rules! mma {
            ($type:literal, $half:literal) => {
                needs!(
                    "sm_80",
                    concat!(
                        "mma.sync.aligned.m16n8k16.row.col.f32.", $type, ".", $type, ".f32 ",
                        "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}};"
                    ),
                    inout(reg32) sums[4 * $half], inout(reg32) sums[4 * $half + 1],
                    inout(reg32) sums[4 * $half + 2], inout(reg32) sums[4 * $half + 3],
                    in(reg32) a[0], in(reg32) a[1], in(reg32) a[2], in(reg32) a[3],
                    in(reg32) b[$half], in(reg32) b[$half + 2],
                    options(nomem),
                )
            };
        }
        // SAFETY: the instructions touch only their operands, and the caller vouches for the lanes.
        unsafe {
            if T::IS_BF16 {
                mma!("bf16", 0);
                mma!("bf16", 1);
            } else {
                mma!("f16", 0);
                mma!("f16", 1);
            }
        }
    }

    #[inline(never)]
    #[track_caller]
    fn add_product_by_shuffles<T: Half>(&mut self, a: Fragment<T>, b: Fragment<T>) {
        meet_whole_warp();
        for (index, sum) in self.0.iter_mut().enumerate() {
            let [row, column] = Self::position(index);
            for pair in 0..8 {
                // Every lane wants the same register, because a row's half follows from `index` alone.
                let fetch = |from: Fragment<T>, row: usize, half: usize| {
                    let lane = lane_idx() / 32 * 32 + row % 8 * 4 + pair % 4;
                    T::unpack(shuffle(from.0[half + pair / 4 * 2], lane)).map(T::to_f32)
                };
                let (a, b) = (fetch(a, row, index / 2 % 2), fetch(b, column, index / 4));
                *sum += a[0] * b[0] + a[1] * b[1];
            }
        }
    }

    /// The nearest 16-bit floats.
    #[inline(always)]
    pub fn round<T: Half>(self) -> Fragment<T> {
        Fragment(from_fn(|pair| T::nearest([self.0[2 * pair], self.0[2 * pair + 1]])), PhantomData)
    }
}

impl<T: Factor> Fragment<T> {
    /// The matrix of which this lane has these words. Each holds neighbours in a row, with the first in its lowest bits.
    #[inline(always)]
    pub fn from_bits(words: [u32; 4]) -> Self {
        Self(words, PhantomData)
    }

    /// This lane's words.
    #[inline(always)]
    pub fn to_bits(self) -> [u32; 4] {
        self.0
    }
}

impl<T: Half> Fragment<T> {
    /// The matrix of which this lane has `values`.
    #[inline(always)]
    pub fn new(values: [T; 8]) -> Self {
        Self(from_fn(|pair| T::pack([values[2 * pair], values[2 * pair + 1]])), PhantomData)
    }

    /// This lane's values.
    #[inline(always)]
    pub fn to_array(self) -> [T; 8] {
        from_fn(|index| T::unpack(self.0[index / 2])[index % 2])
    }
}

/// A tile is a grid of fragments, four across.
impl<T: Factor, const ROWS: usize> Tile<'_, T, ROWS> {
    /// Reads the matrix at `[down, across]`.
    ///
    /// # Safety
    ///
    /// All 32 lanes of the warp make this call together, with the same arguments. So none has ended or panicked.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(self, at: [usize; 2]) -> Fragment<T> {
        // SAFETY: passed on from the caller.
        unsafe { self.load_matrix::<false>(at) }
    }
}

impl<T: Half, const ROWS: usize> Tile<'_, T, ROWS> {
    /// Reads the transpose of the matrix at `[down, across]`.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_transposed(self, at: [usize; 2]) -> Fragment<T> {
        // SAFETY: passed on from the caller.
        unsafe { self.load_matrix::<true>(at) }
    }

    /// Writes the matrix at `[down, across]`. It is one instruction from sm_90 on.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), but each lane has its own part of `fragment`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(self, at: [usize; 2], fragment: Fragment<T>) {
        let (address, [a, b, c, d]) = (self.lane_address::<false>(at), fragment.0);
        if has_arch!("sm_90") {
            // SAFETY: all lanes are here, and each names 16 bytes of the tile. A race gives only a wrong number.
            return unsafe {
                needs!(
                    "sm_90",
                    "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
                    in(reg32) address, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                )
            };
        }
        meet_whole_warp();
        for (index, value) in fragment.to_array().into_iter().enumerate() {
            let [row, column] = Sums::position(index);
            self.set(at[0] * 16 + row, at[1] * 16 + column, value);
        }
    }
}

impl<T: Factor, const ROWS: usize> Tile<'_, T, ROWS> {
    #[inline(always)]
    #[track_caller]
    unsafe fn load_matrix<const TRANSPOSE: bool>(self, at: [usize; 2]) -> Fragment<T> {
        let (address, mut words) = (self.lane_address::<TRANSPOSE>(at), [0; 4]);
        if !has_arch!("sm_80") {
            return self.load_by_elements(at, TRANSPOSE);
        }
        macro_rules! ldmatrix {
            ($form:literal) => {
                needs!(
                    "sm_80",
                    concat!("ldmatrix.sync.aligned.m8n8.x4", $form, ".shared.b16 {{{}, {}, {}, {}}}, [{}];"),
                    out(reg32) words[0], out(reg32) words[1], out(reg32) words[2], out(reg32) words[3],
                    in(reg32) address,
                    options(readonly),
                )
            };
        }
        // SAFETY: all lanes are here, and each names 16 bytes of the tile. A race gives only a wrong number.
        unsafe { if TRANSPOSE { ldmatrix!(".trans") } else { ldmatrix!("") } }
        Fragment(words, PhantomData)
    }

    #[inline(never)]
    #[track_caller]
    fn load_by_elements(self, [down, across]: [usize; 2], transpose: bool) -> Fragment<T> {
        meet_whole_warp();
        let (mut words, in_word) = ([0; 4], 4 / size_of::<T>());
        for index in 0..4 * in_word {
            let (word, place) = (index / in_word, index % in_word);
            let [row, column] = Sums::position(2 * word);
            let column = column / 2 * in_word + place;
            let [row, column] = if transpose { [column, row] } else { [row, column] };
            let value = self.get(down * 16 + row, across * 8 * in_word + column);
            words[word] |= value.bits() << (place * 32 / in_word);
        }
        Fragment(words, PhantomData)
    }

    /// The instructions move four matrices of 8 by 8, and each lane names one row of one.
    #[inline(always)]
    #[track_caller]
    fn lane_address<const TRANSPOSE: bool>(self, [down, across]: [usize; 2]) -> u32 {
        check_index(down, ROWS / 16);
        check_index(across, 4);
        let lane = lane_idx() % 32;
        let [lower, right] = if TRANSPOSE { [lane / 16, lane / 8 % 2] } else { [lane / 8 % 2, lane / 16] };
        self.address(down * 16 + lower * 8 + lane % 8, across * 2 + right)
    }
}

/// The instructions are undefined in a warp that lacks a lane, so their stand-ins refuse one.
#[inline(always)]
#[track_caller]
fn meet_whole_warp() {
    let lanes = (warp_ballot(true) >> (lane_idx() / 32 * 32)) as u32;
    if lanes != u32::MAX {
        let message = "a fragment needs all 32 lanes of a warp, but \0 are here. Use blocks of whole warps";
        backend::fail(message, [lanes.count_ones() as usize, 0, 0]);
    }
}
