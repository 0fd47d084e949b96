//! Gives a kernel its arguments, and queues it.

use std::ptr::NonNull;

use objc2::rc::autoreleasepool;
use objc2_metal::{MTLBuffer, MTLComputeCommandEncoder, MTLSize};
use warpsmith_device::__private::RawArg;
use warpsmith_image::shaders::DIRECT_BYTES;

use super::bindings::Slot;
use super::queue::Encoder;
use super::{Entry, Kernel, Metal, THREADGROUP_ALIGN};
use crate::driver::Code;
use crate::kernel::Loaded;
use crate::launch::Geometry;
use crate::locks::shared;
use crate::{Error, ErrorKind, Result};

fn size([x, y, z]: [u32; 3]) -> MTLSize {
    MTLSize { width: x as usize, height: y as usize, depth: z as usize }
}

fn check_thread_counts(grid: [u32; 3], block: [u32; 3]) -> Result<()> {
    if (0..3).any(|axis| grid[axis].checked_mul(block[axis]).is_none()) {
        let message = "Metal counts the threads along an axis in 32 bits. Use fewer, and loop in the kernel";
        return Err(Error::new(ErrorKind::InvalidLaunch, message));
    }
    Ok(())
}

impl Metal {
    /// # Safety
    ///
    /// The contract of `Driver::run` holds.
    pub(super) unsafe fn launch(&self, kernel: &Loaded, geometry: Geometry, args: &[RawArg]) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            match &kernel.function.code {
                Code::Metal(entry) => self.launch_entry(entry, kernel, geometry, args),
                Code::MetalShader(own) => self.launch_shader(own, kernel, geometry, args),
                _ => unreachable!("this driver loaded it"),
            }
        }
    }

    /// Launches a Rust kernel. A grid with more threads along x than Metal counts runs in pieces.
    ///
    /// # Safety
    ///
    /// The contract of `Driver::run` holds, and `own` is the code of `kernel`.
    unsafe fn launch_shader(
        &self,
        own: &Kernel,
        kernel: &Loaded,
        geometry: Geometry,
        args: &[RawArg],
    ) -> Result<()> {
        let Geometry { grid: [width, height, depth], block, shared_bytes } = geometry;
        let most = width.min(u32::MAX / block[0]);
        check_thread_counts([most, height, depth], block)?;
        // Compiling can take a second, during which the queue is not to be locked.
        let (pipeline, own_shared_bytes) = own.pipeline(&self.raw, block)?;
        let shared_bytes = (own_shared_bytes + shared_bytes).max(1).next_multiple_of(THREADGROUP_ALIGN);

        let (mut buffers, mut indirect) = (vec![own.data.clone()], None);
        buffers.extend(shared(&self.common).iter().map(|(_, buffer)| buffer.clone()));
        let on_device = |pointer: *const u8| {
            let Some((buffer, address)) = self.memory.for_shaders(pointer) else {
                return pointer.addr() as u64;
            };
            buffers.push(buffer);
            address
        };
        let room = |bytes| {
            let buffer = &indirect.insert(self.memory.room(bytes)?).0;
            Ok((buffer.contents().as_ptr().cast(), buffer.gpuAddress()))
        };
        // SAFETY: the arguments are validated against the kernel, for whose signature the packer was made.
        let mut direct =
            autoreleasepool(|_| unsafe { own.packer.pack(kernel, width, args, on_device, room) })?;
        buffers.extend(indirect);

        self.queue.encode_reaching(buffers, |encoder| {
            encoder.setComputePipelineState(&pipeline);
            // SAFETY: the launch is within the kernel's limit. The device's is a multiple of the alignment, so the length stays within it.
            unsafe { encoder.setThreadgroupMemoryLength_atIndex(shared_bytes, 0) };
            for first in (0..width).step_by(most as usize) {
                direct.set_first_block(first);
                let bytes = NonNull::new(direct.as_ptr().cast_mut()).expect("it is a local").cast();
                // SAFETY: the direct arguments have that size, which is within Metal's limit. Metal copies them at once.
                unsafe { encoder.setBytes_length_atIndex(bytes, DIRECT_BYTES, 0) };
                let piece = [most.min(width - first), height, depth];
                encoder.dispatchThreadgroups_threadsPerThreadgroup(size(piece), size(block));
            }
            Ok(())
        })
    }

    /// Launches a kernel of a Metal library.
    ///
    /// # Safety
    ///
    /// The contract of `Driver::run` holds, and `entry` is the code of `kernel`.
    unsafe fn launch_entry(
        &self,
        entry: &Entry,
        kernel: &Loaded,
        geometry: Geometry,
        args: &[RawArg],
    ) -> Result<()> {
        let Geometry { grid, block, shared_bytes } = geometry;
        check_thread_counts(grid, block)?;
        self.queue.encode(|encoder| {
            encoder.setComputePipelineState(&entry.pipeline);
            for ((slot, arg), param) in entry.slots.iter().zip(args).zip(&*kernel.signature.params) {
                // SAFETY: the argument is validated against the parameter.
                unsafe { self.set_argument(encoder, *slot, arg, shared_bytes) }
                    .map_err(|error| error.during(format_args!("parameter `{}`", param.name)))?;
            }
            encoder.dispatchThreadgroups_threadsPerThreadgroup(size(grid), size(block));
            Ok(())
        })
    }

    /// # Safety
    ///
    /// `arg` fits the parameter that has this `slot`, and `shared_bytes` is within the kernel's limit.
    unsafe fn set_argument(
        &self,
        encoder: &Encoder,
        slot: Slot,
        arg: &RawArg,
        shared_bytes: usize,
    ) -> Result<()> {
        match slot {
            Slot::None => {}
            // SAFETY: the value has that size, which is within Metal's limit. Metal copies it at once.
            Slot::Value { index, size } => unsafe {
                encoder.setBytes_length_atIndex(
                    NonNull::new(arg.start).expect("it is a value").cast(),
                    size,
                    index,
                );
            },
            Slot::Threadgroup { .. } if shared_bytes == 0 => {
                let message = "it is in `threadgroup` memory. Give it a size with `.shared_bytes(..)`";
                return Err(Error::new(ErrorKind::InvalidLaunch, message));
            }
            // SAFETY: the limit is a multiple of the alignment, so the length stays within it.
            Slot::Threadgroup { index } => unsafe {
                encoder.setThreadgroupMemoryLength_atIndex(
                    shared_bytes.next_multiple_of(THREADGROUP_ALIGN),
                    index,
                );
            },
            Slot::Buffer { index, align } => {
                let place = self.memory.blocks.find_pointer(arg.start);
                let (buffer, offset) =
                    place.as_ref().map_or((None, 0), |at| (Some(&*at.object.0), at.offset));
                if !offset.is_multiple_of(align) {
                    let message = format!(
                        "it starts {offset} bytes into its buffer, and Metal needs a multiple of {align}. Pass the \
                         whole buffer and an index"
                    );
                    return Err(Error::new(ErrorKind::InvalidArgument, message));
                }
                // SAFETY: the offset lies in the buffer, which the batch keeps alive.
                unsafe { encoder.setBuffer_offset_atIndex(buffer, offset, index) };
            }
        }
        Ok(())
    }
}
