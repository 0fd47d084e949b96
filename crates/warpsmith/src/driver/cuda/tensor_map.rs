//! Has the driver encode a tensor map.

use super::api::cu;
use super::context::Context;
use super::sys::*;
use crate::tiling::{ROW_BYTES, Tiling};
use crate::{Error, ErrorKind, Result};

pub(super) fn encode(context: &Context, tiling: &Tiling) -> Result<[u8; 128]> {
    let Some(maps) = &context.api.maps else {
        return Err(Error::new(
            ErrorKind::Driver,
            "tensor maps need a driver for CUDA 12. Update the driver",
        ));
    };
    let Tiling { address, element_bytes, shape, strides, tile_rows } = *tiling;
    // The engine only copies, so unsigned integers stand for every type of their size.
    let data_type = match element_bytes {
        1 => CU_TENSOR_MAP_DATA_TYPE_UINT8,
        2 => CU_TENSOR_MAP_DATA_TYPE_UINT16,
        4 => CU_TENSOR_MAP_DATA_TYPE_UINT32,
        _ => CU_TENSOR_MAP_DATA_TYPE_UINT64,
    };
    // The driver counts dimensions from the columns on.
    let (mut extents, mut gaps) = ([0; 5], [0; 4]);
    extents.iter_mut().zip(shape.iter().rev()).for_each(|(to, side)| *to = *side as u64);
    gaps.iter_mut().zip(strides.iter().rev()).for_each(|(to, stride)| *to = (stride * element_bytes) as u64);
    let (tile, steps) = ([(ROW_BYTES / element_bytes) as u32, tile_rows as u32, 1, 1, 1], [1; 5]);
    let (_current, mut map) = (context.enter()?, CUtensorMap { opaque: [0; 16] });
    // SAFETY: the context is current, and each array has the length that the highest rank asks for.
    unsafe {
        cu!(
            context.api,
            maps.cuTensorMapEncodeTiled(
                &mut map,
                data_type,
                shape.len() as u32,
                address,
                extents.as_ptr(),
                gaps.as_ptr(),
                tile.as_ptr(),
                steps.as_ptr(),
                CU_TENSOR_MAP_INTERLEAVE_NONE,
                CU_TENSOR_MAP_SWIZZLE_128B,
                CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE
            )
        )
    }?;
    Ok(bytemuck::cast(map.opaque))
}
