//! The operations that the device library asks of a device, each with its effect.
//!
//! An operation is a call of the function `warpsmith.NAME`, which has no body until the target lowers it. So the passes
//! before that point see what the source meant, and never a vendor's instructions. The name may have more parts after a
//! dot, such as an axis or a type.

use crate::llvm::{Function, Instruction};

pub const PREFIX: &str = "warpsmith.";

/// What an operation does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing. It tells of the thread's place or of its launch, which never change.
    Place,
    /// Nothing. The result depends on the operands alone.
    Pure,
    /// It reads memory that other threads may be writing.
    RacyLoad,
    /// It writes memory that other threads may be using.
    RacyStore,
    /// It orders memory among threads, and may read or write it.
    Atomic,
    /// The lanes of a warp meet in it and exchange values. It touches no memory.
    Exchange,
    /// It waits for other threads, and orders memory among them.
    Barrier,
    /// It ends the thread.
    End,
}

const OPERATIONS: [(Effect, &[&str]); 8] = [
    (
        Effect::Place,
        &[
            "thread_idx",
            "block_idx",
            "block_dim",
            "grid_dim",
            "lane_idx",
            // Only the CPU has these. A kernel that asks for the first two need not know where its block ends.
            "column",
            "ordinal",
            "shared_memory",
        ],
    ),
    (
        Effect::Pure,
        &[
            // These change an index in ways that LLVM is not to see through.
            "conceal",
            "narrow",
            "saturate",
            // It gives back its operand: a test of the launch, which a fast entry may count on.
            "usual",
            // The math library builds on these.
            "add_to_exponent",
            "saturating_mul_add",
            "estimate_cos",
            "estimate_exp2",
            "estimate_log2",
            "estimate_recip",
            "estimate_rsqrt",
            "estimate_rsqrt_unflushed",
            "estimate_sin",
            "estimate_sqrt",
            "estimate_tanh",
            // Only NVIDIA has these. The library asks for them under `has_arch!`.
            "float8_from_f16x2",
            "float8_from_f32",
            "float8_to_f16x2",
            "packed_dot",
        ],
    ),
    // LLVM has no vector access for which a race is defined. Smaller accesses are its own unordered atomics.
    (Effect::RacyLoad, &["load_vector"]),
    (Effect::RacyStore, &["store_vector"]),
    (Effect::Atomic, &["atomic", "fence", "reserve", "take_claim"]),
    (
        Effect::Exchange,
        &["ballot", "match_word", "shuffle_lane", "shuffle_up", "shuffle_down", "shuffle_xor"],
    ),
    (Effect::Barrier, &["sync_block", "sync_warp", "pause"]),
    (Effect::End, &["exit", "trap"]),
];

/// A use of an operation.
pub struct Operation {
    pub name: &'static str,
    /// What follows the name and a dot, such as the `x` of `thread_idx.x`.
    pub variant: String,
    pub effect: Effect,
}

impl Operation {
    /// The operation that a function stands for.
    pub fn of(function: Function) -> Option<Self> {
        let symbol = function.is_declaration().then(|| function.name())?;
        let rest = symbol.strip_prefix(PREFIX)?;
        let (own, variant) = rest.split_once('.').unwrap_or((rest, ""));
        OPERATIONS.iter().find_map(|(effect, names)| {
            let name = names.iter().find(|name| **name == own)?;
            Some(Self { name, variant: variant.into(), effect: *effect })
        })
    }

    pub fn called_by(instruction: Instruction) -> Option<Self> {
        Self::of(instruction.callee()?)
    }

    /// 0, 1 or 2, if the variant is `x`, `y` or `z`.
    pub fn axis(&self) -> Option<usize> {
        ["x", "y", "z"].iter().position(|axis| *axis == self.variant)
    }

    /// The least result and one more than the greatest, if this gives a place. The limits are those of a launch, and
    /// they spare 64-bit arithmetic its overflow cases.
    pub fn range(&self, warp_size: usize) -> Option<[u32; 2]> {
        let blocks = if self.axis() == Some(0) { i32::MAX.cast_unsigned() } else { 65535 };
        match self.name {
            "thread_idx" => Some([0, 1024]),
            "block_dim" => Some([1, 1025]),
            "block_idx" => Some([0, blocks]),
            "grid_dim" => Some([1, blocks + 1]),
            "lane_idx" => Some([0, warp_size as u32]),
            _ => None,
        }
    }
}
