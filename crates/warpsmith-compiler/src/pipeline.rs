//! The passes, in their order.
//!
//! `cargo warpsmith compile FILE --print-after PASS` shows the IR after any of them, and `tests/compiler/passes` has the
//! tests of each under its name.

use std::ffi::CStr;

use crate::llvm::Module;
use crate::passes::*;
use crate::target::Passes;
use crate::unit::Unit;
use crate::{ErrorKind, Goal, Result};

/// A stretch of the pipeline. The target's own passes of a phase follow the shared ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The module is as rustc left it, and alone.
    Read,
    /// It gets what it uses of the libraries. Nothing is inlined yet, so every function still has its name.
    Link,
    /// Rust's abstractions are undone, and LLVM optimises a first time.
    Simplify,
    /// The passes decide what each kernel needs at run time.
    Decide,
    /// Kernels get their fast entries.
    Specialise,
    /// The operations become the target's own instructions. Up to here, the IR says only what the source meant.
    Lower,
    /// LLVM optimises again, and the bounds checks are made cheap.
    Tune,
    /// Nothing moves any more. The last passes check the result, and measure it.
    Finish,
}

const PHASES: [(Phase, &[Pass]); 8] = [
    (
        Phase::Read,
        &[
            Pass::on_unit("refuse-pairing", pairing::refuse),
            Pass::on_unit("find-kernels", kernels::find),
            Pass::on_unit("spread-parameters", parameters::spread),
        ],
    ),
    (
        Phase::Link,
        &[
            Pass::on_module("exact-remainder", remainder::make_exact),
            Pass::on_module("clamp-message", panics::simplify_clamps),
            Pass::on_module("straighten-clamps", minima::straighten_clamps),
            Pass::on_unit("link-library", link::library),
            Pass::on_unit("replace-libm", libm::replace),
            Pass::on_unit("wide-casts", wide_casts::call_library),
            Pass::on_unit("export-kernels", link::export),
            Pass::on_unit("refuse-statics", validate::no_writable_statics),
            Pass::on_module("float-text", formatting::decide_floats),
        ],
    ),
    (
        Phase::Simplify,
        &[
            Pass::on_unit("describe-operations", operations::describe),
            Pass::on_module("small-formatting", formatting::keep_small),
            Pass::on_module("mark-convergent", convergence::mark),
            Pass::on_module("inline-panics", panics::inline_paths),
            Pass::on_unit("allow-fusing", fusion::allow),
            Pass::on_unit("describe-tiles", tiles::describe),
            Pass::on_unit("undo-abstractions", optimise::undo_abstractions),
            Pass::on_unit("contain-panics", tiles::panics::contain),
            Pass::on_unit("flatten-teams", tiles::flatten),
            Pass::on_unit("prove-agreement", tiles::prove),
            Pass::on_unit("has-arch", has_arch::answer),
            Pass::on_module("subnormals", subnormals::answer),
            Pass::on_module("bit-selects", bit_selects::protect),
            Pass::on_unit("request-unrolling", unroll::request),
            Pass::on_unit("block-shapes", block_shapes::apply),
            Pass::on_unit("share-reports", long_functions::share_reports),
            Pass::on_unit("merge-searches", reconvergence::merge_searches),
            Pass::on_unit("merge-back-edges", reconvergence::merge_back_edges),
            Pass::on_module("guard-roots", choices::keep_roots_guarded),
            Pass::on_unit("optimise", optimise::simplify),
            Pass::on_unit("settle-marks", reconvergence::settle_marks),
            Pass::on_unit("resolve-steps", minima::resolve_steps),
            Pass::on_unit("expand-comparisons", comparisons::expand),
            Pass::on_unit("count-inclusive-ranges", inclusive_ranges::count),
            Pass::on_unit("count-pointer-loops", pointer_loops::count),
            Pass::on_unit("flatten-choices", choices::flatten),
        ],
    ),
    (
        Phase::Decide,
        &[
            Pass::on_unit("block-shapes-again", block_shapes::apply),
            Pass::on_unit("can-panic", waits::answer_can_panic),
            Pass::on_unit("insert-polls", waits::insert_polls),
            Pass::on_unit("find-needs", needs::find),
        ],
    ),
    (
        Phase::Specialise,
        &[
            Pass::on_unit("add-fast-entries", fast::add_entries),
            Pass::on_unit("assume-usual", fast::usual::assume),
            Pass::on_unit("prove-checks", fast::proofs::remove_checks),
            Pass::on_unit("whole-warps", whole_warps::answer),
            Pass::on_unit("narrow-indices", fast::narrowing::narrow),
            Pass::on_unit("multiply-for-division", fast::division::multiply),
            Pass::on_unit("coarsen", fast::coarsening::choose_axes),
            Pass::on_unit("choose-fast-entries", fast::choose_entries),
            Pass::on_unit("load-before-loops", fast::elements::leave_loops),
            Pass::on_unit("add-deep-entries", fast::deep::add_entries),
            Pass::on_module("keep-rolled", rolled_loops::mark),
            Pass::on_unit("unroll-ahead", fast::unrolling::unroll),
        ],
    ),
    (Phase::Lower, &[Pass::on_unit("lower-operations", operations::lower)]),
    (
        Phase::Tune,
        &[
            Pass::on_unit("thread-jumps", optimise::thread_jumps),
            Pass::on_unit("promote-arrays", small_arrays::promote),
            Pass::on_unit("expand-copies", copies::expand),
            Pass::on_unit("request-unrolling-again", unroll::request),
            // Arrays that the first run's unrolling left with constant indices reach registers only in a second.
            Pass::on_unit("optimise-again", optimise::fully),
            Pass::on_unit("confirm-unrolling", unroll::confirm),
            Pass::on_module("restrict-fusing", fusion::restrict),
            Pass::on_unit("guard-stack", stack::guard),
            Pass::on_unit("name-kernels", panics::name_kernels),
            Pass::on_unit("flatten-checks", checks::flatten),
            Pass::on_unit("unroll-loops", checks::unroll),
            Pass::on_module("lift-checks", checks::lift),
            Pass::on_unit("load-above-checks", fast::loads::pass_checks),
            Pass::on_module("join-checks", checks::join),
            Pass::on_unit("load-above-stores", fast::loads::pass_stores),
            Pass::on_unit("load-whole-elements", fast::elements::join_loads),
            Pass::on_unit("jam-turns", fast::jamming::add_turns),
            Pass::on_unit("restore-checks", checks::restore),
            Pass::on_module("plain-accesses", plain_accesses::weaken),
            Pass::on_unit("raise-alignment", fast::alignment::raise),
        ],
    ),
    (
        Phase::Finish,
        &[
            Pass::on_unit("refuse-undefined", validate::all_defined),
            Pass::on_module("lift-lines", lines::lift),
            Pass::on_unit("size-stack", stack::size),
            Pass::on_unit("state-preconditions", fast::state_preconditions),
        ],
    ),
];

