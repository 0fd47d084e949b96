//! Owns the buffers, and launches the kernels.

use stencils::Grid;
use warpsmith::{Buffer, GpuBackend, Launch, Result};

use crate::kernels::{self, StateArgs};
use crate::material::Material;
use crate::summary::Summary;

/// How many blocks summarise the grid. The host merges their results.
const PARTS: usize = 8;

pub struct Simulation {
    pub grid: Grid,
    pub material: Material,
    pub temperature: Buffer<f32>,
    pub heating: Option<Buffer<f32>>,
}

impl Simulation {
    pub fn advance(&mut self, gpu: &GpuBackend, steps: usize) -> Result<()> {
        let (grid, material, mut next) = (self.grid, self.material, gpu.zeros(self.temperature.len())?);
        for _ in 0..steps {
            let state = StateArgs {
                grid,
                material,
                temperature: &self.temperature,
                heating: self.heating.as_deref(),
            };
            kernels::step(gpu, grid.launch(), state, (&mut next, grid.size))?;
            std::mem::swap(&mut self.temperature, &mut next);
        }
        Ok(())
    }

    pub fn summary(&self, gpu: &GpuBackend) -> Result<Summary> {
        let mut parts = gpu.zeros(PARTS)?;
        kernels::summarise(gpu, Launch::blocks(PARTS), &self.temperature, &mut parts)?;
        Ok(parts.to_vec()?.into_iter().fold(Summary::EMPTY, Summary::merge))
    }
}
