//! Gives a kernel a *fast entry*: a copy that is right only for the launches that meet its precondition.
//!
//! The passes here change only that copy. Each change rests on needs that the [range analysis](crate::analysis::ranges)
//! has found, and together those are the precondition. The launcher tests it, and takes the checked entry if it fails.
//!
//! ```text
//! before:  fn scale(x, y) { for i in 64-bit indices of this thread { if i >= x.len() { panic }  y[i] = 2 * x[i] } }
//! after:   the same, and
//!          fn scale$fast(x, y) { i = a 32-bit index; if i < y.len() { y[i] = 2 * x[i] } }
//!          for launches with a thread for each element of y, x.len() >= y.len(), and no length above 2^31 - 1
//! ```

pub mod alignment;
pub mod coarsening;
mod conversions;
pub mod copies;
pub mod deep;
pub mod division;
pub mod elements;
pub mod jamming;
pub mod loads;
pub mod narrowing;
pub mod proofs;
mod signed_sums;
mod slices;
pub mod unrolling;
pub mod usual;

use std::collections::{HashMap, HashSet};

use warpsmith_image::fast::SUFFIX;
use warpsmith_image::{ParamKind, Signature};

use super::kernels::MOST_PARAMETER_BYTES;
use crate::Result;
use crate::analysis::addresses::loads_from_buffer;
use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::{Launch, Purpose, Ranges};
use crate::llvm::{Function, Linkage, Module};
use crate::unit::{Kernel, Unit};

/// A longer kernel would take seconds more to compile.
const MOST_INSTRUCTIONS: usize = 8000;
/// A fast entry stays only if it saves one in this many instructions.
const LEAST_GAIN: usize = 30;
/// The launcher takes about a nanosecond for each term of a precondition.
const MOST_TERMS: usize = 500;

/// Tidies a copy for the next analysis, which wants one way into each loop and one way back.
const TIDY: &str = "sccp,adce,simplifycfg,loop(loop-rotate),instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce,loop-simplify";

/// What is known of a fast entry while it is being made.
#[derive(Clone, Default)]
pub struct Fast {
    pub launch: Launch,
    pub coarse_axis: Option<usize>,
    /// Whether it is the one for launches with few threads.
    pub is_deep: bool,
    /// Whether that one is for launches with long loops too.
    serves_long_loops: bool,
    /// Whether it is only for the launches that miss a bold entry.
    is_spare: bool,
    /// Roughly the instructions that it saves a thread, as [`weight`] counts them.
    saved: usize,
    notes: Notes,
}

#[derive(Clone, Default)]
struct Notes {
    /// Whether some of the proofs of its checks are doubtful.
    has_doubts: bool,
    remarks: Vec<String>,
}

impl Fast {
    /// The entry's signature without what the launcher adds, of which a precondition cannot speak.
    fn own_signature(&self, entry: &Signature) -> Signature {
        Signature {
            params: entry.params[..entry.params.len() - self.added_params()].to_vec().into(),
            ..entry.clone()
        }
    }

    /// The parameters that the launcher passes after the kernel's own.
    fn added_params(&self) -> usize {
        self.launch.passed_count() + self.coarse_axis.map_or(0, |_| 2)
    }
}

/// How often an instruction in so many loops is taken to run.
fn weight(depth: usize) -> usize {
    8usize.pow(depth.min(4) as u32)
}

/// Makes the copies.
pub fn add_entries(unit: &mut Unit) -> Result {
    let mut added = Vec::new();
    for kernel in &mut unit.kernels {
        let function = kernel.function_in(&unit.module);
        let obstacle = match () {
            () if kernel.signature.has_tiles() => "it works on tiles",
            () if !kernel.options.tensor_maps.is_empty() => "it takes a tensor map",
            () if function.instructions().count() > MOST_INSTRUCTIONS => "it is very long",
            () if Dominators::of(function).is_none() => "one of its loops has several entries",
            () => {
                added.push(copy_of(kernel, function, SUFFIX));
                continue;
            }
        };
        kernel.signature.remarks.push(format!("It has no fast entry, because {obstacle}"));
    }
    let (wrappers, kernels): (Vec<_>, Vec<_>) = added.into_iter().unzip();
    unit.kernels.extend(kernels);
    copies::inline_into(unit, &wrappers)
}

