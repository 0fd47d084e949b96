//! Proves that all threads of a team reach each operation on tiles, with the same position.
//!
//! The threads start with the same arguments, and read only memory that nothing writes. So they can differ only by a value
//! that the library marks as a thread's own, by the result of assembly, or by arithmetic on floats, which two copies of the
//! body may round differently. The [uniformity analysis](crate::analysis::uniformity) follows those through values and
//! branches. A variable in memory differs once any write to it does.
//!
//! ```text
//! refused:  if own(thread) < 5 { agree(0) }
//! refused:  agree(fptoui (fmul %scale, %x))
//! ```

use std::collections::HashSet;

use super::{location_of, request_of};
use crate::analysis::uniformity::{Goal, Group, Pattern, Shape, Uniformity};
use crate::llvm::{Function, Instruction, Opcode};
use crate::{ErrorKind, Result};

struct Team<'m> {
    /// The variables in memory that hold the same in all threads, as far as is known yet.
    alike: HashSet<Instruction<'m>>,
}

impl<'m> Group<'m> for Team<'m> {
    fn source(&self, instruction: Instruction<'m>) -> Option<Shape> {
        use Opcode::*;
        match instruction.opcode() {
            Alloca if self.alike.contains(&instruction) => Some(Shape::Exact(Pattern::uniform(*instruction))),
            FloatAdd | FloatSubtract | FloatMultiply | FloatDivide | FloatRemainder => Some(Shape::Varying),
            Call if instruction.ty().float_bits().is_some() => Some(Shape::Varying),
            _ => None,
        }
    }

    fn meets(&self, instruction: Instruction<'m>) -> bool {
        request_of(instruction).is_some_and(|name| name == "agree")
    }
}

/// The instructions that write a variable, or `None` if its address goes where they cannot be found.
fn writes_to(variable: Instruction<'_>) -> Option<Vec<Instruction<'_>>> {
    let (mut pending, mut seen, mut writes) = (vec![variable], HashSet::new(), Vec::new());
    while let Some(address) = pending.pop() {
        for user in address.instructions_using() {
            let name = user.callee().map(|callee| callee.name()).unwrap_or_default();
            match user.opcode() {
                Opcode::Offset | Opcode::Phi | Opcode::Select | Opcode::SpaceCast => {
                    pending.extend(seen.insert(user).then_some(user));
                }
                Opcode::Load | Opcode::Compare => {}
                Opcode::Store if user.operands()[0] != address.value() => writes.push(user),
                Opcode::Call if name.starts_with("llvm.lifetime.") => {}
                Opcode::Call if name.starts_with("llvm.mem") => {
                    writes.extend((user.operands()[0] == address.value()).then_some(user));
                }
                _ => return None,
            }
        }
    }
    Some(writes)
}

pub fn prove(work: Function) -> Result {
    let variables = work.instructions().filter(|own| own.opcode() == Opcode::Alloca);
    let mut variables = Vec::from_iter(variables.filter_map(|own| Some((own, writes_to(own)?))));
    loop {
        let team = Team { alike: variables.iter().map(|(own, _)| *own).collect() };
        let known = Uniformity::of(work, &team).ok_or_else(|| {
            ErrorKind::Refused
                .because("a loop in a kernel on tiles has several entries. Simplify its conditions")
        })?;
        let is_reached_by_all = |instruction: Instruction| match known.order.goal_of(instruction.block()) {
            Goal::Node(place) => known.stops[place].is_whole(),
            Goal::End | Goal::Doom => false,
        };
        let has_same_operands =
            |own: Instruction| own.operands().iter().all(|own| known.shape(*own).is_uniform());
        variables.retain(|(_, writes)| {
            writes.iter().all(|own| is_reached_by_all(*own) && has_same_operands(*own))
        });
        if variables.len() < team.alike.len() {
            continue;
        }
        // The first fault in the order of the work is the cause of those after it.
        for call in known.order.blocks().flat_map(|(_, block)| block.instructions()) {
            let operands = call.operands();
            let why = match request_of(call).as_deref() {
                Some("agree") if !is_reached_by_all(call) => format!(
                    "only some threads of a team might reach the operation on tiles at {}. It stands in the closure of an \
                     element, or after a branch, a loop or a possible panic that {CAUSES}",
                    location_of(operands[1])
                ),
                Some("agree") if !has_same_operands(call) => format!(
                    "the threads of a team might differ in the position of the tile at {}, which {CAUSES}",
                    location_of(operands[1])
                ),
                Some("same_rows") if operands[0] != operands[1] => format!(
                    "the sums at {} have {} rows, but this kernel's tiles have {}. Give them the rows of its `EachTile`",
                    location_of(operands[2]),
                    operands[0].as_number().unwrap_or_default(),
                    operands[1].as_number().unwrap_or_default(),
                ),
                _ => continue,
            };
            return Err(ErrorKind::Refused.because(why));
        }
        return Ok(());
    }
}

const CAUSES: &str = "depends on an element of a tile or on arithmetic with floats. Decide by integers that come from the \
    kernel's arguments, its slices and the tiles' corners";
