//! Products of whole tiles by the four warps of a warpgroup: `wgmma`.

use super::{Factor, Fragment, Multiplies, Sum, Sums, Tile};
#[cfg(not(warpsmith_gpu))]
use crate::backend::{Group, Left, Note, Running, multiply, note};
use crate::memory::check_index;
#[cfg(warpsmith_gpu)]
use crate::unrolled;

/// A matrix of 64 by `COLUMNS` sums, in the registers of a warpgroup.
///
/// `COLUMNS` is a multiple of 8, up to 256. The sums are `f32`, or `i32` for products of integers. Above 32 columns, those
/// of `i32` need a multiple of 16.
///
/// A warpgroup is four warps, of which the first is a multiple of four. Warp `w` of those has the rows from `16 * w` on.
pub struct Accumulator<const COLUMNS: usize, S: Sum = f32> {
    sums: [S; 128],
    #[cfg(not(warpsmith_gpu))]
    running: Option<Running>,
}

impl<const COLUMNS: usize, S: Sum> Accumulator<COLUMNS, S> {
    /// All zeros.
    pub const ZERO: Self = {
        assert!(
            matches!(COLUMNS, 8..=256) && COLUMNS.is_multiple_of(8),
            "an accumulator has 8 to 256 columns, in steps of 8"
        );
        assert!(
            !S::IS_INTEGER || COLUMNS <= 32 || COLUMNS.is_multiple_of(16),
            "above 32 columns, an accumulator of `i32` needs a multiple of 16"
        );
        Self {
            sums: [S::NOTHING; 128],
            #[cfg(not(warpsmith_gpu))]
            running: None,
        }
    };

