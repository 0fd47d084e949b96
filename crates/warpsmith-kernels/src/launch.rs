//! Launches the kernels that call a method of [`Grid`](crate::grid::Grid).
//!
//! Each function takes the buffers of its algorithm and a closure, `kernel`. It chooses the launch's shape, borrows scratch
//! memory from the backend's pool, and calls `kernel` with the launch, the buffers and the grid. The closure passes those
//! on to your kernel's launcher, on the same queue, and adds any other arguments. It may be called several times.
//!
//! ```
//! # use warpsmith::{GpuBackend, Launch, Result, Slice};
//! # use warpsmith_kernels::{grid::GridArgs, launch};
//! # fn fill_gaps(_: &GpuBackend, _: Launch, _: &Slice<u32>, _: &mut Slice<u32>, _: GridArgs) -> Result<()> { todo!() }
//! fn run(gpu: &GpuBackend, input: &Slice<u32>, output: &mut Slice<u32>) -> Result<()> {
//!     launch::scan(gpu, input, output, |launch, input, output, grid| fill_gaps(gpu, launch, input, output, grid))
//! }
//! ```
//!
//! The functions queue work and do not wait for it. Besides the errors that they name, they return those of `kernel`, and
//! may run out of memory.

use warpsmith::{Buffer, Capability, Launch, Pod, Queue, Result, Slice};

use crate::arguments::{check_len, check_offsets, refuse};
use crate::device::grid::look_back::{words_for, words_of};
use crate::device::grid::{self, Algorithm, CLAIM_BYTES, COUNTER_WORDS, GridArgs, Plan, THREADS};
use crate::device::tiles::widest_access;
use crate::sort::passes::{PORTION, Passes, Tiling, first_direction};
use crate::tuning::{is_aligned, is_cuda, prefetch_distance, usable_shared_bytes};

/// The blocks of a reduction, unless its input is huge. They are many more than a GPU holds at once, so that its
/// multiprocessors finish together. The number is the same on every device, which makes a sum of floats the same.
const MOST_BLOCKS: usize = 8192;

/// Runs a kernel that calls [`Grid::reduce`](crate::grid::Grid::reduce), and leaves the total in `result`.
///
/// # Errors
///
/// Unless `result` has one element.
pub fn reduce<T: Pod>(
    on: &impl Queue,
    input: &Slice<T>,
    result: &mut Slice<T>,
    mut kernel: impl FnMut(Launch, &Slice<T>, &mut Slice<T>, GridArgs) -> Result<()>,
) -> Result<()> {
    check_len("launch::reduce", "result", result.len(), 1)?;
    let (tile, mut no_scratch) = (grid::reduce::tile_len::<T>(), on.allocate(0)?);
    let mut run = |input: &Slice<T>, share: usize, results: &mut Slice<T>| {
        let plan = Plan { share, ..plan_for(Algorithm::Reduce, input, results.len()) };
        kernel(
            shape(plan, grid::reduce::shared_bytes::<T>()),
            input,
            results,
            GridArgs { plan, scratch: &mut no_scratch },
        )
    };
    let mut parts: Option<Buffer<T>> = None;
    loop {
        let input = parts.as_deref().unwrap_or(input);
        if input.len() <= tile {
            return run(input, tile, result);
        }
        let share = input.len().div_ceil(MOST_BLOCKS * tile).min(grid::reduce::MOST_TILES) * tile;
        let mut results = on.allocate(input.len().div_ceil(share))?;
        run(input, share, &mut results)?;
        parts = Some(results);
    }
}

/// Runs a kernel that calls [`Grid::inclusive_scan`](crate::grid::Grid::inclusive_scan) or
/// [`Grid::exclusive_scan`](crate::grid::Grid::exclusive_scan).
///
/// # Errors
///
/// If the lengths differ.
pub fn scan<T: Pod>(
    on: &impl Queue,
    input: &Slice<T>,
    output: &mut Slice<T>,
    mut kernel: impl FnMut(Launch, &Slice<T>, &mut Slice<T>, GridArgs) -> Result<()>,
) -> Result<()> {
    check_len("launch::scan", "output", output.len(), input.len())?;
    let tiles = input.len().div_ceil(grid::reduce::tile_len::<T>());
    let plan = Plan {
        has_output_vectors: is_aligned(output, widest_access(size_of::<[T; 4]>())).into(),
        ahead: prefetch_distance::<T>(on, 6),
        ..plan_for(Algorithm::Scan, input, tiles)
    };
    let mut scratch = on.zeros(COUNTER_WORDS + words_for::<T>(tiles))?;
    for_tiles(on, plan, |plan| {
        kernel(
            shape(plan, grid::scan::shared_bytes::<T>()),
            input,
            output,
            GridArgs { plan, scratch: &mut scratch },
        )
    })
}

/// Runs a kernel that calls [`Grid::select`](crate::grid::Grid::select).
///
/// # Errors
///
/// Unless `count` has one element.
pub fn select<T: Pod>(
    on: &impl Queue,
    input: &Slice<T>,
    output: &mut Slice<T>,
    count: &mut Slice<u64>,
    mut kernel: impl FnMut(Launch, &Slice<T>, &mut Slice<T>, &mut Slice<u64>, GridArgs) -> Result<()>,
) -> Result<()> {
    check_len("launch::select", "count", count.len(), 1)?;
    let tile = THREADS * grid::select::items_of::<T>(is_cuda(on));
    let shared_bytes = grid::select::shared_bytes::<T>(tile);
    run_select(on, input, tile, shared_bytes, |launch, grid| kernel(launch, input, output, count, grid))
}

