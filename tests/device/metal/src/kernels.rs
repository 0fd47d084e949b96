//! Kernels that between them use arithmetic, each kind of memory, barriers, warp operations, atomics and a panic.

#[path = "../../../../crates/warpsmith/src/driver/shaders/known_answers/questions.rs"]
pub mod questions;

use questions::{WORDS, mix};
use warpsmith::device::prelude::*;

#[kernel]
pub fn integers(out: Global<[u32; WORDS]>) {
    out.set(global_idx().x, questions::integers(global_idx().x as u32));
}

#[kernel]
pub fn floats(out: Global<[u32; WORDS]>) {
    out.set(global_idx().x, questions::floats(global_idx().x as u32));
}

/// What [`questions::floats`] leaves out.
pub fn conversions_of(thread: u32) -> [u32; 6] {
    let (whole, long) = (mix(thread) as i32, i64::from(mix(!thread) as i32) << (thread % 32));
    let x = whole as f32 / 4096.0;
    let far = (x * 1e9) as i64;
    [
        x.ceil().to_bits(),
        x.trunc().to_bits(),
        (long as f32).to_bits(),
        far as u32,
        (far >> 32) as u32,
        x as i32 as u32,
    ]
}

#[kernel]
pub fn conversions(out: Global<[u32; 6]>) {
    out.set(global_idx().x, conversions_of(global_idx().x as u32));
}

/// The weights are too large to be direct arguments, and the primes lie in the image's data.
#[kernel]
pub fn widths(
    weights: [u32; 32],
    bytes: &[u8],
    halves: Global<u16>,
    pairs: Global<u64>,
    quads: Global<u128>,
) {
    const PRIMES: [u16; 7] = [2, 3, 5, 7, 11, 13, 17];
    let i = global_idx().x;
    halves.set(i, u16::from(bytes[i]) * PRIMES[i % 7]);
    pairs.set(i, pairs.get(i) + u64::from(weights[i % 32]));
    quads.set(i, quads.get(i).rotate_left(40));
}

#[kernel]
pub fn places(out: Global<[u32; 3]>) {
    let (at, blocks, threads) = (global_idx(), grid_dim(), block_dim());
    let index = (at.z * blocks.y * threads.y + at.y) * blocks.x * threads.x + at.x;
    out.set(index, [at.x as u32, at.y as u32, (at.z + 100 * blocks.z * threads.z) as u32]);
}

/// Nothing can end a thread before a barrier, so it has Metal's own.
#[kernel(block = 64)]
pub fn sums(out: Global<u32>, tile: Shared<u32, 64>) {
    let t = thread_idx().x;
    tile.set(t, mix(global_idx().x as u32) >> 8);
    for level in (0..6).rev() {
        sync_block();
        if t < 1 << level {
            tile.set(t, tile.get(t) + tile.get((t + (1 << level)) % 64));
        }
    }
    if t == 0 {
        out.set(block_idx().x, tile.get(0));
    }
}

/// A check can end a thread before the barrier, so it runs in rounds.
#[kernel(block = 64)]
pub fn reverse(input: &[u32], out: Global<u32>, tile: Shared<u32, 64>) {
    let (t, i) = (thread_idx().x, global_idx().x);
    tile.set(t, input[i]);
    sync_block();
    out.set(i, tile.get(63 - t));
}

/// The lanes part in the loop, and must meet again.
#[kernel(block = 64)]
pub fn warps(out: Global<[u32; 4]>) {
    let mut own = global_idx().x as u32;
    while !own.is_multiple_of(5) {
        own = mix(own);
    }
    sync_warp();
    let (other, votes) = (shuffle_xor(own, 19), warp_ballot(own.is_multiple_of(2)) as u32);
    let sum = warp_inclusive_scan(own, u32::wrapping_add);
    out.set(global_idx().x, [other, votes, sum, shuffle(own as f32, 7).to_bits()]);
}

#[kernel(block = 64)]
pub fn atomics(words: Global<u32>, signed: Global<i32>, sum: Global<f32>, swapped: Global<u32>) {
    let (i, own) = (global_idx().x, mix(global_idx().x as u32));
    words.atomic(0).fetch_add(own, Ordering::Relaxed);
    words.atomic(1).fetch_min(own, Ordering::Relaxed);
    words.atomic(2).fetch_max(own, Ordering::Relaxed);
    words.atomic(3).fetch_and(own | 0x0ff0_0ff0, Ordering::Relaxed);
    words.atomic(4).fetch_or(own & 0x0ff0_0ff0, Ordering::Relaxed);
    words.atomic(5).fetch_xor(own, Ordering::Relaxed);
    if words.atomic(6).compare_exchange(0, 1, Ordering::Relaxed, Ordering::Relaxed).is_ok() {
        words.atomic_add(7, 1);
    }
    swapped.set(i, words.atomic(8).swap(i as u32 + 1, Ordering::Relaxed));
    signed.atomic(0).fetch_min(own as i32, Ordering::Relaxed);
    signed.atomic(1).fetch_max(own as i32, Ordering::Relaxed);
    sum.atomic_add(0, i as f32);
}

/// Each thread waits for the next, and reads what that one has written before it passed the turn on.
#[kernel(block = 64)]
pub fn turns(out: Global<u32>, done: Shared<u32, 1>) {
    let t = thread_idx().x;
    if t == 0 {
        done.set(0, 0);
    }
    sync_block();
    while done.atomic(0).load(Ordering::Acquire) as usize != 63 - t {}
    out.set(t, mix(out.get(t + 1)));
    done.atomic(0).store(64 - t as u32, Ordering::Release);
}
