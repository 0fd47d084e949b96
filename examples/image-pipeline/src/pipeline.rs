//! Launches the stages in order, and times each.

use std::time::{Duration, Instant};

use warpsmith::{Buffer, GpuBackend, Launch, Result};

use crate::kernels;

pub struct Pipeline<'a> {
    gpu: &'a GpuBackend,
    size: [usize; 2],
    pub times: Vec<(&'static str, Duration)>,
}

impl<'a> Pipeline<'a> {
    /// A pipeline for images of `[width, height]`.
    pub fn new(gpu: &'a GpuBackend, size: [usize; 2]) -> Self {
        Self { gpu, size, times: Vec::new() }
    }

    /// Runs one stage to its end.
    pub fn stage<T>(&mut self, name: &'static str, work: impl FnOnce(&GpuBackend) -> Result<T>) -> Result<T> {
        let start = Instant::now();
        let result = work(self.gpu)?;
        self.gpu.synchronize()?;
        self.times.push((name, start.elapsed()));
        Ok(result)
    }

    pub fn fractal(&mut self) -> Result<Buffer<[u8; 4]>> {
        let ([width, height], every_pixel) = (self.size, self.every_pixel());
        let mut image = self.gpu.zeros(width * height)?;
        self.stage("fractal", |gpu| kernels::fractal(gpu, every_pixel, (&mut image, width)))?;
        Ok(image)
    }

    /// The equalised edges of `image`, a byte a pixel.
    pub fn run(&mut self, image: &Buffer<[u8; 4]>) -> Result<Vec<u8>> {
        let (size @ [width, height], len, every_pixel) = (self.size, image.len(), self.every_pixel());
        let (mut gray, mut blurred) = (self.gpu.zeros(len)?, self.gpu.zeros(len)?);
        let (mut counts, mut levels) = (self.gpu.zeros(256)?, self.gpu.zeros(256)?);
        let tiles = Launch::blocks(width.div_ceil(kernels::TILE) * height.div_ceil(kernels::TILE));

        self.stage("brightness", |gpu| {
            kernels::brightness(gpu, Launch::over(len.div_ceil(4)), image, &mut gray)
        })?;
        self.stage("blur", |gpu| kernels::blur(gpu, tiles, &gray, size, &mut blurred))?;
        self.stage("edges", |gpu| kernels::edges(gpu, every_pixel, &blurred, (&mut gray, width)))?;
        self.stage("histogram", |gpu| {
            kernels::histogram(gpu, Launch::over(len.div_ceil(32)), &gray, &mut counts)
        })?;
        self.stage("equalise", |gpu| {
            kernels::levels(gpu, Launch::blocks(1), &counts, &mut levels)?;
            kernels::apply_levels(gpu, Launch::over(len.div_ceil(16)), &levels, &mut gray)
        })?;
        self.stage("download", |_| gray.to_vec())
    }

    /// `Each2d` covers an image that is taller than the grid.
    fn every_pixel(&self) -> Launch {
        Launch::over([self.size[0], self.size[1].min(65535)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same result with no tiles, no separation and no scan.
    fn plainly(image: &[[u8; 4]], [width, height]: [usize; 2]) -> Vec<u8> {
        let filter = |input: &[i64], weight: &dyn Fn(i64, i64) -> i64, radius: i64| {
            let at = |i: usize, dx: i64, dy: i64| {
                let near =
                    |at: usize, step: i64, len: usize| (at as i64 + step).clamp(0, len as i64 - 1) as usize;
                input[near(i / width, dy, height) * width + near(i % width, dx, width)] * weight(dx, dy)
            };
            let sum =
                |i| (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| at(i, dx, dy))).sum();
            (0..input.len()).map(sum).collect::<Vec<i64>>()
        };
        let pixels = image.iter().map(|pixel| pixel.map(i64::from));
        let gray: Vec<_> = pixels.map(|[r, g, b, a]| (54 * r + 183 * g + 19 * b) * a / 65280).collect();
        let weight = |step: i64| i64::from(kernels::WEIGHTS[(step + 4) as usize]);
        let blurred = filter(&gray, &|dx, dy| weight(dx) * weight(dy), 4);
        let blurred: Vec<_> = blurred.iter().map(|sum| (sum + 32768) / 65536).collect();
        let across = filter(&blurred, &|dx, dy| dx * (2 - dy.abs()), 1);
        let down = filter(&blurred, &|dx, dy| dy * (2 - dx.abs()), 1);
        let edges: Vec<_> = across.iter().zip(down).map(|(x, y)| (x * x + y * y).isqrt().min(255)).collect();

        let mut sorted = edges.clone();
        sorted.sort_unstable();
        let up_to = |value| sorted.partition_point(|&other| other <= value);
        let darkest = up_to(sorted[0]);
        edges
            .iter()
            .map(|&value| ((up_to(value) - darkest) * 255 / (edges.len() - darkest).max(1)) as u8)
            .collect()
    }

    #[test]
    fn an_image_of_any_size_gives_the_plain_result() -> Result<()> {
        let (gpu, mut random) = (GpuBackend::new(crate::MODULES)?, fastrand::Rng::with_seed(1));
        for size in [[1, 1], [2, 1], [1, 70], [70, 1], [16, 16], [17, 33], [203, 77], [1, 70_000]] {
            let image = Vec::from_iter((0..size[0] * size[1]).map(|_| random.u32(..).to_le_bytes()));
            assert!(
                Pipeline::new(&gpu, size).run(&gpu.upload(&image)?)? == plainly(&image, size),
                "{size:?}"
            );
        }
        Ok(())
    }

    #[test]
    fn the_fractal_is_the_same_as_on_the_cpu() -> Result<()> {
        let render = |gpu| Pipeline::new(&gpu, [300, 200]).fractal()?.to_vec();
        let image = render(GpuBackend::new(crate::MODULES)?)?;
        assert!(image == render(GpuBackend::open("cpu", crate::MODULES)?)?);
        assert_eq!((image[0][0], image.iter().map(|pixel| pixel[0]).max()), (1, Some(255)));
        Ok(())
    }
}
