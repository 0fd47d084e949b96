//! Where a shader finds the arguments of its launch.
//!
//! It gets [`DIRECT_BYTES`] directly, which Vulkan calls push constants. They start with what every launch has. The kernel's
//! own arguments follow if they fit, and otherwise the address of a buffer that holds them.

use crate::Signature;

/// What every Vulkan device takes directly.
pub const DIRECT_BYTES: usize = 128;
/// The offset of the address of the shader's data.
pub const DATA_ADDRESS: usize = 0;
/// The offset of a `u32` that is added to the block's index along x. A grid that is too wide for a device runs in pieces.
pub const FIRST_BLOCK: usize = 8;
/// The offset of the `u32` that counts the whole grid's blocks along x.
pub const GRID_WIDTH: usize = 12;
/// The offset of the kernel's own arguments, or of their address.
pub const OWN_ARGUMENTS: usize = 16;
/// A larger value needs an address, so that a thread can index it with no copy.
pub const MOST_DIRECT_VALUE_BYTES: usize = 64;

/// The numbers of the constants that a Vulkan driver is given when it compiles a shader. The first three are the block's sides.
pub mod constant {
    /// The threads of a block.
    pub const THREADS: u32 = 3;
    /// The bytes of all shared memory, which are a multiple of 16 and not 0.
    pub const SHARED_BYTES: u32 = 4;
    /// 1 if the driver must take the address of each access for different in each lane, and otherwise 0.
    ///
    /// Where lavapipe knows that lanes agree on an address, it loads even after all of them have left a loop, as at a failed check.
    pub const HIDES_ADDRESSES: u32 = 5;
}

/// The layout of a kernel's own arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arguments {
    /// The offset of each of the signature's slots. Each is a multiple of 4.
    pub offsets: Vec<usize>,
    /// The end of the last, rounded up to a multiple of 4.
    pub bytes: usize,
    /// Whether they lie in a buffer.
    pub is_indirect: bool,
}

impl Arguments {
    /// Lays out those of this kernel.
    pub fn of(kernel: &Signature) -> Self {
        let (mut offsets, mut bytes) = (Vec::new(), 0usize);
        for slot in kernel.slots() {
            let offset = bytes.next_multiple_of(slot.align);
            offsets.push(offset);
            bytes = (offset + slot.size).next_multiple_of(4);
        }
        let has_large_value = kernel.slots().any(|slot| slot.size > MOST_DIRECT_VALUE_BYTES);
        Self { offsets, bytes, is_indirect: has_large_value || OWN_ARGUMENTS + bytes > DIRECT_BYTES }
    }
}
