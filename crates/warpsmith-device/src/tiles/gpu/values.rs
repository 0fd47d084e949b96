//! Sums and columns in registers.
//!
//! A lane has two of its warp's 16 rows, which are 8 apart. Of each 8 columns it has two neighbours, so its value `4 * b + 2 * h
//! + e` lies in row `lane / 4 + 8 * h` and column `8 * b + 2 * (lane % 4) + e`. All of NVIDIA's matrix instructions agree on that.

use core::marker::PhantomData;
use core::mem::{MaybeUninit, transmute_copy};

use super::panics::contain;
use super::team::{afresh, agree, computing, first_row, is_hopper, is_staged, lane, shuffle_xor};
use super::{hopper, stores};
use crate::tiles::Factor;
use crate::unrolled;

/// Room for `N` words, of which a type uses only some. Rust has no array of `N / 2`, and the rest costs nothing.
#[derive(Clone, Copy)]
pub struct Words<const N: usize>(MaybeUninit<[u32; N]>);

/// The first `COLUMNS / 2` words are this lane's sums.
#[derive(Clone)]
pub struct Values<const ROWS: usize, const COLUMNS: usize>(pub(super) Words<COLUMNS>);

/// The first `COLUMNS / 4` words are pairs of the same after rounding to `T`.
pub struct Packed<T, const ROWS: usize, const COLUMNS: usize>(pub(super) Words<COLUMNS>, PhantomData<T>);

/// The numbers of this lane's two rows. The four lanes of a row have the same.
#[derive(Clone, Copy)]
pub struct RowValues<const ROWS: usize>(pub(super) [f32; 2]);

/// One of a lane's elements.
#[derive(Clone, Copy)]
pub struct Place {
    index: usize,
    pub position: [usize; 2],
}

/// Each index that the engine uses is below the count that it has written, which is below `N`.
impl<const N: usize> Words<N> {
    pub const UNSET: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub fn zeros() -> Self {
        Self(MaybeUninit::zeroed())
    }

