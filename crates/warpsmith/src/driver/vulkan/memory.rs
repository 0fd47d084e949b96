//! A pool of the device's memory, and one of pinned memory.
//!
//! A driver allows few allocations and makes them slowly. So buffers are parts of large *chunks*, each of which is one Vulkan buffer.

use std::sync::{Arc, Mutex};

use ash::{ext, vk};
use range_alloc::RangeAllocator;
use warpsmith_device::__private::MEMORY_ALIGN;

use super::context::{Called, Context};
use crate::driver::addresses::Addresses;
use crate::locks::lock;
use crate::{Error, ErrorKind, Result};

/// Whose memory it is. The device reaches the host's too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Device,
    Host,
}

/// The least size of a chunk on each side.
const CHUNK_BYTES: [usize; 2] = [32 << 20, 1 << 20];

/// A byte of a chunk.
#[derive(Clone, Copy)]
pub struct Spot {
    pub buffer: vk::Buffer,
    pub offset: u64,
    /// Its address on the device.
    pub address: u64,
}

pub struct Chunk {
    context: Arc<Context>,
    side: Side,
    memory: vk::DeviceMemory,
    start: Spot,
    /// Its address on the host, if it is the host's.
    mapped: usize,
    parts: RangeAllocator<u64>,
}

pub struct Memory {
    context: Arc<Context>,
    chunks: Mutex<Vec<Chunk>>,
    /// The start and the size of each part that is in use.
    parts: Addresses<(Spot, u64)>,
}

impl Memory {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, chunks: Mutex::default(), parts: Addresses::new() }
    }

    /// Where no chunk has room, the unused ones go to `retire`, which must keep them until the work so far is over.
    pub fn allocate(
        &self,
        side: Side,
        bytes: usize,
        retire: Option<impl FnOnce(Vec<Chunk>)>,
    ) -> Result<*mut u8> {
        // With one byte more, a pointer just past the end lies in this part and in no other.
        let (span, most) = (
            bytes.saturating_add(MEMORY_ALIGN) / MEMORY_ALIGN * MEMORY_ALIGN,
            self.context.found.most_buffer_bytes,
        );
        let take = |chunk: &mut Chunk| {
            let part = chunk.parts.allocate_range(span as u64).ok()?;
            let spot = chunk.start.after(part.start);
            Some(match side {
                Side::Device => self.parts.add((spot, span as u64), bytes),
                Side::Host => {
                    let start = std::ptr::with_exposed_provenance_mut(chunk.mapped + part.start as usize);
                    self.parts.add_at(start, (spot, span as u64), bytes);
                    start
                }
            })
        };
        if let Some(start) = lock(&self.chunks).iter_mut().filter(|chunk| chunk.side == side).find_map(take) {
            return Ok(start);
        } else if span.saturating_add(MEMORY_ALIGN) > most {
            let message = format!(
                "a buffer on this Vulkan device must have fewer than {} bytes. Use several",
                most - 2 * MEMORY_ALIGN
            );
            let fits = self.context.found.device.memory_bytes.is_some_and(|all| bytes <= all);
            return Err(Error::new(
                if fits { ErrorKind::InvalidArgument } else { ErrorKind::OutOfMemory },
                message,
            ));
        }
        retire.into_iter().for_each(|retire| retire(self.take_unused()));
        let new = |bytes: usize| Chunk::new(self.context.clone(), side, (bytes + MEMORY_ALIGN) as u64);
        let mut chunk = new(span.max(CHUNK_BYTES[side as usize])).or_else(|_| new(span))?;
        let start = take(&mut chunk).expect("it was made with room");
        lock(&self.chunks).push(chunk);
        Ok(start)
    }

    /// Does nothing for an address that `allocate` has not given.
    pub fn free(&self, start: *mut u8) {
        let Some((spot, span)) = self.parts.remove(start) else { return };
        let mut chunks = lock(&self.chunks);
        let chunk = chunks.iter_mut().find(|chunk| chunk.start.buffer == spot.buffer).expect("it is in use");
        chunk.parts.free_range(spot.offset..spot.offset + span);
    }

    /// Queued work may still use these.
    pub fn take_unused(&self) -> Vec<Chunk> {
        lock(&self.chunks).extract_if(.., |chunk| chunk.parts.is_empty()).collect()
    }

    /// `None` means the host's ordinary memory.
    #[inline]
    pub fn find(&self, address: *const u8) -> Option<Spot> {
        self.parts.find(address).map(|place| place.object.0.after(place.offset as u64))
    }

    /// What a kernel gets for a pointer. That of an empty buffer leads nowhere, and stays as it is.
    #[inline]
    pub fn on_device(&self, pointer: *const u8) -> u64 {
        self.parts
            .find_pointer(pointer)
            .map_or(pointer.addr() as u64, |place| place.object.0.address + place.offset as u64)
    }

    pub fn pooled_bytes(&self) -> usize {
        let chunks = lock(&self.chunks);
        chunks
            .iter()
            .filter(|chunk| chunk.side == Side::Device)
            .map(|chunk| chunk.parts.initial_range().end as usize)
            .sum()
    }

    pub fn free_bytes(&self) -> Option<usize> {
        let (found, mut budget) =
            (&self.context.found, vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default());
        found.extensions.contains(&ext::memory_budget::NAME).then(|| {
            let mut all = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            // SAFETY: the device has the extension.
            unsafe { found.instance.get_physical_device_memory_properties2(found.raw, &mut all) };
            let heap = all
                .memory_properties
                .memory_heaps_as_slice()
                .iter()
                .position(|own| Some(own.size as usize) == found.device.memory_bytes)?;
            Some(budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap]) as usize)
        })?
    }
}

