//! Makes a kernel that folds read a table, such as a filter, anew for each element.
//!
//! LLVM and ptxas would both keep it in registers. That leaves room for few threads, and too few registers for the loads
//! that matter. Reading it again hits the cache.

use std::collections::{HashMap, HashSet};

use warpsmith_image::{Param, ParamKind, Signature};

use super::loops;
use crate::llvm::{Block, Function, Instruction, Linkage, Machine, Module, Operator, Value};

/// Fewer values than this fit beside the others in the 32 registers that let a multiprocessor fill up.
const LEAST_TABLE: usize = 16;

/// Functions that give back an address, which to both compilers now depends on a counter. `n² + n` is always even.
fn definitions() -> String {
    let define = |bits: u32, register: char| {
        format!(
            r#"define ptr @warpsmith.vary.{bits}(ptr %address, i{bits} %n) alwaysinline {{
  %zero = call i32 asm "{{ .reg .u32 n; cvt.u32.u{bits} n, $1; mad.lo.u32 n, n, n, n; and.b32 $0, n, 1; }}",
    "=r,{register}"(i{bits} %n) nounwind willreturn memory(none)
  %offset = zext i32 %zero to i64
  %same = getelementptr i8, ptr %address, i64 %offset
  ret ptr %same
}}
"#
        )
    };
    define(32, 'r') + &define(64, 'l')
}

pub fn insert(module: &mut Module, kernels: &[Signature]) -> Result<(), String> {
    let folding = || kernels.iter().filter(|kernel| kernel.folds);
    if folding().all(|kernel| Table::of(module, kernel).is_none()) {
        return Ok(());
    }
    module.link(Module::parse(definitions().as_bytes())?)?;
    let vary = |bits| module.function(&format!("warpsmith.vary.{bits}")).expect("it was just linked");
    for table in folding().filter_map(|kernel| Table::of(module, kernel)) {
        table.reload(vary(if table.counter.ty().is_integer_of(32) { 32 } else { 64 }));
    }
    [32, 64].into_iter().for_each(|bits| vary(bits).set_linkage(Linkage::Internal));
    Machine::NEUTRAL.run_passes(module, "always-inline,function(early-cse)")
}

/// What a kernel loads from its slices before its innermost loop, and uses in it.
struct Table<'m> {
    blocks: Vec<Block<'m>>,
    counter: Instruction<'m>,
    loads: HashSet<Instruction<'m>>,
}

impl<'m> Table<'m> {
    fn of(module: &'m Module, kernel: &Signature) -> Option<Self> {
        let function = module.function(&kernel.entry)?;
        let mut blocks = loops::outermost(&function.blocks()).pop()?;
        blocks = loops::outermost(&blocks[1..]).pop().unwrap_or(blocks);
        let is_counter =
            |i: &Instruction| i.is_phi() && [32, 64].iter().any(|bits| i.ty().is_integer_of(*bits));
        let [header] = loops::entries(&blocks)[..] else { return None };
        let counter = header.instructions().into_iter().find(is_counter)?;

        let slots = |index: usize| kernel.params[..index].iter().flat_map(Param::slots).count();
        let slices = (0..kernel.params.len()).filter(|&index| kernel.params[index].kind == ParamKind::Slice);
        let slices = Vec::from_iter(slices.map(|index| function.parameter(slots(index))));
        // Nothing writes a slice, so a later load gets the same.
        let is_entry = |load: &Instruction| {
            load.load_ordering() == Some(0)
                && !blocks.contains(&load.block())
                && slices.contains(&start_of(load.operands()[0]))
        };
        let used = users(&blocks).flat_map(Instruction::operands).filter_map(Value::as_instruction);
        let loads: HashSet<_> = used.filter(is_entry).collect();
        (loads.len() >= LEAST_TABLE).then_some(Self { blocks, counter, loads })
    }

    fn reload(&self, vary: Function<'m>) {
        let mut copies = HashMap::new();
        for user in users(&self.blocks) {
            for (index, operand) in user.operands().into_iter().enumerate() {
                let Some(load) = operand.as_instruction().filter(|load| self.loads.contains(load)) else {
                    continue;
                };
                let copy = *copies.entry((load, user.block())).or_insert_with(|| {
                    let address = self.varied(load.operands()[0], user, vary);
                    let copy = user.insert_copy_before(load);
                    copy.set_operand(0, address);
                    copy
                });
                user.set_operand(index, copy.value());
            }
        }
    }

    /// The steps from a slice's start to `address` again, before `place`. Later passes merge the equal ones.
    fn varied(&self, address: Value<'m>, place: Instruction<'m>, vary: Function<'m>) -> Value<'m> {
        let (Some([from, _]), Some(step)) = (address.operands_of(Operator::Offset), address.as_instruction())
        else {
            return place.insert_call_before(vary, &[address, self.counter.value()]);
        };
        let from = self.varied(from, place, vary);
        let copy = place.insert_copy_before(step);
        copy.set_operand(0, from);
        copy.value()
    }
}

fn users<'m>(blocks: &[Block<'m>]) -> impl Iterator<Item = Instruction<'m>> {
    blocks.iter().flat_map(|block| block.instructions()).filter(|instruction| !instruction.is_phi())
}

fn start_of(address: Value) -> Value {
    address.operands_of(Operator::Offset).map_or(address, |[from, _]| start_of(from))
}
