//! Molecules and differential equations.

use core::array::from_fn;

use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Vector {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// The force on each atom from those in its list. Neighbour `k` of atom `i` is at `k * atoms.len() + i`.
#[kernel(block = 128, fma)]
pub fn lennard_jones(
    atoms: &[Vector],
    counts: &[u32],
    neighbours: &[u32],
    cutoff: f32,
    forces: Each<Vector>,
) {
    for (i, force) in forces {
        let (own, mut sum) = (atoms[i], Vector { x: 0.0, y: 0.0, z: 0.0 });
        for k in 0..counts[i] as usize {
            let other = atoms[neighbours[k * atoms.len() + i] as usize];
            let (dx, dy, dz) = (own.x - other.x, own.y - other.y, own.z - other.z);
            let square = dx * dx + dy * dy + dz * dz;
            if square < cutoff * cutoff {
                let inverse = square.recip();
                let sixth = inverse.powi(3);
                let strength = 24.0 * inverse * sixth * (2.0 * sixth - 1.0);
                sum.x += strength * dx;
                sum.y += strength * dy;
                sum.z += strength * dz;
            }
        }
        *force = sum;
    }
}

/// Integrates an ensemble of Lorenz systems by the classic Runge-Kutta method.
#[kernel(block = 64, fma)]
pub fn runge_kutta(starts: &[[f64; 3]], steps: u32, dt: f64, ends: Each<[f64; 3]>) {
    let slope = |[x, y, z]: [f64; 3]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z];
    let ahead =
        |at: [f64; 3], slope: [f64; 3], time: f64| -> [f64; 3] { from_fn(|k| at[k] + time * slope[k]) };
    for ((_, end), &start) in ends.zip(starts) {
        *end = (0..steps).fold(start, |at, _| {
            let a = slope(at);
            let b = slope(ahead(at, a, 0.5 * dt));
            let c = slope(ahead(at, b, 0.5 * dt));
            let d = slope(ahead(at, c, dt));
            ahead(at, from_fn(|k| a[k] + 2.0 * (b[k] + c[k]) + d[k]), dt / 6.0)
        });
    }
}
