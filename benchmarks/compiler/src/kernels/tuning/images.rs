//! Resampling, colour conversion and rendering.

use warpsmith::device::prelude::*;

/// Resamples an RGB image bilinearly, to floats from 0 to 1.
#[kernel(block = [32, 8], fma)]
pub fn resize(image: &[[u8; 3]], width: u32, height: u32, scale: f32, resized: Each2d<[f32; 3]>) {
    let around = |at: usize, len: u32| {
        let source = (at as f32 + 0.5).mul_add(scale, -0.5).clamp(0.0, (len - 1) as f32);
        let low = source as usize;
        (low, (low + 1).min(len as usize - 1), source - low as f32)
    };
    let pixel = |x: usize, y: usize| image[y * width as usize + x].map(f32::from);
    for ([x, y], resized) in resized {
        let ((left, right, u), (top, bottom, v)) = (around(x, width), around(y, height));
        let [a, b, c, d] = [pixel(left, top), pixel(right, top), pixel(left, bottom), pixel(right, bottom)];
        for (k, channel) in resized.iter_mut().enumerate() {
            let (upper, lower) = (a[k] + u * (b[k] - a[k]), c[k] + u * (d[k] - c[k]));
            *channel = (upper + v * (lower - upper)) * (1.0 / 255.0);
        }
    }
}

/// Converts a video frame from NV12 to RGBA, by BT.601.
#[kernel(block = [32, 8])]
pub fn nv12_to_rgba(luma: &[u8], chroma: &[u8], pixels: Each2d<u32>) {
    let width = pixels.width();
    for ([x, y], pixel) in pixels {
        let pair = y / 2 * width + x / 2 * 2;
        let light = 298 * (i32::from(luma[y * width + x]) - 16) + 128;
        let (u, v) = (i32::from(chroma[pair]) - 128, i32::from(chroma[pair + 1]) - 128);
        let [r, g, b] =
            [409 * v, -100 * u - 208 * v, 516 * u].map(|c| ((light + c) >> 8).clamp(0, 255) as u8);
        *pixel = u32::from_le_bytes([r, g, b, 255]);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Sphere {
    pub centre: [f32; 3],
    pub radius: f32,
}

// Both sides fuse by hand, so that they agree on a ray that grazes a sphere.
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

impl Sphere {
    /// How far a ray from the origin goes before it meets the sphere.
    fn hit(&self, ray: [f32; 3]) -> Option<f32> {
        let along = dot(self.centre, ray);
        let square = along.mul_add(along, self.radius.mul_add(self.radius, -dot(self.centre, self.centre)));
        (square > 0.0).then(|| along - square.sqrt())
    }
}

/// Shades the nearest sphere at each pixel, with light from above.
#[kernel(block = [16, 16])]
pub fn ray_cast(spheres: &[Sphere], scale: f32, shades: Each2d<f32>) {
    for ([x, y], shade) in shades {
        let ray = [(x as f32).mul_add(scale, -0.5), (y as f32).mul_add(scale, -0.3), 1.0];
        let shrink = 1.0 / dot(ray, ray).sqrt();
        let ray = ray.map(|part| part * shrink);
        let mut nearest: Option<(f32, &Sphere)> = None;
        for sphere in spheres {
            if let Some(distance) = sphere.hit(ray)
                && nearest.is_none_or(|(least, _)| distance < least)
            {
                nearest = Some((distance, sphere));
            }
        }
        *shade = match nearest {
            Some((distance, sphere)) => {
                (distance.mul_add(-ray[1], sphere.centre[1]) / sphere.radius).max(0.1)
            }
            None => 0.0,
        };
    }
}
