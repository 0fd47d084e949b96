//! Runs a launch on the CPU under the checker.

use warpsmith_cpu::{Check, CpuEntry, CpuLaunch, Fault, Memory, Sharing, Unwritten};
use warpsmith_device::__private::{HostMap, RawArg};
use warpsmith_image::{ParamKind, Signature};

use super::cpu;
use crate::Result;
use crate::check::{self, Options};
use crate::definition::{Definition, SharedArray};
use crate::launch::Geometry;

/// A Rust kernel, loaded for the checker.
pub(super) struct Checked {
    pub definition: &'static Definition,
    pub entry: CpuEntry,
    pub options: Options,
    /// Whether nobody can tell if a launch is undone and run again.
    pub may_repeat: bool,
}

impl Checked {
    /// # Safety
    ///
    /// `kernel` is the definition's signature, the grid is not empty, and the rest is validated.
    pub unsafe fn launch(
        &self,
        kernel: &Signature,
        geometry: Geometry,
        args: &[RawArg],
        unwritten: &Unwritten,
    ) -> Result<()> {
        let Self { definition, entry, options, may_repeat } = *self;
        let (mut memories, mut args) = (memories(definition, kernel, args), args.to_vec());
        // SAFETY: passed on from the caller.
        unsafe { add_mapped_buffers(definition, kernel, &mut args, &mut memories) };
        let ((names, memories), args): ((Vec<_>, Vec<_>), _) = (memories.into_iter().unzip(), &args[..]);
        let Options { seed, warp_size, patience } = options;
        let check = Check { seed, warp_size: warp_size as u32, patience, memories: &memories, may_repeat };
        let Geometry { grid, block, shared_bytes } = geometry;
        // SAFETY: the memories are those of the arguments, and the rest is passed on from the caller.
        let outcome = unsafe { check.run(&CpuLaunch { entry, args, grid, block, shared_bytes }, unwritten) };
        outcome.map_err(|failure| match failure.fault {
            Fault::Found(finding) => {
                let memory =
                    |number: usize| (names[number].into(), memories[number].sharing == Sharing::Block);
                check::explain(&finding, &kernel.name, geometry, options, memory)
            }
            _ => cpu::explain(failure, kernel),
        })
    }
}

/// Notes that a kernel may write all that its raw pointers and its tiles lead to, because nothing watches those.
pub(super) fn note_pointers(kernel: &Signature, args: &[RawArg], unwritten: &Unwritten) {
    let pointers = kernel.params.iter().zip(args).filter(|(param, _)| param.kind == ParamKind::PointerMut);
    pointers.for_each(|(_, arg)| unwritten.remove(arg.start, arg.len));
    let results = kernel
        .params
        .iter()
        .zip(args)
        .filter(|(param, _)| param.kind == ParamKind::SliceMut && kernel.has_tiles());
    results.for_each(|(param, arg)| unwritten.remove(arg.start, arg.len * param.size));
}

/// Adds the buffer of each writable tensor map, as an argument after the kernel's own and as a memory like a `Global`.
///
/// # Safety
///
/// `args` were validated against `kernel`, which is the definition's signature.
unsafe fn add_mapped_buffers<'a>(
    definition: &Definition,
    kernel: &'a Signature,
    args: &mut Vec<RawArg>,
    memories: &mut Vec<(&'a str, Memory)>,
) {
    for (place, _) in definition.params().iter().enumerate().filter(|(_, param)| param.is_tensor_map) {
        // SAFETY: a launch takes only the maps of its own backend, and those of the CPU hold this.
        let HostMap { address, len, element_bytes: size, is_writable, .. } =
            unsafe { HostMap::decode(args[place].start) };
        if is_writable != 0 {
            let memory = Memory { sharing: Sharing::Launch, place: args.len(), size, len };
            memories.push((&kernel.params[place].name, memory));
            args.push(RawArg { start: std::ptr::with_exposed_provenance_mut(address), len, width: 0 });
        }
    }
}

/// The buffers and the shared arrays of a launch, by name.
fn memories<'a>(
    definition: &'a Definition,
    kernel: &'a Signature,
    args: &[RawArg],
) -> Vec<(&'a str, Memory)> {
    let params = || kernel.params.iter().zip(args);
    let mut memories = Vec::from_iter(params().enumerate().filter_map(|(place, (param, arg))| {
        let (sharing, len) = match param.kind {
            ParamKind::Slice => (Sharing::ReadOnly, arg.len),
            ParamKind::SliceMut if definition.params()[place].is_global => (Sharing::Launch, arg.len),
            ParamKind::SliceMut => (Sharing::Thread, arg.len),
            ParamKind::RowsMut => (Sharing::Thread, arg.len * arg.width),
            _ => return None,
        };
        Some((&*param.name, Memory { sharing, place, size: param.size, len }))
    }));
    memories.extend(definition.shared_arrays().iter().map(
        |&SharedArray { ref name, place, size, count }| {
            let slice =
                params().find(|(param, _)| param.kind == ParamKind::SharedSlice && param.name == *name);
            (
                &**name,
                Memory { sharing: Sharing::Block, place, size, len: slice.map_or(count, |(_, arg)| arg.len) },
            )
        },
    ));
    memories
}
