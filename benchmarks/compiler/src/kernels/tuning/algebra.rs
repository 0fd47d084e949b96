//! Batches of small solves and transforms.

use warpsmith::device::prelude::*;

/// Solves `A x = b` for positive definite matrices of 6 by 6. Element `e` of system `s` is at `e * count + s`.
#[kernel(block = 128, fma)]
#[expect(clippy::needless_range_loop, reason = "the indices are those of the textbook")]
pub fn cholesky_solve(matrices: &[f32], rights: &[f32], solutions: Global<f32>, count: u32) {
    const N: usize = 6;
    let (system, count) = (global_idx().x, count as usize);
    if system >= count {
        return;
    }
    let (mut lower, mut x) = ([[0.0f32; N]; N], [0.0; N]);
    for i in 0..N {
        for j in 0..=i {
            let mut sum = matrices[(i * N + j) * count + system];
            for k in 0..j {
                sum -= lower[i][k] * lower[j][k];
            }
            lower[i][j] = if i == j { sum.sqrt() } else { sum / lower[j][j] };
        }
    }
    for i in 0..N {
        x[i] = (0..i).fold(rights[i * count + system], |sum, k| sum - lower[i][k] * x[k]) / lower[i][i];
    }
    for i in (0..N).rev() {
        x[i] = (i + 1..N).fold(x[i], |sum, k| sum - lower[k][i] * x[k]) / lower[i][i];
        solutions.set(i * count + system, x[i]);
    }
}

/// The Fourier transform of each 512 complex numbers, by Stockham's method.
#[kernel(block = 256, fma)]
pub fn fft(signals: &[f32], twiddles: &[f32], spectra: Global<f32>, tile: Shared<f32, 1024>) {
    let (signals, twiddles) = (signals.vectors::<2>(), twiddles.vectors::<2>());
    let (spectra, tile) = (spectra.vectors::<2>(), tile.vectors::<2>());
    let (t, start) = (thread_idx().x, block_idx().x * 512);
    let (mut a, mut b) = (signals.get(start + t), signals.get(start + t + 256));
    let mut span = 1;
    while span < 512 {
        let k = t % span;
        let [cos, sin] = twiddles.get(k * (256 / span));
        let turned = [b[0] * cos - b[1] * sin, b[0] * sin + b[1] * cos];
        tile.set(2 * t - k, [a[0] + turned[0], a[1] + turned[1]]);
        tile.set(2 * t - k + span, [a[0] - turned[0], a[1] - turned[1]]);
        sync_block();
        (a, b) = (tile.get(t), tile.get(t + 256));
        sync_block();
        span *= 2;
    }
    spectra.set(start + t, a);
    spectra.set(start + t + 256, b);
}
