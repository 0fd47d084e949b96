//! Works out the launch of a kernel on tiles: its teams, and what they are told about each tensor.

use warpsmith_device::__private::{RawArg, TensorLayout, TileMap, TileRole, TileShape};
use warpsmith_image::{Arch, ParamKind, tile_path};

use crate::kernel::Loaded;
use crate::tensor::Sides;
use crate::tiling::Tiling;
use crate::{Arg, Error, ErrorKind, GpuBackend, Launch, Result};

/// Hopper's copy engine stores this many rows at a time.
const STORED_ROWS: usize = 16;

/// What follows a tensor's buffer among a kernel's arguments.
pub(crate) type Description = (TensorLayout, TileMap);

/// Describes each tensor in `descriptions`, points the raw arguments there, and gives the launch.
///
/// The arguments have been bound, so each tensor is there.
pub(crate) fn prepare(
    gpu: &GpuBackend,
    kernel: &Loaded,
    args: &[Arg],
    raw: &mut [RawArg],
    descriptions: &mut Vec<Description>,
) -> Result<Launch> {
    let definition = kernel.definition.ok_or_else(|| {
        let why = "a kernel on tiles runs only in the program that was built with it, and not from a file";
        Error::new(ErrorKind::InvalidLaunch, why)
    })?;
    // The CPU has no image, and its team is one thread.
    let path = kernel
        .function
        .image
        .map(|image| tile_path(|needed| matches!(image.arch(), Arch::Sm(own) if own.provides(needed))));
    let tensors = definition.params().iter().zip(&*raw).filter_map(|(param, raw)| Some((param.tiles?, raw)));
    let (mut requests, mut tiles) = (kernel.signature.request_rows.iter(), 0);
    for ((shape, raw), sides) in tensors.zip(args.iter().filter_map(Arg::tensor_sides)) {
        let request_rows = match shape.role {
            TileRole::Output => {
                tiles = count_tiles(sides, shape)?.max(tiles);
                shape.has_panels().then_some(STORED_ROWS)
            }
            _ => requests.next().map(|rows| *rows as usize),
        };
        descriptions.push(describe(gpu, raw, sides, shape, request_rows.filter(|_| path == Some(0)))?);
    }
    let mut parts = descriptions
        .iter()
        .flat_map(|(layout, map)| [std::ptr::from_ref(layout).cast::<u8>(), std::ptr::from_ref(map).cast()]);
    for (_, raw) in kernel.signature.params.iter().zip(raw).filter(|(own, _)| own.kind == ParamKind::Layout) {
        raw.start = parts.next().expect("each tensor has two parts").cast_mut();
    }

    let Some(path) = path else { return Ok(Launch::blocks(tiles.max(1)).threads(1)) };
    let damaged =
        || Error::new(ErrorKind::NoImage, "its signature has no team for this image. Build it again");
    let team = kernel.signature.teams.get(path).ok_or_else(damaged)?;
    // A block that stages tiles fills its multiprocessor, and takes one tile after another.
    let (at_once, blocks) =
        (gpu.device().multiprocessors * if team.shared_bytes == 0 { 8 } else { 1 }, team.blocks as usize);
    let teams = tiles.min(at_once / blocks).max(1);
    Ok(Launch::blocks(teams * blocks).threads(team.threads as usize).shared_bytes(team.shared_bytes as usize))
}

fn count_tiles(
    &Sides { shape: [batches, matrices, rows, columns], .. }: &Sides,
    tile: TileShape,
) -> Result<usize> {
    let counts = [batches, matrices, rows.div_ceil(tile.rows), columns.div_ceil(tile.columns)];
    match counts.into_iter().fold(1, usize::saturating_mul) {
        count @ ..0x8000_0000 => Ok(count),
        count => Err(Error::new(
            ErrorKind::InvalidArgument,
            format!("its result has {count} tiles, and the limit is 2^31 - 1. Launch on parts of it"),
        )),
    }
}

/// With `request_rows`, the copy engine moves the tensor if it can.
fn describe(
    gpu: &GpuBackend,
    buffer: &RawArg,
    &Sides { shape, mut strides }: &Sides,
    TileShape { element_bytes, role, .. }: TileShape,
    request_rows: Option<usize>,
) -> Result<Description> {
    // No step is ever taken along a side of 1, so its stride may be one that suits the engine.
    let usual = shape[3].next_multiple_of(16);
    (0..3).filter(|at| shape[*at] == 1).for_each(|at| strides[at] = usual);
    let is_aligned = |elements: usize| elements.wrapping_mul(element_bytes).is_multiple_of(16);
    let has_vectors = strides[3] == 1
        && buffer.start.addr().is_multiple_of(16)
        && strides[..3].iter().all(|own| is_aligned(*own));
    // The engine repeats nothing. It stores whole vectors, and would write past the end of a row.
    let can_map = has_vectors && !strides.contains(&0) && (role != TileRole::Output || is_aligned(shape[3]));
    let tiling = request_rows.filter(|_| can_map).map(|tile_rows| Tiling {
        address: buffer.start.addr() as u64,
        element_bytes,
        shape: &shape,
        strides: &strides[..3],
        tile_rows,
    });
    let encoded = tiling
        .filter(|own| own.check(buffer.len).is_ok())
        .and_then(|own| gpu.driver().encode_tensor_map(&own));
    let map = encoded.transpose()?;
    // SAFETY: `Sides` keeps to the buffer and to the longest side, those of a result have no overlap, and its tiles are counted.
    // The map is that of this tensor and this plan.
    unsafe {
        let layout = TensorLayout::new(shape, strides, has_vectors, map.is_some());
        Ok((layout, map.map_or(TileMap::NONE, |bytes| TileMap::new(bytes))))
    }
}
