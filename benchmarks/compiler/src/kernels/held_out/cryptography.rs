//! A block cipher and a sponge.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// The key stream of AES-128 in counter mode, from the 44 words of the expanded key and the first round table.
#[kernel(block = 256)]
pub fn aes_counter(round_table: &[u32], keys: &[u32], stream: Global<u32>, table: Shared<u32, 256>) {
    table.set(thread_idx().x, round_table[thread_idx().x]);
    sync_block();
    let (block, stream) = (global_idx().x, stream.vectors::<4>());
    if block >= stream.len() {
        return;
    }
    let look_up = |state: [u32; 4], column: usize, row: usize| {
        table.get(usize::from(state[(column + row) % 4].to_be_bytes()[row]))
    };
    let mut state = [keys[0], keys[1], keys[2], keys[3] ^ block as u32];
    for key in keys[4..40].chunks_exact(4) {
        state = from_fn(|column| {
            (0..4).fold(key[column], |word, row| {
                word ^ look_up(state, column, row).rotate_right(8 * row as u32)
            })
        });
    }
    let last = |column| u32::from_be_bytes(from_fn(|row| (look_up(state, column, row) >> 8) as u8));
    stream.set(block, from_fn(|column| last(column) ^ keys[40 + column]));
}

#[rustfmt::skip]
const ROUND_CONSTANTS: [u64; 24] = [
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
];
const ROTATIONS: [u32; 24] =
    [1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 2, 14, 27, 41, 56, 8, 25, 43, 62, 18, 39, 61, 20, 44];
const PLACES: [usize; 24] =
    [10, 7, 11, 17, 18, 3, 5, 16, 8, 21, 24, 4, 15, 23, 19, 13, 12, 2, 20, 14, 22, 9, 6, 1];

/// One level of a Merkle tree: the SHA3-256 of each two hashes.
#[kernel(block = 128)]
pub fn sha3_merkle(children: &[[u64; 8]], parents: Each<[u64; 4]>) {
    for ((_, parent), pair) in parents.zip(children) {
        let mut state = [0; 25];
        state[..8].copy_from_slice(pair);
        (state[8], state[16]) = (6, 1 << 63);
        for constant in &ROUND_CONSTANTS {
            let parity: [u64; 5] = from_fn(|x| (0..5).fold(0, |sum, y| sum ^ state[5 * y + x]));
            for (i, lane) in state.iter_mut().enumerate() {
                *lane ^= parity[(i + 4) % 5] ^ parity[(i + 1) % 5].rotate_left(1);
            }
            let mut moving = state[1];
            for (&place, &bits) in PLACES.iter().zip(&ROTATIONS) {
                moving = core::mem::replace(&mut state[place], moving.rotate_left(bits));
            }
            for row in state.chunks_exact_mut(5) {
                let old: [u64; 5] = from_fn(|x| row[x]);
                for (x, lane) in row.iter_mut().enumerate() {
                    *lane ^= !old[(x + 1) % 5] & old[(x + 2) % 5];
                }
            }
            state[0] ^= constant;
        }
        parent.copy_from_slice(&state[..4]);
    }
}