/// The last pass that sees the whole of a module which is split into [parts](crate::parts).
const BEFORE_THE_SPLIT: &str = "prove-agreement";

pub const LLVM_OPTIONS: &[&CStr] = &[
    // An array stays in registers only if every loop over it is unrolled, so a GPU wants far more of that than a CPU.
    c"-unroll-threshold=2000",
    c"-unroll-partial-threshold=200",
    c"-pragma-unroll-threshold=400000",
    // A back end unrolls short turns further. It starts the loads of those that are left over together, if they are no loop.
    c"-unroll-max-count=4",
    c"-unroll-remainder",
    // A loop with at most 16 turns would spend most of them among those that unrolling leaves over.
    c"-unroll-max-upperbound=17",
    // A callee's large array would otherwise be part of every frame of a recursion.
    c"-recursive-inline-max-stacksize=128",
    // LLVM heeds this list only if it has a name before the first pass runs, and a long function adds to it later.
    c"-opt-disable=no-such-pass",
    // With that list, LLVM 23 would print a line for every pass that it runs.
    c"-opt-bisect-verbose=false",
];

/// Leaves out the back ends' own passes that compare each address with every earlier one.
pub const LLVM_OPTIONS_FOR_LONG_FUNCTIONS: &[&CStr] = &[c"-opt-disable=slsr,nary-reassociate,gvn"];

/// One step of the pipeline.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    Module(fn(&Module)),
    Unit(fn(&mut Unit) -> Result),
}

impl Pass {
    /// A pass that needs only the IR, deletes nothing, and cannot fail.
    pub const fn on_module(name: &'static str, work: fn(&Module)) -> Self {
        Self { name, work: Work::Module(work) }
    }

    pub const fn on_unit(name: &'static str, work: fn(&mut Unit) -> Result) -> Self {
        Self { name, work: Work::Unit(work) }
    }

    fn run(self, unit: &mut Unit) -> Result {
        match self.work {
            Work::Module(work) => work(&unit.module),
            Work::Unit(work) => work(unit)?,
        }
        Ok(())
    }
}

/// The shared passes with those of a target.
pub fn passes(Passes { own, left_out }: Passes) -> impl Iterator<Item = Pass> {
    let all = PHASES.into_iter().flat_map(move |(phase, shared)| {
        shared.iter().copied().chain(own.iter().filter(move |(at, _)| *at == phase).map(|(_, pass)| *pass))
    });
    all.filter(move |pass| !left_out.iter().any(|names| names.contains(&pass.name)))
}

/// Runs the passes that `goal` needs.
pub fn run(unit: &mut Unit, goal: &Goal) -> Result {
    let all = Vec::from_iter(passes(unit.target.passes()));
    let place = |name: &str| {
        let place = all.iter().position(|pass| pass.name == name);
        place.ok_or_else(|| ErrorKind::Bug.because(format!("there is no pass `{name}`")))
    };
    let chosen = match goal {
        Goal::Image => all.clone(),
        Goal::ImageOrParts => all[..=place(BEFORE_THE_SPLIT)?].to_vec(),
        Goal::Part(_) => all[place(BEFORE_THE_SPLIT)? + 1..].to_vec(),
        Goal::IrAfter(last) => all[..=place(last)?].to_vec(),
        Goal::IrAfterOnly(names) => names.iter().map(|name| Ok(all[place(name)?])).collect::<Result<_>>()?,
    };
    chosen.into_iter().try_for_each(|pass| pass.run(unit))?;
    unit.module.verify()
}
