//! The groups of threads on a GPU.

use super::{Group, Pattern, Shape};
use crate::analysis::effects;
use crate::llvm::{Instruction, Opcode, Ordering};
use crate::ops::Operation;

/// The threads of one warp, or those of one block.
#[derive(Clone, Copy)]
pub enum Threads {
    /// It has this many lanes, which lie in one row of a block that has this width.
    Warp {
        lanes: u64,
        width: u64,
    },
    /// A warp of a block whose shape is not known.
    AnyWarp,
    Block,
}

impl Threads {
    /// The warps of such a block, if each is whole and lies in one row.
    pub fn warp(block: Option<[u32; 3]>, lanes: usize) -> Option<Self> {
        let (lanes, width) = (lanes as u64, u64::from(block?[0]));
        width.is_multiple_of(lanes).then_some(Self::Warp { lanes, width })
    }
}

impl<'m> Group<'m> for Threads {
    fn source(&self, instruction: Instruction<'m>) -> Option<Shape> {
        // Threads that are not in step may read different values from one address.
        if instruction.opcode() == Opcode::Load
            && (instruction.is_ordered_access() || instruction.ordering() != Some(Ordering::NotAtomic))
        {
            return Some(Shape::Varying);
        }
        let (operation, shared) = (Operation::called_by(instruction)?, Pattern::uniform(*instruction));
        let pattern = match (*self, operation.name, operation.axis()) {
            (Self::Warp { lanes, .. }, "lane_idx", _) => Pattern::new(0..lanes, 64, 0),
            (Self::Warp { lanes, width }, "thread_idx", Some(0)) => {
                Pattern::new(0..lanes, lanes.ilog2(), width - lanes)
            }
            (Self::Warp { .. }, "thread_idx" | "ballot", _) | (Self::AnyWarp, "ballot", _) => shared,
            (_, "block_idx", _) => Pattern::new([], 0, u64::from(operation.range(0)?[1]) - 1),
            (_, "block_dim" | "grid_dim", _) => shared,
            (_, "narrow", _) if instruction.operands()[0].is_parameter() => shared,
            _ => return None,
        };
        Some(Shape::Exact(pattern))
    }

    fn meets(&self, instruction: Instruction<'m>) -> bool {
        effects::meets(instruction)
    }
}