    #[inline(always)]
    pub fn start(&mut self) -> *mut u32 {
        self.0.as_mut_ptr().cast()
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> u32 {
        // SAFETY: see above.
        unsafe { self.0.as_ptr().cast::<u32>().add(index).read() }
    }

    #[inline(always)]
    pub fn set_word(&mut self, index: usize, word: u32) {
        // SAFETY: see above.
        unsafe { self.start().add(index).write(word) }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> f32 {
        // SAFETY: see above.
        unsafe { self.0.as_ptr().cast::<f32>().add(index).read() }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: f32) {
        // SAFETY: see above.
        unsafe { self.start().cast::<f32>().add(index).write(value) }
    }

    /// Keeps LLVM from moving work on the first `count` sums across the assembly around this. It is no instruction.
    #[inline(always)]
    pub fn pin(&mut self, count: usize) {
        for index in unrolled(0..count) {
            let mut value = self.get(index);
            // SAFETY: it does nothing.
            unsafe { nvidia!("/* {} */", inout(reg32) value, options(nomem)) }
            self.set(index, value);
        }
    }

    /// The same for words that are no floats.
    #[inline(always)]
    pub fn pin_words(&mut self, count: usize) {
        for index in unrolled(0..count) {
            let mut word = self.word(index);
            // SAFETY: it does nothing.
            unsafe { nvidia!("/* {} */", inout(reg32) word, options(nomem)) }
            self.set_word(index, word);
        }
    }
}

/// The row and the column of a lane's value in the team's tile.
#[inline(always)]
pub fn position(lane: u32, index: usize) -> [u32; 2] {
    let index = index as u32;
    [first_row() + lane / 4 + index / 2 % 2 * 8, index / 4 * 8 + lane % 4 * 2 + index % 2]
}

/// The two 16-bit floats that are nearest to the values from `index` on.
#[inline(always)]
pub fn pack<T: crate::tiles::Stored, const N: usize>(sums: &Words<N>, index: usize) -> u32 {
    // SAFETY: the callers have a `T` of two bytes or more.
    unsafe { transmute_copy(&[T::nearest_pair([sums.get(index), sums.get(index + 1)]); 2]) }
}

impl<const ROWS: usize, const COLUMNS: usize> Values<ROWS, COLUMNS> {
    #[inline(always)]
    pub fn zeros() -> Self {
        Self(Words::zeros())
    }

    /// Waits for any product that may still be adding to these sums.
    #[inline(always)]
    #[track_caller]
    pub fn settle(&mut self) {
        agree(0);
        if is_hopper() {
            computing(|| {
                stores::send_held();
                hopper::settle_unless_overlapped();
                self.0.pin(COLUMNS / 2);
            });
        }
    }

    #[inline(always)]
    pub fn at(&self, place: Place) -> f32 {
        self.0.get(place.index)
    }

    #[inline(always)]
    pub fn update(&mut self, f: impl Fn(Place, f32) -> f32) {
        self.change(|words, lane| {
            for index in unrolled(0..COLUMNS / 2) {
                let [row, column] = position(lane, index);
                let place = Place { index, position: [row as usize, column as usize] };
                words.set(index, f(place, words.get(index)));
            }
        });
    }

    /// It starts before the last product is over, which hides the time that `of_column` waits for memory.
    #[inline(always)]
    #[track_caller]
    pub fn update_by_column(&mut self, of_column: impl Fn(usize) -> f32, f: impl Fn(f32, f32) -> f32) {
        let (mut own, upper) = (Self::zeros(), |number: usize| number / 2 * 4 + number % 2);
        if is_hopper() {
            computing(stores::send_held);
        }
        own.change(|words, lane| {
            for number in unrolled(0..COLUMNS / 4) {
                words.set(number, of_column(position(lane, upper(number))[1] as usize));
            }
        });
        if is_hopper() {
            computing(hopper::end_overlap);
        }
        self.settle();
        self.change(|words, _| {
            for index in unrolled(0..COLUMNS / 2) {
                words.set(index, f(words.get(index), own.0.get(index / 4 * 2 + index % 2)));
            }
        });
    }

    /// Runs `work` on the sums of this lane, which become zeros if it panics.
    #[inline(always)]
    fn change(&mut self, work: impl FnOnce(&mut Words<COLUMNS>, u32)) {
        computing(|| {
            let lane = afresh(lane()) % 32;
            if !contain::<false>(|| work(&mut self.0, lane)) {
                self.0 = Words::zeros();
            }
        });
    }

    #[inline(always)]
    pub fn scale(&mut self, RowValues([upper, lower]): RowValues<ROWS>) {
        computing(|| {
            if !is_staged() || any_lane((upper != 1.0) | (lower != 1.0)) {
                for index in unrolled(0..COLUMNS / 2) {
                    self.0.set(index, self.0.get(index) * if index % 4 < 2 { upper } else { lower });
                }
            }
        });
    }

    #[inline(always)]
    #[track_caller]
    pub fn reduce(&self, f: impl Fn(f32, f32) -> f32) -> RowValues<ROWS> {
        let (mut own, mut results) = (self.clone(), RowValues::splat(0.0));
        own.settle();
        computing(|| {
            for index in unrolled(4..COLUMNS / 2) {
                own.0.set(index % 4, f(own.0.get(index % 4), own.0.get(index)));
            }
            let with_lane = |value: f32, mask| f(value, f32::from_bits(shuffle_xor(value.to_bits(), mask)));
            let row = |first| with_lane(with_lane(f(own.0.get(first), own.0.get(first + 1)), 1), 2);
            results.0 = [row(0), row(2)];
        });
        results
    }

    #[inline(always)]
    pub fn round<T: Factor>(self) -> Packed<T, ROWS, COLUMNS> {
        let mut words = Words::zeros();
        computing(|| {
            for index in unrolled(0..COLUMNS / 4) {
                words.set_word(index, pack::<T, COLUMNS>(&self.0, 2 * index));
            }
        });
        Packed(words, PhantomData)
    }
}

#[inline(always)]
fn any_lane(is_true: bool) -> bool {
    let any: u32;
    // SAFETY: only the staged paths call it, and all lanes of their warps take the same way.
    unsafe {
        nvidia!(
            "{{ .reg .pred own; setp.ne.u32 own, {1}, 0; vote.sync.any.pred own, own, -1; selp.u32 {0}, 1, 0, own; }}",
            out(reg32) any, in(reg32) u32::from(is_true), options(nomem),
        )
    }
    any != 0
}

impl<T: Factor, const ROWS: usize, const COLUMNS: usize> Packed<T, ROWS, COLUMNS> {
    /// `f([i, j])` in the columns `j` and `j + 1`, for each even `j`.
    #[inline(always)]
    #[track_caller]
    pub fn from_pairs(f: impl Fn([usize; 2]) -> [T; 2]) -> Self {
        let mut all = Values::<ROWS, COLUMNS>::zeros();
        // A running product may be reading the registers of the last such factor.
        agree(0);
        if is_hopper() {
            computing(hopper::settle_unless_overlapped);
        }
        all.change(|words, lane| {
            for index in unrolled(0..COLUMNS / 4) {
                let [row, column] = position(lane, 2 * index);
                // SAFETY: a `T` has two bytes here.
                words.set_word(index, unsafe { transmute_copy(&f([row as usize, column as usize])) });
            }
        });
        Self(all.0, PhantomData)
    }
}

impl<const ROWS: usize> RowValues<ROWS> {
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; 2])
    }

    #[inline(always)]
    pub fn at(&self, place: Place) -> f32 {
        if place.index % 4 < 2 { self.0[0] } else { self.0[1] }
    }

    #[inline(always)]
    pub fn combine(self, other: Self, f: impl Fn(usize, f32, f32) -> f32) -> Self {
        let mut new = [0.0; 2];
        computing(|| {
            let row = position(lane(), 0)[0] as usize;
            contain::<false>(|| new = [f(row, self.0[0], other.0[0]), f(row + 8, self.0[1], other.0[1])]);
        });
        Self(new)
    }

    /// Calls `f` in one lane for each row.
    #[inline(always)]
    pub fn for_each(self, f: impl Fn(u32, f32)) {
        computing(|| {
            if lane() % 4 == 0 {
                f(position(lane(), 0)[0], self.0[0]);
                f(position(lane(), 2)[0], self.0[1]);
            }
        });
    }
}
