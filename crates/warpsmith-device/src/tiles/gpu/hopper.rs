//! Products with `wgmma`, which run in the background.
//!
//! At most one product is running when the body goes on, and any other work on sums waits for it first. Its stages are
//! released once a wait has covered it.
//!
//! The warpgroups of a block take turns at starting a fresh product. One's work on its result then hides behind the other's
//! product. A warpgroup passes the turn on before it waits for any product, so it never holds up a release that it needs.

use core::cell::Cell;

use super::ring::Release;
use super::stores;
use super::team::{plan, shared_start, team};
use super::values::Words;
use crate::tiles::Factor;
use crate::tiles::factors::{AsLeft, AsRight, Operand, Start};
use crate::tiles::plan::{GROUP_ROWS, PANEL_BYTES};
use crate::unrolled;
use crate::wgmma::{self, A_IN_REGISTERS, B_ALONG_COLUMNS};

const PANEL: u32 = PANEL_BYTES as u32;

/// What a warp knows of its products. The compiler folds most of it into constants.
pub struct Products {
    /// The stages that the running product is the last to read.
    releases: Cell<[Release; 2]>,
    /// Whether only sums that are borrowed can belong to the running product.
    pub is_overlapped: Cell<bool>,
    has_turn: Cell<bool>,
}

impl Products {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            releases: Cell::new([Release::NONE; 2]),
            is_overlapped: Cell::new(false),
            has_turn: Cell::new(false),
        }
    }
}

#[inline(always)]
fn group() -> u32 {
    team().warp / 4
}

/// The last warpgroup gives the first its turn.
#[inline(always)]
pub fn start_turns() {
    if plan().groups > 1 && group() + 1 == plan().groups as u32 {
        // SAFETY: the first warpgroup waits at this barrier, in `finish` at the latest.
        unsafe { nvidia!("bar.arrive 1, 256;") }
    }
}

#[inline(always)]
fn take_turn() {
    if plan().groups > 1 {
        // SAFETY: each warpgroup takes the same turns, and passes each on.
        unsafe { nvidia!("bar.sync {}, 256;", in(reg32) 1 + group()) }
        team().products.has_turn.set(true);
    }
}

#[inline(always)]
fn pass_turn() {
    if team().products.has_turn.replace(false) {
        let next = if group() + 1 == plan().groups as u32 { 0 } else { group() + 1 };
        // SAFETY: as in `take_turn`.
        unsafe { nvidia!("bar.arrive {}, 256;", in(reg32) 1 + next) }
    }
}

#[inline(always)]
fn release_all_but(running: [Release; 2]) {
    let [left, right] = team().products.releases.replace(running);
    left.run();
    right.run();
}

/// Waits for the running product.
#[inline(always)]
pub fn settle() {
    pass_turn();
    // SAFETY: the compiler has proved that the whole warpgroup is here.
    unsafe { nvidia!("wgmma.wait_group.sync.aligned 0;") }
    release_all_but([Release::NONE; 2]);
}

#[inline(always)]
pub fn settle_unless_overlapped() {
    if !team().products.is_overlapped.get() {
        settle();
    }
}

/// Ends a basic block with a loop that never turns. ptxas would otherwise move the next wait above all the work before this.
#[inline(always)]
pub fn end_overlap() {
    // SAFETY: no warp has that number.
    unsafe {
        nvidia!(
            "{{ .reg .pred never; setp.eq.u32 never, {}, -1; AGAIN: @never nanosleep.u32 0; @never bra.uni AGAIN; }}",
            in(reg32) team().warp,
        )
    }
}

#[inline(always)]
pub fn finish() {
    settle();
    if group() == 0 {
        take_turn();
    }
}

#[inline(always)]
pub fn multiply<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize>(
    sums: &mut Words<COLUMNS>,
    a: &impl AsLeft<T, ROWS, DEPTH>,
    b: &impl AsRight<T>,
    start: Start,
    releases: [Release; 2],
) {
    team().products.is_overlapped.set(false);
    if matches!(start, Start::Afresh) {
        settle();
        take_turn();
        issue::<T, ROWS, DEPTH, COLUMNS, WHOLE, _, _>(sums, a, b, false);
    } else {
        sums.pin(COLUMNS / 2);
        issue::<T, ROWS, DEPTH, COLUMNS, WHOLE, _, _>(sums, a, b, true);
        pass_turn();
        // SAFETY: the compiler has proved that the whole warpgroup is here.
        unsafe { nvidia!("wgmma.wait_group.sync.aligned 1;") }
    }
    release_all_but(releases);
    stores::go_on();
}

