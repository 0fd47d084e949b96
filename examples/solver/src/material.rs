//! The physics. Kernels and host code both use this module.

use std::str::FromStr;

use warpsmith::Pod;

/// A solid that conducts heat worse as it gets hotter.
#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Material {
    /// The thermal diffusivity at room temperature, in mm²/s.
    pub diffusivity: f32,
}

/// In kelvins.
pub const ROOM_TEMPERATURE: f32 = 293.0;

impl Material {
    /// The rate at which a cell at the temperature `own` gains heat from a neighbour 1 mm away, in K/s.
    pub fn flow(self, own: f32, other: f32) -> f32 {
        let at_the_face = 0.5 * (own + other);
        self.diffusivity * (ROOM_TEMPERATURE / at_the_face).sqrt() * (other - own)
    }

    /// A step of time that is stable at room temperature and above, in seconds.
    pub fn time_step(self) -> f32 {
        1.0 / (8.0 * self.diffusivity)
    }
}

impl FromStr for Material {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "copper" => Ok(Self { diffusivity: 111.0 }),
            "steel" => Ok(Self { diffusivity: 12.0 }),
            _ => Err(format!("there is no material `{name}`. Choose copper or steel")),
        }
    }
}
