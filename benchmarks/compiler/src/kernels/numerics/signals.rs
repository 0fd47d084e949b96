//! Recursive filters and tomography.

use core::f32::consts::PI;

use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Biquad {
    b: [f32; 3],
    a: [f32; 2],
}

impl Biquad {
    fn apply(&self, x: f32, state: &mut [f32; 2]) -> f32 {
        let y = self.b[0] * x + state[0];
        *state = [self.b[1] * x - self.a[0] * y + state[1], self.b[2] * x - self.a[1] * y];
        y
    }
}

/// Passes each of the interleaved channels through its own four biquad filters.
#[kernel(block = 128, fma)]
pub fn biquad_cascade(filters: &[[Biquad; 4]], input: &[f32], output: Global<f32>) {
    let (channel, channels) = (global_idx().x, filters.len());
    if channel >= channels {
        return;
    }
    let (sections, mut states) = (filters[channel], [[0.0; 2]; 4]);
    for (time, frame) in input.chunks_exact(channels).enumerate() {
        let y = sections
            .iter()
            .zip(&mut states)
            .fold(frame[channel], |x, (section, state)| section.apply(x, state));
        output.set(time * channels + channel, y);
    }
}

/// Reconstructs a square image from parallel projections. Each has a direction, as a cosine and a sine.
#[kernel(block = [32, 8], fma)]
pub fn back_project(sinogram: &[f32], directions: &[[f32; 2]], detectors: u32, image: Each2d<f32>) {
    let (centre, middle) = (0.5 * (image.width() - 1) as f32, 0.5 * (detectors - 1) as f32);
    for ([x, y], pixel) in image {
        let (x, y) = (x as f32 - centre, y as f32 - centre);
        let mut sum = 0.0;
        for (projection, &[cos, sin]) in sinogram.chunks(detectors as usize).zip(directions) {
            let place = x * cos + y * sin + middle;
            if place >= 0.0 && place < (detectors - 1) as f32 {
                let bin = place as usize;
                let share = place - bin as f32;
                sum += (1.0 - share) * projection[bin] + share * projection[bin + 1];
            }
        }
        *pixel = sum * PI / directions.len() as f32;
    }
}
