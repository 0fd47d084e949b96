//! Chooses the threads that form a gang, and decides whether a kernel runs on vectors.

use warpsmith_image::cpu::NARROWEST_ROW;

use super::cost;
use crate::analysis::effects::meets;
use crate::analysis::uniformity::{Goal, Group, Pattern, Shape, Uniformity};
use crate::llvm::{Function, Instruction, Opcode, Type};
use crate::ops::{Effect, Operation};

pub const WARP: u32 = 32;
/// Two registers of AVX2 for each `f32`. That hides their latency, and halves the scalar work for each thread.
const LANES: u32 = 16;

/// A longer kernel would take seconds to compile.
const MOST_INSTRUCTIONS: usize = 12_000;
/// The local arrays of all lanes are to stay near the cache.
const MOST_PRIVATE_BYTES: usize = 16 << 10;

/// Which threads of a block form a gang. They are consecutive ones, counted along x, then y, then z.
#[derive(Clone, Copy)]
pub struct Layout {
    pub lanes: u32,
    /// The lanes in one row of the block. That is all of them, unless a warp spans several rows.
    pub columns: u32,
    pub is_warp: bool,
    /// Whether a row goes on through neighbouring blocks, because the kernel cannot tell where they end.
    pub joins_blocks: bool,
    /// The shape of the block, if the kernel declares it.
    pub block: Option<[u32; 3]>,
}

fn needs_warp(instruction: Instruction) -> bool {
    let is_of_warp =
        |own: Operation| own.effect == Effect::Exchange || ["sync_warp", "lane_idx"].contains(&own.name);
    Operation::called_by(instruction).is_some_and(is_of_warp)
}

/// The bytes from one lane's copy of a local variable to the next.
pub fn stride([size, align]: [usize; 2]) -> usize {
    size.next_multiple_of(align)
}

/// Whether the function itself calls one of these operations.
pub fn asks_for(function: Function, names: &[&str]) -> bool {
    let is_it = |own: Operation| {
        names.iter().any(|name| {
            name.split('.').eq([own.name, &own.variant].into_iter().filter(|part| !part.is_empty()))
        })
    };
    function.instructions().filter_map(Operation::called_by).any(is_it)
}

impl Layout {
    /// The layout of gangs of one thread. `shares_memory` says whether the kernel can reach shared memory.
    pub fn single(function: Function, block: Option<[u32; 3]>, shares_memory: bool) -> Self {
        let sees_block = asks_for(function, &["thread_idx.x", "block_idx.x", "lane_idx"])
            || function.instructions().any(meets);
        Self { lanes: 1, columns: 1, is_warp: false, joins_blocks: !shares_memory && !sees_block, block }
    }

    fn widened(self, function: Function) -> Result<Self, &'static str> {
        let is_warp = function.instructions().any(needs_warp);
        let (lanes, columns) = match self.block {
            _ if self.joins_blocks => (LANES, LANES),
            Some([x, y, z]) if is_warp && x % WARP != 0 && y * z > 1 => {
                let has_whole_rows = WARP.is_multiple_of(x) && (z == 1 || (x * y).is_multiple_of(WARP));
                has_whole_rows
                    .then_some((WARP, x))
                    .ok_or("its warps start in the middle of the block's rows")?
            }
            _ if is_warp => (WARP, WARP),
            Some([x, ..]) if x < NARROWEST_ROW => return Err("its block is too narrow"),
            Some([x, ..]) if x <= LANES / 2 => (LANES / 2, LANES / 2),
            _ => (LANES, LANES),
        };
        Ok(Self { lanes, columns, is_warp, ..self })
    }

    /// Whether every lane of every gang starts with a thread.
    pub fn is_full(self) -> bool {
        let counted = |[x, y, z]: [u32; 3]| if self.is_warp { x * y * z } else { x };
        self.lanes == 1
            || !self.joins_blocks && self.block.is_some_and(|block| counted(block).is_multiple_of(self.lanes))
    }

    fn place(self, operation: &Operation) -> Pattern {
        let (lanes, columns) = (0..u64::from(self.lanes), u64::from(self.columns));
        // Every gang starts at a multiple of its width, if the rows' lengths are known to be such multiples.
        let zeros = self.block.map_or(0, |[x, ..]| x.trailing_zeros().min(columns.ilog2()));
        let Some([_, end]) = operation.range(WARP as usize) else {
            return match operation.name {
                "column" => Pattern::new(lanes.map(|lane| lane % columns), zeros, 1 << 41),
                "ordinal" => Pattern::new(lanes, zeros, 1 << 62),
                _ => Pattern::new([], 0, u64::MAX),
            };
        };
        let side = |axis: usize| u64::from(self.block.map_or(end, |block| block[axis]));
        let along = |offsets: Vec<u64>, run: u64, axis| {
            Pattern::new(offsets, run.ilog2(), (side(axis) - 1) / run * run)
        };
        match (operation.name, operation.axis()) {
            ("lane_idx", _) => Pattern::new(lanes, 64, 0),
            ("thread_idx", Some(0)) => along(lanes.map(|lane| lane % columns).collect(), columns, 0),
            ("thread_idx", Some(1)) => {
                along(lanes.clone().map(|lane| lane / columns).collect(), lanes.end / columns, 1)
            }
            _ => Pattern::new([], 0, u64::from(end) - 1),
        }
    }
}

