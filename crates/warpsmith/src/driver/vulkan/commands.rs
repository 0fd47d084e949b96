//! A list of commands that run in turn, with all that they need until they are over.

use std::sync::Arc;

use ash::vk;
use warpsmith_image::shaders::DIRECT_BYTES;

use super::context::{Called, Context};
use super::memory::{Chunk, Memory, Side, Spot};
use super::timestamp::Timestamp;
use crate::Result;
use crate::driver::{Code, Op};

/// Arguments that cannot be direct take at most 4 KiB, and lie in pages of this size.
const PAGE_BYTES: usize = 32 << 10;

pub struct Commands {
    context: Arc<Context>,
    memory: Arc<Memory>,
    pool: vk::CommandPool,
    pub raw: vk::CommandBuffer,
    is_graph: bool,
    /// How many it has.
    pub count: usize,
    bound: vk::Pipeline,
    /// The addresses of its pages of pinned memory, and the bytes that are used of the last.
    pages: Vec<usize>,
    used: usize,
    pub kept: Vec<Arc<dyn Send + Sync>>,
}

impl Commands {
    /// Those of a graph can be run by other lists, by several at once too.
    pub fn new(context: Arc<Context>, memory: Arc<Memory>, is_graph: bool) -> Result<Self> {
        let level =
            if is_graph { vk::CommandBufferLevel::SECONDARY } else { vk::CommandBufferLevel::PRIMARY };
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(context.found.queue_family);
        // SAFETY: the pool is this value's alone, and is destroyed with it.
        unsafe {
            let (pool, raw, bound) = (
                context.raw.create_command_pool(&info, None).of("vkCreateCommandPool")?,
                Default::default(),
                Default::default(),
            );
            let mut this = Self {
                context,
                memory,
                pool,
                raw,
                is_graph,
                count: 0,
                bound,
                pages: Vec::new(),
                used: 0,
                kept: Vec::new(),
            };
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .level(level)
                .command_buffer_count(1);
            this.raw = this.context.raw.allocate_command_buffers(&info).of("vkAllocateCommandBuffers")?[0];
            Ok(this)
        }
    }

