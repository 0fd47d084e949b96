//! The checker as a device: the CPU's memory, with launches that are watched.

use std::sync::MutexGuard;

use warpsmith_device::__private::{Check, CpuEntry, CpuLaunch, Fault, Memory, RawArg};
use warpsmith_image::{ParamKind, Signature};

use super::cpu::{self, Cpu};
use super::{Code, Driver, Function};
use crate::check::{self, Options};
use crate::definition::Definition;
use crate::launch::Geometry;
use crate::{Module, Result};

pub(crate) struct Checker {
    cpu: Cpu,
    options: Options,
    name: String,
}

impl Checker {
    pub fn new(options: Options) -> Result<Self, String> {
        if !matches!(options.warp_size, 32 | 64) {
            return Err(format!("a warp has 32 or 64 lanes, not {}", options.warp_size));
        }
        Ok(Self { cpu: Cpu::new(), options, name: format!("CPU ({options})") })
    }
}

impl Driver for Checker {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_gpu(&self) -> bool {
        false
    }

    fn allocate(&self, bytes: usize, zeroed: bool) -> Result<*mut u8> {
        self.cpu.allocate(bytes, zeroed)
    }

    unsafe fn free(&self, address: *mut u8, bytes: usize) {
        // SAFETY: passed on from the caller.
        unsafe { self.cpu.free(address, bytes) }
    }

    unsafe fn write(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.cpu.write(to, from, bytes) }
    }

    unsafe fn read(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.cpu.read(from, to, bytes) }
    }

    fn load(&self, module: &'static Module, kernel: &Signature, cpu: Option<CpuEntry>) -> Result<Function> {
        self.cpu.load(module, kernel, cpu)
    }

    fn load_rust(&self, definition: &'static Definition, kernel: &Signature) -> Result<Function> {
        Ok(Function { code: Code::Checked(definition), ..self.cpu.load_rust(definition, kernel)? })
    }

    fn variable(&self, module: &'static Module, symbol: &str) -> Result<(*mut u8, usize)> {
        self.cpu.variable(module, symbol)
    }

    fn hold_variables(&self) -> Option<MutexGuard<'_, ()>> {
        self.cpu.hold_variables()
    }

    unsafe fn launch(
        &self,
        function: &Function,
        kernel: &Signature,
        geometry: Geometry,
        args: &[RawArg],
    ) -> Result<()> {
        let Code::Checked(definition) = function.code else {
            // SAFETY: `load` left this C++ kernel to the CPU driver, and the rest is passed on from the caller.
            return unsafe { self.cpu.launch(function, kernel, geometry, args) };
        };
        let (names, memories): (Vec<_>, Vec<_>) = memories(definition, kernel, args).into_iter().unzip();
        let Options { seed, warp_size, patience } = self.options;
        let check = Check { seed, warp_size: warp_size as u32, patience, memories: &memories };
        let Geometry { grid, block, shared_bytes } = geometry;
        // SAFETY: passed on from the caller.
        let outcome =
            unsafe { check.run(&CpuLaunch { entry: definition.cpu, args, grid, block, shared_bytes }) };
        outcome.map_err(|failure| match failure.fault {
            Fault::Found(finding) => {
                let memory = |number: usize| (names[number].into(), memories[number].is_shared);
                check::explain(&finding, &kernel.name, geometry, self.options, memory)
            }
            _ => cpu::explain(failure, kernel),
        })
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

/// What the threads of a launch may share, by name.
fn memories<'a>(definition: &Definition, kernel: &'a Signature, args: &[RawArg]) -> Vec<(&'a str, Memory)> {
    let of_kind = |kind| kernel.params.iter().zip(args).filter(move |(param, _)| param.kind == kind);
    let globals =
        of_kind(ParamKind::SliceMut).filter(|(param, _)| definition.globals.contains(&&*param.name));
    let mut memories = Vec::from_iter(globals.map(|(param, arg)| {
        (&*param.name, Memory { is_shared: false, start: arg.start.addr(), size: param.size, len: arg.len })
    }));
    memories.extend(definition.shared_arrays.iter().map(|&(name, start, size, count)| {
        let slice = of_kind(ParamKind::SharedSlice).find(|(param, _)| param.name == name);
        (name, Memory { is_shared: true, start, size, len: slice.map_or(count, |(_, arg)| arg.len) })
    }));
    memories
}
