//! How a panic on a GPU reaches the host.

/// The symbol of a module's [`PanicLink`].
pub const PANIC_LINK: &core::ffi::CStr = c"warpsmith_panic_link";

/// Two device addresses, which the host stores in each module that it loads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PanicLink {
    /// A `u32` in device memory. The thread that turns it from 0 to 1 writes the record.
    pub claim: u64,
    /// A [`PanicRecord`] in host memory, which outlives a lost context and costs no copy to check.
    pub record: u64,
}

/// The first panic since the host last looked.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PanicRecord {
    /// Nonzero once the other fields are written.
    pub ready: u32,
    /// The line in `file`.
    pub line: u32,
    /// The position of the block.
    pub block: [u32; 3],
    /// The position of the thread in its block.
    pub thread: [u32; 3],
    /// Numbers that stand for the first three [`PLACEHOLDER`]s of `message`.
    pub values: [u64; 3],
    /// The kernel's name.
    pub kernel: Text,
    /// The source file.
    pub file: Text,
    /// The message.
    pub message: Text,
}

/// Stands for a number in a message, so that a GPU needs no formatting code.
pub const PLACEHOLDER: char = '\0';

/// A string that is cut off if it is too long.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    /// The length of the whole string.
    pub len: u32,
    /// Its first bytes.
    pub bytes: [u8; Self::CAPACITY],
}

impl Text {
    /// The most bytes that are kept.
    pub const CAPACITY: usize = 1020;
}

/// Puts `values` in the place of the placeholders of `message`.
#[cfg(not(warpsmith_gpu))]
pub fn fill_in(message: &str, values: [u64; 3]) -> String {
    values.iter().fold(message.into(), |text, value| text.replacen(PLACEHOLDER, &value.to_string(), 1))
}