impl<'m> Group<'m> for Layout {
    fn source(&self, instruction: Instruction<'m>) -> Option<Shape> {
        if let Some(variable) = instruction.allocation() {
            let offsets = (0..u64::from(self.lanes)).map(|lane| lane * stride(variable) as u64);
            return Some(Shape::Exact(Pattern::new(offsets, 0, u64::MAX)));
        }
        let operation = Operation::called_by(instruction)?;
        let reads_one_lane =
            operation.name == "shuffle_lane" && instruction.operands()[1].as_number().is_some();
        match operation.effect {
            Effect::Place => Some(Shape::Exact(self.place(&operation))),
            _ if operation.name == "ballot" || reads_one_lane => {
                Some(Shape::Exact(Pattern::uniform(instruction.value())))
            }
            _ => None,
        }
    }

    fn meets(&self, instruction: Instruction<'m>) -> bool {
        meets(instruction)
    }
}

/// The gangs of the kernel's vector form with the analysis of their lanes, or why it has no such form.
pub fn vectors(function: Function<'_>, single: Layout) -> Result<(Layout, Uniformity<'_>), &'static str> {
    let mut layout = single.widened(function)?;
    if function.instructions().count() > MOST_INSTRUCTIONS {
        return Err("it is very long");
    }
    if function.instructions().filter_map(|i| i.allocation()).map(stride).sum::<usize>() > MOST_PRIVATE_BYTES
    {
        return Err("it has large local arrays");
    }
    let analyse = |layout| Uniformity::of(function, &layout).ok_or("one of its loops has several entries");
    let mut lanes = analyse(layout)?;
    let is_wide = |i: Instruction| function.size_of(i.ty()) > 2 && lanes.shape(i.value()) == Shape::Varying;
    if layout.joins_blocks && !function.instructions().any(is_wide) {
        // Twice as many small numbers fit in the same registers.
        (layout.lanes, layout.columns) = (2 * LANES, 2 * LANES);
        lanes = analyse(layout)?;
    }
    if lanes.order.goal_of(function.blocks()[0]) != Goal::Node(0) {
        return Err("it has no work for them");
    }
    for (place, block) in lanes.order.blocks() {
        for instruction in block.instructions() {
            // The lanes that were put off could be the very ones that the others wait for.
            if meets(instruction) && !lanes.stops[place].deferred.is_empty() {
                return Err("some threads may wait while their neighbours are elsewhere");
            }
            if !has_vector_type(instruction) && !lanes.shape(instruction.value()).is_uniform() {
                return Err("a value that differs among its threads is no single number");
            }
        }
    }
    cost::objection(layout, &lanes).map_or(Ok((layout, lanes)), Err)
}

fn has_vector_type(instruction: Instruction) -> bool {
    let ty = instruction.ty();
    let is_flat = || ty.fields().is_some_and(|fields| fields.iter().all(|field| field.is_scalar()));
    match instruction.opcode() {
        Opcode::Call | Opcode::Freeze if is_flat() => true,
        Opcode::BitCast => ty.is_scalar() && instruction.operands()[0].ty().is_scalar(),
        _ => ty.is_scalar() || ty == Type::void(),
    }
}
