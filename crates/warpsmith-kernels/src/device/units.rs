//! Moving an item of any type as one or more unsigned integers, its units, so that one kernel serves all types.

use warpsmith::device::prelude::*;

use super::tiles::{fitting, widest_access, zeroed};

/// Evaluates `$body` with `$type` as the unsigned integer of `$size` bytes: 1, 2, 4, 8 or 16.
macro_rules! with_unsigned {
    ($size:expr, |$type:ident| $body:expr) => {
        with_unsigned!($size, $type, $body, 1 => u8, 2 => u16, 4 => u32, 8 => u64, _ => u128)
    };
    ($size:expr, $type:ident, $body:expr, $($bytes:pat => $unsigned:ty),*) => {
        match $size {
            $($bytes => {
                type $type = $unsigned;
                $body
            })*
        }
    };
}
pub(crate) use with_unsigned;

/// How an item is moved.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Units {
    /// The bytes of a unit: 1, 2, 4, 8 or 16.
    pub size: u32,
    /// The units of an item.
    pub count: u32,
}

impl Units {
    /// The widest units that divide an item of `size` bytes, and to which all these addresses are aligned.
    pub fn of(size: usize, addresses: &[u64]) -> Self {
        let unit = widest_access(addresses.iter().fold(size, |bits, &address| bits | address as usize));
        Self { size: unit as u32, count: (size / unit) as u32 }
    }

    /// The bytes of an item.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.size as usize * self.count as usize
    }
}

/// A thread's way through items that consist of several units each, when the block's threads take the units in turn.
pub struct UnitWalk {
    item: u32,
    unit: u32,
    units: u32,
    /// The whole items and the further units from one of a thread's turns to its next.
    stride: [u32; 2],
}

impl UnitWalk {
    /// Each item has `units` units.
    #[inline(always)]
    pub fn new(units: u32) -> Self {
        let (thread, threads) = (thread_idx().x as u32, block_dim().x as u32);
        Self { item: thread / units, unit: thread % units, units, stride: [threads / units, threads % units] }
    }

    /// The item of the thread's next turn, and the unit within that item.
    #[inline(always)]
    pub fn advance(&mut self) -> (u32, u32) {
        let turn = (self.item, self.unit);
        (self.item, self.unit) = (self.item + self.stride[0], self.unit + self.stride[1]);
        if self.unit >= self.units {
            (self.item, self.unit) = (self.item + 1, self.unit - self.units);
        }
        turn
    }
}

/// Has the block fill `output`, which has fewer than 2³¹ elements, with `items` of `units` units each. `read(item, unit)`
/// gives one unit. A thread reads up to `BATCH` units at once.
#[inline(always)]
pub fn gather<U: Pod, const BATCH: usize>(
    output: Global<U>,
    [items, units]: [u32; 2],
    read: impl Fn(u32, u32) -> U,
) {
    let (batch, threads, len) =
        (const { fitting::<U>(64, BATCH) }, block_dim().x as u32, output.len() as u32);
    let (mut walk, mut index) = (UnitWalk::new(units), thread_idx().x as u32);
    let output = output.part(0, len as usize);
    while index < len {
        // All loads of a batch start before its first store. Those past the end read the last item again.
        let mut values = [zeroed(); BATCH];
        for step in unrolled(0..batch) {
            let (item, unit) = walk.advance();
            values[step] = read(item.min(items - 1), unit);
        }
        for step in unrolled(0..batch) {
            if index < len {
                output.set(index as usize, values[step]);
            }
            index += threads;
        }
    }
}
