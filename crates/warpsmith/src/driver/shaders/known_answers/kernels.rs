//! The kernels of the known-answer test. `cargo xtask known-answers` compiles them into the images beside this file.

#[path = "questions.rs"]
mod questions;

use questions::{THREADS, WORDS, mix};
use warpsmith::device::prelude::*;

#[kernel]
pub fn integers(out: Global<[u32; WORDS]>) {
    out.set(global_idx().x, questions::integers(global_idx().x as u32));
}

#[kernel]
pub fn floats(out: Global<[u32; WORDS]>) {
    out.set(global_idx().x, questions::floats(global_idx().x as u32));
}

/// It has the device's own barriers, and its own warps if those have 32 lanes. The lanes part and must meet again.
#[kernel(block = 64)]
pub fn meetings(out: Global<[u32; WORDS]>, bytes: Shared<u8, 64>, sum: Shared<u32, 1>) {
    let (t, mut own) = (thread_idx().x, global_idx().x as u32);
    bytes.set(t, mix(own) as u8);
    if t == 0 {
        sum.set(0, 0);
    }
    sync_block();
    sum.atomic_add(0, own);
    sync_block();
    while own % 5 != 0 {
        own = mix(own);
    }
    let (other, votes) = (shuffle_xor(own, 19), warp_ballot(own % 2 == 0) as u32);
    out.set(global_idx().x, [bytes.get(63 - t).into(), sum.get(0), other, votes, 0, 0, 0, 0, 0, 0, 0, 0]);
}

/// It runs in rounds, because each thread waits for the next, and a third of them end early.
#[kernel(block = 64)]
pub fn rounds(out: Global<[u32; WORDS]>, done: Shared<u32, 1>) {
    let t = thread_idx().x as u32;
    if t == 0 {
        done.set(0, 0);
    }
    sync_block();
    while done.atomic(0).load(Ordering::Relaxed) != THREADS - 1 - t {}
    let turn = done.atomic_add(0, 1);
    if t % 3 != 0 {
        sync_block();
        out.set(global_idx().x, [turn, done.get(0), warp_ballot(true) as u32, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    }
}
