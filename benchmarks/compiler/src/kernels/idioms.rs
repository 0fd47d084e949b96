//! One Rust idiom in each kernel. The peers in peers/idioms.cu have the plain C for it.
//!
//! Output `i` comes from the `len` inputs from `i` on. Neighbouring threads read nearly the same inputs, which
//! therefore come from the cache, so that the instructions set the time.
#![forbid(unsafe_code)]

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// `step_by` with a step that is an argument.
#[kernel(block = 256)]
pub fn step_by(x: &[f32], len: u32, step: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for k in (0..len).step_by(step as usize) {
            sum += x[i + k];
        }
        *out = sum;
    }
}

/// `rev` on a slice's iterator.
#[kernel(block = 256, fma)]
pub fn rev(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for value in x[i..i + len].iter().rev() {
            sum = 0.9 * sum + value;
        }
        *out = sum;
    }
}

/// `chunks_exact` with a constant size.
#[kernel(block = 256, fma)]
pub fn chunks_exact(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for chunk in x[i..i + len].chunks_exact(3) {
            sum += chunk[0] * chunk[1] + chunk[2];
        }
        *out = sum;
    }
}

/// `windows` of two.
#[kernel(block = 256)]
pub fn windows(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for pair in x[i..i + len].windows(2) {
            sum += (pair[1] - pair[0]).abs();
        }
        *out = sum;
    }
}

/// `zip`, `map` and `sum`.
#[kernel(block = 256, fma)]
pub fn zip_sum(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        *out = x[i..].iter().zip(&x[..len]).map(|(a, b)| a * b).sum();
    }
}

/// `enumerate`, whose count becomes a float.
#[kernel(block = 256, fma)]
pub fn enumerate(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for (k, value) in x[i..i + len].iter().enumerate() {
            sum += k as f32 * value.abs();
        }
        *out = sum;
    }
}

/// `max_by`, for the place of the last maximum.
#[kernel(block = 256)]
pub fn max_by(x: &[f32], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let best = x[i..i + len].iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap());
        *out = best.map_or(0, |(k, _)| k as u32);
    }
}

/// `position`, which ends its loop early.
#[kernel(block = 256)]
pub fn position(x: &[f32], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        *out = x[i..i + len].iter().position(|&value| value > 0.98).unwrap_or(len) as u32;
    }
}

/// `copy_from_slice` and `fill` on a local array, of which `used` elements are copied.
#[kernel(block = 256, fma)]
pub fn copy_and_fill(x: &[f32], len: u32, used: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let (used, mut padded, mut sum) = (used as usize, [0.0; 8], 0.0);
        for k in 0..len / 8 {
            padded[..used].copy_from_slice(&x[i + 8 * k..][..used]);
            padded[used..].fill(1.0);
            sum += padded.iter().fold(0.0, |sum, value| 0.5 * sum + value);
        }
        *out = sum;
    }
}

/// `==` on arrays.
#[kernel(block = 256)]
pub fn array_equality(x: &[[u32; 3]], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let (own, mut count) = (x[i], 0);
        for other in &x[i..i + len] {
            count += u32::from(*other == own);
        }
        *out = count;
    }
}

/// `array::from_fn` and an array's `map`.
#[kernel(block = 256, fma)]
pub fn from_fn_and_map(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sums = [0.0; 4];
        for k in 0..len / 4 {
            let squares = from_fn::<_, 4, _>(|j| x[i + 4 * k + j]).map(|value| value * value);
            sums = from_fn(|j| sums[j] + squares[j]);
        }
        *out = sums[0] * sums[1] + sums[2] * sums[3];
    }
}

/// `get` and `unwrap_or`, for reads that may pass the end.
#[kernel(block = 256)]
pub fn get_or(x: &[f32], len: u32, out: Each<f32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0.0;
        for k in 0..len {
            sum += x.get(i + 2 * k).copied().unwrap_or(0.5);
        }
        *out = sum;
    }
}

/// `match` on an integer.
#[kernel(block = 256)]
pub fn match_integer(x: &[u8], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut state = 1u32;
        for byte in &x[i..i + len] {
            state = match byte % 8 {
                0 => state.wrapping_add(7),
                1 | 2 => state ^ 0x55,
                3 => state.wrapping_mul(3),
                4..=6 => state.wrapping_sub(1),
                _ => state << 1 | 1,
            };
        }
        *out = state;
    }
}

/// `clamp`, and a cast from a float to an integer.
#[kernel(block = 256)]
pub fn clamp_and_cast(x: &[f32], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0;
        for value in &x[i..i + len] {
            sum += u32::from((value * 300.0).clamp(0.0, 255.0) as u8);
        }
        *out = sum;
    }
}

/// `u32::from_le_bytes` of a sub-slice with any alignment.
#[kernel(block = 256)]
pub fn from_le_bytes(x: &[u8], len: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut hash = 0u32;
        for k in 0..len / 4 {
            let at = i + 4 * k;
            hash = hash.wrapping_mul(31) ^ u32::from_le_bytes(x[at..at + 4].try_into().unwrap());
        }
        *out = hash;
    }
}

/// `div_ceil` and `rem_euclid` by an argument.
#[kernel(block = 256)]
pub fn rounded_division(x: &[i32], len: u32, divisor: u32, out: Each<u32>) {
    let len = len as usize;
    for (i, out) in out {
        let mut sum = 0;
        for value in &x[i..i + len] {
            sum += value.unsigned_abs().div_ceil(divisor) + value.rem_euclid(divisor as i32) as u32;
        }
        *out = sum;
    }
}

#[derive(Parameter)]
pub struct Signal<'a> {
    pub x: &'a [f32],
    pub len: u32,
    pub out: Each<'a, f32>,
}

/// `rev`, with its views in a struct.
#[kernel(block = 256, fma)]
pub fn rev_in_a_struct(signal: Signal) {
    let (x, len) = (signal.x, signal.len as usize);
    for (i, out) in signal.out {
        let mut sum = 0.0;
        for value in x[i..i + len].iter().rev() {
            sum = 0.9 * sum + value;
        }
        *out = sum;
    }
}
