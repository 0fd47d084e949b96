//! Locks and lock-free structures.

use warpsmith::device::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use warpsmith::device::prelude::*;

#[kernel(block = 128)]
pub fn spin_lock(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let lock = state.atomic(0);
    while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    out.set(0, out.get(0) + input[global_idx().x]);
    lock.store(0, Release);
}

#[kernel(block = 128)]
pub fn ready_made_lock(input: &[u32], out: Global<u32>, state: Global<u32>) {
    state.atomic(0).with_lock(|| out.set(0, out.get(0) + input[global_idx().x]));
}

#[kernel(block = 128)]
pub fn spin_lock_with_fences(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let lock = state.atomic(0);
    while lock.swap(1, Relaxed) == 1 {}
    fence(Acquire, Scope::Device);
    out.set(0, out.get(0) + input[global_idx().x]);
    fence(Release, Scope::Device);
    lock.swap(0, Relaxed);
}

#[kernel(block = 128)]
pub fn ticket_lock(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let sum = warp_reduce(input[global_idx().x], |a, b| a + b);
    if lane_idx() == 0 {
        let ticket = state.atomic_add(0, 1);
        while state.atomic(1).load(Acquire) != ticket {}
        out.set(0, out.get(0) + sum);
        state.atomic(1).store(ticket + 1, Release);
    }
}

#[kernel(block = 128)]
pub fn lock_in_shared(input: &[u32], out: Global<u32>, _state: Global<u32>, cells: Shared<u32, 2>) {
    let (t, i) = (thread_idx().x, global_idx().x);
    if t < 2 {
        cells.set(t, 0);
    }
    sync_block();
    while cells.atomic(0).fetch_or(1, Acquire) == 1 {}
    cells.set(1, cells.get(1) + input[i]);
    cells.atomic(0).fetch_and(0, Release);
    sync_block();
    if t == 0 {
        out.atomic_add(0, cells.get(1));
    }
}

#[kernel(block = 128)]
pub fn lock_for_each_bin(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let bin = input[global_idx().x] as usize % 16;
    while state.atomic(bin).swap(1, Acquire) == 1 {}
    out.set(bin, out.get(bin) + 1);
    state.atomic(bin).store(0, Release);
}

/// The first threads of two warps take turns, with nothing but loads and stores.
#[kernel(block = 128)]
pub fn peterson_lock(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let t = thread_idx().x;
    if t.is_multiple_of(64) {
        let (own, lock) = (t / 64, state.part(4 * block_idx().x, 4));
        for &value in &input[global_idx().x..][..64] {
            lock.atomic(own).store(1, SeqCst);
            lock.atomic(2).store(own as u32, SeqCst);
            while lock.atomic(1 - own).load(SeqCst) == 1 && lock.atomic(2).load(SeqCst) == own as u32 {}
            lock.set(3, lock.get(3) + value);
            lock.atomic(own).store(0, SeqCst);
        }
    }
    sync_block();
    if t == 1 {
        out.atomic_add(0, state.get(4 * block_idx().x + 3));
    }
}

#[kernel(block = 128)]
pub fn sum_by_exchange(input: &[u32], out: Global<u32>, _state: Global<u32>) {
    let (sum, value) = (out.atomic(0), input[global_idx().x]);
    let mut old = sum.load(Relaxed);
    while let Err(found) = sum.compare_exchange(old, old + value, Relaxed, Relaxed) {
        old = found;
    }
}

/// Each thread pushes a node, and then pops any. No node is pushed twice, so the head never comes back.
#[kernel(block = 128)]
pub fn stack(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let i = global_idx().x;
    let (head, nodes) = (state.atomic(0), state.matrix(global_dim().x + 1, 2));
    nodes.set(i + 1, 0, input[i]);
    let mut top = head.load(Relaxed);
    loop {
        nodes.set(i + 1, 1, top);
        match head.compare_exchange(top, i as u32 + 1, Release, Relaxed) {
            Ok(_) => break,
            Err(found) => top = found,
        }
    }
    sync_block();
    top = head.load(Acquire);
    while let Err(found) = head.compare_exchange(top, nodes.get(top as usize, 1), Acquire, Acquire) {
        top = found;
    }
    out.set(i, nodes.get(top as usize, 0));
}

/// The thread that claims a slot fills it, and others with the same key wait for that.
#[kernel(block = 128)]
pub fn hash_table(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let i = global_idx().x;
    let (key, slots) = (input[i] % 100 + 1, state.matrix(128, 3));
    let mut slot = key as usize * 37 % 64;
    loop {
        match slots.row(slot).atomic(0).compare_exchange(0, key, Relaxed, Relaxed) {
            Ok(_) => {
                slots.set(slot, 2, key * key);
                break slots.row(slot).atomic(1).store(1, Release);
            }
            Err(found) if found == key => break,
            Err(_) => slot = (slot + 1) % 128,
        }
    }
    while slots.row(slot).atomic(1).load(Acquire) == 0 {}
    out.set(i, slots.get(slot, 2));
}

/// One thread of a block produces, and one of another warp consumes.
#[kernel(block = 128)]
pub fn ring_buffer(
    input: &[u32],
    out: Global<u32>,
    _state: Global<u32>,
    ring: Shared<u32, 4>,
    counts: Shared<u32, 2>,
) {
    let t = thread_idx().x;
    if t < 2 {
        counts.set(t, 0);
    }
    sync_block();
    let (written, read, start) = (counts.atomic(0), counts.atomic(1), block_idx().x * 128);
    for n in 0..128 {
        if t == 64 {
            while n - read.load(Acquire) == 4 {}
            ring.set(n as usize % 4, input[start + n as usize]);
            written.store(n + 1, Release);
        } else if t == 0 {
            while written.load(Acquire) == n {}
            out.set(start + n as usize, ring.get(n as usize % 4));
            read.store(n + 1, Release);
        }
    }
}

/// The second thread to reach a node of a binary tree adds its children and climbs on.
#[kernel(block = 128)]
pub fn climb_tree(input: &[u32], out: Global<u32>, state: Global<u32>) {
    let nodes = state.matrix(2 * global_dim().x, 2);
    let mut node = global_dim().x + global_idx().x;
    nodes.set(node, 0, input[global_idx().x]);
    while node > 1 {
        node /= 2;
        if nodes.row(node).atomic(1).fetch_add(1, AcqRel) == 0 {
            return;
        }
        nodes.set(node, 0, nodes.get(2 * node, 0) + nodes.get(2 * node + 1, 0));
    }
    out.set(0, nodes.get(1, 0));
}
