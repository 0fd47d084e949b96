//! The keys and values of one sequence.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Result};

use crate::config::Config;

pub struct Cache {
    /// The keys and the values of each layer, as `[tokens, heads, columns of a head]`.
    pub layers: Vec<[Buffer<bf16>; 2]>,
    /// The number of tokens, with the one that is being worked on.
    pub length: Buffer<u32>,
    /// The number of tokens that fit.
    pub room: usize,
}

impl Cache {
    pub fn new(gpu: &GpuBackend, config: &Config, room: usize) -> Result<Self> {
        let len = room * config.key_heads * config.head;
        let layers =
            (0..config.layers).map(|_| Ok([gpu.zeros(len)?, gpu.zeros(len)?])).collect::<Result<_>>()?;
        Ok(Self { layers, length: gpu.upload(&[1])?, room })
    }
}
