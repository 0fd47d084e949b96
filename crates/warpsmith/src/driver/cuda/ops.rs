//! Gives operations to a stream or to a graph.

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use warpsmith_device::__private::RawArg;
use warpsmith_drivers::cuda::OverlapApi;

use super::api::cu;
use super::context::{Context, address};
use super::sys::*;
use super::{cooperative, module};
use crate::driver::chain::Chain;
use crate::driver::{Handle, Op};
use crate::kernel::Loaded;
use crate::launch::Geometry;
use crate::scratch::with_scratch;
use crate::{Error, Result};

/// # Safety
///
/// The context is current, and the contract of `Driver::run` holds.
#[inline]
pub(super) unsafe fn queue(context: &Context, stream: Handle, op: Op) -> Result<()> {
    let api = context.api;
    // SAFETY: passed on from the caller.
    unsafe {
        match op {
            Op::Launch { kernel, geometry, args } => {
                launch(context, stream, kernel, geometry, args).map_err(|error| refusal(error, kernel))
            }
            Op::Copy { to, from, bytes } => {
                cu!(api, cuMemcpyAsync(address(to), address(from), bytes, stream))
            }
            Op::Set { to, word, width, count } => match width {
                1 => cu!(api, cuMemsetD8Async(address(to), word as u8, count, stream)),
                2 => cu!(api, cuMemsetD16Async(address(to), word as u16, count, stream)),
                _ => cu!(api, cuMemsetD32Async(address(to), word, count, stream)),
            },
        }
    }
}

/// A Rust kernel gets whole words of 4 bytes, because an atomic of 8 or 16 bits works on the word around it.
#[inline]
fn shared_bytes(kernel: &Loaded, geometry: Geometry) -> usize {
    if kernel.definition.is_some() {
        geometry.shared_bytes.next_multiple_of(4)
    } else {
        geometry.shared_bytes
    }
}

/// # Safety
///
/// As for [`queue`].
#[inline]
unsafe fn launch(
    context: &Context,
    stream: Handle,
    kernel: &Loaded,
    geometry: Geometry,
    args: &[RawArg],
) -> Result<()> {
    let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], .. } = geometry;
    let shared_bytes = shared_bytes(kernel, geometry);
    let (f, shared) = (module::prepare(context, &kernel.function, shared_bytes)?, shared_bytes as u32);
    if cooperative::is_wanted(context, &kernel.function, geometry)? {
        // SAFETY: passed on from the caller. The driver copies the values at once.
        return with_scratch(kernel.slots.addresses(args), |list| unsafe {
            let list = list.as_mut_ptr();
            cu!(context.api, cuLaunchCooperativeKernel(f, gx, gy, gz, bx, by, bz, shared, stream, list))
        });
    }
    let mut packed = [MaybeUninit::uninit(); _];
    // SAFETY: passed on from the caller. The driver copies the values at once.
    unsafe {
        let call = |list, extra| match context.api.overlap.as_ref().filter(|_| kernel.overlaps) {
            None => cu!(context.api, cuLaunchKernel(f, gx, gy, gz, bx, by, bz, shared, stream, list, extra)),
            Some(overlap) => {
                let mut early = CUlaunchAttribute {
                    id: CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                    pad: 0,
                    value: [0; _],
                };
                early.value[0] = 1;
                let config = CUlaunchConfig {
                    gridDimX: geometry.grid,
                    blockDimX: geometry.block,
                    sharedMemBytes: shared,
                    hStream: stream,
                    attrs: &early,
                    numAttrs: 1,
                };
                cu!(context.api, overlap.cuLaunchKernelEx(&config, f, list, extra))
            }
        };
        // The driver takes packed values faster than a list of addresses.
        let Some(bytes) = kernel.slots.pack(args, &mut packed) else {
            return with_scratch(kernel.slots.addresses(args), |list| call(list.as_mut_ptr(), null_mut()));
        };
        let (start, size) = (address(&packed) as usize, address(&bytes) as usize);
        let mut extra = [
            CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT,
            start,
            CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT,
            size,
            CU_LAUNCH_PARAM_END_AS_INT,
        ];
        call(null_mut(), extra.as_mut_ptr().cast())
    }
}

#[cold]
fn refusal(error: Error, kernel: &Loaded) -> Error {
    error.during(format_args!("cannot launch `{}`", kernel.signature.name))
}

