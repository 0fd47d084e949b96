//! NVIDIA's GPUs, which get PTX.

mod operations;
mod overlap;
mod passes;
mod ptxas_faults;
mod warpgroups;

use std::collections::HashSet;

use warpsmith_image::ptx::Outline;
use warpsmith_image::{Sm, Suffix};

pub(super) use self::passes::prefer_narrow_integers;
use crate::llvm::{self, Machine, Module};
use crate::pipeline::{Pass, Phase};
use crate::prelude::Prelude;
use crate::target::{Passes, Target, Tuning};
use crate::unit::Kernel;
use crate::{ErrorKind, Result, parts};

const TRIPLE: &str = "nvptx64-nvidia-cuda";
const PREFIX_OF_PARTS: &str = "warpsmith";

pub const PASSES: Passes = Passes {
    own: &[
        (Phase::Read, Pass::on_unit("nvptx-entries", passes::describe_entries)),
        (Phase::Link, Pass::on_module("nvptx-align-tiles", passes::align_for_tiles)),
        (Phase::Link, Pass::on_unit("nvptx-wgmma", warpgroups::write)),
        (Phase::Link, Pass::on_unit("nvptx-narrow-integers", passes::prefer_narrow_integers)),
        (Phase::Tune, Pass::on_unit("nvptx-single-instructions", passes::keep_single_instructions)),
        (Phase::Finish, Pass::on_unit("nvptx-registers", passes::allow_registers)),
        (Phase::Finish, Pass::on_unit("nvptx-overlap", overlap::wait_first)),
        (Phase::Finish, Pass::on_module("nvptx-casts", passes::cast_natively)),
        (Phase::Finish, Pass::on_module("nvptx-square-roots", passes::hide_square_roots)),
    ],
    left_out: &[],
};

pub struct Nvptx {
    arch: Sm,
    machine: Machine,
}

impl Nvptx {
    pub fn new(arch: Sm) -> Result<Self> {
        Ok(Self { arch, machine: machine(arch)? })
    }
}

impl Target for Nvptx {
    fn machine(&self) -> &Machine {
        &self.machine
    }

    fn passes(&self) -> Passes {
        PASSES
    }

    fn provides(&self, needed: Sm) -> bool {
        self.arch.provides(needed)
    }

    fn warp_size(&self) -> usize {
        32
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            // ptxas unrolls nvcc's loops further by itself, but none that can panic.
            unrolls_streams: true,
            coarsens: true,
            has_spare_entries: true,
            has_vectors: false,
            stack_scale: 1,
            // The back end turns a plain `or` of two comparisons into a minimum, which is slower in 64 bits.
            either: r#"%frozen = freeze i1 %later
                %any = call i1 asm "or.pred $0, $1, $2;", "=b,b,b"(i1 %earlier, i1 %frozen) nounwind willreturn memory(none)"#,
        }
    }

    fn prefix_of_parts(&self) -> Option<&str> {
        Some(PREFIX_OF_PARTS)
    }

    fn define_operations(&self, prelude: &mut Prelude) {
        operations::define(prelude);
    }

    fn emit(&self, module: Module, kernels: &[Kernel]) -> Result<Vec<u8>> {
        let ptx = self.machine.emit_assembly(module)?;
        if let Some(line) = ptxas_faults::unknown_registers(&ptx) {
            let why = format!("Warpsmith does not know this LLVM's registers, `{line}`. Update Warpsmith");
            return Err(ErrorKind::Toolchain.because(why));
        }
        let ptx = raise_version(ptxas_faults::avoid(&ptx));
        check(&ptx, kernels).map(|()| ptx.into())
    }
}