/// Runs a compaction whose choices depend on `input`. Even an empty input has a block, which sets the count.
pub(crate) fn run_select<T>(
    on: &impl Queue,
    input: &Slice<T>,
    tile: usize,
    shared_bytes: usize,
    mut kernel: impl FnMut(Launch, GridArgs) -> Result<()>,
) -> Result<()> {
    let tiles = input.len().div_ceil(tile).max(1);
    let mut scratch = on.zeros(COUNTER_WORDS + words_for::<u64>(tiles))?;
    for_tiles(on, plan_for(Algorithm::Select, input, tiles), |plan| {
        kernel(shape(plan, shared_bytes), GridArgs { plan, scratch: &mut scratch })
    })
}

/// Runs a kernel that calls [`Grid::segmented_reduce`](crate::grid::Grid::segmented_reduce).
///
/// # Errors
///
/// Unless `offsets` has one element more than `results`.
pub fn segmented_reduce<T: Pod, O: Pod + Into<u64>>(
    on: &impl Queue,
    input: &Slice<T>,
    offsets: &Slice<O>,
    results: &mut Slice<T>,
    mut kernel: impl FnMut(Launch, &Slice<T>, &Slice<O>, &mut Slice<T>, GridArgs) -> Result<()>,
) -> Result<()> {
    check_offsets("launch::segmented_reduce", offsets.len(), results.len())?;
    let blocks = (input.len() + results.len()).div_ceil(grid::segments::BLOCK_SHARE);
    let plan = plan_for(Algorithm::SegmentedReduce, input, blocks);
    let mut scratch = on.zeros(COUNTER_WORDS + blocks * (THREADS / 32) * words_of::<T>())?;
    for_tiles(on, plan, |plan| {
        kernel(shape(plan, CLAIM_BYTES), input, offsets, results, GridArgs { plan, scratch: &mut scratch })
    })
}

/// Sorts `items` in place, with a kernel that calls [`Grid::sort_by_key`](crate::grid::Grid::sort_by_key).
///
/// `key_size` is the size of that kernel's key, such as `size_of::<f32>()`. This borrows as much memory again as `items`
/// has, and takes it before any item moves.
///
/// # Errors
///
/// If no key has that size, or if 256 items do not fit in a block's shared memory beside 11 KiB of counters.
pub fn sort_by_key<T: Pod>(
    on: &impl Queue,
    items: &mut Slice<T>,
    key_size: usize,
    mut kernel: impl FnMut(Launch, &Slice<T>, &mut Slice<T>, GridArgs) -> Result<()>,
) -> Result<()> {
    let (tiling, refuse) = (Tiling::of::<T>(on), |why| Err(refuse("launch::sort_by_key", why)));
    if !matches!(key_size, 1 | 2 | 4 | 8 | 16) {
        return refuse(format!("`key_size` is {key_size}, but a key has 1, 2, 4, 8 or 16 bytes"));
    }
    if tiling.shared_bytes > usable_shared_bytes(on, THREADS) {
        let size = size_of::<T>();
        return refuse(format!(
            "items of {size} bytes are too large for the shared memory. Use `sort_pairs`"
        ));
    }
    let (mut spare, mut passes) =
        (on.allocate(items.len())?, Passes::new(on, items, key_size, tiling, PORTION)?);
    let [mut from, mut to] = first_direction(on, key_size, items, &mut spare)?;
    passes.count(on, |launch, grid| kernel(launch, from, to, grid))?;
    for place in 0..key_size {
        passes.scatter(on, place, |launch, grid| kernel(launch, from, to, grid))?;
        (from, to) = (to, from);
    }
    Ok(())
}

/// Has `launch` run the plan's blocks, each of which claims a tile and may wait for earlier ones.
///
/// Some devices may leave a block standing while another waits for it. There each block has a launch of its own, and so finds all
/// earlier tiles finished.
pub(crate) fn for_tiles(
    on: &impl Queue,
    plan: Plan,
    mut launch: impl FnMut(Plan) -> Result<()>,
) -> Result<()> {
    let plan = Plan { tiles: plan.blocks as usize, ..plan };
    if plan.tiles == 0 || on.backend().device().has(Capability::BlockProgress) {
        return launch(plan);
    }
    (0..plan.tiles).try_for_each(|_| launch(Plan { blocks: 1, ..plan }))
}

/// A plan with only the fields that every algorithm has.
pub(crate) fn plan_for<T>(algorithm: Algorithm, input: &Slice<T>, blocks: usize) -> Plan {
    let (algorithm, element_bytes) = (algorithm as u32, size_of::<T>() as u32);
    Plan { algorithm, element_bytes, len: input.len(), blocks: blocks as u32, ..Plan::default() }
}

fn shape(plan: Plan, shared_bytes: usize) -> Launch {
    Launch::blocks(plan.blocks as usize).threads(THREADS).shared_bytes(shared_bytes)
}
