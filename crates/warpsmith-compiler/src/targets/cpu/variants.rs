//! Writes the variants of each kernel, and the table in which the driver finds them.
//!
//! Every kernel gets gangs of one thread with the instructions that all processors have. A build for speed adds vectors for
//! each newer set of instructions, or else gangs of one thread that use the first of those sets. A fast entry gets only
//! those, and its checked entry then does without the newest set.
//!
//! ```text
//! before:  fn scale(x) { x[thread_idx.x] *= 2 }
//! after:   fn scale.baseline(worker) { for block, for t in 0..width { x[t] *= 2 } }
//!          fn scale.avx2(worker) { for block, for t in (0..width).step_by(16) { x[t..t + 16] *= 2 } }
//! ```

use std::collections::HashSet;

use warpsmith_image::cpu::Level;

use super::block::{Block, Form};
use super::gang::Gang;
use super::plan::{self, Layout};
use super::{Cpu, operations};
use crate::analysis::calls::Calls;
use crate::analysis::uniformity::Uniformity;
use crate::llvm::{Function, Linkage, Module, Opcode};
use crate::ops::PREFIX;
use crate::prelude::Prelude;
use crate::unit::{Kernel, Unit};
use crate::{CpuArch, Effort, Result};

/// The fields of `cpu::Variant`.
const VARIANT: &str = "{i64, ptr, ptr, i64, i32, i32, i8, i8, i8, i8, i8}";

/// A kernel with more instructions gets no variant for AVX-512, which would add seconds to its build for little speed.
const MOST_FOR_AVX512: usize = 1000;

/// A set of instructions.
#[derive(Clone, Copy)]
pub struct Instructions {
    name: &'static str,
    level: Level,
    attributes: &'static str,
    /// The bytes of the smallest element that a load or a store can have under a mask.
    pub least_masked: usize,
}

const BASELINE: Instructions =
    Instructions { name: "baseline", level: Level::Baseline, attributes: "", least_masked: usize::MAX };
const NEON: Instructions = Instructions { name: "neon", level: Level::Vectors, ..BASELINE };
const AVX2: Instructions = Instructions {
    name: "avx2",
    level: Level::Vectors,
    attributes: r#""target-cpu"="x86-64-v3""#,
    least_masked: 4,
};
const AVX512: Instructions = Instructions {
    name: "avx512",
    level: Level::WideVectors,
    attributes: r#""target-cpu"="x86-64-v4" "prefer-vector-width"="512" "min-legal-vector-width"="512""#,
    least_masked: 1,
};

impl Instructions {
    /// Whether there are gathers and scatters under a mask, and conversions of 64-bit integers.
    pub fn are_rich(self) -> bool {
        self.level == Level::WideVectors
    }
}

/// The variants of one kernel, as they are written.
struct Variants<'a> {
    kernel: &'a Kernel,
    is_quick: bool,
    uses_shared_memory: bool,
    prints: bool,
    meets_grid: bool,
    text: &'a mut String,
    table: &'a mut Vec<String>,
}

impl Variants<'_> {
    fn add<'m>(
        &mut self,
        function: Function<'m>,
        set: Instructions,
        layout: Layout,
        lanes: Option<&Uniformity<'m>>,
    ) -> Form {
        let signature = &self.kernel.signature;
        let name = format!("{PREFIX}{}.{}", signature.entry, set.name);
        let waits = self.uses_shared_memory || function.instructions().any(|i| Gang::is_cut(i, layout));
        let gang = Gang::write(format!("@\"{name}.gang\""), function, layout, lanes, set, waits);
        let form = match waits {
            false => Form::Rows,
            true if self.is_quick || gang.regions > 2 * function.instructions().count() + 200 => {
                Form::General
            }
            true => Form::ThreadLoops,
        };
        let head =
            format!("define internal void @\"{name}\"(ptr %worker) nounwind uwtable {}", set.attributes);
        *self.text += &gang.text(set.attributes);
        *self.text += &Block { layout, gang: &gang, form }.write(&head, function, signature);

        let fast = if self.kernel.fast.is_some() {
            format!("@\"{PREFIX}{}.text\"", signature.entry)
        } else {
            "null".into()
        };
        // A row ends with its block if the next block's threads do not have the next numbers.
        let joins_rows = layout.joins_blocks && !plan::asks_for(function, &["ordinal"]);
        let flags = [layout.is_warp, joins_rows, waits, self.prints, self.meets_grid]
            .map(|flag| format!("i8 {}", u8::from(flag)));
        self.table.push(format!(
            "{VARIANT} {{i64 {}, ptr {fast}, ptr @\"{name}\", i64 {}, i32 {}, i32 {}, {}}}",
            signature.id().cast_signed(),
            gang.frame_bytes,
            set.level as u32,
            layout.lanes,
            flags.join(", ")
        ));
        form
    }

    /// Adds them all, and says how the fastest one runs.
    fn add_all(&mut self, module: &Module, arch: CpuArch) -> String {
        let (function, signature, shares_memory) =
            (self.kernel.function_in(module), &self.kernel.signature, self.uses_shared_memory);
        let single = Layout::single(function, signature.block, shares_memory);
        let (is_fast, has_fast) =
            (self.kernel.fast.is_some(), self.kernel.fast.is_none() && !signature.fast_entries.is_empty());
        let sets: &[_] = match arch {
            CpuArch::X86_64 if has_fast || function.instructions().count() > MOST_FOR_AVX512 => &[AVX2],
            CpuArch::X86_64 => &[AVX2, AVX512],
            CpuArch::Aarch64 => &[NEON],
        };
        let plan =
            if self.is_quick { Err("the build is not optimised") } else { plan::vectors(function, single) };
        let mut form = Form::Rows;
        if !is_fast || plan.is_err() && arch != CpuArch::X86_64 {
            form = self.add(function, BASELINE, single, None);
        }
        match &plan {
            Ok((layout, lanes)) => {
                sets.iter().for_each(|set| form = self.add(function, *set, *layout, Some(lanes)))
            }
            Err(_) if self.is_quick || has_fast || arch != CpuArch::X86_64 => {}
            Err(_) => form = self.add(function, AVX2, single, None),
        }
        for text in signature.fast_entries.iter().filter(|_| is_fast) {
            let (name, len) = (format!("{PREFIX}{}", signature.entry), text.len() + 1);
            *self.text += &format!(
                "@\"{name}.bytes\" = internal constant [{len} x i8] c\"{text}\\00\"
                 define internal ptr @\"{name}.text\"() {{ ret ptr @\"{name}.bytes\" }}\n"
            );
        }
        let turns = match form {
            Form::Rows if single.joins_blocks => "in rows that run through many blocks",
            Form::Rows => "row by row",
            Form::ThreadLoops => "in loops from barrier to barrier",
            Form::General => "in the general form",
        };
        match plan {
            Ok((layout, _)) => format!("runs vectors of {} threads, {turns}", layout.lanes),
            Err(why) => format!("runs one thread at a time, {turns}. It has no vectors, because {why}"),
        }
    }
}

