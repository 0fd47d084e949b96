//! The orders in which teams take the tiles of a matrix.

/// The `[row, column]` of the tile at `index`, of `[down, across]` tiles.
///
/// The order goes through bands of `band` rows, down each column, and turns round from one band to the next. The teams
/// that run together then cover a square, and share its inputs in the L2 cache.
#[inline(always)]
pub fn in_bands(index: u32, [down, across]: [u32; 2], band: u32) -> [u32; 2] {
    let in_band = band.saturating_mul(across).max(1);
    let (number, index) = (index / in_band, index % in_band);
    let height = (down - number * band).min(band).max(1);
    let column = index / height;
    [number * band + index % height, if number % 2 == 0 { column } else { across - 1 - column }]
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    #[test]
    fn each_tile_has_one_index() {
        for (sides @ [down, across], band) in [([1, 1], 8), ([7, 3], 2), ([16, 5], 8), ([3, 9], 16)] {
            let mut tiles = Vec::from_iter((0..down * across).map(|index| super::in_bands(index, sides, band)));
            tiles.sort_unstable();
            assert!(tiles.into_iter().eq((0..down * across).map(|index| [index / across, index % across])));
        }
    }
}
