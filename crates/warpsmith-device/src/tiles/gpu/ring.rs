//! Brings the tiles of one input into shared memory, through a ring of stages.
//!
//! The loader waits until a stage is empty, and fills it. The other warps wait until it is full, and release it at the tile's
//! last use or at the input's next load. Both sides do so at the same points of one program, so neither waits for ever.
//!
//! A stage holds the tile as panels of 128 bytes a row. Vector `v` of the eight in row `r` of a panel lies at place `v ^ r % 8`,
//! which is the swizzle that the copy engine writes and the tensor cores read.

use core::cell::Cell;

use super::fill::{Filling, Strip, narrow};
use super::hopper;
use super::panics::contain;
use super::team::{
    agree, apart, computing, is_hopper, is_loader, is_staged, lane, plan, shared_start, sync_warp, team,
};
use crate::tiles::layout::{MOST_TENSOR_SIDE, Strips, Tensor};
use crate::tiles::plan::{MOST_INPUTS, MOST_STAGES, PANEL_BYTES, RingPlan, TilePlan};
use crate::{Pod, backend, unrolled};

const PANEL: u32 = PANEL_BYTES as u32;
/// From a stage's barrier that says it is full to the one that says it is empty.
const TO_EMPTY: u32 = MOST_STAGES as u32 * 8;

/// A position outside every tensor.
const NOWHERE: [usize; 4] = [MOST_TENSOR_SIDE; 4];

pub struct Ring {
    number: usize,
    stage: u32,
    /// The lowest bit of the number of rounds so far.
    round: u32,
    /// The stage of the last tile, until something has taken on its release.
    held: Cell<Release>,
}

/// A stage that is still to be released.
#[derive(Clone, Copy)]
pub struct Release {
    /// The address of its barrier, or 0 for no stage.
    barrier: u32,
    /// Whether the other blocks of the team fill it too.
    is_multicast: bool,
}

pub(crate) struct Loaded<'t, T> {
    /// Where its stage starts in the block's shared memory, and the rows that this block holds.
    pub(super) offset: u32,
    pub(super) rows: u32,
    held: Option<&'t Cell<Release>>,
    /// Where it lies in its tensor, if tiles are not staged.
    strips: Strips<T>,
}

/// # Safety
///
/// Each thread of the block calls it, and the team meets before it uses a barrier.
#[inline(always)]
pub unsafe fn set_up_barriers(plan: &TilePlan, thread: u32) {
    let mut multicasts = 0u32;
    for (number, ring) in unrolled(plan.rings.iter().enumerate()) {
        multicasts |= u32::from(ring.is_multicast) << number;
    }
    let (ring, is_full) = (thread / (2 * MOST_STAGES as u32), thread * 8 % (2 * TO_EMPTY) < TO_EMPTY);
    if ring < plan.inputs as u32 {
        let blocks = if multicasts >> ring & 1 != 0 { plan.blocks } else { 1 };
        let arrivals = if is_full { plan.loaders as u32 } else { (4 * plan.groups * blocks) as u32 };
        // SAFETY: the plan keeps these bytes for the barriers.
        unsafe {
            nvidia!("mbarrier.init.shared.b64 [{}], {};", in(reg32) shared_start() + thread * 8, in(reg32) arrivals);
            if is_hopper() {
                nvidia!("fence.mbarrier_init.release.cluster;", "fence.proxy.async.shared::cta;");
            }
        }
    }
}

#[inline(always)]
pub fn prefetch_map<T>(tensor: &Tensor<T>) {
    apart(|| {
        if is_hopper() && is_loader() && tensor.layout.is_mapped != 0 {
            // SAFETY: the map is valid.
            unsafe { nvidia!("prefetch.tensormap [{}];", in(reg64) tensor.map) }
        }
    });
}

