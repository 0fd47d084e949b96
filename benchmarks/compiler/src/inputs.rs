//! What a case makes its inputs with.

use std::cell::Cell;
use std::ops::Range;

use benchmarks_common::Result;
use benchmarks_common::data::{self, Rng};
use warpsmith::{Buffer, GpuBackend, Pod};

use crate::options::Options;

/// One run of one case. Its inputs are the same whichever other cases run.
pub struct Run<'a> {
    pub gpu: &'a GpuBackend,
    pub set: &'static str,
    pub name: &'static str,
    pub options: &'a Options,
    seed: Cell<u64>,
}

impl<'a> Run<'a> {
    pub fn new(gpu: &'a GpuBackend, set: &'static str, name: &'static str, options: &'a Options) -> Self {
        Self { gpu, set, name, options, seed: Cell::new(1) }
    }

    pub fn size<T>(&self, full: T, small: T) -> T {
        if self.options.is_small { small } else { full }
    }

    /// Random values on the host.
    pub fn draw<T: Copy + Default + Send>(&self, len: usize, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
        data::random(len, self.seed.replace(self.seed.get() + 1), draw)
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        Ok(self.gpu.upload(values)?)
    }

    /// Random values on the device.
    pub fn random<T: Pod + Default + Send>(
        &self,
        len: usize,
        draw: impl Fn(&mut Rng) -> T + Sync,
    ) -> Result<Buffer<T>> {
        self.upload(&self.draw(len, draw))
    }

    pub fn between(&self, len: usize, low: f32, high: f32) -> Result<Buffer<f32>> {
        self.random(len, |random| low + (high - low) * random.f32())
    }

    /// From -1 to 1.
    pub fn floats(&self, len: usize) -> Result<Buffer<f32>> {
        self.between(len, -1.0, 1.0)
    }

    pub fn words(&self, len: usize) -> Result<Buffer<u32>> {
        self.random(len, |random| random.u32(..))
    }

    pub fn bytes(&self, len: usize) -> Result<Buffer<u8>> {
        self.random(len, |random| random.u8(..))
    }

    pub fn indices(&self, len: usize, below: usize) -> Result<Buffer<u32>> {
        self.random(len, |random| random.u32(..below as u32))
    }

    /// Where each of `count` lists of random lengths starts, followed by where the last one ends. Also gives that end.
    pub fn starts(&self, count: usize, lengths: Range<u32>) -> (Vec<u32>, usize) {
        let mut starts = self.draw(count + 1, |random| random.u32(lengths.clone()));
        starts.iter_mut().fold(0, |sum, start| sum + std::mem::replace(start, sum));
        let end = starts[count] as usize;
        (starts, end)
    }

    /// The same as [`Self::starts`], on the device.
    pub fn lists(&self, count: usize, lengths: Range<u32>) -> Result<(Buffer<u32>, usize)> {
        let (starts, end) = self.starts(count, lengths);
        Ok((self.upload(&starts)?, end))
    }
}
