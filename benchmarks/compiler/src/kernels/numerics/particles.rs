//! Particles, molecules, orbits and neurons.

use core::array::from_fn;
use core::f32::consts::PI;
use core::f64::consts::TAU;

use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Droplet {
    position: [f32; 3],
    mass: f32,
}

/// The smoothed density at each particle. They are sorted into `side` cubed cells, each one `radius` wide.
#[kernel(block = 128, fma)]
pub fn sph_density(particles: &[Droplet], starts: &[u32], side: u32, radius: f32, densities: Each<f32>) {
    let side = side as usize;
    let around = |cell: usize| cell.saturating_sub(1)..=(cell + 1).min(side - 1);
    for ((_, density), own) in densities.zip(particles) {
        let [cx, cy, cz] = own.position.map(|p| (p / radius) as usize);
        let mut sum = 0.0;
        for z in around(cz) {
            for y in around(cy) {
                for x in around(cx) {
                    let cell = (z * side + y) * side + x;
                    for other in &particles[starts[cell] as usize..starts[cell + 1] as usize] {
                        let square: f32 =
                            own.position.iter().zip(&other.position).map(|(a, b)| (a - b) * (a - b)).sum();
                        if square < radius * radius {
                            sum += other.mass * (radius * radius - square).powi(3);
                        }
                    }
                }
            }
        }
        *density = sum * 315.0 / (64.0 * PI * radius.powi(9));
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Angle {
    atoms: [u32; 3],
    kind: u32,
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Spring {
    stiffness: f64,
    rest: f64,
}

fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Adds the forces of harmonic bond angles to their atoms, in a periodic cube of side `period`.
#[kernel(block = 128, fma)]
pub fn angle_forces(
    angles: &[Angle],
    springs: &[Spring],
    positions: &[[f64; 3]],
    period: f64,
    forces: Global<f64>,
) {
    let Some(angle) = angles.get(global_idx().x) else { return };
    let [first, middle, last] = angle.atoms.map(|atom| atom as usize);
    let arm = |end: usize| -> [f64; 3] {
        from_fn(|axis| {
            let d = positions[end][axis] - positions[middle][axis];
            d - period * (d / period).round()
        })
    };
    let (a, b, spring) = (arm(first), arm(last), springs[angle.kind as usize]);
    let (aa, bb) = (dot(&a, &a), dot(&b, &b));
    let lengths = (aa * bb).sqrt();
    let cos = (dot(&a, &b) / lengths).clamp(-1.0, 1.0);
    let sin = (1.0 - cos * cos).sqrt().max(1e-3);
    let strength = spring.stiffness * (cos.acos() - spring.rest) / sin;
    for axis in 0..3 {
        let on_first = strength * (b[axis] / lengths - cos * a[axis] / aa);
        let on_last = strength * (a[axis] / lengths - cos * b[axis] / bb);
        forces.atomic_add(3 * first + axis, on_first);
        forces.atomic_add(3 * last + axis, on_last);
        forces.atomic_add(3 * middle + axis, -on_first - on_last);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Orbit {
    axis: f64,
    eccentricity: f64,
    inclination: f64,
    node: f64,
    periapsis: f64,
    mean_anomaly: f64,
}

impl Orbit {
    /// Solves Kepler's equation by Newton's method.
    fn eccentric_anomaly(&self, time: f64) -> f64 {
        let mean = (self.mean_anomaly + time / self.axis.powi(3).sqrt()) % TAU;
        let mut anomaly = mean + self.eccentricity * mean.sin();
        for _ in 0..20 {
            let (sin, cos) = anomaly.sin_cos();
            let step = (anomaly - self.eccentricity * sin - mean) / (1.0 - self.eccentricity * cos);
            anomaly -= step;
            if step.abs() < 1e-12 {
                break;
            }
        }
        anomaly
    }
}

fn turn(x: f64, y: f64, angle: f64) -> (f64, f64) {
    let (sin, cos) = angle.sin_cos();
    (x * cos - y * sin, x * sin + y * cos)
}

/// The position of each body on its elliptic orbit at a time.
#[kernel(block = 128, fma)]
pub fn kepler_positions(orbits: &[Orbit], time: f64, positions: Each<[f64; 3]>) {
    for ((_, position), orbit) in positions.zip(orbits) {
        let (sin, cos) = orbit.eccentric_anomaly(time).sin_cos();
        let (a, e) = (orbit.axis, orbit.eccentricity);
        let (x, y) = turn(a * (cos - e), a * (1.0 - e * e).sqrt() * sin, orbit.periapsis);
        let (tilt_sin, tilt_cos) = orbit.inclination.sin_cos();
        let z = y * tilt_sin;
        let (x, y) = turn(x, y * tilt_cos, orbit.node);
        *position = [x, y, z];
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Neuron {
    voltage: f32,
    m: f32,
    h: f32,
    n: f32,
}

fn ramp(x: f32) -> f32 {
    if x.abs() < 1e-6 { 1.0 } else { x / x.exp_m1() }
}

impl Neuron {
    fn step(&mut self, input: f32, dt: f32) {
        let v = self.voltage;
        let relax = |gate: &mut f32, opening: f32, closing: f32| {
            *gate += dt * (opening * (1.0 - *gate) - closing * *gate)
        };
        relax(&mut self.m, ramp(-0.1 * (v + 40.0)), 4.0 * (-(v + 65.0) / 18.0).exp());
        relax(&mut self.h, 0.07 * (-0.05 * (v + 65.0)).exp(), 1.0 / (1.0 + (-0.1 * (v + 35.0)).exp()));
        relax(&mut self.n, 0.1 * ramp(-0.1 * (v + 55.0)), 0.125 * (-0.0125 * (v + 65.0)).exp());
        let sodium = 120.0 * self.m.powi(3) * self.h * (v - 50.0);
        let potassium = 36.0 * self.n.powi(4) * (v + 77.0);
        self.voltage += dt * (input - sodium - potassium - 0.3 * (v + 54.4));
    }
}

/// Advances Hodgkin-Huxley neurons by Euler's method, each under its own input current.
#[kernel(block = 256, fma)]
pub fn hodgkin_huxley(inputs: &[f32], dt: f32, steps: u32, neurons: Each<Neuron>) {
    for ((_, neuron), &input) in neurons.zip(inputs) {
        for _ in 0..steps {
            neuron.step(input, dt);
        }
    }
}
