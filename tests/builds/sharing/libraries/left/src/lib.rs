#![no_std]

pub fn value() -> u32 {
    plain::VALUE
}
