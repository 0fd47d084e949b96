//! How the loader fills an empty stage: with the copy engine where it can, and otherwise with its own threads.

use super::ring::Loaded;
use super::team::{afresh, is_hopper, plan, shared_start, team};
use crate::tiles::layout::{MOST_TENSOR_SIDE, Tensor};
use crate::tiles::plan::{PANEL_BYTES, RingPlan};
use crate::{Pod, backend, unrolled};

const PANEL: u32 = PANEL_BYTES as u32;

/// A stage that the loader may write.
pub struct Filling<'f, T, const COLUMNS: usize> {
    pub tensor: &'f Tensor<T>,
    pub stage: &'f Loaded<'f, T>,
    pub ring: &'f RingPlan,
    /// The barrier that is to hear of it.
    pub full: u32,
}

/// Some neighbouring rows of a stage, and where they come from.
#[derive(Clone, Copy)]
pub struct Strip {
    pub at: [u32; 4],
    /// Its first row in the stage, its rows, and how many of those are loaded. The rest are zeros.
    pub first: u32,
    pub height: u32,
    pub rows: u32,
}

/// A position that is cut down to the longest side is still outside its tensor, and aligned.
#[inline(always)]
pub fn narrow([batch, matrix, row, column]: [usize; 4]) -> [u32; 4] {
    let narrow = |at: usize| at.min(MOST_TENSOR_SIDE) as u32;
    [narrow(batch), narrow(matrix), narrow(row), narrow(column)]
}

/// Each method is `unsafe` in the same way: nothing reads the stage before `full` has had this warp's arrival and the bytes that
/// the method gives back, and all lanes are here.
impl<T: Pod, const COLUMNS: usize> Filling<'_, T, COLUMNS> {
    const ROW_BYTES: u32 = (COLUMNS * size_of::<T>()) as u32;

    /// Fills a strip, together with the loader's other warps if there are several `warps`. The blocks that share the tile have
    /// the same strip.
    #[inline(always)]
    pub unsafe fn with(&self, strip: Strip, warps: u32) -> u32 {
        // SAFETY: passed on from the caller.
        unsafe {
            if !self.suits_engine(strip) {
                self.copy(strip, warps);
                return 0;
            }
            if team().thread % (32 * warps) == 0 {
                self.request(strip);
            }
        }
        if team().warp % warps == 0 { strip.height * Self::ROW_BYTES } else { 0 }
    }

    #[inline(always)]
    fn is_aligned(column: u32) -> bool {
        column.is_multiple_of(16 / size_of::<T>() as u32)
    }

    /// The engine gives zeros beyond the tensor's last row, but after no other.
    #[inline(always)]
    fn suits_engine(&self, Strip { at: [.., row, column], height, rows, .. }: Strip) -> bool {
        let layout = &self.tensor.layout;
        is_hopper()
            && (layout.is_mapped != 0)
                & Self::is_aligned(column)
                & ((rows == height) | (row + rows >= layout.shape[2]))
    }

    /// Has the engine fill a strip, or this block's share of it in all blocks. The strip suits the engine.
    #[inline(always)]
    unsafe fn request(&self, Strip { at: [batch, matrix, row, column], first, .. }: Strip) {
        let share = if self.ring.is_multicast { team().part * self.ring.request_rows as u32 } else { 0 };
        for panel in unrolled(0..Self::ROW_BYTES / PANEL) {
            let to = shared_start() + self.stage.offset + (panel * self.stage.rows + first + share) * PANEL;
            let column = column + panel * PANEL / size_of::<T>() as u32;
            macro_rules! request {
                ($form:literal, $more:literal $(, $($operand:tt)*)?) => {
                    nvidia!(
                        concat!("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes", $form),
                        concat!("[{}], [{}, {{{}, {}, {}, {}}}], [{}]", $more, ";"),
                        in(reg32) to, in(reg64) self.tensor.map,
                        in(reg32) column, in(reg32) row + share, in(reg32) matrix, in(reg32) batch, in(reg32) self.full,
                        $($($operand)*)?
                    )
                };
            }
            // SAFETY: the map keeps to its tensor and to the rows of one request. The caller vouches for the rest.
            unsafe {
                if self.ring.is_multicast {
                    request!(".multicast::cluster", ", {}", in(reg16) (1u16 << plan().blocks) - 1);
                } else {
                    request!("", "");
                }
            }
        }
    }

    /// Has the threads of that many `warps` copy a strip.
    #[inline(always)]
    unsafe fn copy(
        &self,
        Strip { at: [batch, matrix, row, column], first, height, rows }: Strip,
        warps: u32,
    ) {
        let (wide, thread) = (|at| afresh(at) as usize, afresh(team().thread) % (32 * warps));
        let window = self
            .tensor
            .window([wide(batch), wide(matrix), wide(row), wide(column)], [rows as usize, COLUMNS]);
        let has_vectors = (self.tensor.layout.has_vectors != 0) & Self::is_aligned(column);
        let (lanes, mut vector) = (16 / size_of::<T>() as u32, thread % 8);
        while vector < Self::ROW_BYTES / 16 {
            let (column, mut row) = (vector * lanes, thread / 8);
            let count = window.columns.saturating_sub(column).min(lanes);
            // `cp.async` could fill up a part of a vector with zeros, but a memory checker may count it as reading the whole.
            let is_whole = has_vectors & count.is_multiple_of(lanes);
            while row < height {
                let to = self.stage.vector(first + row, vector);
                let count = if row < window.rows { count } else { 0 };
                // SAFETY: the stage has that vector, and only elements of the window are read.
                unsafe {
                    if is_whole {
                        nvidia!(
                            "cp.async.cg.shared.global [{}], [{}], 16, {};",
                            in(reg32) to, in(reg64) window.at(row, column), in(reg32) count * size_of::<T>() as u32,
                        );
                    } else {
                        let to = backend::shared_base().add((to - shared_start()) as usize).cast::<T>();
                        let mut lane = 0;
                        while lane < lanes {
                            to.add(lane as usize).write(window.get(row, column + lane));
                            // This keeps the loop rolled, since the loader has few registers.
                            lane = afresh(lane + 1);
                        }
                    }
                }
                row += warps * 4;
            }
            vector += 8;
        }
        // SAFETY: the first form only waits and orders, so that Hopper's tensor cores see these writes. The second adds one
        // arrival to the round, which comes when this thread's copies have landed.
        unsafe {
            if is_hopper() {
                nvidia!("cp.async.wait_all;", "fence.proxy.async.shared::cta;");
            } else {
                nvidia!("cp.async.mbarrier.arrive.shared.b64 [{}];", in(reg32) self.full);
            }
        }
    }
}
