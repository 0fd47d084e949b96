//! The CPU, which gets an object file that is linked into the program.
//!
//! A kernel is written for one thread. This target makes it a function for a *gang* of threads that move in step, and
//! adds the loops that run all the gangs of a block. A gang is a single thread, or the lanes of a vector. At a barrier
//! the gang's function returns, and its next call goes on from there. Such a place is a *cut*.
//!
//! | Module | Its job |
//! |---|---|
//! | `library`, `operations` | Define what the device library asks for. |
//! | `prepare` | Brings each kernel into the one function and the plain form that the rest expects. |
//! | `plan`, `cost` | Chooses the gangs' size, or says why a kernel cannot use vectors. |
//! | `gang` | Writes the function of a gang. |
//! | `block` | Writes the loops over the gangs of a block. |
//! | `variants` | Writes each kernel for each set of instructions, and the table in which the driver finds them. |

/// Adds an instruction that has a result, and gives the result's name.
macro_rules! value {
    ($code:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $code.value(text)
    }};
}

/// Adds any other instructions.
macro_rules! effect {
    ($code:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $code.push(text)
    }};
}

mod block;
mod code;
mod cost;
mod gang;
mod library;
mod operations;
mod plan;
mod prepare;
mod variants;
mod versions;

use std::any::Any;

use warpsmith_image::Sm;
use warpsmith_image::cpu::undefined_symbols;

use crate::llvm::{self, CodeOptions, Machine, Module};
use crate::pipeline::{Pass, Phase};
use crate::prelude::Prelude;
use crate::target::{Passes, Target, Tuning};
use crate::unit::{Kernel, Unit};
use crate::{CpuArch, Effort, ErrorKind, Result};

const OWN_PASSES: &[(Phase, Pass)] = &[
    (Phase::Read, Pass::on_unit("cpu-library", library::define)),
    (Phase::Link, Pass::on_unit("cpu-hints", prepare::add_hints)),
    (Phase::Finish, Pass::on_unit("cpu-inline", prepare::inline)),
    (Phase::Finish, Pass::on_unit("cpu-leave-out", prepare::leave_out)),
    (Phase::Finish, Pass::on_unit("cpu-plain-form", prepare::make_plain)),
    (Phase::Finish, Pass::on_unit("cpu-version-loops", versions::add)),
    (Phase::Finish, Pass::on_unit("cpu-gangs", variants::write)),
    (Phase::Finish, Pass::on_unit("cpu-optimise", variants::optimise)),
];

/// The CPU never fuses, catches a stack overflow in its driver, knows which kernel runs, and has its own loops over
/// blocks. What it cannot run is left to the host's compile.
const NEVER: &[&str] = &[
    "allow-fusing",
    "restrict-fusing",
    "confirm-unrolling",
    "guard-stack",
    "size-stack",
    "name-kernels",
    "refuse-undefined",
    "lift-lines",
    "find-needs",
    "add-deep-entries",
];
/// A gang tests all its threads' indices in one comparison, which joined checks would prevent.
const FOR_GPUS: &[&str] = &[
    "merge-searches",
    "merge-back-edges",
    "guard-roots",
    "settle-marks",
    "count-pointer-loops",
    "flatten-choices",
    "narrow-indices",
    "multiply-for-division",
    "thread-jumps",
    "request-unrolling-again",
    "optimise-again",
    "flatten-checks",
    "unroll-loops",
    "join-checks",
    "restore-checks",
    "keep-rolled",
    "unroll-ahead",
    "promote-arrays",
    "expand-comparisons",
    "whole-warps",
    "expand-copies",
    "lift-checks",
    "load-before-loops",
    "load-whole-elements",
    "load-above-checks",
    "load-above-stores",
    "plain-accesses",
    "raise-alignment",
];
const FOR_SPEED: &[&str] = &[
    "cpu-hints",
    "bit-selects",
    "request-unrolling",
    "optimise",
    "resolve-steps",
    "count-inclusive-ranges",
    "add-fast-entries",
];