impl Ring {
    /// That of the kernel's next input.
    #[inline(always)]
    pub(in crate::tiles) fn next<T>(tensor: &Tensor<T>) -> Self {
        prefetch_map(tensor);
        let number = team().rings.replace(team().rings.get() + 1);
        Self { number, stage: 0, round: 0, held: Cell::new(Release::NONE) }
    }

    #[inline(always)]
    fn plan(&self) -> &'static RingPlan {
        &plan().rings[self.number % MOST_INPUTS]
    }

    /// The barrier that says that the current stage is full.
    #[inline(always)]
    fn full(&self) -> u32 {
        shared_start() + self.number as u32 * 2 * TO_EMPTY + self.stage * 8
    }

    #[inline(always)]
    fn advance(&mut self) {
        let is_last = self.stage + 1 == plan().stages as u32;
        (self.stage, self.round) = if is_last { (0, self.round ^ 1) } else { (self.stage + 1, self.round) };
    }
}

impl Release {
    pub const NONE: Self = Self { barrier: 0, is_multicast: false };

    /// Tells the loaders that this warp is done with the stage.
    #[inline(always)]
    pub fn run(self) {
        if self.barrier == 0 {
            return;
        }
        // SAFETY: the barrier takes one arrival from each warp in each round, and no block of a team ends before the others.
        unsafe {
            if is_hopper() && self.is_multicast {
                if lane() < plan().blocks as u32 {
                    nvidia!(
                        "{{ .reg .b32 twin; mapa.shared::cluster.u32 twin, {}, {};",
                        "mbarrier.arrive.shared::cluster.b64 _, [twin]; }}",
                        in(reg32) self.barrier, in(reg32) lane(),
                    );
                }
            } else if lane() == 0 {
                arrive(self.barrier);
            }
        }
    }
}

impl<T: Pod> Loaded<'_, T> {
    /// The address of one of the vectors of 16 bytes in a row that this block holds.
    #[inline(always)]
    pub(super) fn vector(&self, row: u32, vector: u32) -> u32 {
        shared_start() + self.offset + (vector / 8 * self.rows + row) * PANEL + (vector % 8 ^ row % 8) * 16
    }

    /// `row` is one that this block holds, as counted in the team's tile.
    #[inline(always)]
    pub fn element(&self, row: u32, column: u32) -> T {
        if !is_staged() {
            return self.strips.get(row, column);
        }
        let byte = column * size_of::<T>() as u32;
        let offset = self.vector(row - team().part * self.rows, byte / 16) + byte % 16 - shared_start();
        // SAFETY: the element lies in a stage that is full, and that this warp has not released.
        unsafe { backend::shared_base().add(offset as usize).cast::<T>().read() }
    }

    /// Takes on the release of the tile's stage.
    #[inline(always)]
    pub(super) fn take_release(&self) -> Release {
        self.held.map_or(Release::NONE, |held| held.replace(Release::NONE))
    }

    /// Releases a tile that no product is reading.
    #[inline(always)]
    #[track_caller]
    pub fn release(&self) {
        agree(0);
        if is_staged() {
            computing(|| {
                // A product that borrowed the tile may be running.
                finish_reading();
                self.take_release().run();
            });
        }
    }
}

#[inline(always)]
fn finish_reading() {
    if is_hopper() {
        hopper::settle();
    }
    sync_warp();
}

