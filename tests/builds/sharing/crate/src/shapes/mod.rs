use std::{collections::HashMap, fmt, ops::Mul};

use host_macros::Describe;
use warpsmith::{Buffer, GpuBackend, Pod};

pub use self::traits::*;

mod traits;

pub const TWO: u32 = 2;

#[derive(Clone, Copy, Debug, Describe, Pod)]
#[describe(briefly)]
#[repr(C)]
pub struct Circle {
    #[describe(skip)]
    pub radius: f32,
}

impl Circle {
    pub fn new(radius: f32) -> Self {
        Self { radius }
    }

    /// The kernel calls `len` and `get` on slices. No name shows that `repeat` needs `std`.
    pub fn len(&self) -> usize {
        "ab".repeat(2).len()
    }

    pub fn get(&self, gpu: &GpuBackend) -> warpsmith::Result<Buffer<Self>> {
        gpu.upload(&[*self])
    }
}

impl Mul<Circle> for f32 {
    type Output = Circle;

    fn mul(self, circle: Circle) -> Circle {
        Circle::new(self * circle.radius)
    }
}

impl fmt::Display for Circle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("a circle of {}", self.radius))
    }
}

impl From<Circle> for Vec<f32> {
    fn from(circle: Circle) -> Self {
        vec![circle.radius]
    }
}

pub fn report(shapes: &HashMap<&str, Circle>) -> String {
    shapes.values().map(|shape| shape.name()).collect()
}

pub fn root(value: f32) -> f32 {
    // A variable has the name of a host function.
    let report = value.sqrt();
    report + 0.0 * std::f32::consts::PI
}

#[rustfmt::skip]
pub fn é() -> String { "é".into() } pub fn second(values: &[u32]) -> u32 { values[1] }

#[cfg(feature = "more")]
pub const EXTRA: u32 = 1_000_000;
#[cfg(not(feature = "more"))]
pub const EXTRA: u32 = 0;
