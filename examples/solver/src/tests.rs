//! Compares the solver with plain loops in `f64`, which share no code with the kernels or the library.

use stencils::{Boundary, Grid};
use warpsmith::{GpuBackend, Result};

use crate::MODULES;
use crate::material::Material;
use crate::simulation::Simulation;

/// The sides differ, and none is a multiple of a block's.
const SIZE: [usize; 3] = [19, 14, 11];
const DIFFUSIVITY: f64 = 12.0;
const STEPS: usize = 20;

fn reference_step(old: &[f64], heating: &[f64], is_periodic: bool) -> Vec<f64> {
    let (strides, time_step) = ([1, SIZE[0], SIZE[0] * SIZE[1]], 1.0 / (8.0 * DIFFUSIVITY));
    let mut new = Vec::from_iter(old.iter().zip(heating).map(|(old, rate)| old + time_step * rate));
    // Heat passes through each face once, from the cell after it to the cell before it.
    for cell in 0..old.len() {
        for (side, stride) in SIZE.into_iter().zip(strides) {
            let next = match cell / stride % side + 1 < side {
                true => cell + stride,
                false if is_periodic => cell - (side - 1) * stride,
                false => continue,
            };
            let diffusivity = DIFFUSIVITY * (2.0 * 293.0 / (old[cell] + old[next])).sqrt();
            let heat = time_step * diffusivity * (old[next] - old[cell]);
            new[cell] += heat;
            new[next] -= heat;
        }
    }
    new
}

#[test]
fn the_temperatures_and_their_summary_are_those_of_the_reference() -> Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    for (boundary, is_heated) in [(Boundary::Closed, true), (Boundary::Periodic, false)] {
        let grid = Grid { size: SIZE, boundary };
        let start = |[x, y, z]: [usize; 3]| (300 + 9 * x + 4 * y * z + 50 * ((x ^ y ^ z) % 3)) as f32;
        let rate = |[x, _, z]: [usize; 3]| if is_heated && x < 5 { 100.0 * z as f32 } else { 0.0 };
        let mut simulation = Simulation {
            grid,
            material: Material { diffusivity: DIFFUSIVITY as f32 },
            temperature: grid.upload(&gpu, start)?,
            heating: is_heated.then(|| grid.upload(&gpu, rate)).transpose()?,
        };
        simulation.advance(&gpu, STEPS)?;

        let (start, heating) =
            (grid.sample(|cell| start(cell).into()), grid.sample(|cell| rate(cell).into()));
        let right =
            (0..STEPS).fold(start, |old, _| reference_step(&old, &heating, boundary == Boundary::Periodic));
        let assert_near = |got: f32, right: f64, what: &str| {
            assert!((f64::from(got) - right).abs() < 0.01, "{boundary:?}, {what}: {got} for {right}");
        };
        for (index, (got, right)) in simulation.temperature.to_vec()?.into_iter().zip(&right).enumerate() {
            assert_near(got, *right, &format!("cell {index}"));
        }
        let summary = simulation.summary(&gpu)?;
        assert_eq!(summary.cells as usize, right.len());
        assert_near(summary.coldest, right.iter().copied().fold(f64::MAX, f64::min), "coldest");
        assert_near(summary.hottest, right.iter().copied().fold(f64::MIN, f64::max), "hottest");
        assert_near(summary.mean(), right.iter().sum::<f64>() / right.len() as f64, "mean");
    }
    Ok(())
}
