//! Lattices, meshes and volumes.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// A number from 0 to 1 that depends only on the arguments.
fn uniform(site: u32, seed: u32) -> f32 {
    let mut bits = site.wrapping_mul(0x9e37_79b9) ^ seed;
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    (bits >> 8) as f32 / 16_777_216.0
}

/// A Metropolis update of one colour of a periodic Ising cube, whose side is even.
#[kernel(block = [32, 4, 2])]
pub fn ising_sweep(spins: Global<i8>, chances: &[f32], side: u32, colour: u32, seed: u32) {
    let (at, n) = (global_idx(), side as usize);
    let (y, z) = (at.y, at.z);
    let x = 2 * at.x + (y + z + colour as usize) % 2;
    if x >= n || y >= n || z >= n {
        return;
    }
    let site = |x: usize, y: usize, z: usize| (z * n + y) * n + x;
    let neighbours = [
        site((x + 1) % n, y, z),
        site((x + n - 1) % n, y, z),
        site(x, (y + 1) % n, z),
        site(x, (y + n - 1) % n, z),
        site(x, y, (z + 1) % n),
        site(x, y, (z + n - 1) % n),
    ];
    let field: i32 = neighbours.iter().map(|&other| i32::from(spins.get(other))).sum();
    let own = site(x, y, z);
    let spin = spins.get(own);
    let cost = i32::from(spin) * field;
    if cost <= 0 || uniform(own as u32, seed) < chances[cost as usize / 2] {
        spins.set(own, -spin);
    }
}

/// Density, three components of momentum, and energy.
type Gas = [f32; 5];

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Face {
    normal: [f32; 3],
    area: f32,
    /// Negative at a wall.
    neighbour: i32,
}

/// The flux of the gas along a unit normal, and the speed of its fastest wave.
fn flux(gas: &Gas, [nx, ny, nz]: [f32; 3]) -> (Gas, f32) {
    const GAMMA: f32 = 1.4;
    let [density, mx, my, mz, energy] = *gas;
    let speed = (mx * nx + my * ny + mz * nz) / density;
    let pressure = (GAMMA - 1.0) * (energy - 0.5 * (mx * mx + my * my + mz * mz) / density);
    let flux = [
        density * speed,
        mx * speed + pressure * nx,
        my * speed + pressure * ny,
        mz * speed + pressure * nz,
        (energy + pressure) * speed,
    ];
    (flux, speed.abs() + (GAMMA * pressure / density).sqrt())
}

fn reflect(&[density, mx, my, mz, energy]: &Gas, [nx, ny, nz]: [f32; 3]) -> Gas {
    let twice = 2.0 * (mx * nx + my * ny + mz * nz);
    [density, mx - twice * nx, my - twice * ny, mz - twice * nz, energy]
}

/// One finite-volume step of the Euler equations on tetrahedra, with Rusanov's flux.
#[kernel(block = 128, fma)]
pub fn euler_step(cells: &[[f32; 5]], faces: &[Face], volumes: &[f32], dt: f32, next: Each<[f32; 5]>) {
    for (i, next) in next {
        let own = cells[i];
        let mut outflow = [0.0; 5];
        for face in &faces[4 * i..4 * i + 4] {
            let other = match usize::try_from(face.neighbour) {
                Ok(neighbour) => cells[neighbour],
                Err(_) => reflect(&own, face.normal),
            };
            let (inner, inner_wave) = flux(&own, face.normal);
            let (outer, outer_wave) = flux(&other, face.normal);
            let wave = inner_wave.max(outer_wave);
            for (k, total) in outflow.iter_mut().enumerate() {
                *total += 0.5 * face.area * (inner[k] + outer[k] - wave * (other[k] - own[k]));
            }
        }
        let rate = dt / volumes[i];
        *next = from_fn(|k| own[k] - rate * outflow[k]);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Put {
    spot: f64,
    strike: f64,
    years: f64,
    volatility: f64,
}

/// The prices of American puts on binomial trees of up to 255 steps, with a block for each.
#[kernel(block = 256, fma)]
pub fn american_puts(puts: &[Put], rate: f64, steps: u32, prices: Global<f64>, values: Shared<f64, 256>) {
    let (put, node) = (&puts[block_idx().x], thread_idx().x);
    let dt = put.years / f64::from(steps);
    let jump = put.volatility * dt.sqrt();
    let (up, growth) = (jump.exp(), (rate * dt).exp());
    let chance = (growth - 1.0 / up) / (up - 1.0 / up);
    let (rise, fall) = (chance / growth, (1.0 - chance) / growth);
    let mut spot = put.spot * (jump * (2.0 * node as f64 - f64::from(steps))).exp();
    let mut value = (put.strike - spot).max(0.0);
    for step in (0..steps as usize).rev() {
        values.set(node, value);
        sync_block();
        if node <= step {
            spot *= up;
            value = (rise * values.get(node + 1) + fall * value).max(put.strike - spot);
        }
        sync_block();
    }
    if node == 0 {
        prices.set(block_idx().x, value);
    }
}

/// Voxels that fill the unit cube.
struct Volume<'a> {
    voxels: &'a [u8],
    side: usize,
}

fn mix(a: f32, b: f32, share: f32) -> f32 {
    a + share * (b - a)
}

impl Volume<'_> {
    fn sample(&self, point: [f32; 3]) -> f32 {
        let scaled = point.map(|p| p.clamp(0.0, 1.0) * (self.side - 1) as f32);
        let [x, y, z] = scaled.map(|p| (p as usize).min(self.side - 2));
        let (u, v, w) = (scaled[0] - x as f32, scaled[1] - y as f32, scaled[2] - z as f32);
        let line = |y: usize, z: usize| {
            let start = (z * self.side + y) * self.side + x;
            mix(self.voxels[start].into(), self.voxels[start + 1].into(), u)
        };
        mix(mix(line(y, z), line(y + 1, z), v), mix(line(y, z + 1), line(y + 1, z + 1), v), w) * (1.0 / 255.0)
    }
}

/// Composites a glowing cloud from front to back along each pixel's ray, as RGBA.
#[kernel(block = [16, 16], fma)]
pub fn render_volume(voxels: &[u8], side: u32, samples: u32, opacity: f32, image: Each2d<[f32; 4]>) {
    const EYE: [f32; 3] = [0.5, 0.5, -1.0];
    let volume = Volume { voxels, side: side as usize };
    let (width, height) = (image.width() as f32, image.height() as f32);
    for ([x, y], pixel) in image {
        let ray = [(x as f32 - 0.5 * width) / width, (y as f32 - 0.5 * height) / width, 0.9];
        let (mut near, mut far) = (0.0f32, f32::INFINITY);
        for (eye, ray) in EYE.into_iter().zip(ray) {
            let (a, b) = (-eye / ray, (1.0 - eye) / ray);
            near = near.max(a.min(b));
            far = far.min(a.max(b));
        }
        if near >= far {
            *pixel = [0.0; 4];
            continue;
        }
        let step = (far - near) / samples as f32;
        let (mut colour, mut clear) = ([0.0; 3], 1.0);
        for sample in 0..samples {
            let t = near + (sample as f32 + 0.5) * step;
            let density = volume.sample(from_fn(|axis| EYE[axis] + t * ray[axis]));
            let passed = (-opacity * density * step).exp();
            for (channel, glow) in colour.iter_mut().zip([density, density * density, 1.0 - density]) {
                *channel += clear * (1.0 - passed) * glow;
            }
            clear *= passed;
            if clear < 1e-4 {
                break;
            }
        }
        *pixel = [colour[0], colour[1], colour[2], 1.0 - clear];
    }
}
