//! A GPU's memory, and the copies and fills on it.
//!
//! The host and the GPU share each buffer, so its address is the host's own, and pinned memory is no different.
//! Copies and fills are kernels: they join the batch at hand, and unlike Metal's own they take any offset and pattern.

use std::ptr::NonNull;
use std::sync::OnceLock;

use objc2::rc::autoreleasepool;
use objc2_foundation::NSString;
use objc2_metal::{
    MTLBuffer, MTLComputeCommandEncoder, MTLComputePipelineState, MTLDevice, MTLLibrary, MTLResourceOptions,
    MTLSize,
};
use warpsmith_device::__private::MEMORY_ALIGN;

use super::queue::{Encoder, Queue};
use super::{Object, missing, refusal};
use crate::driver::addresses::{Addresses, Place};
use crate::{Error, ErrorKind, Result};

/// The kernels of `transfers.metal`.
const KERNELS: [&str; 6] = ["copy1", "copy4", "copy16", "fill1", "fill2", "fill4"];
const THREADS: usize = 256;
const MOST_BLOCKS: usize = 1 << 14;

#[derive(Clone)]
pub(super) struct Block(pub Object<dyn MTLBuffer>);

// SAFETY: any thread may retain, release and bind a buffer. The engine orders the uses of its contents.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

pub(super) struct Memory {
    device: Object<dyn MTLDevice>,
    pub blocks: Addresses<Block>,
    /// What [`touch`](Self::touch) writes.
    scratch: Block,
    /// Compiled when one is first needed.
    kernels: OnceLock<Result<Vec<Object<dyn MTLComputePipelineState>>>>,
}

/// It is zeroed, and Metal keeps track of which work uses it.
fn buffer(device: &Object<dyn MTLDevice>, bytes: usize) -> Option<Block> {
    let options = MTLResourceOptions::StorageModeShared | MTLResourceOptions::HazardTrackingModeTracked;
    autoreleasepool(|_| device.newBufferWithLength_options(bytes, options)).map(Block)
}

/// Each `unsafe` method has the contract of its [`Op`](crate::driver::Op).
impl Memory {
    pub fn new(device: Object<dyn MTLDevice>) -> Result<Self> {
        let scratch = buffer(&device, 4).ok_or_else(|| missing("buffer"))?;
        Ok(Self { device, blocks: Addresses::new(), scratch, kernels: OnceLock::new() })
    }

    pub fn free_bytes(&self) -> usize {
        (self.device.recommendedMaxWorkingSetSize() as usize)
            .saturating_sub(self.device.currentAllocatedSize())
    }

    pub fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let (full, most) =
            (|| Error::new(ErrorKind::OutOfMemory, "the GPU is full"), self.device.maxBufferLength());
        // Metal would grant more, and fail the work that uses it.
        if bytes >= self.free_bytes() {
            return Err(full());
        } else if bytes >= most {
            let message =
                format!("a Metal buffer on this Mac must have fewer than {most} bytes. Use several");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // With one byte more, a pointer just past the end lies in this buffer and in no other.
        let block = buffer(&self.device, bytes + 1).ok_or_else(full)?;
        let start = autoreleasepool(|_| block.0.contents()).as_ptr().cast::<u8>();
        if !start.addr().is_multiple_of(MEMORY_ALIGN) {
            return Err(missing(&format!("buffer that is aligned to {MEMORY_ALIGN} bytes")));
        }
        self.blocks.add_at(start, block, bytes);
        Ok(start)
    }

    /// A batch that uses the buffer keeps it until its work is over.
    pub fn free(&self, start: *mut u8) {
        autoreleasepool(|_| drop(self.blocks.remove(start)));
    }

    /// The buffer that `pointer` leads into, and the GPU's address for it. `None` means null, or an empty buffer.
    pub fn for_shaders(&self, pointer: *const u8) -> Option<(Block, u64)> {
        let Place { object, offset, .. } = self.blocks.find_pointer(pointer)?;
        let address = object.0.gpuAddress() + offset as u64;
        Some((object, address))
    }

    /// A buffer that no address leads to, for the arguments of one launch.
    pub fn room(&self, bytes: usize) -> Result<Block> {
        buffer(&self.device, bytes).ok_or_else(|| Error::new(ErrorKind::OutOfMemory, "the GPU is full"))
    }

