//! Works out one thread's share of a warpgroup's product.

use core::array::from_fn;
use core::panic::Location;

use super::tiles::{ROW_BYTES, swizzled};
use super::{Note, Request, ask, note, running, shared_base};
use crate::wgmma::Format;
use crate::{F8E4M3, F8E5M2, bf16, f16, lane_idx, shuffle};

/// The left factor: the offset of a tile of 64 rows, or this lane's words of four fragments.
pub(crate) enum Left {
    Tile(u32),
    Fragments([[u32; 4]; 4]),
}

/// The latest product of an accumulator whose sums have not been read since.
#[derive(Clone, Copy)]
pub(crate) struct Running {
    number: u32,
    /// The address of the sums.
    home: usize,
    started: &'static Location<'static>,
}

impl Running {
    /// Tells the checker if the sums have moved, which on a GPU would leave the product's results behind.
    #[track_caller]
    pub fn check_home<S>(self, sums: &[S]) {
        if sums.as_ptr().addr() != self.home {
            note(Note::MovedSums { started: self.started });
        }
    }

    /// Tells the checker that the thread reads the sums.
    #[track_caller]
    pub fn read<S>(self, sums: &[S]) {
        self.check_home(sums);
        note(Note::ReadSums { product: self.number, started: self.started });
    }
}

/// The 128 bytes of one factor that go into a sum.
type Line = [u8; ROW_BYTES];

/// Adds to this thread's `sums`, which are the bits of `f32` or `i32`, or replaces them. Then it waits for its warpgroup,
/// so that no thread can release a tile that another has yet to read.
///
/// # Safety
///
/// The tiles lie in the running block's shared memory. That at the offset `b` has two rows for each of the sums.
#[track_caller]
pub(crate) unsafe fn multiply(
    sums: &mut [u32],
    [a_format, b_format]: [Format; 2],
    a: Left,
    (b, is_transposed): (u32, bool),
    keep: bool,
) -> Running {
    let thread = running().1.thread.get() as usize % 128;
    let tile = |start: u32, rows: usize| start..start + (rows * ROW_BYTES) as u32;
    // SAFETY: the caller vouches for the tiles. No other thread of the block runs while one is borrowed.
    let bytes = |start: u32, rows: usize| unsafe {
        core::slice::from_raw_parts(shared_base().add(start as usize), rows * ROW_BYTES)
    };
    let (a_tile, rows) = match a {
        Left::Tile(a) => (
            tile(a + (thread / 32 * 16 * ROW_BYTES) as u32, 16),
            [0, 8].map(|down| row(bytes(a, 64), thread / 32 * 16 + thread % 32 / 4 + down)),
        ),
        Left::Fragments(words) => (0..0, gather(words)),
    };
    let (rows, b_rows) = (rows.map(|row| numbers(a_format, row)), 2 * sums.len());
    for index in 0..sums.len() / 2 {
        let (column, b) = (index / 2 * 8 + thread % 4 * 2 + index % 2, bytes(b, b_rows));
        let line = match is_transposed {
            true => row(b, column),
            false => from_fn(|byte| b[swizzled(column / 64 * 64 + byte / 2, column % 64 * 2 + byte % 2)]),
        };
        let line = numbers(b_format, line);
        for (half, row) in rows.iter().enumerate() {
            // A sum of 128 products of bytes is exact in `f32`.
            let product = dot(row, &line);
            let sum = &mut sums[index / 2 * 4 + half * 2 + index % 2];
            let old = if keep { *sum } else { 0 };
            *sum = match b_format {
                Format::I8 | Format::U8 => old.wrapping_add_signed(product as i32),
                _ => (f32::from_bits(old) + product).to_bits(),
            };
        }
    }
    let number = ask(Request::Product { tiles: [a_tile, tile(b, b_rows)] });
    Running { number, home: sums.as_ptr().addr(), started: Location::caller() }
}

fn row(tile: &[u8], row: usize) -> Line {
    let mut line = [0; _];
    for (index, vector) in line.chunks_exact_mut(16).enumerate() {
        vector.copy_from_slice(&tile[swizzled(row, index * 16)..][..16]);
    }
    line
}

/// This lane's two rows of the fragments, which it shares with three other lanes.
#[track_caller]
fn gather(own: [[u32; 4]; 4]) -> [Line; 2] {
    let mut rows = [[0; _]; 2];
    for lane in 0..4 {
        for (fragment, words) in shuffle(own, lane_idx() / 4 * 4 + lane).into_iter().enumerate() {
            for (index, word) in words.into_iter().enumerate() {
                let first = fragment * 32 + index / 2 * 16 + lane * 4;
                rows[index % 2][first..][..4].copy_from_slice(&word.to_le_bytes());
            }
        }
    }
    rows
}

/// The values of a line. Those of 16 bits are followed by zeros.
fn numbers(format: Format, line: Line) -> [f32; ROW_BYTES] {
    let halves = |index: usize| line.as_chunks().0.get(index).copied().map_or(0, u16::from_le_bytes);
    match format {
        Format::F16 => from_fn(|index| f16::from_bits(halves(index)).to_f32_const()),
        Format::Bf16 => from_fn(|index| bf16::from_bits(halves(index)).to_f32()),
        Format::E4M3 => line.map(|bits| F8E4M3::from_bits(bits).to_f32()),
        Format::E5M2 => line.map(|bits| F8E5M2::from_bits(bits).to_f32()),
        Format::I8 => line.map(|bits| bits.cast_signed().into()),
        Format::U8 => line.map(f32::from),
    }
}

/// Eight running sums let the loop use vectors.
fn dot(a: &[f32; ROW_BYTES], b: &[f32; ROW_BYTES]) -> f32 {
    let pairs = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    pairs.fold([0.0; 8], |sums, (a, b)| from_fn(|lane| sums[lane] + a[lane] * b[lane])).iter().sum()
}
