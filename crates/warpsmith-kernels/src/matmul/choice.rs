//! Which tiles a product takes, and into how many parts its depth is split. It is a rule of the sizes and the device alone.

use warpsmith::Device;
use warpsmith::image::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiles {
    /// 128 by 128, which every device has.
    General,
    /// This many rows and columns.
    Wide([usize; 2]),
    /// This many rows and 64 columns.
    Thin(usize),
}

/// Each kind of tile, with the blocks that share one and the microseconds that one takes on an H200 for a depth of 4096.
pub const TILES: [(Tiles, usize, f64); 9] = [
    (Tiles::General, 1, 21.0),
    (Tiles::Wide([256, 256]), 2, 39.0),
    (Tiles::Wide([256, 128]), 2, 20.5),
    (Tiles::Wide([128, 192]), 1, 30.5),
    (Tiles::Wide([128, 96]), 2, 12.5),
    (Tiles::Wide([128, 64]), 2, 10.5),
    (Tiles::Thin(16), 1, 9.0),
    (Tiles::Thin(32), 1, 9.3),
    (Tiles::Thin(64), 1, 11.5),
];
/// The microseconds that adding up the parts of a split takes.
const FINISHING: f64 = 10.0;
const BYTES_A_MICROSECOND: f64 = 4.2e6;

impl Tiles {
    fn sides(self) -> [usize; 2] {
        match self {
            Self::General => [128, 128],
            Self::Wide(sides) => sides,
            Self::Thin(rows) => [rows, 64],
        }
    }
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
    pub can_split: bool,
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
            can_split: batches == 1,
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

    /// The time of the busiest multiprocessor.
    fn time(&self, (tiles, blocks, time): (Tiles, usize, f64), splits: usize) -> f64 {
        let rounds = (self.tiles(tiles.sides()) * splits).div_ceil((self.multiprocessors / blocks).max(1));
        let [m, n, k] = self.sizes.map(|size| size as f64);
        let multiplying = rounds as f64 * time * k / 4096.0 / splits as f64;
        // A split cannot be faster than the memory, which other tiles come close to.
        if splits > 1 {
            multiplying.max(2.0 * (m + n) * k / BYTES_A_MICROSECOND) + FINISHING
        } else {
            multiplying
        }
    }

    /// Whether tiles of 128 by 256 are done sooner than the general ones.
    pub fn prefers_wide(&self) -> bool {
        self.is_hopper && self.time((Tiles::Wide([128, 256]), 1, 37.0), 1) <= self.time(TILES[0], 1)
    }

    /// The fastest tiles, with the number of parts.
    pub fn best(&self) -> (Tiles, usize) {
        let is_thin = self.is_transposed && !self.has_groups;
        let exists = |tiles: Tiles| match tiles {
            Tiles::Thin(rows) => self.is_hopper && is_thin && rows >= self.sizes[0].min(64),
            // The copy engine is slow on rows that do not exist, so a tile should have more than half of its own.
            _ if self.is_hopper && is_thin && 2 * self.sizes[0] <= tiles.sides()[0] => false,
            Tiles::Wide(sides) => self.is_hopper && (self.is_transposed || sides == [256, 256]),
            Tiles::General => true,
        };
        let whole = TILES.into_iter().filter(|(tiles, ..)| exists(*tiles)).map(|own| (own, 1));
        let split =
            self.can_split.then(|| (TILES[0], self.splits([128, 128]))).filter(|(_, splits)| *splits > 1);
        let best = whole.chain(split).min_by(|a, b| self.time(a.0, a.1).total_cmp(&self.time(b.0, b.1)));
        best.map_or((Tiles::General, 1), |((tiles, ..), splits)| (tiles, splits))
    }
}

#[cfg(test)]
mod tests {
    use super::Tiles::*;
    use super::*;

    const HOPPER: Problem = Problem {
        is_hopper: true,
        multiprocessors: 132,
        count: 1,
        sizes: [4096; 3],
        is_transposed: true,
        has_groups: false,
        can_split: true,
    };

    #[test]
    fn the_sizes_decide() {
        let best = |sizes| Problem { sizes, ..HOPPER }.best();
        assert_eq!(best([4096; 3]), (Wide([256, 256]), 1));
        assert_eq!(best([512, 6144, 4096]), (Wide([128, 192]), 1));
        assert_eq!(best([128, 4096, 4096]), (Wide([128, 64]), 1));
        assert_eq!(best([64, 28672, 4096]), (Thin(64), 1));
        assert_eq!(best([1, 6144, 4096]), (Thin(16), 1));
        assert_eq!(best([256, 256, 65536]), (General, 33));
    }

    #[test]
    fn only_kernels_that_exist_are_chosen() {
        let few = Problem { sizes: [16, 4096, 4096], can_split: false, ..HOPPER };
        assert_eq!(Problem { is_transposed: false, ..few }.best(), (General, 1));
        assert_eq!(Problem { has_groups: true, ..few }.best(), (Wide([128, 64]), 1));
        assert_eq!(Problem { is_hopper: false, ..HOPPER }.best(), (General, 1));
    }
}
