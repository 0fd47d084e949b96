//! Denoising and depth from grey images.

use warpsmith::device::prelude::*;

/// The median of 3 by 3 pixels. The image's edge repeats.
#[kernel(block = [32, 8])]
pub fn median_filter(image: &[u8], filtered: Each2d<u8>) {
    let (width, height) = (filtered.width() as i32, filtered.height() as i32);
    for ([x, y], filtered) in filtered {
        let mut window = [0; 9];
        for dy in -1..=1 {
            for dx in -1..=1 {
                let (column, row) =
                    ((x as i32 + dx).clamp(0, width - 1), (y as i32 + dy).clamp(0, height - 1));
                window[(3 * dy + dx + 4) as usize] = image[(row * width + column) as usize];
            }
        }
        for i in 0..5 {
            for j in i + 1..9 {
                if window[j] < window[i] {
                    window.swap(i, j);
                }
            }
        }
        *filtered = window[4];
    }
}

/// The shift at which 5 by 5 pixels of two images differ least. The images are 4 wider and higher than the output.
#[kernel(block = [32, 8])]
pub fn stereo_match(left: &[u8], right: &[u8], most: u32, shifts: Each2d<u8>) {
    let pitch = shifts.width() + 4;
    for ([x, y], shift) in shifts {
        let cost = |shift: usize| -> u32 {
            let rows = (y..y + 5).map(|row| {
                let (a, b) = (&left[row * pitch + x..][..5], &right[row * pitch + x - shift..][..5]);
                a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>()
            });
            rows.sum()
        };
        *shift = (0..=x.min(most as usize)).min_by_key(|&shift| cost(shift)).unwrap_or(0) as u8;
    }
}
