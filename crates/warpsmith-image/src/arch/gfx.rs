//! AMD architectures.

use std::fmt;

/// An AMD processor with its target features, such as `gfx90a:xnack-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Gfx {
    /// The digits after `gfx`, read as hexadecimal.
    pub id: u16,
    /// The `sramecc` feature, if it is stated.
    pub sramecc: Option<bool>,
    /// The `xnack` feature, if it is stated.
    pub xnack: Option<bool>,
}

impl Gfx {
    /// The oldest architecture that Warpsmith builds for.
    #[doc(hidden)]
    pub const FLOOR: Self = Self::new(0x900);

    /// The processor `id`, with either setting of each feature.
    pub const fn new(id: u16) -> Self {
        Self { id, sramecc: None, xnack: None }
    }

    /// For generated code, which cannot write the struct out.
    #[doc(hidden)]
    #[must_use]
    pub const fn with_features(self, sramecc: Option<bool>, xnack: Option<bool>) -> Self {
        Self { sramecc, xnack, ..self }
    }

    /// The lanes of a wave in the code that Warpsmith builds: 64 before RDNA, and 32 from it on.
    #[doc(hidden)]
    pub fn wave_size(self) -> usize {
        if self.id < 0x1000 { 64 } else { 32 }
    }

    /// Whether code for this runs on `device`: the processor is the same, and so is each feature that the code states.
    #[doc(hidden)]
    pub fn runs_on(self, device: Self) -> bool {
        let fits = |own: Option<bool>, theirs| own.is_none() || own == theirs;
        self.id == device.id && fits(self.sramecc, device.sramecc) && fits(self.xnack, device.xnack)
    }

    /// Reads a lower-case name such as `gfx942` or `gfx90a:xnack-`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix("gfx")?.split(':');
        let digits = parts.next()?;
        if !(3..=4).contains(&digits.len()) || !digits.starts_with(|c| matches!(c, '1'..='9')) {
            return None;
        }
        let mut gfx = Self::new(u16::from_str_radix(digits, 16).ok()?);
        for feature in parts {
            let slot = match feature.strip_suffix(['+', '-'])? {
                "sramecc" => &mut gfx.sramecc,
                "xnack" => &mut gfx.xnack,
                _ => return None,
            };
            if slot.replace(feature.ends_with('+')).is_some() {
                return None;
            }
        }
        Some(gfx)
    }
}

impl fmt::Display for Gfx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gfx{:x}", self.id)?;
        for (name, state) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = state {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
