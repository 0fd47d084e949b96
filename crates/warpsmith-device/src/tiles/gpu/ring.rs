//! Brings the tiles of one input into shared memory, through a ring of stages.
//!
//! The loader waits until a stage is empty, and fills it. The other warps wait until it is full, and release it at the tile's
//! last use or at the input's next load. Both sides do so at the same points of one program, so neither waits for ever.
//!
//! A stage holds the tile as panels of 128 bytes a row. Vector `v` of the eight in row `r` of a panel lies at place `v ^ r % 8`,
//! which is the swizzle that the copy engine writes and the tensor cores read.

use core::cell::Cell;

use super::hopper;
use super::team::{afresh, agree, apart, computing, is_hopper, is_loader, is_staged, lane, plan, shared_start, sync_warp, team};
use crate::tiles::layout::{MOST_TENSOR_SIDE, Strips, Tensor, Window};
use crate::tiles::plan::{MOST_INPUTS, MOST_STAGES, PANEL_BYTES, RingPlan, TilePlan};
use crate::{Pod, backend, unrolled};

const PANEL: u32 = PANEL_BYTES as u32;
/// From a stage's barrier that says it is full to the one that says it is empty.
const TO_EMPTY: u32 = MOST_STAGES as u32 * 8;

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

#[inline(always)]
pub fn loading_warps() -> u32 {
    if is_hopper() { 1 } else { 4 }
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
        let arrivals = if is_full { loading_warps() } else { (4 * plan.groups * blocks) as u32 };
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
    // A panic in `position` must not leave a stage half filled, so all the strips are found first.
    let mut places = [[0; 4]; 16];
    for (strip, place) in unrolled(places.iter_mut().enumerate().take(ROWS / STRIP)) {
        if strip * STRIP < rows {
            let [batch, matrix, row, column] = position(strip * STRIP);
            agree(batch);
            agree(matrix);
            agree(row);
            agree(column);
            *place = [batch, matrix, row, column];
        }
    }
    let rows_of = |strip: usize| rows.saturating_sub(strip * STRIP).min(STRIP);
    let mut strips = Strips::empty(ROWS, STRIP);
    if !is_staged() {
        for (strip, window) in unrolled(strips.windows.iter_mut().enumerate().take(ROWS / STRIP)) {
            *window = tensor.window(places[strip % 16], [rows_of(strip), COLUMNS]);
        }
        return Loaded { offset: 0, rows: 0, held: None, strips };
    }

    let own = ring.plan();
    let bytes = (own.rows * COLUMNS * size_of::<T>()) as u32;
    let (full, offset) = (ring.full(), own.offset as u32 + ring.stage * bytes);
    let stage = Loaded { offset, rows: own.rows as u32, held: None, strips };
    let suits_engine = |strip: usize| {
        let is_aligned = places[strip % 16][3].wrapping_mul(size_of::<T>()) % 16 == 0;
        is_hopper() && (tensor.layout.is_mapped != 0) & is_aligned & (rows >= (strip + 1) * STRIP)
    };
    let fill = || {
        wait(full + TO_EMPTY, ring.round ^ 1);
        let mut requested = 0;
        for strip in unrolled(0..ROWS / STRIP) {
            let (mut at, first) = (places[strip % 16], (strip * STRIP) as u32);
            let (part, height) = (team().part as usize, if is_left { own.rows } else { STRIP });
            at[2] = at[2].saturating_add(if is_left { part * own.rows } else { 0 });
            if suits_engine(strip) {
                requested += (height * COLUMNS * size_of::<T>()) as u32;
                // SAFETY: the stage is empty in each block that it goes to, and each of those announces the bytes below.
                unsafe { request::<T, COLUMNS>(tensor, at, own, &stage, first, full) };
            } else {
                // A side has 31 bits, so this cuts off no position within the tensor.
                let narrow = |at: usize| afresh(at.min(MOST_TENSOR_SIDE) as u32) as usize;
                let at = [narrow(at[0]), narrow(at[1]), narrow(at[2]), narrow(at[3])];
                let window = tensor.window(at, [rows_of(strip).min(height), COLUMNS]);
                let is_aligned = (tensor.layout.has_vectors != 0) & (at[3].wrapping_mul(size_of::<T>()) % 16 == 0);
                // SAFETY: the stage is empty.
                unsafe { copy::<T, COLUMNS>(window, is_aligned, &stage, [first, first + height as u32], full) };
            }
        }
        sync_warp();
        if lane() == 0 {
            // SAFETY: it is this warp's one arrival of the round.
            unsafe {
                if is_hopper() {
                    nvidia!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(reg32) full, in(reg32) requested);
                } else {
                    arrive(full);
                }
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
        let mut is_all_requested = true;
        for strip in unrolled(0..ROWS / STRIP) {
            is_all_requested &= suits_engine(strip);
        }
        if is_hopper() && !is_all_requested {
            // SAFETY: it only orders. The tensor cores then see what the loader's threads have written.
            unsafe { nvidia!("fence.proxy.async.shared::cta;") }
        }
        ring.held.set(Release { barrier: full + TO_EMPTY, is_multicast: own.is_multicast });
    };
    apart(|| if is_loader() { fill() } else { receive() });
    ring.advance();
    Loaded { held: Some(&ring.held), ..stage }
}

/// Has the copy engine fill the rows of a stage from `first` on, or this block's share of them in all blocks.
///
/// # Safety
///
/// The tensor is mapped, the column is a multiple of 16 bytes, and nothing reads those rows before `full` has had their bytes.
#[inline(always)]
unsafe fn request<T: Pod, const COLUMNS: usize>(
    tensor: &Tensor<T>,
    [batch, matrix, row, column]: [usize; 4],
    ring: &RingPlan,
    stage: &Loaded<T>,
    first: u32,
    full: u32,
) {
    if lane() != 0 {
        return;
    }
    // A position that is cut down to this is still outside the tensor, and aligned.
    let narrow = |at: usize| at.min(MOST_TENSOR_SIDE) as u32;
    let share = if ring.is_multicast { team().part * ring.request_rows as u32 } else { 0 };
    let [batch, matrix, row] = [narrow(batch), narrow(matrix), narrow(row) + share];
    for panel in unrolled(0..(COLUMNS * size_of::<T>() / PANEL_BYTES) as u32) {
        let to = shared_start() + stage.offset + (panel * stage.rows + first + share) * PANEL;
        let column = narrow(column) + panel * PANEL / size_of::<T>() as u32;
        macro_rules! request {
            ($form:literal, $ranks:literal $(, $($operand:tt)*)?) => {
                nvidia!(
                    concat!("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes", $form),
                    concat!("[{}], [{}, {{{}, {}, {}, {}}}], [{}]", $ranks, ";"),
                    in(reg32) to, in(reg64) tensor.map,
                    in(reg32) column, in(reg32) row, in(reg32) matrix, in(reg32) batch, in(reg32) full,
                    $($($operand)*)?
                )
            };
        }
        // SAFETY: the map keeps to its tensor and to the rows of one request. The caller vouches for the rest.
        unsafe {
            if ring.is_multicast {
                request!(".multicast::cluster", ", {}", in(reg16) (1u16 << plan().blocks) - 1);
            } else {
                request!("", "");
            }
        }
    }
}

/// Has the loader's threads copy a window to the rows of a stage from `first` up to `end`, with zeros for the rest of them.
///
/// # Safety
///
/// Nothing reads those rows before `full` has had this warp's arrival. If `is_aligned`, each row of the window consists of vectors.
#[inline(always)]
unsafe fn copy<T: Pod, const COLUMNS: usize>(
    window: Window<T>,
    is_aligned: bool,
    stage: &Loaded<T>,
    [first, end]: [u32; 2],
    full: u32,
) {
    let (lanes, vectors) = (16 / size_of::<T>() as u32, (COLUMNS * size_of::<T>() / 16) as u32);
    let thread = afresh(team().thread);
    let (mut vector, rows_at_once) = (thread % 8, loading_warps() * 4);
    while vector < vectors {
        let (column, mut row) = (vector * lanes, thread / 8);
        let count = window.columns.saturating_sub(column).min(lanes);
        while row < end - first {
            let to = stage.vector(first + row, vector);
            let count = if row < window.rows { count } else { 0 };
            // SAFETY: the stage has that vector, and only elements of the window are read.
            unsafe {
                if is_aligned {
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
                        nvidia!("add.u32 {0}, {0}, 1;", inout(reg32) lane, options(pure, nomem));
                    }
                }
            }
            row += rows_at_once;
        }
        vector += 8;
    }
    // SAFETY: it adds one arrival to the round, which comes when this thread's copies have landed.
    unsafe { nvidia!("cp.async.mbarrier.arrive.shared.b64 [{}];", in(reg32) full) }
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
