#![no_std]

pub const STEP: u32 = 3;
