//! AMD's GPUs, which get a code object.

mod entries;
mod exits;
mod operations;
mod passes;

use std::path::PathBuf;
use std::process::Command;

use warpsmith_image::hsaco::CodeObject;
use warpsmith_image::{Gfx, Sm};

use crate::llvm::{self, Machine, Module};
use crate::passes::rounds;
use crate::pipeline::{Pass, Phase};
use crate::prelude::Prelude;
use crate::target::{Passes, Target, Tuning};
use crate::unit::Kernel;
use crate::{ErrorKind, Result, error};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

pub const PASSES: Passes = Passes {
    own: &[
        (Phase::Read, Pass::on_unit("amdgpu-entries", entries::add)),
        (Phase::Link, Pass::on_module("amdgpu-keep-reports", passes::keep_reports_as_calls)),
        (Phase::Specialise, Pass::on_unit("mark-pauses", rounds::pauses::mark)),
        (Phase::Specialise, Pass::on_unit("amdgpu-rounds", rounds::for_lockstep)),
        (Phase::Lower, Pass::on_module("amdgpu-scopes", passes::rename_scopes)),
        (Phase::Finish, Pass::on_module("amdgpu-square-roots", passes::hide_square_roots)),
        (Phase::Finish, Pass::on_unit("amdgpu-needs", passes::infer_needs)),
        (Phase::Finish, Pass::on_unit("amdgpu-exits", exits::take_at_once)),
    ],
    left_out: &[],
};

pub struct Amdgpu {
    arch: Gfx,
    machine: Machine,
    linker: PathBuf,
    /// Takes the linker's input and output.
    folder: PathBuf,
}

impl Amdgpu {
    /// A back end for exactly `arch`. No processor runs another's code, so none can stand in.
    pub fn new(arch: Gfx, linker: PathBuf, folder: PathBuf) -> Result<Self> {
        llvm::start_back_end("AMDGPU")?;
        // The back end would move arrays to the shared memory that a launch may ask for.
        llvm::set_options(&[c"-disable-promote-alloca-to-lds"]);
        let sign = |on| if on { '+' } else { '-' };
        let stated = [("sramecc", arch.sramecc), ("xnack", arch.xnack)].into_iter();
        let features = Vec::from_iter(stated.filter_map(|(name, on)| Some(format!("{}{name}", sign(on?)))));
        let machine = Machine::new(TRIPLE, &Gfx::new(arch.id).to_string(), &features.join(","))?;
        // LLVM only warns of a processor or a feature that it does not know, and then leaves it out of the target's name.
        let empty = machine.emit_assembly(Module::parse(&format!("target triple = \"{TRIPLE}\""))?)?;
        match empty.lines().find_map(|line| line.trim().strip_prefix(".amdgcn_target ")) {
            Some(name) if name.ends_with(&format!("-{arch}\"")) => Ok(Self { arch, machine, linker, folder }),
            Some(_) => Err(ErrorKind::UnknownProcessor.because(format!(
                "this Rust toolchain's LLVM has no back end for the processor {arch}. Check the name with `rocminfo`, \
                 or update Rust"
            ))),
            None => Err(ErrorKind::Toolchain
                .because("this LLVM does not name its AMD target as Warpsmith expects. Update Warpsmith")),
        }
    }

    fn link(&self, object: &[u8]) -> Result<Vec<u8>> {
        let (input, output, linker) =
            (self.folder.join("amdgpu.o"), self.folder.join("amdgpu.so"), self.linker.display());
        error::write(&input, object)?;
        let mut command = Command::new(&self.linker);
        command.args(["-flavor", "gnu", "-shared", "--threads=1", "-o"]).args([&output, &input]);
        let ended = command
            .output()
            .map_err(|error| ErrorKind::System.because(format!("cannot run {linker}: {error}")))?;
        match ended.status.success() {
            true => error::read(&output),
            false => Err(ErrorKind::Toolchain
                .because(format!("{linker} failed:\n{}", String::from_utf8_lossy(&ended.stderr)))),
        }
    }

    fn check(&self, bytes: &[u8], kernels: &[Kernel]) -> Result {
        let code = CodeObject::parse(bytes)
            .ok_or_else(|| ErrorKind::Toolchain.because("LLVM wrote an unusable code object"))?;
        code.undefined.first().map_or(Ok(()), |name| Err(super::lacks_routine(name)))?;
        if code.target != self.arch {
            return Err(ErrorKind::Bug
                .because(format!("the code for {} says that it is for {}", self.arch, code.target)));
        }
        for Kernel { signature: kernel, .. } in kernels {
            let found = code.kernels.iter().find(|found| found.name == kernel.entry);
            if !found.is_some_and(|k| {
                k.takes(kernel) && (k.block, k.wave_size) == (entries::block(kernel), self.warp_size())
            }) {
                return Err(ErrorKind::Bug.because(format!("the code object has {found:?} for\n{kernel}")));
            }
        }
        Ok(())
    }
}

impl Target for Amdgpu {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn passes(&self) -> Passes {
        PASSES
    }

    fn provides(&self, _: Sm) -> bool {
        false
    }

    fn warp_size(&self) -> usize {
        self.arch.wave_size()
    }

    /// Every value lies in constant memory, where [`entries`] takes its address.
    fn most_direct_bytes(&self) -> usize {
        0
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            unrolls_streams: false,
            coarsens: false,
            has_spare_entries: true,
            has_vectors: false,
            stack_scale: 2,
            either: "%any = select i1 %earlier, i1 true, i1 %later",
        }
    }

    fn prefix_of_parts(&self) -> Option<&str> {
        None
    }

    fn define_operations(&self, prelude: &mut Prelude) {
        operations::define(prelude, self.warp_size());
    }

    fn emit(&self, module: Module, kernels: &[Kernel]) -> Result<Vec<u8>> {
        module.defined_symbols().filter(|symbol| !symbol.is_local()).for_each(|symbol| symbol.protect());
        let bytes = self.link(&self.machine.emit_object(module)?)?;
        self.check(&bytes, kernels).map(|()| bytes)
    }
}
