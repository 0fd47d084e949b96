//! Hopper's `wgmma`, one instruction at a time. The building blocks in `tensor` and the tile layer both rest on it.
#![allow(dead_code, reason = "only a GPU's build has the instruction")]

/// A type that the instruction multiplies. Warpsmith's compiler knows them by these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    F16,
    Bf16,
    E4M3,
    E5M2,
    I8,
    U8,
}

/// The left factor comes from registers, and not from a descriptor.
pub const A_IN_REGISTERS: u32 = 1;
/// Each row of the right factor's tile runs along the product's columns. Only 16-bit types allow that.
pub const B_ALONG_COLUMNS: u32 = 2;

#[cfg(warpsmith_gpu)]
unsafe extern "C" {
    /// Starts a product of 64 rows, `columns` columns and a depth of 32 bytes, and adds it to the `columns / 2` words at
    /// `sums`. With `keep` at 0 it replaces them. The four numbers after `sums` must be `const` blocks or literals.
    #[link_name = "warpsmith.wgmma"]
    pub fn start(
        sums: *mut u32,
        columns: u32,
        a_format: u32,
        b_format: u32,
        flags: u32,
        a: u64,
        a0: u32,
        a1: u32,
        a2: u32,
        a3: u32,
        b: u64,
        keep: u32,
    );
}

/// The lower half of what tells the tensor cores where a tile is: its address, and the bytes from one 128 bytes of its
/// columns to the next. Adding 1 to it moves the address by 16 bytes.
#[inline(always)]
pub fn descriptor(address: u32, panel_bytes: u32) -> u32 {
    ((address & 0x3_ffff) >> 4) | ((panel_bytes >> 4) << 16)
}

/// Adds the upper half: the 1024 bytes from one 8 rows to the next, and the 128-byte swizzle.
#[inline(always)]
pub fn widen(descriptor: u32) -> u64 {
    u64::from(descriptor) | ((1024 >> 4) << 32) | (1 << 62)
}
