//! Writes sums to their tensor.
//!
//! On Hopper each warp puts two panels of its rows into shared memory, and the copy engine stores them. All teams finish their
//! tiles together, and would wait for each other's stores. So a warp holds a wide tile's other panels in registers, and stores
//! those during the next tile.

use core::cell::Cell;

use super::Values;
use super::team::{
    afresh, agree, computing, first_row, is_hopper, is_staged, lane, plan, shared_start, sync_warp, team,
};
use super::values::{Words, pack, position};
use crate::tiles::Stored;
use crate::tiles::layout::{Tensor, TileMap, Window};
use crate::tiles::plan::{BARRIER_BYTES, OUTGOING_BYTES, PANEL_BYTES};
use crate::unrolled;

/// The products after which the first two panels have surely left.
const DELAY: u32 = 4;

/// One or two panels of a warp's rows. Each lane has 16 words of each.
#[derive(Clone, Copy)]
struct Panels {
    words: Words<32>,
    count: u32,
    map: *const TileMap,
    at: [u32; 4],
}

/// Panels of 16-bit floats that are still to be stored.
pub struct Held {
    panels: Cell<Panels>,
    /// The products until then, or 0 if there are none.
    delay: Cell<u32>,
}

impl Held {
    #[inline(always)]
    pub fn new() -> Self {
        Self { panels: Cell::new(Panels::NONE), delay: Cell::new(0) }
    }
}

/// Counts one product.
#[inline(always)]
pub fn go_on() {
    let held = &team().held;
    // The count changes outside the branch, for the reason that `store_panels` gives.
    if plan().holds_panels && held.delay.replace(afresh(held.delay.get().saturating_sub(1))) == 1 {
        held.panels.get().send(2);
    }
}

/// Stores them now, which frees their registers for work on the sums.
#[inline(always)]
pub fn send_held() {
    let panels = team().held.panels.replace(Panels::NONE);
    if plan().holds_panels && team().held.delay.replace(0) != 0 {
        panels.send(2);
    }
}

/// The block must not end while the engine reads its memory.
#[inline(always)]
pub fn finish() {
    send_held();
    // SAFETY: it only waits.
    unsafe { nvidia!("cp.async.bulk.wait_group.read 0;") }
}

/// # Safety
///
/// The team owns the window's rows from `skipped` on, and the window starts at `corner`.
#[inline(always)]
#[track_caller]
pub(in crate::tiles) unsafe fn store<T: Stored, const ROWS: usize, const COLUMNS: usize>(
    tensor: &Tensor<T>,
    corner: [usize; 4],
    window: Window<T>,
    skipped: u32,
    Values(sums): Values<ROWS, COLUMNS>,
) {
    agree(window.start.addr());
    agree(window.rows as usize);
    agree(skipped as usize);
    // SAFETY: passed on from the caller.
    computing(|| unsafe { store_rows(tensor, corner, window, skipped, sums) });
}

/// Stores this warp's rows.
///
/// # Safety
///
/// As for [`store`].
#[inline(always)]
unsafe fn store_rows<T: Stored, const COLUMNS: usize>(
    tensor: &Tensor<T>,
    [batch, matrix, top, left]: [usize; 4],
    window: Window<T>,
    skipped: u32,
    sums: Words<COLUMNS>,
) {
    let has_panels = size_of::<T>() > 1 && (COLUMNS * size_of::<T>()).is_multiple_of(PANEL_BYTES);
    // The engine stops at the tensor's edge by itself, but at no other row.
    let last = first_row() + 16;
    let owns_rows = (first_row() >= skipped)
        & (first_row() < window.rows)
        & ((last <= window.rows) | (top + window.rows as usize == tensor.layout.shape()[2]));
    if is_hopper() && has_panels {
        let at = [batch as u32, matrix as u32, top as u32 + first_row(), left as u32];
        let suits_engine = (tensor.layout.is_mapped != 0) & owns_rows & (window.columns > 0);
        store_panels::<T, COLUMNS>(&sums, tensor.map, at, suits_engine);
        if suits_engine {
            return;
        }
    }
    if first_row() >= window.rows {
        return;
    }
    let lane = afresh(lane()) % 32;
    let has_pairs = is_staged()
        && !(is_hopper() && has_panels)
        && (tensor.layout.has_vectors != 0) & (window.columns % 2 == 0);
    // SAFETY: the window holds each element, and the team owns its row. A pair starts at an even column of an aligned row.
    unsafe {
        if has_pairs {
            for index in unrolled((0..COLUMNS / 4).map(|pair| 2 * pair)) {
                let [row, column] = position(lane, index);
                if (row >= skipped) & window.holds(row, column) {
                    let pair = T::nearest_pair([sums.get(index), sums.get(index + 1)]);
                    let to = window.at(row, 0).add(column as usize);
                    match size_of::<T>() {
                        1 => to.cast::<u16>().write(core::mem::transmute_copy(&[pair; 4])),
                        2 => to.cast::<u32>().write(core::mem::transmute_copy(&[pair; 4])),
                        _ => to.cast::<u64>().write(core::mem::transmute_copy(&[pair; 4])),
                    }
                }
            }
        } else if COLUMNS <= 64 && is_staged() {
            for index in unrolled(0..COLUMNS / 2) {
                store_one(&window, skipped, position(lane, index), sums.get(index));
            }
        } else {
            // This rare way is a loop over a copy in the thread's stack, which keeps its code small.
            let copy = sums;
            for index in 0..core::hint::black_box(COLUMNS / 2) {
                store_one(&window, skipped, position(lane, index), copy.get(index));
            }
        }
    }
}

