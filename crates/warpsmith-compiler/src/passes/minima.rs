//! Brings two uses of `min` in `core` into forms that LLVM and the range analysis see through.

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Block, Module, Opcode, Predicate, Value};
use crate::unit::Unit;

/// Writes the `clamp` of an integer without a branch. It has made sure by then that its bounds are in order.
///
/// ```text
/// before:  if x < low { low } else { min(x, high) }
/// after:   min(max(x, low), high)
/// ```
pub fn straighten_clamps(module: &Module) {
    let is_clamp = |name: String| name.contains(" as core::cmp::Ord>::clamp");
    for function in
        module.definitions().filter(|own| own.name().contains("4core") && is_clamp(own.demangled()))
    {
        let Some((predicate, [low, high])) = function.instructions().find_map(|own| own.as_comparison())
        else {
            continue;
        };
        let (x, ty) = (function.parameter(0), low.ty());
        if function.parameter_count() < 3
            || [low, high] != [1, 2].map(|slot| function.parameter(slot))
            || x.ty() != ty
            || ty.is_pointer()
        {
            continue;
        }
        for end in function.instructions().filter(|own| {
            own.opcode() == Opcode::Return && own.operands().first().is_some_and(|own| own.ty() == ty)
        }) {
            let choose = |name, a, b| {
                let name =
                    format!("llvm.{}{name}.{}", if predicate.is_signed() { "s" } else { "u" }, ty.text());
                end.insert_call_before(module.declare(&name, ty, &[ty; 2]), &[a, b])
            };
            end.set_operand(0, choose("min", choose("max", x, low), high));
        }
    }
}

/// Where a test has shown that a step did not reach its limit, uses the whole step in the place of the shortened one.
///
/// `nth`, `skip` and `step_by` on a `zip` step so, and then have a loop for what is left of the step. That loop disappears.
/// The sum would be `end` itself if the minimum were the distance, so below `end` it is the step.
///
/// ```text
/// before:  taken = min(end - i, step);  if i + taken < end { f(taken) }
/// after:   if step < end - i && i + step < end { f(step) }
/// ```
pub fn resolve_steps(unit: &mut Unit) -> Result {
    let mut changed = Vec::new();
    for (kernel, function) in unit.entries() {
        let Some(flow) = Dominators::of(function) else { continue };
        changed.extend(
            (flow.order.iter().filter_map(|block| resolve(*block, &flow)).count() > 0)
                .then(|| kernel.signature.entry.to_string()),
        );
    }
    let tidy = "sccp,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate,indvars,loop-deletion,loop-unroll-full)";
    changed.iter().try_for_each(|name| {
        unit.target.machine().run_passes_on(&mut unit.module, name, &[tidy; 3].join(","))
    })
}

fn operands_of<'m>(value: Value<'m>, intrinsic: &str) -> Option<[Value<'m>; 2]> {
    let call = value
        .as_instruction()
        .filter(|own| own.callee().is_some_and(|own| own.name().starts_with(intrinsic)))?;
    call.operands()[..2].try_into().ok()
}

fn both_ways<'m>(pair: Option<[Value<'m>; 2]>) -> impl Iterator<Item = [Value<'m>; 2]> {
    pair.into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
}

fn resolve<'m>(block: Block<'m>, flow: &Dominators<'m>) -> Option<()> {
    let (branch, inside) = (block.terminator(), *block.successors().first()?);
    let [reached, end] = branch.condition()?.as_below().filter(|_| flow.predecessors(inside) == [block])?;
    // LLVM may take the greater of the sum and its start, which changes nothing unless the sum wraps.
    let floors = both_ways(operands_of(reached, "llvm.umax")).map(|[floor, sum]| (Some(floor), sum));
    let (floor, [sum, start, taken, distance, step]) =
        floors.chain([(None, reached)]).find_map(|(floor, sum)| {
            both_ways(sum.operands_of(Opcode::Add))
                .filter(|[start, _]| floor.is_none_or(|own| own == *start))
                .find_map(|[start, taken]| {
                    let is_distance =
                        |[own, _]: &[Value<'m>; 2]| own.operands_of(Opcode::Subtract) == Some([end, start]);
                    let [distance, step] = both_ways(operands_of(taken, "llvm.umin")).find(is_distance)?;
                    Some((floor, [sum, start, taken, distance, step]))
                })
        })?;
    let whole = branch.insert_operation_before(Opcode::Add, start, step);
    let tests = [[step, distance], [whole, end]].into_iter().chain(floor.map(|_| [start, end]));
    let tests = tests.map(|[a, b]| branch.insert_comparison_before(Predicate::Below, a, b));
    branch.set_operand(0, tests.reduce(|a, b| branch.insert_both_before(a, b))?);
    for (old, new) in [(taken, step), (sum, whole), (reached, whole)] {
        flow.replace_below(inside, [old, new]);
    }
    Some(())
}