/// Sets `part` to the first 128 columns of a product, or to the rest, and waits for that. The warpgroups take no turns here,
/// because the work between two parts is too short to pay for that.
#[inline(always)]
pub fn multiply_part<
    T: Factor,
    const ROWS: usize,
    const DEPTH: usize,
    const COLUMNS: usize,
    const IS_REST: bool,
>(
    part: &mut Words<COLUMNS>,
    a: &impl AsLeft<T, ROWS, DEPTH>,
    b: &impl AsRight<T>,
    releases: [Release; 2],
) {
    settle();
    if IS_REST {
        issue::<T, ROWS, DEPTH, COLUMNS, REST, _, _>(part, a, b, false);
    } else {
        issue::<T, ROWS, DEPTH, COLUMNS, FIRST, _, _>(part, a, b, false);
    }
    release_all_but(releases);
    settle();
    part.pin(width(COLUMNS, if IS_REST { REST } else { FIRST }) as usize / 2);
}

/// The columns of a product that one instruction computes.
const WHOLE: u8 = 0;
const FIRST: u8 = 1;
const REST: u8 = 2;

#[inline(always)]
const fn width(columns: usize, part: u8) -> u32 {
    (match part {
        FIRST if columns > 128 => 128,
        REST if columns > 128 => columns - 128,
        _ => columns,
    }) as u32
}

#[inline(always)]
fn issue<T: Factor, const ROWS: usize, const DEPTH: usize, const COLUMNS: usize, const PART: u8, A, B>(
    sums: &mut Words<COLUMNS>,
    a: &A,
    b: &B,
    keeps: bool,
) where
    A: AsLeft<T, ROWS, DEPTH>,
    B: AsRight<T>,
{
    let (mut words, mut left, mut left_rows) = (Words::<DEPTH>::zeros(), 0, 0);
    match a.operand() {
        Operand::Loaded(tile) => {
            let first = wgmma::descriptor(shared_start() + group() * GROUP_ROWS as u32 * PANEL, 0);
            (left, left_rows) = (first + tile.offset / 16, tile.rows);
        }
        Operand::Packed(packed) => {
            words = packed.0;
            words.pin_words(DEPTH / 4);
        }
    }
    let (rows, skipped) = (b.tile().rows, if PART == REST { 128 } else { 0 });
    let skipped = if B::IS_TRANSPOSED { skipped * PANEL } else { skipped * size_of::<T>() as u32 * rows };
    let right = wgmma::descriptor(shared_start(), rows * PANEL) + (b.tile().offset + skipped) / 16;
    // A step is 32 bytes deep. This is where it starts in a tile whose rows run along the depth, in units of 16 bytes.
    let along = |step: u32, rows: u32| step / 4 * rows * PANEL / 16 + step % 4 * 2;
    // SAFETY: the descriptors keep to stages that are full, and the compiler has proved that the whole warpgroup is here.
    // Nothing reads the sums, or releases the stages, before a wait.
    unsafe {
        nvidia!("wgmma.fence.sync.aligned;");
        for step in unrolled(0..(DEPTH * size_of::<T>() / 32) as u32) {
            let word = |index: u32| if A::IS_PACKED { words.word((4 * step + index) as usize) } else { 0 };
            wgmma::start(
                sums.start(),
                const { width(COLUMNS, PART) },
                const { T::FORMAT as u32 },
                const { T::FORMAT as u32 },
                const { A::IS_PACKED as u32 * A_IN_REGISTERS + !B::IS_TRANSPOSED as u32 * B_ALONG_COLUMNS },
                wgmma::widen(left + along(step, left_rows)),
                word(0),
                word(1),
                word(2),
                word(3),
                wgmma::widen(right + if B::IS_TRANSPOSED { along(step, rows) } else { step * PANEL }),
                u32::from(keeps || step > 0),
            );
        }
        nvidia!("wgmma.commit_group.sync.aligned;");
    }
}
