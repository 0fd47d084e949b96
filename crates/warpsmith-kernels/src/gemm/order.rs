//! The order in which blocks take the tiles of the result.

/// The `[row, column]` of the tile at `index`, of `[down, across]` tiles.
///
/// The order goes through bands of `band` rows, down each column, and turns round from one band to the next. The blocks
/// that run together then cover a square, and share its inputs in the L2 cache.
#[inline(always)]
pub fn place(index: u32, [down, across]: [u32; 2], band: u32) -> [u32; 2] {
    let in_band = band.saturating_mul(across).max(1);
    let (number, index) = (index / in_band, index % in_band);
    let height = (down - number * band).min(band).max(1);
    let column = index / height;
    [number * band + index % height, if number % 2 == 0 { column } else { across - 1 - column }]
}