    pub fn begin(&mut self) -> Result<()> {
        let usage = if self.is_graph {
            vk::CommandBufferUsageFlags::SIMULTANEOUS_USE
        } else {
            vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT
        };
        let inherited = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default().flags(usage).inheritance_info(&inherited);
        // SAFETY: the list is new, or has run and been cleared.
        unsafe {
            self.context
                .raw
                .reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())
                .of("vkResetCommandPool")?;
            self.context.raw.begin_command_buffer(self.raw, &info).of("vkBeginCommandBuffer")
        }
    }

    pub fn end(&mut self) -> Result<()> {
        if !self.is_graph {
            self.barrier(
                vk::PipelineStageFlags::HOST,
                vk::AccessFlags::HOST_READ | vk::AccessFlags::HOST_WRITE,
            );
        }
        // SAFETY: it has been begun.
        unsafe { self.context.raw.end_command_buffer(self.raw) }.of("vkEndCommandBuffer")
    }

    /// Lets go of what its commands needed. They are over.
    pub fn clear(&mut self) {
        self.pages.drain(..).for_each(|page| self.memory.free(std::ptr::with_exposed_provenance_mut(page)));
        (self.count, self.bound, self.kept) = (0, vk::Pipeline::null(), Vec::new());
    }

    /// Holds `later` back until all earlier work of the queue is over, and shows it what that work wrote.
    #[inline]
    fn barrier(&mut self, later: vk::PipelineStageFlags, access: vk::AccessFlags) {
        let earlier = vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(access);
        // SAFETY: it has been begun.
        unsafe {
            self.context.raw.cmd_pipeline_barrier(
                self.raw,
                earlier,
                later,
                vk::DependencyFlags::empty(),
                &[barrier],
                &[],
                &[],
            )
        }
    }

    /// Starts a command in this stage.
    #[inline]
    fn next(&mut self, stage: vk::PipelineStageFlags) {
        self.count += 1;
        self.barrier(stage, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
    }

    /// Pinned memory that lasts as long as the commands, with its address on the host.
    fn room(&mut self, bytes: usize) -> Result<(*mut u8, Spot)> {
        if self.pages.is_empty() || self.used + bytes > PAGE_BYTES {
            // A graph may be dropped without ever running, so it cannot keep chunks for the work before it.
            let page = self.memory.allocate(Side::Host, PAGE_BYTES, None::<fn(Vec<Chunk>)>)?;
            self.pages.push(page.expose_provenance());
            self.used = 0;
        }
        let start = std::ptr::with_exposed_provenance_mut(self.pages[self.pages.len() - 1] + self.used);
        self.used += bytes.next_multiple_of(16);
        Ok((start, self.spot(start)))
    }

    fn spot(&self, address: *const u8) -> Spot {
        self.memory.find(address).expect("this driver allocated it")
    }

    /// # Safety
    ///
    /// The contract of `Driver::run` holds, and both sides of a copy are this driver's.
    #[inline]
    pub unsafe fn add(&mut self, op: Op) -> Result<()> {
        match op {
            Op::Launch { kernel, geometry, args } => {
                let Code::Vulkan(own) = &kernel.function.code else { unreachable!("this driver loaded it") };
                let (memory, pipeline) = (Arc::as_ptr(&self.memory), own.pipeline(geometry)?);
                // SAFETY: this list keeps the memory's pool alive, and the rest is passed on from the caller.
                unsafe {
                    let room = |bytes| self.room(bytes).map(|(start, spot)| (start, spot.address));
                    let mut direct = own.packer.pack(
                        kernel,
                        geometry.grid[0],
                        args,
                        |pointer| (*memory).on_device(pointer),
                        room,
                    )?;
                    self.next(vk::PipelineStageFlags::COMPUTE_SHADER);
                    let (raw, most, [width, height, depth]) =
                        (&self.context.raw, self.context.found.most_blocks, geometry.grid);
                    if std::mem::replace(&mut self.bound, pipeline) != pipeline {
                        raw.cmd_bind_pipeline(self.raw, vk::PipelineBindPoint::COMPUTE, pipeline);
                    }
                    for first in (0..width).step_by(most as usize) {
                        direct.set_first_block(first);
                        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, direct.as_ptr().cast());
                        (raw.fp_v1_0().cmd_push_constants)(
                            self.raw,
                            own.layout(),
                            stage,
                            0,
                            DIRECT_BYTES as u32,
                            bytes,
                        );
                        raw.cmd_dispatch(self.raw, most.min(width - first), height, depth);
                    }
                }
            }
            Op::Copy { to, from, bytes } => {
                self.next(vk::PipelineStageFlags::TRANSFER);
                self.copy(self.spot(to), self.spot(from), bytes as u64);
            }
            Op::Set { to, word, width, count } => {
                let word =
                    [word % 0x100 * 0x0101_0101, word % 0x1_0000 * 0x1_0001, word][width.ilog2() as usize];
                self.fill(self.spot(to), word, (width * count) as u64)?;
            }
        }
        Ok(())
    }

    fn copy(&self, to: Spot, from: Spot, size: u64) {
        let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
        // SAFETY: the callers keep within both buffers, and the sides do not overlap.
        unsafe { self.context.raw.cmd_copy_buffer(self.raw, from.buffer, to.buffer, &[region]) }
    }

    /// Vulkan fills only whole words, so the bytes before and after those are copied.
    fn fill(&mut self, to: Spot, word: u32, bytes: u64) -> Result<()> {
        let head = (to.offset.next_multiple_of(4) - to.offset).min(bytes);
        let middle = (bytes - head) / 4 * 4;
        self.next(vk::PipelineStageFlags::TRANSFER);
        if middle > 0 {
            // SAFETY: the words lie within the bytes that the caller names.
            unsafe { self.context.raw.cmd_fill_buffer(self.raw, to.buffer, to.offset + head, middle, word) };
        }
        for (offset, size) in
            [(0, head), (head + middle, bytes - head - middle)].into_iter().filter(|(_, size)| *size > 0)
        {
            let (start, from) = self.room(4)?;
            // SAFETY: there is room for a word, which is aligned.
            unsafe { start.cast::<u32>().write(word) };
            self.copy(to.after(offset), from, size);
        }
        Ok(())
    }

    pub fn stamp(&mut self, time: Arc<Timestamp>) {
        self.count += 1;
        // SAFETY: it has been begun, and keeps the timestamp.
        unsafe { time.record(self.raw) };
        self.kept.push(time);
    }

    /// # Safety
    ///
    /// The contract of `Driver::run` holds for each of the graph's commands.
    pub unsafe fn replay(&mut self, graph: Arc<Self>) {
        // SAFETY: the graph has been ended, and this list keeps it.
        unsafe { self.context.raw.cmd_execute_commands(self.raw, &[graph.raw]) };
        (self.count, self.bound) = (self.count + graph.count, vk::Pipeline::null());
        self.kept.push(graph);
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // SAFETY: a list is dropped only when it does not run.
        unsafe { self.context.raw.destroy_command_pool(self.pool, None) };
        self.clear();
    }
}
