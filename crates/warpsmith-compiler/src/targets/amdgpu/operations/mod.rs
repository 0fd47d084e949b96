//! Defines the [operations](crate::ops) for AMD's GPUs.

mod math;
mod memory;
mod sync;
mod thread;

use crate::prelude::Prelude;

pub fn define(prelude: &mut Prelude, wave_size: usize) {
    prelude.add(&format!("define i32 @warpsmith.wave_size() #0 {{ ret i32 {wave_size} }}\n"));
    [math::add, memory::add, thread::add].into_iter().for_each(|add| add(prelude));
    sync::add(prelude, wave_size);
}
