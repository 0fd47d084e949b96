//! A linear layer with bias and GELU, as a user writes it.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Left, Right};

#[kernel(tiles, fma)]
pub fn linear(
    mut x: Left<bf16, 256, 64>,
    mut weights: Right<bf16, 256, 64>,
    bias: &[bf16],
    y: EachTile<bf16, 256, 256>,
) {
    for y in y {
        let ([.., top, left], mut sums) = (y.corner(), y.zeros());
        for depth in (0..x.shape()[3]).step_by(64) {
            sums.add_product(x.load([top, depth]), weights.load([left, depth]).transposed());
        }
        let bias = |column| bias.get(left + column).map_or(0.0, |own: &bf16| own.to_f32());
        y.store(sums.map_by_column(bias, |sum, bias| gelu(sum + bias)));
    }
}

fn gelu(x: f32) -> f32 {
    0.5 * x + 0.5 * x * fast::tanh(x * (0.797_884_6 + 0.035_677_41 * x * x))
}
