//! What the program reports about a field of temperatures.

use std::fmt;

use warpsmith::Pod;

#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Summary {
    pub coldest: f32,
    pub hottest: f32,
    pub total: f32,
    pub cells: u32,
}

impl Summary {
    /// That of no cells.
    pub const EMPTY: Self = Self { coldest: f32::INFINITY, hottest: f32::NEG_INFINITY, total: 0.0, cells: 0 };

    pub fn merge(self, other: Self) -> Self {
        Self {
            coldest: self.coldest.min(other.coldest),
            hottest: self.hottest.max(other.hottest),
            total: self.total + other.total,
            cells: self.cells + other.cells,
        }
    }

    pub fn mean(self) -> f32 {
        self.total / self.cells as f32
    }
}

impl From<f32> for Summary {
    fn from(temperature: f32) -> Self {
        Self { coldest: temperature, hottest: temperature, total: temperature, cells: 1 }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} K to {:.1} K, with a mean of {:.1} K", self.coldest, self.hottest, self.mean())
    }
}