pub fn passes(effort: Effort) -> Passes {
    let left_out: &[_] = match effort {
        Effort::Quick => &[NEVER, FOR_GPUS, FOR_SPEED],
        Effort::Fast => &[NEVER, FOR_GPUS],
        Effort::AsForGpu => &[NEVER],
    };
    Passes { own: OWN_PASSES, left_out }
}

/// The routines that the back ends call, all of which a Rust program has.
const ROUTINES: &str = "memcpy memmove memset memcmp bcmp fma fmaf floor floorf ceil ceilf trunc truncf rint rintf \
    round roundf fmin fminf fmax fmaxf __divti3 __udivti3 __modti3 __umodti3 __muloti4 __powisf2 __powidf2 \
    __extendhfsf2 __truncsfhf2 __truncdfhf2 _GLOBAL_OFFSET_TABLE_";

pub struct Cpu {
    arch: CpuArch,
    effort: Effort,
    /// How the names start that the object exports.
    symbol: String,
    /// The shared passes see the module as rustc made it for a GPU, so they cannot use the CPU's own back end.
    for_shared_passes: Machine,
    own: Machine,
}

impl Cpu {
    pub fn new(arch: CpuArch, effort: Effort, symbol: String) -> Result<Self> {
        let (back_end, triple, processor) = match arch {
            CpuArch::X86_64 => ("X86", "x86_64-unknown-linux-gnu", "x86-64"),
            CpuArch::Aarch64 => ("AArch64", "aarch64-unknown-linux-gnu", "generic"),
        };
        llvm::start_back_end(back_end)?;
        // A call that is left runs once for each lane, so this inlines as much as a GPU's back end does.
        if effort != Effort::Quick {
            llvm::set_options(&[c"-inlinehint-threshold=2750"]);
        }
        let options = CodeOptions { optimises: effort != Effort::Quick, is_movable: true };
        let for_shared_passes = match effort {
            Effort::AsForGpu => super::nvptx::machine(Sm::new(8, 0))?,
            Effort::Quick | Effort::Fast => Machine::NEUTRAL,
        };
        Ok(Self {
            arch,
            effort,
            symbol,
            for_shared_passes,
            own: Machine::with(triple, processor, "", options)?,
        })
    }

    fn of<'t>(unit: &Unit<'t>) -> &'t Self {
        (unit.target as &dyn Any).downcast_ref().expect("only this target has these passes")
    }
}

impl Target for Cpu {
    fn has_teams(&self) -> bool {
        false
    }

    fn machine(&self) -> &Machine {
        &self.for_shared_passes
    }

    fn passes(&self) -> Passes {
        passes(self.effort)
    }

    fn provides(&self, _: Sm) -> bool {
        false
    }

    fn warp_size(&self) -> usize {
        plan::WARP as usize
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            unrolls_streams: true,
            coarsens: false,
            has_spare_entries: false,
            has_vectors: true,
            stack_scale: 1,
            either: "%any = select i1 %earlier, i1 true, i1 %later",
        }
    }

    fn prefix_of_parts(&self) -> Option<&str> {
        Some(&self.symbol)
    }

    fn define_operations(&self, prelude: &mut Prelude) {
        operations::define_early(prelude);
    }

    fn emit(&self, module: Module, _: &[Kernel]) -> Result<Vec<u8>> {
        let object = self.own.emit_object(module)?;
        let needed =
            undefined_symbols(&object).ok_or_else(|| ErrorKind::Bug.because("its object is garbled"))?;
        match needed
            .iter()
            .find(|name| !name.starts_with(&self.symbol) && !ROUTINES.split(' ').any(|known| known == **name))
        {
            Some(name) => {
                Err(ErrorKind::Refused.because(format!("its code needs `{name}`, which a program may lack")))
            }
            None => Ok(object),
        }
    }
}
