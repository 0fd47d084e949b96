//! A stream cipher, and arithmetic in a prime field.

use core::array::from_fn;

use warpsmith::device::prelude::*;

fn quarter_round(state: &mut [u32; 16], [a, b, c, d]: [usize; 4]) {
    for (first, second) in [(16, 12), (8, 7)] {
        state[a] = state[a].wrapping_add(state[b]);
        state[d] = (state[d] ^ state[a]).rotate_left(first);
        state[c] = state[c].wrapping_add(state[d]);
        state[b] = (state[b] ^ state[c]).rotate_left(second);
    }
}

/// Encrypts with ChaCha20, with a thread for each 64 bytes. The nonce is 0.
#[kernel(block = 256)]
pub fn chacha20(key: &[u32], plain: &[u32], cipher: Global<u32>) {
    let (block, plain) = (global_idx().x, plain.vectors::<16>());
    if block >= plain.len() {
        return;
    }
    let mut start = [0; 16];
    start[..4].copy_from_slice(&[0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574]);
    start[4..12].copy_from_slice(key);
    start[12] = block as u32;
    let mut state = start;
    for _ in 0..10 {
        for i in 0..4 {
            quarter_round(&mut state, [i, 4 + i, 8 + i, 12 + i]);
        }
        for i in 0..4 {
            quarter_round(&mut state, [i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4]);
        }
    }
    let words = plain.get(block);
    cipher.vectors::<16>().set(block, from_fn(|i| words[i] ^ state[i].wrapping_add(start[i])));
}

/// Raises numbers in Montgomery's form to powers. The modulus is below 2^63, and `inverse * modulus` wraps to -1.
#[kernel(block = 256)]
pub fn modular_power(
    bases: &[u64],
    exponents: &[u64],
    modulus: u64,
    inverse: u64,
    one: u64,
    powers: Each<u64>,
) {
    let multiply = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        let multiple = u128::from((product as u64).wrapping_mul(inverse)) * u128::from(modulus);
        let reduced = ((product + multiple) >> 64) as u64;
        if reduced >= modulus { reduced - modulus } else { reduced }
    };
    for (i, power) in powers {
        let (mut base, mut exponent, mut result) = (bases[i], exponents[i], one);
        while exponent > 0 {
            if exponent % 2 == 1 {
                result = multiply(result, base);
            }
            base = multiply(base, base);
            exponent /= 2;
        }
        *power = result;
    }
}
