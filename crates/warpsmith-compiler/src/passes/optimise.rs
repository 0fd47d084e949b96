//! The passes that are LLVM's own.
//!
//! ```text
//! before:  loop { match range.next() { Some(i) => sum += i, None => break } }
//! after:   a counted loop, or none
//! ```

use super::{comparisons, subnormals, unroll};
use crate::Result;
use crate::llvm::Linkage;
use crate::unit::Unit;

/// Resolves the `Option`s that Rust's iterators pass around, without which many a simple loop has no known trip count.
///
/// That takes jump threading, which LLVM turns off for a GPU, so this runs with the costs of a CPU. It leaves convergent
/// calls alone all the same. Speculating here would turn the step of every `for` loop into a choice.
pub fn undo_abstractions(unit: &mut Unit) -> Result {
    unroll::prepare(&unit.module);
    subnormals::prepare(&unit.module);
    unit.run_neutral_llvm(
        "always-inline,globaldce,cgscc(inline,function-attrs,function(sroa,early-cse,simplifycfg<no-speculate-blocks>,\
         instcombine<no-verify-fixpoint>,jump-threading,simplifycfg<no-speculate-blocks>)),globaldce",
    )
}

pub fn thread_jumps(unit: &mut Unit) -> Result {
    unit.run_neutral_llvm("function(jump-threading)")
}

/// All but what makes loops harder to analyse, such as unrolling those whose number of turns is no constant.
pub fn simplify(unit: &mut Unit) -> Result {
    // A later pass reads the arguments of these routines, so they must keep their parameters.
    comparisons::set_linkage(&unit.module, Linkage::External);
    unit.run_llvm("thinlto-pre-link<O3>")?;
    comparisons::set_linkage(&unit.module, Linkage::Internal);
    Ok(())
}

pub fn fully(unit: &mut Unit) -> Result {
    unit.run_llvm("default<O3>")
}
