//! Defines the [operations](crate::ops) for NVIDIA's GPUs.

mod math;
mod memory;
mod packed;
mod sync;
mod thread;

use crate::prelude::Prelude;

pub fn define(prelude: &mut Prelude) {
    [math::add, memory::add, packed::add, sync::add, thread::add].into_iter().for_each(|add| add(prelude));
}
