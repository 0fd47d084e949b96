//! Fluids and plasmas.

use core::array::from_fn;

use warpsmith::device::prelude::*;

const DIRECTIONS: [(i32, i32); 9] =
    [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const WEIGHTS: [f32; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

/// One step of a D2Q9 fluid, with a plane for each direction. What flows into a wall bounces back.
#[kernel(block = [32, 8], fma)]
pub fn lattice_boltzmann(cells: &[f32], next: Global<f32>, width: u32, height: u32, omega: f32) {
    const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
    let (at, width, height) = (global_idx(), width as usize, height as usize);
    if at.x >= width || at.y >= height {
        return;
    }
    let (plane, own) = (width * height, at.y * width + at.x);
    let (mut f, mut density, mut ux, mut uy) = ([0.0; 9], 0.0, 0.0, 0.0);
    for (q, &(dx, dy)) in DIRECTIONS.iter().enumerate() {
        let (x, y) = (at.x as i32 - dx, at.y as i32 - dy);
        let is_inside = (0..width as i32).contains(&x) && (0..height as i32).contains(&y);
        f[q] = cells
            [if is_inside { q * plane + y as usize * width + x as usize } else { OPPOSITE[q] * plane + own }];
        density += f[q];
        ux += dx as f32 * f[q];
        uy += dy as f32 * f[q];
    }
    let (ux, uy) = (ux / density, uy / density);
    for (q, &(dx, dy)) in DIRECTIONS.iter().enumerate() {
        let along = dx as f32 * ux + dy as f32 * uy;
        let calm =
            WEIGHTS[q] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy));
        next.set(q * plane + own, f[q] + omega * (calm - f[q]));
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Field {
    electric: [f32; 3],
    magnetic: [f32; 3],
}

fn cross(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Moves charged particles by Boris's method, through fields on a grid of `side` cubed over the unit cube.
#[kernel(block = 256, fma)]
pub fn boris_push(particles: &[Particle], fields: &[Field], side: u32, dt: f32, moved: Each<Particle>) {
    let side = side as usize;
    for ((_, moved), particle) in moved.zip(particles) {
        let [x, y, z] = particle.position.map(|p| ((p * side as f32) as usize).min(side - 1));
        let field = &fields[(z * side + y) * side + x];
        let (kick, t) = (field.electric.map(|e| 0.5 * dt * e), field.magnetic.map(|b| 0.5 * dt * b));
        let before: [f32; 3] = from_fn(|axis| particle.velocity[axis] + kick[axis]);
        let scale = 2.0 / (1.0 + t.iter().map(|t| t * t).sum::<f32>());
        let half = cross(before, t);
        let turn = cross(from_fn(|axis| before[axis] + half[axis]), t);
        let velocity: [f32; 3] = from_fn(|axis| before[axis] + scale * turn[axis] + kick[axis]);
        *moved =
            Particle { position: from_fn(|axis| particle.position[axis] + dt * velocity[axis]), velocity };
    }
}

/// Shares each particle's charge among the four grid points around it.
#[kernel(block = 256, fma)]
pub fn deposit_charge(xs: &[f32], ys: &[f32], charges: &[f32], grid: Global<f32>, width: u32) {
    let (i, width) = (global_idx().x, width as usize);
    if i >= charges.len() {
        return;
    }
    let (column, row) = (xs[i] as usize, ys[i] as usize);
    let (right, down) = (xs[i] - column as f32, ys[i] - row as f32);
    for (dy, share_y) in [1.0 - down, down].into_iter().enumerate() {
        for (dx, share_x) in [1.0 - right, right].into_iter().enumerate() {
            grid.atomic_add((row + dy) * width + column + dx, charges[i] * share_y * share_x);
        }
    }
}