/// A fast entry that starts as this entry is, with the wrapper that makes its function.
fn copy_of(kernel: &Kernel, function: Function, suffix: &str) -> (copies::Wrapper, Kernel) {
    let mut copy = Kernel::new(kernel.options.clone(), kernel.signature.clone());
    copy.signature.entry = format!("{}{suffix}", copy.signature.entry).into();
    copy.fast = Some(kernel.fast.clone().unwrap_or_default());
    (copies::Wrapper::plain(function, &copy.signature.entry), copy)
}

/// Runs `work` on each chosen fast entry with a new analysis. `work` returns what it has saved.
fn analyse(
    unit: &mut Unit,
    purpose: Purpose,
    is_chosen: fn(&Fast) -> bool,
    work: impl for<'m> Fn(&'m Module, Function<'m>, &mut Ranges<'m, '_>, &mut Notes) -> usize,
) -> Result {
    for Kernel { signature, fast, .. } in &mut unit.kernels {
        let Some(fast) = fast.as_mut().filter(|own| is_chosen(own)) else { continue };
        unit.target.machine().run_passes_on(&mut unit.module, &signature.entry, TIDY)?;
        let function = unit.module.function(&signature.entry).expect("a kernel is external");
        if let Some(mut ranges) = Ranges::of(function, signature, &mut fast.launch, purpose) {
            fast.saved += work(&unit.module, function, &mut ranges, &mut fast.notes);
        }
    }
    Ok(())
}

/// Such loads gain from the later passes, whatever has been saved so far.
fn loads_in_a_loop(kernel: Function) -> bool {
    Dominators::of(kernel).is_some_and(|flow| {
        flow.order
            .iter()
            .any(|block| flow.depth(*block) > 0 && block.instructions().iter().any(loads_from_buffer))
    })
}

/// The symbol of the checked entry that this one is a copy of.
fn checked_symbol(fast: &Signature) -> String {
    fast.entry.split_once(SUFFIX).expect("it is a copy").0.into()
}