/// An executable graph in which each of `ops` follows the one before.
///
/// It is built node by node. Capturing a stream would fail whenever another thread waits for the whole context.
///
/// # Safety
///
/// The context is current, and the operations' memory and kernels are live.
pub(super) unsafe fn graph(context: &Context, mut ops: &mut dyn Iterator<Item = Op>) -> Result<Handle> {
    let (api, mut chain, mut executable) =
        (context.api, Chain { graph: Handle::NULL, last: None }, Handle::NULL);
    // SAFETY: passed on from the caller. An executable graph does not need the one that it is made from.
    unsafe {
        cu!(api, cuGraphCreate(&mut chain.graph, 0))?;
        let mut follows_overlap = false;
        let mut add = |op| {
            let overlaps = matches!(op, Op::Launch { kernel, .. } if kernel.overlaps);
            let is_early = std::mem::replace(&mut follows_overlap, overlaps) && overlaps;
            match api.overlap.as_ref().filter(|_| is_early) {
                Some(overlap) => chain.add_early(context, overlap, op),
                None => chain.add(context, op),
            }
        };
        let made = (&mut ops).try_for_each(&mut add).and_then(|()| {
            cu!(api, cuGraphInstantiate_v2(&mut executable, chain.graph, null_mut(), null_mut(), 0))
        });
        (api.cuGraphDestroy)(chain.graph);
        made.map(|()| executable)
    }
}

impl Chain {
    /// Adds a launch that may start as soon as the one before it allows.
    ///
    /// # Safety
    ///
    /// As for [`graph`], and both kernels overlap.
    unsafe fn add_early(&mut self, context: &Context, overlap: &OverlapApi, op: Op) -> Result<()> {
        let edge = CUgraphEdgeData {
            from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
            to_port: 0,
            r#type: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC,
            reserved: [0; _],
        };
        let before = self.last.take().expect("a launch came before");
        // SAFETY: passed on from the caller. Both nodes are in this graph.
        unsafe {
            self.add(context, op)?;
            let own = self.last.expect("it has just been added");
            cu!(context.api, overlap.cuGraphAddDependencies_v2(self.graph, &before, &own, &edge, 1))
        }
    }

    /// # Safety
    ///
    /// As for [`graph`].
    unsafe fn add(&mut self, context: &Context, op: Op) -> Result<()> {
        /// A node copies or sets rows, and the driver limits their pitch to 2 GiB.
        const ROW: usize = 1 << 30;
        let (api, ctx) = (context.api, context.handle);
        let rows = |bytes: usize| (0..bytes).step_by(ROW).map(move |at| (at as u64, ROW.min(bytes - at)));
        // SAFETY: passed on from the caller. The driver copies each description, and a launch's values.
        unsafe {
            match op {
                Op::Launch { kernel, geometry, args } => {
                    let shared_bytes = shared_bytes(kernel, geometry);
                    let func = module::prepare(context, &kernel.function, shared_bytes)?;
                    with_scratch(kernel.slots.addresses(args), |slots| {
                        let node = CUDA_KERNEL_NODE_PARAMS_v1 {
                            func,
                            gridDimX: geometry.grid,
                            blockDimX: geometry.block,
                            sharedMemBytes: shared_bytes as u32,
                            kernelParams: slots.as_mut_ptr(),
                            extra: null_mut(),
                        };
                        self.link(|new, graph, after, n| {
                            let is_cooperative = cooperative::is_wanted(context, &kernel.function, geometry)?;
                            cu!(api, cuGraphAddKernelNode(new, graph, after, n, &node))?;
                            if is_cooperative {
                                let which = CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE;
                                let value = CUkernelNodeAttrValue { cooperative: 1, rest: [0; _] };
                                cu!(api, cuGraphKernelNodeSetAttribute(*new, which, &value))?;
                            }
                            Ok(())
                        })
                    })
                    .map_err(|error| refusal(error, kernel))
                }
                Op::Copy { to, from, bytes } => rows(bytes).try_for_each(|(at, bytes)| {
                    let node = CUDA_MEMCPY3D {
                        srcMemoryType: CU_MEMORYTYPE_UNIFIED,
                        srcDevice: address(from) + at,
                        dstMemoryType: CU_MEMORYTYPE_UNIFIED,
                        dstDevice: address(to) + at,
                        WidthInBytes: bytes,
                        Height: 1,
                        Depth: 1,
                        ..Default::default()
                    };
                    self.link(|new, graph, after, n| {
                        cu!(api, cuGraphAddMemcpyNode(new, graph, after, n, &node, ctx))
                    })
                }),
                Op::Set { to, word, width, count } => rows(width * count).try_for_each(|(at, bytes)| {
                    let node = CUDA_MEMSET_NODE_PARAMS {
                        dst: address(to) + at,
                        pitch: 0,
                        value: word,
                        elementSize: width as u32,
                        width: bytes / width,
                        height: 1,
                    };
                    self.link(|new, graph, after, n| {
                        cu!(api, cuGraphAddMemsetNode(new, graph, after, n, &node, ctx))
                    })
                }),
            }
        }
    }
}