/// The tile whose strips lie at `position`, with zeros from row `rows` on.
#[inline(always)]
#[track_caller]
pub(in crate::tiles) fn load<'t, T: Pod, const ROWS: usize, const COLUMNS: usize, const STRIP: usize>(
    tensor: &Tensor<T>,
    ring: &'t mut Ring,
    is_left: bool,
    rows: usize,
    position: impl Fn(usize) -> [usize; 4],
) -> Loaded<'t, T> {
    agree(rows);
    agree(tensor.start.addr());
    let (strips, own) = (ROWS / STRIP, ring.plan());
    let rows_of = |strip: usize| rows.min(ROWS).saturating_sub(strip * STRIP).min(STRIP);
    // Blocks may share a whole tile, so they must agree on its position. A strip's is only the concern of the warp that loads it.
    let mut whole = NOWHERE;
    if strips == 1 && rows > 0 {
        whole = position(0);
        agree(whole[0]);
        agree(whole[1]);
        agree(whole[2]);
        agree(whole[3]);
    }
    let place_of = |strip: usize| {
        let mut at = whole;
        if strips > 1 && rows_of(strip) > 0 && !contain::<false>(|| at = position(strip * STRIP)) {
            at = NOWHERE;
        }
        at
    };
    let mut stage = Loaded { offset: 0, rows: 0, held: None, strips: Strips::empty(ROWS, STRIP) };
    if !is_staged() {
        apart(|| {
            for (strip, window) in unrolled(stage.strips.windows.iter_mut().enumerate().take(strips)) {
                *window = tensor.window(place_of(strip), [rows_of(strip), COLUMNS]);
            }
        });
        return stage;
    }

    let (full, bytes) = (ring.full(), (own.rows * COLUMNS * size_of::<T>()) as u32);
    (stage.offset, stage.rows) = (own.offset as u32 + ring.stage * bytes, own.rows as u32);
    let fill = || {
        let (height, loaders) = (if is_left { own.rows } else { STRIP }, plan().loaders);
        let strip = |number: usize| {
            let mut at = narrow(place_of(number));
            at[2] += if is_left { team().part * own.rows as u32 } else { 0 };
            Strip {
                at,
                first: (number * STRIP) as u32,
                height: height as u32,
                rows: rows_of(number).min(height) as u32,
            }
        };
        // A warp takes long over each request, so the loader's warps share out the strips.
        let mut number = if strips == 1 { 0 } else { team().warp as usize % 4 };
        let (filling, mut next) =
            (Filling::<T, COLUMNS> { tensor, stage: &stage, ring: own, full }, strip(number));
        wait(full + TO_EMPTY, ring.round ^ 1);
        // SAFETY: the stage is empty in each block that it goes to, and each of those announces the bytes with this warp's
        // one arrival of the round.
        unsafe {
            let mut requested = 0;
            while number < strips {
                requested += filling.with(next, if strips == 1 { loaders as u32 } else { 1 });
                number += 4;
                if number < strips {
                    next = strip(number);
                }
            }
            sync_warp();
            if lane() == 0 && is_hopper() {
                nvidia!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(reg32) full, in(reg32) requested);
            } else if lane() == 0 {
                arrive(full);
            }
        }
    };
    let receive = || {
        // With one stage, the last tile may be waiting for the end of its product.
        if ring.held.get().barrier != 0 || plan().stages == 1 {
            finish_reading();
            ring.held.get().run();
        }
        wait(full, ring.round);
        ring.held.set(Release { barrier: full + TO_EMPTY, is_multicast: own.is_multicast });
    };
    apart(|| if is_loader() { fill() } else { receive() });
    ring.advance();
    Loaded { held: Some(&ring.held), ..stage }
}

/// # Safety
///
/// The barrier expects this arrival.
#[inline(always)]
unsafe fn arrive(barrier: u32) {
    // SAFETY: passed on from the caller.
    unsafe { nvidia!("{{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [{}]; }}", in(reg32) barrier) }
}

/// Waits for the end of the round that has this lowest bit. On a new barrier, round 1 is over.
#[inline(always)]
fn wait(barrier: u32, round: u32) {
    macro_rules! wait {
        ($form:literal) => {
            nvidia!(
                concat!("{{ .reg .pred done; AGAIN: mbarrier.", $form, ".parity.shared.b64 done, [{}], {};"),
                "@!done bra AGAIN; }}",
                in(reg32) barrier, in(reg32) round,
            )
        };
    }
    // SAFETY: it only reads the barrier.
    unsafe { if is_hopper() { wait!("try_wait") } else { wait!("test_wait") } }
}