/// Drops the copies that do not pay, and gives the others the parameters that the launcher adds.
///
/// ```text
/// before:  fn kernel$fast(x) { .. passed(0) .. }
/// after:   fn kernel$fast(x, passed0) { .. passed0 .. }
/// ```
pub fn choose_entries(unit: &mut Unit) -> Result {
    let (mut wrappers, mut obstacles) = (Vec::new(), HashMap::new());
    for mut kernel in Vec::from_iter(unit.kernels.extract_if(.., |kernel| kernel.fast.is_some())) {
        let (function, fast) =
            (kernel.function_in(&unit.module), kernel.fast.as_ref().expect("it is a copy"));
        let entry = fast.launch.fast_entry(fast.coarse_axis);
        let cost = Dominators::of(function).map_or(usize::MAX, |flow| {
            let blocks = flow.order.iter().filter(|block| !flow.ends_thread(**block));
            blocks.map(|block| block.instructions().len() * weight(flow.depth(*block))).sum()
        });
        let terms =
            entry.conditions.iter().map(|own| own.terms().len()).sum::<usize>() + 4 * entry.quantities.len();
        let own = entry.signature(&kernel.signature);
        let has_rows = own.params.iter().any(|param| param.kind == ParamKind::RowsMut);
        let always_pays = fast.coarse_axis.is_some()
            || loads_in_a_loop(function) && unit.target.tuning().unrolls_streams
            || has_rows && unit.target.tuning().has_vectors;
        let obstacle = match () {
            () if !always_pays && fast.saved * LEAST_GAIN < cost => "it would gain little",
            () if terms > MOST_TERMS => "its precondition would take long to test",
            () if super::kernels::parameter_bytes(&own) > MOST_PARAMETER_BYTES => {
                "it has no room for more parameters"
            }
            () => {
                if let more @ 1.. = own.params.len() - kernel.signature.params.len() {
                    wrappers.push(copies::Wrapper::with_more(function, more));
                }
                kernel.signature.params = own.params;
                unit.kernels.push(kernel);
                continue;
            }
        };
        function.set_linkage(Linkage::Internal);
        obstacles.insert(checked_symbol(&kernel.signature), obstacle);
    }
    // A bold entry comes after its spare one. Where only one of the two stays, that is the kernel's fast entry.
    let mut served = HashSet::new();
    for Kernel { signature, fast, .. } in unit.kernels.iter_mut().rev() {
        match fast {
            Some(fast) => fast.is_spare = !served.insert(checked_symbol(signature)),
            None => {
                let obstacle =
                    obstacles.get(&*signature.entry).filter(|_| !served.contains(&*signature.entry));
                signature.remarks.extend(obstacle.map(|why| format!("It has no fast entry, because {why}")));
            }
        }
    }
    copies::inline_into(unit, &wrappers)?;
    for (kernel, function) in unit.entries() {
        let Some(fast) = &kernel.fast else { continue };
        division::take_passed(function, function.parameter_count() - fast.added_params());
        fast.coarse_axis.iter().for_each(|&axis| coarsening::take_block(&unit.module, function, axis));
    }
    unit.run_neutral_llvm("function(dce),globaldce")
}

/// Writes each precondition into its kernel's signature, and into the fast entry's symbol.
///
/// ```text
/// before:  kernel scale ..                       define void @scale$fast(..)
/// after:   kernel scale ..  fast len 0; need ..  define void @scale$fast0123456789abcdef(..)
/// ```
pub fn state_preconditions(Unit { module, kernels, .. }: &mut Unit) -> Result {
    let places = HashMap::<_, _>::from_iter(
        kernels.iter().enumerate().map(|(place, own)| (own.signature.entry.to_string(), place)),
    );
    for place in 0..kernels.len() {
        let (earlier, [copy, ..]) = kernels.split_at_mut(place) else { continue };
        let function = copy.function_in(module);
        let Some(fast) = &mut copy.fast else { continue };
        let (entry, checked) = (
            fast.launch.fast_entry(fast.coarse_axis),
            &mut earlier[places[&checked_symbol(&copy.signature)]].signature,
        );
        checked.stack_bytes = checked.stack_bytes.max(copy.signature.stack_bytes);
        // The launcher takes the first whose precondition holds.
        checked.fast_entries.insert(0, entry.to_string());
        copy.signature = Signature { fast_entries: vec![entry.to_string()], ..entry.signature(checked) };
        function.set_name(&copy.signature.entry);
        if fast.is_deep {
            checked.remarks.push(format!(
                "A launch of at most {} threads{} takes a copy of the fast entry whose loops are unrolled further",
                deep::MOST_THREADS,
                if fast.serves_long_loops { ", or with long loops," } else { "" }
            ));
            continue;
        }

        let conditions = Vec::from_iter(entry.conditions.iter().map(|own| entry.describe(own, checked)));
        let conditions = conditions.join("; ");
        let remark = match (fast.is_spare, conditions.is_empty()) {
            (true, true) => "Any other launch takes a spare entry, which has more checks".into(),
            (true, false) => {
                format!("Another launch takes a spare entry, which has more checks, if {conditions}")
            }
            (false, true) => "Every launch takes its fast entry".into(),
            (false, false) => format!("A launch takes its fast entry if {conditions}"),
        };
        let details = fast.notes.remarks.drain(..).filter(|_| !fast.is_spare);
        checked.remarks.splice(..0, [remark].into_iter().chain(details));
    }
    Ok(())
}