pub fn write(unit: &mut Unit) -> Result {
    let (cpu, calls) = (Cpu::of(unit), Calls::of(&unit.module));
    let (mut text, mut table) = (unit.module.text(), Vec::new());
    for kernel in &unit.kernels {
        let reached = calls.below(&[kernel.function_in(&unit.module)]).functions;
        let reaches = |name: &str| reached.iter().any(|function| function.name() == name);
        let mut variants = Variants {
            kernel,
            is_quick: cpu.effort == Effort::Quick,
            uses_shared_memory: reaches("warpsmith.shared_memory"),
            prints: reaches(operations::PRINT),
            meets_grid: reaches(operations::AWAIT_GRID),
            text: &mut text,
            table: &mut table,
        };
        let note = variants.add_all(&unit.module, cpu.arch);
        // The fast entry is the one that usually runs.
        if kernel.fast.is_some() || kernel.signature.fast_entries.is_empty() {
            unit.notes.push((kernel.signature.name.to_string(), note));
        }
    }
    let (symbol, count, current) =
        (format!("{}_{}", cpu.symbol, unit.part), table.len(), operations::CURRENT);
    text += &format!(
        "{current} = global ptr null
         @warpsmith.variants = internal constant [{count} x {VARIANT}] [{}]
         define hidden ptr @{symbol}(ptr %current, ptr %count) nounwind {{
           store atomic ptr %current, ptr {current} monotonic, align 8
           store i64 {count}, ptr %count
           ret ptr @warpsmith.variants
         }}",
        table.join(",\n")
    );
    unit.module = Module::parse(&text)?;
    cpu.own.adopt(&unit.module);

    forget_purity(&unit.module);
    let declared = unit.module.functions().into_iter().filter(|function| function.is_declaration());
    let names = HashSet::from_iter(
        declared.filter_map(|function| Some(function.name().strip_prefix(PREFIX)?.into())),
    );
    let mut prelude = Prelude::of_only(names);
    operations::define_late(&mut prelude);
    unit.module.link(Module::parse(&prelude.into_text())?)?;
    for own in unit
        .module
        .defined_symbols()
        .filter(|own| !own.name().starts_with(&cpu.symbol) && !own.name().starts_with("llvm."))
    {
        own.set_linkage(Linkage::Internal);
    }
    for function in unit.module.definitions() {
        function.remove("noimplicitfloat");
        // A large frame then touches each of its pages in turn, and cannot step over the stack's guard.
        function.set_text("probe-stack", "inline-asm");
    }
    unit.module.verify()?;
    cpu.own.run_passes(&mut unit.module, "globaldce")
}

/// A thread's place was a constant so far, and is about to become a load from its worker. So a function that can
/// reach an operation no longer keeps to the memory that LLVM has found it to touch.
fn forget_purity(module: &Module) {
    let calls = Calls::of(module);
    let graph = calls.below(&module.functions());
    let mut readers = HashSet::new();
    for group in graph.groups() {
        let reads = |function: Function| {
            function.name().starts_with(PREFIX)
                || graph.callees(function).iter().any(|own| readers.contains(own))
        };
        if group.iter().copied().any(reads) {
            readers.extend(group);
        }
    }
    let calls = module.definitions().flat_map(Function::instructions).filter(|i| i.opcode() == Opcode::Call);
    let calls = Vec::from_iter(calls.filter(|call| call.callee().is_none_or(|own| readers.contains(&own))));
    for claim in ["memory", "speculatable"] {
        readers.iter().for_each(|function| function.remove(claim));
        calls.iter().for_each(|call| call.remove_from_call(claim));
    }
}

/// Inlines the gangs into their loops, and moves out of those loops what all gangs share.
///
/// ```text
/// before:  for t in 0..width { gang(t) }    fn gang(t) { i = block * width + t; .. }
/// after:   start = block * width; for t in 0..width { i = start + t; .. }
/// ```
pub fn optimise(unit: &mut Unit) -> Result {
    let cpu = Cpu::of(unit);
    let rest = match cpu.effort {
        Effort::Quick => "",
        Effort::Fast | Effort::AsForGpu => {
            ",function(sroa,early-cse,sccp,instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,\
             loop-mssa(licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg)"
        }
    };
    cpu.own
        .run_passes(&mut unit.module, &format!("function(mem2reg,simplifycfg),always-inline,globaldce{rest}"))
}
