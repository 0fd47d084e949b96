//! Heats the middle of a cube of metal, and follows the heat as it spreads. The argument is `copper` or `steel`.

use stencils::{Boundary, Grid};
use warpsmith::GpuBackend;

use crate::material::{Material, ROOM_TEMPERATURE};
use crate::simulation::Simulation;

mod kernels;
mod material;
mod simulation;
mod summary;
#[cfg(test)]
mod tests;

warpsmith::include_kernels!();

const SIDE: usize = 48;
const STEPS: usize = 50;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let material: Material = std::env::args().nth(1).as_deref().unwrap_or("steel").parse()?;
    let (gpu, grid) = (GpuBackend::new(MODULES)?, Grid { size: [SIDE; 3], boundary: Boundary::Closed });
    let is_in_the_middle = |cell: [usize; 3]| cell.iter().all(|place| place.abs_diff(SIDE / 2) < SIDE / 8);
    let mut simulation = Simulation {
        grid,
        material,
        temperature: grid.upload(&gpu, |_| ROOM_TEMPERATURE)?,
        heating: Some(grid.upload(&gpu, |cell| if is_in_the_middle(cell) { 500.0 } else { 0.0 })?),
    };
    println!("A cube of {SIDE} mm, on {gpu}");
    for round in 1..=4 {
        simulation.advance(&gpu, STEPS)?;
        let seconds = (round * STEPS) as f32 * material.time_step();
        println!("After {seconds:.2} s: {}", simulation.summary(&gpu)?);
    }
    Ok(())
}