    pub unsafe fn copy(&self, queue: &Queue, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let (Some(target), Some(source)) = (self.blocks.find(to), self.blocks.find(from)) else {
            // SAFETY: the host reaches both sides, and the work that was queued for them is over.
            return queue.finish().map(|()| unsafe { to.copy_from_nonoverlapping(from, bytes) });
        };
        let (kernel, width) = match (target.offset | source.offset | bytes).trailing_zeros() {
            4.. => ("copy16", 16),
            2.. => ("copy4", 4),
            _ => ("copy1", 1),
        };
        // SAFETY: the caller vouches for both sides, which are aligned to the width.
        unsafe {
            self.dispatch(queue, kernel, &target, bytes / width, |encoder| {
                encoder.setBuffer_offset_atIndex(Some(&source.object.0), source.offset, 1);
            })
        }
    }

    pub unsafe fn set(
        &self,
        queue: &Queue,
        to: *mut u8,
        word: u32,
        width: usize,
        count: usize,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            self.fill(queue, &self.blocks.find(to).expect("this driver allocated it"), word, width, count)
        }
    }

    /// Gives the GPU the least work, so that a batch has a time.
    pub fn touch(&self, queue: &Queue) -> Result<()> {
        // SAFETY: the buffer has four bytes, and nothing reads it.
        unsafe {
            self.fill(queue, &Place { object: self.scratch.clone(), offset: 0, bytes_left: 4 }, 0, 4, 1)
        }
    }

    unsafe fn fill(
        &self,
        queue: &Queue,
        to: &Place<Block>,
        word: u32,
        width: usize,
        count: usize,
    ) -> Result<()> {
        let kernel = ["fill1", "fill2", "fill4"][width.ilog2() as usize];
        // SAFETY: passed on from the caller. Metal copies the word at once.
        unsafe {
            self.dispatch(queue, kernel, to, count, |encoder| {
                encoder.setBytes_length_atIndex(NonNull::from(&word).cast(), 4, 1);
            })
        }
    }

    /// # Safety
    ///
    /// `count` of the kernel's elements can be written at `to`, and `set_source` gives it what it reads.
    unsafe fn dispatch(
        &self,
        queue: &Queue,
        kernel: &str,
        to: &Place<Block>,
        count: usize,
        set_source: impl FnOnce(&Encoder),
    ) -> Result<()> {
        let all = self
            .kernels
            .get_or_init(|| autoreleasepool(|_| self.compile()))
            .as_ref()
            .map_err(Clone::clone)?;
        let pipeline = &all[KERNELS.iter().position(|name| *name == kernel).expect("it is listed")];
        let line = |width| MTLSize { width, height: 1, depth: 1 };
        queue.encode(|encoder| {
            encoder.setComputePipelineState(pipeline);
            set_source(encoder);
            // SAFETY: passed on from the caller. Metal copies the count at once, which has a `ulong`'s size.
            unsafe {
                encoder.setBuffer_offset_atIndex(Some(&to.object.0), to.offset, 0);
                encoder.setBytes_length_atIndex(NonNull::from(&count).cast(), size_of::<usize>(), 2);
            }
            let blocks = count.div_ceil(THREADS).min(MOST_BLOCKS);
            encoder.dispatchThreadgroups_threadsPerThreadgroup(line(blocks), line(THREADS));
            Ok(())
        })
    }

    /// macOS has a compiler of its own, so this needs no Xcode.
    fn compile(&self) -> Result<Vec<Object<dyn MTLComputePipelineState>>> {
        let refuse = |error: objc2::rc::Retained<_>| {
            refusal(ErrorKind::Driver, "Metal cannot compile the kernels for copies and fills", &error)
        };
        let source = NSString::from_str(include_str!("transfers.metal"));
        let library = self.device.newLibraryWithSource_options_error(&source, None).map_err(refuse)?;
        let pipeline = |name: &&str| {
            let function =
                library.newFunctionWithName(&NSString::from_str(name)).ok_or_else(|| missing(name))?;
            self.device.newComputePipelineStateWithFunction_error(&function).map_err(refuse)
        };
        KERNELS.iter().map(pipeline).collect()
    }
}
