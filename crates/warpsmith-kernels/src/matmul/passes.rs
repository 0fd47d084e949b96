//! The ordinary kernels that may run before and after a product.

use warpsmith::device::prelude::*;

/// Where the elements of a tensor lie.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Sides {
    pub shape: [usize; 4],
    pub strides: [usize; 4],
}

impl Sides {
    /// The place of an element. `line` counts the rows of all matrices.
    #[inline(always)]
    fn place(&self, line: usize, column: usize) -> usize {
        let ([_, matrices, rows, _], strides) = (self.shape, self.strides);
        let (matrix, row) = (line / rows, line % rows);
        matrix / matrices * strides[0]
            + matrix % matrices * strides[1]
            + row * strides[2]
            + column * strides[3]
    }
}

/// Copies a tensor to dense rows that may be longer than its own.
#[kernel(for T in [u8, u16])]
pub fn pack<T: Pod>(from: &[T], sides: Sides, to: Each2d<T>) {
    for ([column, line], to) in to {
        if column < sides.shape[3] {
            *to = from[sides.place(line, column)];
        }
    }
}

/// Adds up the dense `parts` of a product that was split along its depth, in their order, and applies the epilogue.
#[kernel(overlap, for O in [f16, bf16, f32])]
pub fn finish<O: Float + Pod>(
    parts: &[f32],
    c: Global<O>,
    sides: Sides,
    bias: Option<&[O]>,
    [alpha, beta]: [f32; 2],
) {
    let ([batches, matrices, rows, columns], column) = (sides.shape, global_idx().x);
    let lines = batches * matrices * rows;
    for line in (global_idx().y..if column < columns { lines } else { 0 }).step_by(global_dim().y) {
        let sum: f32 = parts[line * columns + column..].iter().step_by(lines * columns).sum();
        let (place, new) =
            (sides.place(line, column), alpha * sum + bias.map_or(0.0, |bias| bias[column].to_f32()));
        c.set(place, O::from_f32(if beta == 0.0 { new } else { new + beta * c.get(place).to_f32() }));
    }
}
