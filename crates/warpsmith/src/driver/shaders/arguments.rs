//! Lays out the arguments of a launch as a shader reads them.

use std::mem::MaybeUninit;

use warpsmith_device::__private::RawArg;
use warpsmith_image::shaders::{
    Arguments, DATA_ADDRESS, DIRECT_BYTES, FIRST_BLOCK, GRID_WIDTH, OWN_ARGUMENTS,
};
use warpsmith_image::{Part, Signature};

use crate::Result;
use crate::kernel::Loaded;

/// Worked out when a kernel is loaded.
pub(in crate::driver) struct Packer {
    layout: Arguments,
    /// The size of each slot, and whether it is the address of a buffer.
    slots: Vec<(usize, bool)>,
    /// That of the shader's data.
    data_address: u64,
}

/// The direct arguments of a launch. A value's padding may be uninitialised, so only a driver may read them.
pub(in crate::driver) struct Direct([MaybeUninit<u8>; DIRECT_BYTES]);

impl Direct {
    pub fn as_ptr(&self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    fn put(&mut self, offset: usize, bytes: &[u8]) {
        self.0[offset..][..bytes.len()].write_copy_of_slice(bytes);
    }

    /// Makes them those of the piece of the grid that starts at this block.
    pub fn set_first_block(&mut self, block: u32) {
        self.put(FIRST_BLOCK, &block.to_le_bytes());
    }
}

impl Packer {
    pub fn new(kernel: &Signature, data_address: u64) -> Self {
        let slots =
            kernel.slots().zip(kernel.parts()).map(|(slot, (_, part))| (slot.size, part == Part::Start));
        Self { layout: Arguments::of(kernel), slots: slots.collect(), data_address }
    }

    /// `on_device` gives the device's address for one of the engine's. `room` gives that many bytes for arguments that cannot be
    /// direct, at their address on the host and on the device.
    ///
    /// # Safety
    ///
    /// The arguments fit `kernel`, for whose signature this was made.
    #[inline]
    pub unsafe fn pack(
        &self,
        kernel: &Loaded,
        grid_width: u32,
        args: &[RawArg],
        mut on_device: impl FnMut(*const u8) -> u64,
        room: impl FnOnce(usize) -> Result<(*mut u8, u64)>,
    ) -> Result<Direct> {
        let mut direct = Direct([MaybeUninit::new(0); DIRECT_BYTES]);
        direct.put(DATA_ADDRESS, &self.data_address.to_le_bytes());
        direct.put(GRID_WIDTH, &grid_width.to_le_bytes());
        let start = match self.layout.is_indirect {
            false => direct.0[OWN_ARGUMENTS..].as_mut_ptr().cast(),
            true => {
                let (start, address) = room(self.layout.bytes)?;
                direct.put(OWN_ARGUMENTS, &address.to_le_bytes());
                start
            }
        };
        for ((from, &(size, is_buffer)), offset) in
            kernel.slots.addresses(args).zip(&self.slots).zip(&self.layout.offsets)
        {
            // SAFETY: each argument has its slot's size, and the layout has room for all.
            unsafe {
                match is_buffer {
                    true => start
                        .add(*offset)
                        .cast::<u64>()
                        .write_unaligned(on_device(from.cast::<*const u8>().read())),
                    false => start.add(*offset).copy_from_nonoverlapping(from, size),
                }
            }
        }
        Ok(direct)
    }
}