/// # Safety
///
/// As for [`store`].
#[inline(always)]
unsafe fn store_one<T: Stored>(window: &Window<T>, skipped: u32, [row, column]: [u32; 2], sum: f32) {
    if (row >= skipped) & window.holds(row, column) {
        // SAFETY: the window holds the element, and the team owns its row.
        unsafe { window.at(row, column).write(T::nearest(sum)) }
    }
}

/// What is held is set outside any branch. ptxas then knows that a warp's lanes agree on it, and keeps the body's loops in the
/// warp's uniform registers.
#[inline(always)]
fn store_panels<T: Stored, const COLUMNS: usize>(
    sums: &Words<COLUMNS>,
    map: *const TileMap,
    at: [u32; 4],
    is_wanted: bool,
) {
    let (count, width) = (COLUMNS * size_of::<T>() / PANEL_BYTES, PANEL_BYTES / size_of::<T>());
    for first in unrolled((0..count.div_ceil(2)).map(|pair| 2 * pair)) {
        let (mut words, count) = (Words::zeros(), (count - first).min(2));
        for index in unrolled(0..32) {
            if index < 16 * count {
                let own = 16 * first + index;
                let word = if size_of::<T>() == 2 {
                    pack::<T, COLUMNS>(sums, 2 * own)
                } else {
                    sums.get(own).to_bits()
                };
                words.set_word(index, word);
            }
        }
        let at = [at[0], at[1], at[2], at[3] + (first * width) as u32];
        let panels = Panels { words, count: count as u32, map, at };
        if plan().holds_panels && size_of::<T>() == 2 && first > 0 {
            team().held.panels.set(panels);
            team().held.delay.set(afresh(if is_wanted { DELAY } else { 0 }));
        } else if is_wanted {
            panels.send(size_of::<T>());
        }
    }
}

impl Panels {
    const NONE: Self = Self { words: Words::UNSET, count: 0, map: core::ptr::null(), at: [0; 4] };

    #[inline(always)]
    fn send(&self, element_bytes: usize) {
        const PANEL: u32 = PANEL_BYTES as u32;
        let lane = afresh(lane()) % 32;
        let start = shared_start() + BARRIER_BYTES as u32 + team().warp * OUTGOING_BYTES as u32;
        let vector =
            |panel: u32, row: u32, vector: u32| start + (16 * panel + row) * PANEL + (vector ^ row % 8) * 16;
        // SAFETY: the panels are this warp's own, all its lanes are here, and the wait covers their last store. The team owns
        // what the tensor has of these rows and columns, and `finish` waits for the engine.
        unsafe {
            nvidia!("cp.async.bulk.wait_group.read 0;");
            sync_warp();
            for four in unrolled(0..8) {
                let (panel, across, word) =
                    (four / 4, four % 4, |index: u32| self.words.word((4 * four + index) as usize));
                if panel >= self.count {
                } else if element_bytes == 2 {
                    nvidia!(
                        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [{}], {{{}, {}, {}, {}}};",
                        in(reg32) vector(panel, lane % 16, 2 * across + lane / 16),
                        in(reg32) word(0), in(reg32) word(1), in(reg32) word(2), in(reg32) word(3),
                    );
                } else {
                    let upper = vector(panel, lane / 4, 2 * across + lane / 2 % 2) + lane % 2 * 8;
                    nvidia!(
                        "st.shared.v2.b32 [{0}], {{{1}, {2}}};",
                        "st.shared.v2.b32 [{0} + 1024], {{{3}, {4}}};",
                        in(reg32) upper, in(reg32) word(0), in(reg32) word(1), in(reg32) word(2), in(reg32) word(3),
                    );
                }
            }
            nvidia!("fence.proxy.async.shared::cta;");
            sync_warp();
            if lane == 0 {
                for panel in unrolled(0..2) {
                    let [batch, matrix, row, column] = self.at;
                    if panel < self.count {
                        nvidia!(
                            "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [{}, {{{}, {}, {}, {}}}], [{}];",
                            in(reg64) self.map, in(reg32) column + panel * PANEL / element_bytes as u32,
                            in(reg32) row, in(reg32) matrix, in(reg32) batch, in(reg32) start + 16 * panel * PANEL,
                        );
                    }
                }
                nvidia!("cp.async.bulk.commit_group;");
            }
            sync_warp();
        }
    }
}