    /// Starts to add the product of `a` and a matrix of `COLUMNS` columns. Without `keep` the product replaces the sums,
    /// which is faster than zeroing them.
    ///
    /// The depth of the product is a row of `a`: 64 elements of 16 bits, or 128 of 8 bits. With `TRANSPOSED`, each row of
    /// `b` is a column of the right factor. Without, each 64 rows of `b` are 64 of its columns, as they stand. That form
    /// needs a type of 16 bits, and `COLUMNS` in multiples of 64.
    ///
    /// The tiles must stay as they are until [`wait`](Self::wait), [`sums`](Self::sums) or [`finish`](Self::finish) has
    /// covered the product.
    ///
    /// # Safety
    ///
    /// All 128 threads make this call together, with the same arguments. Until they call `sums` or `finish`, which they do
    /// before they end, the accumulator is not moved and is used only in functions that are inlined.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn add_product<T: Factor<Sum = S>, const TRANSPOSED: bool>(
        &mut self,
        a: Tile<impl Multiplies<T>, 64>,
        b: Tile<T, COLUMNS>,
        keep: bool,
    ) {
        // SAFETY: passed on from the caller.
        unsafe { self.start::<_, T, TRANSPOSED, false>(a.address(0, 0), a.no_fragments(), b, keep) }
    }

    /// Like [`add_product`](Self::add_product), with the left factor in registers. Each warp gives its own 16 rows, as four
    /// fragments side by side.
    ///
    /// # Safety
    ///
    /// As for `add_product`, but each lane has its own part of `a`. The tensor cores read those registers in the
    /// background, so the threads wait for this product before they work out other fragments.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn add_product_of_fragments<T: Factor<Sum = S>, const TRANSPOSED: bool>(
        &mut self,
        a: [Fragment<impl Multiplies<T>>; 4],
        b: Tile<T, COLUMNS>,
        keep: bool,
    ) {
        // SAFETY: passed on from the caller.
        unsafe { self.start::<_, T, TRANSPOSED, true>(0, a, b, keep) }
    }

    /// The left factor is `fragments` if it is `IN_REGISTERS`, and otherwise the tile at the address `a`.
    #[inline(always)]
    #[track_caller]
    unsafe fn start<A: Factor, B: Factor, const TRANSPOSED: bool, const IN_REGISTERS: bool>(
        &mut self,
        a: u32,
        fragments: [Fragment<A>; 4],
        b: Tile<B, COLUMNS>,
        keep: bool,
    ) {
        const {
            assert!(TRANSPOSED || size_of::<B>() == 2, "a right factor of 8 bits must be `TRANSPOSED`");
            assert!(
                TRANSPOSED || COLUMNS.is_multiple_of(64),
                "a right factor that is not `TRANSPOSED` needs an accumulator of 64, 128, 192 or 256 columns"
            );
        }
        let [first, second, third, fourth] = fragments;
        let mut words = [first.to_bits(), second.to_bits(), third.to_bits(), fourth.to_bits()];
        let b = b.address(0, 0);

        #[cfg(not(warpsmith_gpu))]
        // SAFETY: the addresses are those of tiles, and `b` has `COLUMNS` rows.
        unsafe {
            let a = if IN_REGISTERS { Left::Fragments(words) } else { Left::Tile(a) };
            let sums = bytemuck::cast_slice_mut(&mut self.sums[..COLUMNS / 2]);
            if let Some(running) = self.running {
                running.check_home(sums);
            }
            self.running = Some(multiply(sums, [A::FORMAT, B::FORMAT], a, (b, TRANSPOSED), keep));
        }

        #[cfg(warpsmith_gpu)]
        // SAFETY: the descriptors keep to the tiles. The caller vouches for the threads and the registers.
        unsafe {
            use crate::wgmma::{A_IN_REGISTERS, B_ALONG_COLUMNS, descriptor, start, widen};

            // The sums and the fragments must be ready before the fence, and the compiler could otherwise set them after it.
            self.pin();
            for index in unrolled(0..if IN_REGISTERS { 16 } else { 0 }) {
                needs!("sm_90a", "/* {} */", inout(reg32) words[index / 4][index % 4]);
            }
            let (a, b) = (descriptor(a, 64 * 128), descriptor(b, 64 * 128));
            needs!("sm_90a", "wgmma.fence.sync.aligned;");
            for step in unrolled(0..4u32) {
                let [a0, a1, a2, a3] = words[step as usize];
                start(
                    self.sums.as_mut_ptr().cast(),
                    const { COLUMNS as u32 },
                    const { A::FORMAT as u32 },
                    const { B::FORMAT as u32 },
                    const { IN_REGISTERS as u32 * A_IN_REGISTERS + !TRANSPOSED as u32 * B_ALONG_COLUMNS },
                    // A step is 32 bytes or 16 rows further, in units of 16 bytes.
                    widen(a + step * 2),
                    a0,
                    a1,
                    a2,
                    a3,
                    widen(b + step * if TRANSPOSED { 2 } else { 128 }),
                    u32::from(keep || step > 0),
                );
            }
            needs!("sm_90a", "wgmma.commit_group.sync.aligned;");
        }
    }

    /// Waits for this warpgroup's products, in any accumulator, but for the latest `PENDING`.
    ///
    /// # Safety
    ///
    /// All 128 threads make this call together.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn wait<const PENDING: usize>(&self) {
        on_host!(note(Note::Await { kind: Group::Products, pending: PENDING }));
        // SAFETY: passed on from the caller.
        unsafe { needs!("sm_90a", "wgmma.wait_group.sync.aligned {};", const PENDING) }
    }

    /// Like [`wait`](Self::wait), and lends this lane's `COLUMNS / 2` sums, which later products add to. With a `PENDING`
    /// above 0, the products of other accumulators go on meanwhile.
    ///
    /// Sum `i` lies at [`Sums::position(i % 8)`](Sums::position) in this warp's 16 rows, and `i / 8 * 16` columns further.
    ///
    /// # Safety
    ///
    /// All 128 threads make this call together, and none of the latest `PENDING` products is in this accumulator.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sums<const PENDING: usize>(&mut self) -> &mut [S] {
        // SAFETY: passed on from the caller.
        unsafe { self.wait::<PENDING>() };
        #[cfg(not(warpsmith_gpu))]
        if let Some(running) = self.running.take() {
            running.read(&self.sums);
        }
        // The compiler takes a sum to be ready when its product starts, and would read it before the wait.
        #[cfg(warpsmith_gpu)]
        self.pin();
        &mut self.sums[..COLUMNS / 2]
    }

    /// Makes the compiler have each sum in its register here, and forget what it knows of the value.
    #[cfg(warpsmith_gpu)]
    #[inline(always)]
    #[track_caller]
    fn pin(&mut self) {
        for index in unrolled(0..COLUMNS / 2) {
            let sum = &raw mut self.sums[index];
            // SAFETY: it is no instruction, and the sum has that type.
            unsafe {
                if S::IS_INTEGER {
                    needs!("sm_90a", "/* {} */", inout(reg32) * sum.cast::<i32>())
                } else {
                    needs!("sm_90a", "/* {} */", inout(reg32) * sum.cast::<f32>())
                }
            }
        }
    }
}

impl<const COLUMNS: usize> Accumulator<COLUMNS> {
    /// Waits for all products, and gives this warp's 16 rows: `sums(i)` has the columns from `16 * i` on. If only 8 of
    /// those exist, the others are zeros.
    ///
    /// # Safety
    ///
    /// All 128 threads make this call together.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn finish(&mut self) -> impl Fn(usize) -> Sums {
        // SAFETY: passed on from the caller.
        unsafe { self.sums::<0>() };
        #[inline(always)]
        |index| {
            check_index(index, COLUMNS.div_ceil(16));
            Sums(core::array::from_fn(|value| self.sums[index * 8 + value]))
        }
    }
}

impl<T: Factor> Tile<'_, T, 64> {
    /// Placeholders that carry the type of the elements.
    #[inline(always)]
    fn no_fragments(self) -> [Fragment<T>; 4] {
        [Fragment::from_bits([0; 4]); 4]
    }
}
