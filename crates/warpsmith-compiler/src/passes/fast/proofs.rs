//! Removes from a fast entry each check that its precondition can rule out. A check is any branch to a panic.
//!
//! ```text
//! before:  if i < n { if i + 1 >= x.len() { panic }  x[i + 1] }
//! after:   if i < n { x[i + 1] }                                  for launches with x.len() >= n + 1
//! ```

use std::collections::BTreeSet;

use super::weight;
use crate::Result;
use crate::analysis::ranges::{Purpose, Ranges};
use crate::llvm::{Block, Value};
use crate::parts;
use crate::passes::panics::REPORT;
use crate::unit::Unit;

/// A comparison of 64 bits and a branch.
const SAVED: usize = 3;

pub fn remove_checks(unit: &mut Unit) -> Result {
    super::analyse(unit, Purpose::Conditions, |_, _, ranges, remarks| remove_in(ranges, remarks))
}

fn remove_in(ranges: &mut Ranges, remarks: &mut Vec<String>) -> usize {
    let (flow, mut proved, mut staying, mut places) = (ranges.flow.clone(), Vec::new(), 0, BTreeSet::new());
    for &block in flow.order.iter().filter(|block| !flow.ends_thread(**block)) {
        let (Some(condition), &[yes, no]) = (block.terminator().condition(), &block.successors()[..]) else {
            continue;
        };
        let Some(failure) = [yes, no].into_iter().find(|next| flow.ends_thread(*next)) else { continue };
        let scope = ranges.scope_of(block);
        match ranges.always(condition, failure == no, scope) {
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
    remarks.extend(match staying {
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
