//! The kernels. Each puts the solver's own types and rules into an algorithm of the library.

use stencils::Grid;
use warpsmith::device::prelude::*;

use crate::material::Material;
use crate::summary::Summary;

/// All that one step reads.
#[derive(Parameter)]
pub struct State<'a> {
    pub grid: Grid,
    pub material: Material,
    pub temperature: &'a [f32],
    /// The rate at which each cell is heated, in K/s.
    pub heating: Option<&'a [f32]>,
}

#[kernel]
pub fn step(state: State, next: Each3d<f32>) {
    let State { grid, material, temperature, heating } = state;
    stencils::apply(grid, temperature, next, |cell| {
        let flow: f32 =
            cell.around.as_flattened().iter().map(|&other| material.flow(cell.centre, other)).sum();
        cell.centre + material.time_step() * (flow + heating.map_or(0.0, |rates| rates[cell.index]))
    });
}

#[kernel(block = 256)]
pub fn summarise(temperature: &[f32], parts: Global<Summary>, scratch: Shared<Summary, 8>) {
    stencils::reduce_blocks(temperature, parts, &scratch, Summary::EMPTY, Summary::merge);
}
