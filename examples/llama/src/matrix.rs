//! A matrix of weights on the device.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Queue, Result};
use warpsmith_kernels::dots::WeightsArgs;

/// The weights that share a scale.
pub const GROUP: usize = 64;

pub struct Matrix {
    pub bytes: Buffer<u8>,
    scales: Buffer<bf16>,
    pub bits: usize,
    pub shape: [usize; 2],
}

impl Matrix {
    /// Keeps `values` if `bits` is 16, and otherwise rounds them to integers.
    pub fn new(gpu: &GpuBackend, values: Buffer<bf16>, shape: [usize; 2], bits: usize) -> Result<Self> {
        if bits == 16 {
            return Ok(Self { bytes: values.into_cast()?, scales: gpu.zeros(0)?, bits, shape });
        }
        let (mut bytes, mut scales) =
            (gpu.allocate(values.len() / 8 * bits)?, gpu.allocate(values.len() / GROUP)?);
        warpsmith_kernels::quantize(gpu, &values, &mut bytes, &mut scales, bits, GROUP, shape)?;
        Ok(Self { bytes, scales, bits, shape })
    }

    pub fn weights(&self) -> WeightsArgs<'_, bf16> {
        let [rows, columns] = self.shape;
        WeightsArgs { bytes: &self.bytes, scales: &self.scales, rows, columns, group: GROUP }
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.scales.len() * size_of::<bf16>()
    }
}
