use warpsmith::device::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use warpsmith::device::prelude::*;
use warpsmith::device::{Atomic, AtomicInteger, AtomicRef, Writable};

/// Numbers the orderings of an update, and gives the load's and the store's that go with each.
fn orderings(number: u32) -> [Ordering; 3] {
    match number {
        0 => [Relaxed; 3],
        1 => [Acquire, Acquire, Relaxed],
        2 => [Release, Relaxed, Release],
        3 => [AcqRel, Acquire, Release],
        _ => [SeqCst; 3],
    }
}

/// Gives `[returned, left]` for operation `which` on a cell that holds `a`.
fn operate<T: Atomic, S: Writable>(cell: AtomicRef<T, S>, form: u32, which: usize, [a, b]: [T; 2]) -> [T; 2] {
    let cell = cell.scope([Scope::Block, Scope::Device, Scope::System][form as usize / 5]);
    let [update, load, store] = orderings(form % 5);
    cell.store(a, store);
    let returned = match which {
        0 => cell.swap(b, update),
        1 => cell.compare_exchange(a, b, update, load).unwrap_or(b),
        2 => cell.compare_exchange(b, b, update, load).err().unwrap_or(b),
        3 => cell.fetch_add(b, update),
        4 => cell.fetch_sub(b, update),
        5 => cell.fetch_min(b, update),
        _ => cell.fetch_max(b, update),
    };
    [returned, cell.load(load)]
}

/// A thread for each pair and operation. It gives the results in global memory, and those in shared.
#[kernel(block = 7, for T in [u8, i16, u32, i32, u64, i64, f32, f64])]
pub fn each_operation<T: Atomic>(
    form: u32,
    pairs: &[[T; 2]],
    cells: Global<T>,
    out: Global<[[T; 2]; 2]>,
    own: Shared<T, 7>,
) {
    let (t, i, pair) = (thread_idx().x, global_idx().x, pairs[block_idx().x]);
    out.set(i, [operate(cells.atomic(i), form, t, pair), operate(own.atomic(t), form, t, pair)]);
}

/// Every thread works on the same cells: the sum, the difference, the minimum and the maximum.
#[kernel(block = 128, for T in [u32, i32, u64, i64, f32, f64])]
pub fn contend<T: Atomic>(values: &[T], cells: Global<T>, own: Shared<T, 2>) {
    let (t, value) = (thread_idx().x, values[global_idx().x]);
    if t < 2 {
        own.set(t, value);
    }
    cells.atomic(0).fetch_add(value, Relaxed);
    cells.atomic(1).fetch_sub(value, AcqRel);
    cells.atomic(2).fetch_min(value, Relaxed);
    sync_block();
    own.atomic(1).fetch_max(value, Release);
    sync_block();
    if t == 0 {
        cells.atomic(3).fetch_max(own.get(1), Relaxed);
    }
}

/// And, or and xor of all the values, from three cells that hold the neutral elements.
#[kernel(block = 128, for T in [u8, i16, u32, i32, u64, i64])]
pub fn bitwise<T: AtomicInteger>(values: &[T], neutral: [T; 3], cells: Global<T>, own: Shared<T, 3>) {
    let (t, value) = (thread_idx().x, values[global_idx().x]);
    if t < 3 {
        own.set(t, neutral[t]);
    }
    sync_block();
    own.atomic(0).fetch_and(value, Relaxed);
    own.atomic(1).fetch_or(value, Acquire);
    own.atomic(2).fetch_xor(value, Release);
    sync_block();
    if t == 0 {
        cells.atomic(0).fetch_and(own.get(0), AcqRel);
        cells.atomic(1).fetch_or(own.get(1), SeqCst);
        cells.atomic(2).fetch_xor(own.get(2), Relaxed);
    }
}

/// Its PTX is read, instruction by instruction.
#[kernel]
pub fn spelled_out(a: Global<u32>, b: Global<i64>, c: Global<f32>, own: Shared<u32, 1>) {
    a.atomic(0).load(Acquire);
    a.atomic(0).store(1, Release);
    a.atomic(0).fetch_add(1, AcqRel);
    a.atomic(0).scope(Scope::Block).fetch_add(1, Relaxed);
    a.atomic(0).scope(Scope::System).swap(1, Acquire);
    _ = a.atomic(0).compare_exchange(0, 1, Release, Acquire);
    b.atomic(0).fetch_min(1, Release);
    c.atomic(0).fetch_add(1.0, Acquire);
    own.atomic(0).fetch_xor(1, AcqRel);
    fence(Acquire, Scope::Block);
    fence(SeqCst, Scope::System);
    b.atomic(0).load(SeqCst);
}

#[kernel]
pub fn impossible_ordering(which: u32, cells: Global<u32>) {
    match which {
        0 => _ = cells.atomic(0).load(Release),
        1 => cells.atomic(0).store(1, Acquire),
        2 => _ = cells.atomic(0).compare_exchange(0, 1, AcqRel, AcqRel),
        _ => fence(Relaxed, Scope::Device),
    }
}

/// Thread 40 panics before it sets the flag, for which the others wait in the way that `how` picks.
#[kernel]
pub fn leave_others_spinning(how: u32, x: &[u32], flags: Global<u32>) {
    let flag = flags.atomic(0);
    if global_idx().x == 40 {
        flag.store(x[5], Release);
    }
    match how {
        0 => while flag.load(Acquire) == 0 {},
        1 => while flag.load(Relaxed) == 0 {},
        2 => while flag.compare_exchange(1, 1, AcqRel, Relaxed).is_err() {},
        3 => while flag.fetch_or(0, SeqCst) == 0 {},
        _ => while !warp_any(flag.load(Relaxed) != 0) {},
    }
}

#[kernel]
pub fn any_positive(x: &[f32], found: Global<u8>) {
    if x[global_idx().x] > 0.0 {
        found.atomic(0).store(1, Relaxed);
    }
}

/// All threads count in the even elements. The odd ones lie in the same words, and one thread counts plainly in each.
#[kernel(block = 128, for T in [u8, i8, u16])]
pub fn beside_plain_stores<T: AtomicInteger + core::ops::BitXor<Output = T>>(
    values: &[T],
    [zero, one]: [T; 2],
    cells: Global<T>,
    own: Shared<T, 3>,
) {
    let (t, i) = (thread_idx().x, global_idx().x);
    if t < 3 {
        own.set(t, zero);
    }
    sync_block();
    cells.atomic_add(2 * (i % 3), one);
    own.atomic_add(2 * (t % 2), one);
    for &value in &values[..if i == 1 || i == 3 { values.len() } else { 0 }] {
        cells.update(i, |old| old ^ value);
        // It keeps the stores apart.
        fence(SeqCst, Scope::Device);
    }
    if t == 1 {
        own.set(1, one);
    }
    sync_block();
    if i == 0 {
        (0..3).for_each(|at| cells.set(5 + at, own.get(at)));
    }
}
