use warpsmith::device::prelude::*;
use warpsmith::device::tiles::*;

/// It starts `skip` columns into both factors, which may be off a vector.
#[kernel(tiles, for (ROWS, COLUMNS) in [(64, 24), (192, 64), (256, 256)])]
pub fn product_from<const ROWS: usize, const COLUMNS: usize>(
    mut a: Left<f16, ROWS, 64>,
    mut b: Right<f16, COLUMNS, 64>,
    c: EachTile<f16, ROWS, COLUMNS>,
    skip: usize,
) {
    for c in c {
        let ([_, matrix, top, left], mut sums) = (c.corner(), c.zeros());
        for depth in (skip..a.shape()[3]).step_by(64) {
            sums.add_product(a.load([matrix, top, depth]), b.load([matrix, left, depth]).transposed());
        }
        c.store(sums);
    }
}

/// Two products in a row, of which the second takes the first's sums. A tile that no product uses lies between them.
#[kernel(tiles, cluster = 2)]
pub fn chain(
    mut a: Left<F8E5M2, 128, 128>,
    mut b: Right<F8E5M2, 32, 128>,
    mut d: Right<bf16, 32, 64>,
    c: EachTile<f32, 128, 64>,
    peaks: EachTile<f32, 128, 1>,
) {
    for (c, peak) in c.zip(peaks) {
        let top = c.corner()[2];
        let first = product(a.load([top, 0]), b.load([0, 0]).transposed());
        peak.store_column(first.row_max() - first.row_sum());
        let _unused = d.load([5, 0]);
        let second = product(
            first.map(|[i, j], x| x.clamp(-9.0, 9.0) + ((top + i + j) % 3) as f32).round(),
            d.load([0, 0]),
        );
        c.store(second.clone().zip_map(second, |x, y| x + 2.0 * y));
    }
}

/// Each step reads the table for its position, and each element reads `extra`. Either may be too short.
#[kernel(tiles)]
pub fn by_tables(
    mut a: Left<f16, 256, 64>,
    mut b: Right<f16, 64, 64>,
    c: EachTile<f32, 256, 64>,
    depths: &[u32],
    steps: usize,
    extra: &[f32],
) {
    for c in c {
        let ([.., top, _], mut sums) = (c.corner(), c.zeros());
        assert!(top < 100_000, "row {top} is too far down");
        for step in 0..steps {
            let depth = depths[step + top / 256] as usize;
            sums.add_product(a.load([top, depth]), b.load([depth, 0]));
        }
        c.store(sums.map(|[i, _], x| x + extra[top + i]));
    }
}
