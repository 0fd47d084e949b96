//! Checksums, erasure codes and authentication.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// The CRC-32 of each packet. Each block first builds the table in shared memory.
#[kernel(block = 256)]
pub fn packet_checksums(bytes: &[u8], starts: &[u32], checksums: Each<u32>, table: Shared<u32, 256>) {
    let t = thread_idx().x;
    table
        .set(t, (0..8).fold(t as u32, |crc, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 }));
    sync_block();
    for (packet, checksum) in checksums {
        let mut crc = u32::MAX;
        for &byte in &bytes[starts[packet] as usize..starts[packet + 1] as usize] {
            crc = table.get(usize::from(crc as u8 ^ byte)) ^ crc >> 8;
        }
        *checksum = !crc;
    }
}

/// Four Reed-Solomon parity shards. `factors` has four for each data shard, and `powers` holds two periods.
#[kernel(block = 256)]
pub fn parity_shards(
    data: &[u8],
    factors: &[[u8; 4]],
    logs: &[u8],
    powers: &[u8],
    len: u32,
    parity: Global<u8>,
) {
    let (i, len) = (global_idx().x, len as usize);
    if i >= len {
        return;
    }
    let multiply = |a: u8, b: u8| match (a, b) {
        (0, _) | (_, 0) => 0,
        _ => powers[logs[a as usize] as usize + logs[b as usize] as usize],
    };
    let mut sums = [0; 4];
    for (shard, factors) in data.chunks_exact(len).zip(factors) {
        for (sum, &factor) in sums.iter_mut().zip(factors) {
            *sum ^= multiply(shard[i], factor);
        }
    }
    for (k, sum) in sums.into_iter().enumerate() {
        parity.set(k * len + i, sum);
    }
}

const LIMB: u32 = (1 << 26) - 1;

/// Splits a number of 128 bits, with `top` above them, into limbs of 26 bits.
fn limbs([a, b, c, d]: [u32; 4], top: u32) -> [u32; 5] {
    [
        a & LIMB,
        (a >> 26 | b << 6) & LIMB,
        (b >> 20 | c << 12) & LIMB,
        (c >> 14 | d << 18) & LIMB,
        d >> 8 | top << 24,
    ]
}

/// A product modulo `2^130 - 5`, not fully reduced.
#[allow(clippy::needless_range_loop, reason = "the indices are those of long multiplication")]
fn multiply(h: [u32; 5], r: [u32; 5]) -> [u32; 5] {
    let (mut product, mut carry) = ([0; 5], 0);
    for i in 0..5 {
        for j in 0..5 {
            carry += u64::from(h[j]) * u64::from(if j <= i { r[i - j] } else { 5 * r[i + 5 - j] });
        }
        product[i] = carry as u32 & LIMB;
        carry >>= 26;
    }
    let low = u64::from(product[0]) + 5 * carry;
    product[0] = low as u32 & LIMB;
    product[1] += (low >> 26) as u32;
    product
}

/// The Poly1305 tag of each message, under its own key.
#[kernel(block = 128)]
pub fn poly1305_tags(bytes: &[u8], starts: &[u32], keys: &[[u32; 8]], tags: Each<[u32; 4]>) {
    for ((i, tag), key) in tags.zip(keys) {
        let r = limbs(
            [key[0] & 0x0fff_ffff, key[1] & 0x0fff_fffc, key[2] & 0x0fff_fffc, key[3] & 0x0fff_fffc],
            0,
        );
        let mut h = [0; 5];
        for chunk in bytes[starts[i] as usize..starts[i + 1] as usize].chunks(16) {
            let mut block = [0u8; 17];
            block[..chunk.len()].copy_from_slice(chunk);
            block[chunk.len()] = 1;
            let words = from_fn(|k| u32::from_le_bytes(block[4 * k..4 * k + 4].try_into().unwrap()));
            let m = limbs(words, block[16].into());
            h = multiply(from_fn(|k| h[k] + m[k]), r);
        }
        let wraps = h.iter().fold(5, |carry, limb| (limb + carry) >> 26);
        let mut sum = u64::from(h[0] + 5 * wraps);
        for (k, word) in tag.iter_mut().enumerate() {
            sum += (u64::from(h[k + 1]) << (26 - 6 * k)) + u64::from(key[4 + k]);
            *word = sum as u32;
            sum >>= 32;
        }
    }
}