impl Spot {
    #[inline]
    pub fn after(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, address: self.address + bytes, ..self }
    }
}

impl Chunk {
    fn new(context: Arc<Context>, side: Side, bytes: u64) -> Result<Self> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Has};
        let (raw, found) = (&context.raw, &context.found);
        let usage =
            Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let (needed, liked, disliked) = match side {
            Side::Device => (Has::empty(), Has::DEVICE_LOCAL, Has::HOST_VISIBLE),
            Side::Host => (Has::HOST_VISIBLE | Has::HOST_COHERENT, Has::HOST_CACHED, Has::DEVICE_LOCAL),
        };
        // SAFETY: each call gets handles that were made just before, which the chunk releases if a later one fails.
        unsafe {
            let buffer = raw
                .create_buffer(&vk::BufferCreateInfo::default().size(bytes).usage(usage), None)
                .of("vkCreateBuffer")?;
            let start = Spot { buffer, offset: 0, address: 0 };
            let mut this = Self {
                context: context.clone(),
                side,
                memory: vk::DeviceMemory::null(),
                start,
                mapped: 0,
                parts: RangeAllocator::new(0..bytes),
            };
            let (demands, types) = (
                raw.get_buffer_memory_requirements(buffer),
                found.instance.get_physical_device_memory_properties(found.raw),
            );
            let usual = Has::DEVICE_LOCAL | Has::HOST_VISIBLE | Has::HOST_COHERENT | Has::HOST_CACHED;
            let flags = (0..).zip(types.memory_types_as_slice().iter().map(|own| own.property_flags));
            let fitting = flags.filter(|(index, own)| {
                demands.memory_type_bits >> index & 1 == 1 && own.contains(needed) && usual.contains(*own)
            });
            let (index, _) = (fitting.min_by_key(|(_, own)| (!own.contains(liked), own.contains(disliked))))
                .ok_or_else(|| {
                    Error::new(ErrorKind::Driver, "the device has no memory of the kind that buffers need")
                })?;
            let mut addressed =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(demands.size)
                .memory_type_index(index)
                .push_next(&mut addressed);
            this.memory = raw.allocate_memory(&info, None).of("vkAllocateMemory")?;
            raw.bind_buffer_memory(buffer, this.memory, 0).of("vkBindBufferMemory")?;
            this.start.address =
                raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer));
            let skipped = this.start.address.next_multiple_of(MEMORY_ALIGN as u64) - this.start.address;
            this.parts = RangeAllocator::new(skipped..bytes);
            if side == Side::Host {
                this.mapped = raw
                    .map_memory(this.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())
                    .of("vkMapMemory")?
                    .expose_provenance();
                if !(this.mapped + skipped as usize).is_multiple_of(MEMORY_ALIGN) {
                    return Err(Error::new(
                        ErrorKind::Driver,
                        format!("this driver does not align pinned memory to {MEMORY_ALIGN} bytes"),
                    ));
                }
            }
            Ok(this)
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: a chunk is dropped only after the work that used it.
        unsafe {
            self.context.raw.destroy_buffer(self.start.buffer, None);
            self.context.raw.free_memory(self.memory, None);
        }
    }
}
