#![no_std]

pub const VALUE: u32 = 3000;
