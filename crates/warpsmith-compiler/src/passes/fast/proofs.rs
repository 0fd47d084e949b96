//! Removes from a fast entry each check that its precondition can rule out. A check is any branch to a panic.
//!
//! ```text
//! before:  if i < n { if i + 1 >= x.len() { panic }  x[i + 1] }
//! after:   if i < n { x[i + 1] }                                  for launches with x.len() >= n + 1
//! ```
//!
//! A proof through a choice, such as a minimum, may ask for a longer buffer than the kernel needs. Only a *bold* copy of the
//! entry uses such *doubtful* proofs. A launch that fails them takes the *spare* one, and so loses nothing else.

use std::collections::BTreeSet;

use super::{Fast, Notes, copies, weight};
use crate::Result;
use crate::analysis::ranges::{Purpose, Ranges};
use crate::llvm::{Block, Value};
use crate::parts;
use crate::passes::panics::REPORT;
use crate::unit::Unit;

/// A comparison of 64 bits and a branch.
const SAVED: usize = 3;

/// What becomes of doubtful proofs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubts {
    /// If there are any, the entry stays as it is for now.
    Note,
    Use,
    Drop,
}

pub fn remove_checks(unit: &mut Unit) -> Result {
    if !unit.target.tuning().has_spare_entries {
        return remove(unit, |_| true, Doubts::Use);
    }
    remove(unit, |_| true, Doubts::Note)?;
    let (mut wrappers, mut added) = (Vec::new(), Vec::new());
    for kernel in
        unit.kernels.iter_mut().filter(|own| own.fast.as_ref().is_some_and(|fast| fast.notes.has_doubts))
    {
        let (wrapper, bold) = super::copy_of(kernel, kernel.function_in(&unit.module), "$bold");
        kernel.fast.iter_mut().for_each(|fast| fast.is_spare = true);
        wrappers.push(wrapper);
        added.push(bold);
    }
    unit.kernels.extend(added);
    copies::inline_into(unit, &wrappers)?;
    remove(unit, |fast| fast.notes.has_doubts && !fast.is_spare, Doubts::Use)?;
    remove(unit, |fast| fast.is_spare, Doubts::Drop)
}

fn remove(unit: &mut Unit, is_chosen: fn(&Fast) -> bool, doubts: Doubts) -> Result {
    super::analyse(unit, Purpose::Conditions, is_chosen, |_, _, ranges, notes| {
        remove_in(ranges, notes, doubts)
    })
}

fn remove_in(ranges: &mut Ranges, notes: &mut Notes, doubts: Doubts) -> usize {
    let (flow, mut proved, mut staying, mut places) = (ranges.flow.clone(), Vec::new(), 0, BTreeSet::new());
    for &block in flow.order.iter().filter(|block| !flow.ends_thread(**block)) {
        let (Some(condition), &[yes, no]) = (block.terminator().condition(), &block.successors()[..]) else {
            continue;
        };
        let Some(failure) = [yes, no].into_iter().find(|next| flow.ends_thread(*next)) else { continue };
        let needs = ranges.ask(block, |ranges, scope| ranges.always(condition, failure == no, scope));
        let is_doubtful =
            doubts != Doubts::Use && needs.as_ref().is_some_and(|needs| ranges.launch.is_doubtful(needs));
        if is_doubtful && doubts == Doubts::Note {
            notes.has_doubts = true;
            return 0;
        }
        match needs.filter(|_| !is_doubtful) {
            Some(needs) => {
                ranges.launch.demand(&needs);
                proved.push((block, failure == no));
            }
            None => {
                staying += 1;
                places.extend(place_of(block, failure));
            }
        }
    }
    proved.iter().for_each(|(block, outcome)| block.terminator().set_operand(0, Value::bool(*outcome)));
    let (all, places) = (proved.len() + staying, Vec::from_iter(places).join(", "));
    notes.remarks = Vec::from_iter(match staying {
        0 if all == 0 => None,
        0 => Some(format!("Checks in the fast entry: none of {all}")),
        _ => Some(format!(
            "Checks in the fast entry: {staying} of {all}{}{places}",
            if places.is_empty() { "" } else { ", at " }
        )),
    });
    proved.iter().map(|(block, ..)| SAVED * weight(flow.depth(*block))).sum()
}

/// The source line that a failure reports.
fn place_of<'m>(mut from: Block<'m>, mut failure: Block<'m>) -> Option<String> {
    while let [next] = failure.successors()[..] {
        (from, failure) = (failure, next);
    }
    let report = failure
        .instructions()
        .into_iter()
        .find(|own| own.callee().is_some_and(|callee| callee.name().starts_with(REPORT)))?;
    let location = *report.operands().get(1)?;
    parts::name_of_location(location.as_instruction().and_then(|phi| phi.incoming(from)).unwrap_or(location))
}
