//! The orders in which teams take the tiles of a matrix.

/// The quotient and the remainder. A team's tensor cores wait for this, and a division takes a GPU a hundred cycles.
#[inline(always)]
pub fn divide(number: u32, divisor: u32) -> (u32, u32) {
    match core::num::NonZero::new(divisor) {
        Some(divisor) if number >= divisor.get() => (number / divisor, number % divisor),
        _ => (0, number),
    }
}

/// The `[row, column]` of the tile at `index`, of `[down, across]` tiles.
///
/// The order goes through bands of `band` rows, down each column, and turns round from one band to the next. The teams
/// that run together then cover a square, and share its inputs in the L2 cache.
#[inline(always)]
pub fn in_bands(index: u32, [down, across]: [u32; 2], band: u32) -> [u32; 2] {
    let (number, index) = divide(index, band.saturating_mul(across));
    let height = (down - number * band).min(band);
    let (column, row) = if height == band { (index / band, index % band) } else { divide(index, height) };
    [number * band + row, if number % 2 == 0 { column } else { across - 1 - column }]
}

/// The row of the tile at `index`, in an order that goes through one column of `down` tiles after another.
///
/// The rows of the tiles at an even index and at the next one add up to `down - 1`. Each column alternates between its ends,
/// and every other one runs backwards, so that the middle tiles of two columns form a pair.
#[inline(always)]
pub fn folded(index: u32, down: u32) -> u32 {
    let (column, own) = divide(index, down);
    let own = if column % 2 == 0 { own } else { down - 1 - own };
    if own % 2 == 0 { down - 1 - own / 2 } else { own / 2 }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    #[test]
    fn folded_pairs_have_equal_work_and_cover_each_column() {
        for down in 1..8 {
            let rows = Vec::from_iter((0..4 * down).map(|index| super::folded(index, down)));
            assert!(rows.chunks(2).all(|pair| pair[0] + pair[1] == down - 1), "{rows:?}");
            assert!(
                rows.chunks(down as usize).all(|column| (0..down).all(|row| column.contains(&row))),
                "{rows:?}"
            );
        }
    }

    #[test]
    fn each_tile_has_one_index() {
        for (sides @ [down, across], band) in [([1, 1], 8), ([7, 3], 2), ([16, 5], 8), ([3, 9], 16)] {
            let mut tiles =
                Vec::from_iter((0..down * across).map(|index| super::in_bands(index, sides, band)));
            tiles.sort_unstable();
            assert!(tiles.into_iter().eq((0..down * across).map(|index| [index / across, index % across])));
        }
    }
}
