//! Which tiles a product takes, and into how many parts its depth is split. It is a rule of the sizes and the device alone.

use warpsmith::Device;
use warpsmith::image::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiles {
    /// 128 by 128, which every device has.
    General,
    /// 256 rows and this many columns.
    Wide(usize),
    /// This many rows and 64 columns.
    Thin(usize),
}

impl Tiles {
    #[cfg(test)]
    pub const ALL: [Self; 7] =
        [Self::General, Self::Wide(256), Self::Wide(192), Self::Wide(128), Self::Thin(16), Self::Thin(32), Self::Thin(64)];
}

/// What the choice depends on.
#[derive(Clone, Copy)]
pub struct Problem {
    pub is_hopper: bool,
    pub multiprocessors: usize,
    /// The products in all batches, and the `m`, `n` and `k` of each.
    pub count: usize,
    pub sizes: [usize; 3],
    /// Whether the rows of `b` in memory run along the depth.
    pub is_transposed: bool,
    pub has_groups: bool,
}

impl Problem {
    pub fn new(device: &Device, [batches, matrices, m, n]: [usize; 4], k: usize) -> Self {
        Self {
            is_hopper: matches!(device.arch, Arch::Sm(sm) if sm.major == 9),
            multiprocessors: device.multiprocessors,
            count: batches * matrices,
            sizes: [m, n, k],
            is_transposed: true,
            has_groups: false,
        }
    }

    /// The tiles of the result.
    fn tiles(&self, [rows, columns]: [usize; 2]) -> usize {
        self.count * self.sizes[0].div_ceil(rows) * self.sizes[1].div_ceil(columns)
    }

    /// The parts that give every multiprocessor a tile, as far as each part stays deep enough to pay for adding them up.
    pub fn splits(&self, tile: [usize; 2]) -> usize {
        (self.multiprocessors / self.tiles(tile).max(1)).min(self.sizes[2] / 1024).max(1)
    }

    /// Whether tiles of 256 by 256 are done sooner than the general ones.
    pub fn prefers_wide(&self) -> bool {
        let waves = |tile, teams: usize| self.tiles(tile).div_ceil(teams.max(1));
        self.is_hopper && waves([256; 2], self.multiprocessors / 2) * 16 <= waves([128; 2], self.multiprocessors) * 9
    }

    /// The fastest tiles for a result of the factors' type, with the number of parts.
    pub fn best(&self) -> (Tiles, usize) {
        let [m, ..] = self.sizes;
        match () {
            () if !self.is_hopper => (Tiles::General, self.splits([128; 2])),
            () if self.is_transposed && !self.has_groups && m <= 128 => (Tiles::Thin(m.next_power_of_two().clamp(16, 64)), 1),
            () if self.prefers_wide() => (Tiles::Wide(256), 1),
            () => (Tiles::General, self.splits([128; 2])),
        }
    }
}
