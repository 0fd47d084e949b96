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
    /// Nonzero if there was one.
    pub ready: u32,
    /// The line in `file`.
    pub line: u32,
    /// The position of the block.
    pub block: [u32; 3],
    /// The position of the thread in its block.
    pub thread: [u32; 3],
    /// Numbers that stand for the first three [`PLACEHOLDER`]s of `message`.
    pub values: [u64; 3],
    /// The `Signature::id` of the kernel.
    pub kernel: u64,
    /// The source file.
    pub file: Text,
    /// The message.
    pub message: Text,
}

/// Stands for a number in a message, so that a GPU needs no formatting code.
pub const PLACEHOLDER: char = '\0';

/// A string in the module's memory. The host fetches it, which keeps the reporting code small: its registers
/// count against every kernel that can panic.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    /// The device address.
    pub address: u64,
    /// The length in bytes.
    pub len: u64,
}

/// Puts `values` in the place of the placeholders of `message`.
#[cfg(not(warpsmith_gpu))]
pub fn fill_in(message: &str, values: [u64; 3]) -> String {
    values.iter().fold(message.into(), |text, value| text.replacen(PLACEHOLDER, &value.to_string(), 1))
}
