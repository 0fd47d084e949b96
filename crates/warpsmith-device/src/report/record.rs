//! The memory that a GPU and the host share for this.

/// The symbol of the [`Link`] to a [`PanicRecord`]. The thread that turns its counter from 0 to 1 writes the record.
pub const PANIC_LINK: &core::ffi::CStr = c"warpsmith_link_panic";

/// The symbol of the [`Link`] to a [`PrintLog`]. Its counter is the number of bytes that threads have reserved.
pub const PRINT_LINK: &core::ffi::CStr = c"warpsmith_link_print";

/// Two device addresses, which the host stores in each module that it loads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link {
    /// Eight bytes of device memory, where atomics work.
    pub counter: u64,
    /// Host memory, which costs no copy to check.
    pub memory: u64,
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
    /// The `Signature::id` of the kernel. A block that does the work of several adds `1 + axis + 4 * block`.
    pub kernel: u64,
    /// The source file.
    pub file: Text,
    /// The message if it is a constant. Otherwise its address is 0, and it is in `formatted`.
    pub message: Text,
    /// As much of a formatted message as fits.
    pub formatted: [u8; 4096],
}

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

/// What kernels have printed since the host last looked.
#[repr(C)]
pub struct PrintLog {
    /// Nonzero if an entry did not fit.
    pub overflowed: u32,
    /// Each entry is a `u32` header and its text, padded to whole words. The header is twice the text's length, plus 1
    /// for standard error. A header of 0 ends the list.
    pub entries: [u8; Self::CAPACITY],
}

impl PrintLog {
    /// The bytes of all entries.
    pub const CAPACITY: usize = 4 << 20;
}

/// Stands for a number in a constant message, so that a bounds check needs no formatting code.
pub const PLACEHOLDER: char = '\0';

/// Starts a float in formatted text. Printing one takes kilobytes of stack, so the host does it.
///
/// Five numbers of 16 hexadecimal digits follow: the bits, the precision and the width (each all ones for none), the
/// fill character, and [`float_flags`].
pub(crate) const FLOAT: &str = "\u{f8ff}\u{1}";

pub(crate) mod float_flags {
    pub const F64: u64 = 1;
    pub const DEBUG: u64 = 2;
    pub const EXPONENT: u64 = 4;
    pub const PLUS: u64 = 8;
    pub const ZEROS: u64 = 16;
    pub const LEFT: u64 = 32;
    pub const CENTER: u64 = 64;
}
