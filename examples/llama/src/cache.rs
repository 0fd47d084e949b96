//! The keys and values of one sequence.

use warpsmith::device::bf16;
use warpsmith::{Buffer, GpuBackend, Queue, Result};

use crate::config::Config;

/// The tokens of a page.
pub const PAGE: usize = 64;

pub struct Cache {
    /// The keys and the values of each layer, as `[pages, tokens of a page, heads, columns of a head]`.
    pub layers: Vec<[Buffer<bf16>; 2]>,
    /// The number of tokens, with those that are being worked on.
    pub length: Buffer<u32>,
}

impl Cache {
    pub fn new(gpu: &GpuBackend, config: &Config, tokens: usize) -> Result<Self> {
        let len = tokens.next_multiple_of(PAGE) * config.key_heads * config.head;
        let layers = (0..config.layers).map(|_| Ok([gpu.zeros(len)?, gpu.zeros(len)?])).collect::<Result<_>>()?;
        Ok(Self { layers, length: gpu.zeros(1)? })
    }
}