/// A back end for `arch` with the lowest PTX version that can name it.
///
/// If LLVM does not know a plain `arch`, the newest older one stands in: its PTX runs there too.
pub(super) fn machine(arch: Sm) -> Result<Machine> {
    llvm::start_back_end("NVPTX")?;
    if let Some(version) = arch.lowest_ptx() {
        return Machine::new(TRIPLE, &arch.to_string(), &format!("+ptx{}{}", version.0, version.1));
    }
    // An LLVM that knows the processor picks the version itself. One that does not leaves its default.
    let machine = Machine::new(TRIPLE, &arch.to_string(), "")?;
    let empty = machine.emit_assembly(Module::parse(&format!("target triple = \"{TRIPLE}\""))?)?;
    if Outline::parse(&empty).is_ok_and(|outline| outline.target == arch && outline.version.0 >= 9) {
        return Ok(machine);
    }
    let older = (70..arch.major * 10 + arch.minor).rev().map(|number| Sm::new(number / 10, number % 10));
    match older.into_iter().find(|sm| sm.lowest_ptx().is_some()) {
        Some(older) if arch.suffix == Suffix::Plain => self::machine(older),
        _ => Err(ErrorKind::UnknownProcessor.because(format!(
            "this Rust toolchain's LLVM does not know {arch}. Update Rust, or ask for {}",
            Sm::new(arch.major, arch.minor)
        ))),
    }
}

/// Plain sm_80 gets PTX 7.0, and sm_89 and sm_90 get 7.8, which older drivers load. This raises that for code with an instruction which needs more.
fn raise_version(ptx: String) -> String {
    const FLOAT8: [&str; 2] = [".e4m3x2", ".e5m2x2"];
    const COPY_ENGINE: [&str; 7] = [
        ".tensormap",
        "cp.async.bulk",
        ".expect_tx",
        "fence.proxy.async",
        "fence.mbarrier_init",
        "arrive.relaxed",
        "shared::cluster.b64",
    ];
    let has = |words: &[&str]| words.iter().any(|word| ptx.contains(word));
    let version = match () {
        () if ptx.contains("\n.target sm_89") && has(&FLOAT8) => "8.1",
        () if has(&COPY_ENGINE) => "8.0",
        () if has(&[".parity"]) => return ptx.replacen(".version 7.0\n", ".version 7.1\n", 1),
        () => return ptx,
    };
    ptx.replacen(".version 7.8\n", &format!(".version {version}\n"), 1)
}

/// Makes one image of those of a module's parts, in the order of their numbers.
pub fn join(parts: &[String]) -> String {
    let (mut whole, mut declared) = (String::new(), HashSet::new());
    for line in parts.iter().flat_map(|part| part.split_inclusive('\n')) {
        let is_common = [".version", ".target", ".address_size", ".extern .shared"]
            .iter()
            .any(|own| line.starts_with(own));
        // The parts may differ in their versions, of which the first stands for all until it is raised below.
        let key = if line.starts_with(".version") { ".version" } else { line };
        // The first part defines what the others declare.
        if !line.starts_with(".extern .global") && (!is_common || declared.insert(key)) {
            whole += line;
        }
    }
    raise_version(whole)
}

fn check(ptx: &str, kernels: &[Kernel]) -> Result {
    let outline = Outline::parse(ptx)
        .map_err(|why| ErrorKind::Toolchain.because(format!("LLVM wrote unusable PTX: {why}")))?;
    outline
        .unresolved
        .iter()
        .find(|name| !parts::is_shared(PREFIX_OF_PARTS, name))
        .map_or(Ok(()), |name| Err(super::lacks_routine(name)))?;
    for Kernel { signature: kernel, .. } in kernels {
        let entry = outline.entries.iter().find(|entry| entry.name == kernel.entry);
        if !entry.is_some_and(|entry| entry.slots.iter().map(|s| s.size).eq(kernel.slots().map(|s| s.size))) {
            return Err(ErrorKind::Bug.because(format!("the PTX has {entry:?} for\n{kernel}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_version_rises_only_for_instructions_that_need_it() {
        for (target, instruction, version) in [
            ("sm_89", "cvt.rn.f16x2.e4m3x2", "8.1"),
            ("sm_90", "cvt.rn.f16x2.e4m3x2", "7.8"),
            ("sm_90", "prefetch.tensormap", "8.0"),
        ] {
            let ptx = super::raise_version(format!(".version 7.8\n.target {target}\n{instruction}"));
            assert!(ptx.starts_with(&format!(".version {version}\n")), "{ptx}");
        }
    }
}
