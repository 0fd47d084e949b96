//! Transposing a matrix.

mod kernels;

use warpsmith::{Kernel, Launch, Pod, Queue, Result, Slice};

use crate::arguments::check_matrix;
use crate::tuning::{is_aligned, usable_shared_bytes};

/// Writes the row-major `input` of `rows` by `columns` to `output` as `columns` by `rows`.
///
/// An element has 1, 2, 4 or 8 bytes. Any other type fails to compile.
///
/// # Errors
///
/// Unless each matrix has exactly the elements of its shape, and starts at a multiple of an element's size.
pub fn transpose<T: Pod>(
    on: &impl Queue,
    input: &Slice<T>,
    output: &mut Slice<T>,
    shape @ [rows, columns]: [usize; 2],
) -> Result<()> {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8), "`transpose` takes elements of 1, 2, 4 or 8 bytes") };
    check_matrix("transpose", "input", input.len(), shape)?;
    check_matrix("transpose", "output", output.len(), [columns, rows])?;
    match size_of::<T>() {
        1 => run(on, &input.cast()?, &mut output.cast_mut()?, shape, 8, kernels::by_vectors_1),
        2 => run(on, &input.cast()?, &mut output.cast_mut()?, shape, 8, kernels::by_vectors_2),
        4 => run(on, &input.cast()?, &mut output.cast_mut()?, shape, 4, kernels::by_vectors_4),
        _ => run(on, &input.cast()?, &mut output.cast_mut()?, shape, 2, kernels::by_vectors_8),
    }
}

fn run<T: Pod, Q: Queue>(
    on: &Q,
    input: &Slice<T>,
    output: &mut Slice<T>,
    [rows, columns]: [usize; 2],
    lanes: usize,
    by_vectors: impl Fn(&Q, Launch, &Slice<T>, &mut Slice<T>, usize, usize) -> Result<()>,
) -> Result<()>
where
    kernels::by_elements<T>: Kernel,
{
    let tiles = |side| Launch::blocks(rows.div_ceil(side) * columns.div_ceil(side));
    let has_vectors =
        |matrix, side: usize| side.is_multiple_of(lanes) && is_aligned(matrix, lanes * size_of::<T>());
    let side = kernels::VECTORS * lanes;
    let [of_vectors, of_elements] =
        [side * side, kernels::SIDE * (kernels::SIDE + 1)].map(|len| len * size_of::<T>());
    let room = usable_shared_bytes(on, 256);
    if has_vectors(input, columns) && has_vectors(output, rows) && of_vectors <= room {
        by_vectors(on, tiles(side).shared_bytes(of_vectors), input, output, rows, columns)
    } else if size_of::<T>() < 8 || of_elements <= room {
        kernels::by_elements(on, tiles(kernels::SIDE).shared_bytes(of_elements), input, output, rows, columns)
    } else {
        kernels::by_small_tiles(
            on,
            tiles(kernels::SIDE / 2),
            &input.cast()?,
            &mut output.cast_mut()?,
            rows,
            columns,
        )
    }
}
