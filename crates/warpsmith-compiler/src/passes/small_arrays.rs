//! Keeps a small local array in registers although its index is no constant. Otherwise it lies in the thread's stack, which
//! on a GPU is main memory.
//!
//! A load then chooses among all the words, and a store updates each word if it is the one that is meant. LLVM makes
//! registers of an array whose accesses all have constant offsets.
//!
//! ```text
//! before:  a[i] = v
//! after:   a[0] = if i == 0 { v } else { a[0] };  a[1] = if i == 1 { v } else { a[1] };  ..
//! ```

use crate::Result;
use crate::analysis::addresses::bytes_of;
use crate::analysis::dominators::Dominators;
use crate::llvm::{Instruction, Opcode, Predicate, Type, Value};
use crate::unit::Unit;

/// An array of this many words pays wherever it is used.
const FEW_WORDS: usize = 8;
/// A longer one takes more instructions for each access than its stack does. It pays only if it is accessed so rarely that
/// filling it in memory is the greater cost.
const MOST_WORDS: usize = 32;
const RARELY: usize = 3;
/// The code grows by this many choices at most for one array.
const MOST_CHOICES: usize = 400;

/// A load or a store at an offset in an array: a constant, and indices with their factors.
struct Access<'m> {
    instruction: Instruction<'m>,
    offset: (i64, Vec<(Value<'m>, i64)>),
}

pub fn promote(unit: &mut Unit) -> Result {
    let mut gone = Vec::new();
    for (_, function) in unit.entries() {
        let variables = Vec::from_iter(function.instructions().filter(|own| own.allocation().is_some()));
        let Some(flow) = (!variables.is_empty()).then(|| Dominators::of(function)).flatten() else {
            continue;
        };
        for variable in variables {
            let Some((accesses, word)) = worth_promoting(variable, &flow) else { continue };
            accesses.iter().for_each(|access| spread(variable, access, word));
            gone.extend(accesses.iter().map(|access| access.instruction.identity()));
        }
    }
    unit.module.remove(|own| gone.contains(&own.identity()));
    Ok(())
}

/// The accesses with indices and the size of their words, if nothing else keeps the array in memory.
fn worth_promoting<'m>(variable: Instruction<'m>, flow: &Dominators<'m>) -> Option<(Vec<Access<'m>>, usize)> {
    let (mut pending, mut indexed, mut filled_at) = (vec![(*variable, (0, Vec::new()))], Vec::new(), None);
    while let Some((pointer, offset)) = pending.pop() {
        for user in pointer.instructions_using().filter(|user| flow.is_reached(user.block())) {
            let name = user.callee().map(|callee| callee.name()).unwrap_or_default();
            match user.opcode() {
                Opcode::Offset => {
                    let (constant, indices) = user.offset_terms();
                    pending.push((
                        *user,
                        (constant.checked_add(offset.0)?, [offset.1.clone(), indices].concat()),
                    ));
                }
                Opcode::Store if user.operands()[0] == pointer => return None,
                Opcode::Load | Opcode::Store if user.is_ordered_access() => return None,
                Opcode::Load | Opcode::Store if offset.1.is_empty() => {}
                Opcode::Load | Opcode::Store => {
                    indexed.push(Access { instruction: user, offset: offset.clone() })
                }
                Opcode::Call if name.starts_with("llvm.lifetime.") => {}
                Opcode::Call if name.starts_with("llvm.mem") && offset.1.is_empty() => {
                    filled_at = Some(flow.depth(user.block()))
                }
                _ => return None,
            }
        }
    }
    let word = Some(bytes_of(indexed.first()?.instruction)).filter(|word| [4, 8].contains(word))?;
    let is_whole = |Access { instruction, offset: (constant, indices) }: &Access| {
        let is_aligned = instruction.alignment() as usize >= word && constant % word as i64 == 0;
        let ty = if instruction.opcode() == Opcode::Load {
            instruction.ty()
        } else {
            instruction.operands()[0].ty()
        };
        bytes_of(*instruction) == word
            && is_aligned
            && ty.is_scalar()
            && !ty.is_pointer()
            && indices.iter().all(|(index, _)| index.ty() == Type::i64())
    };
    let [size, align] = variable.allocation()?;
    let (words, is_rare) = (
        size / word,
        indexed.len() <= RARELY
            && indexed.iter().all(|own| Some(flow.depth(own.instruction.block())) <= filled_at),
    );
    let pays = words <= FEW_WORDS || words <= MOST_WORDS && is_rare;
    (pays
        && words > 0
        && align >= word
        && words * indexed.len() <= MOST_CHOICES
        && indexed.iter().all(is_whole))
    .then_some((indexed, word))
}

/// An access that runs is aligned and lies within the array, so its offset is that of one of the words.
fn spread<'m>(
    variable: Instruction<'m>,
    Access { instruction: old, offset: (constant, indices) }: &Access<'m>,
    word: usize,
) {
    let make = |opcode, a, b| old.insert_operation_before(opcode, a, b);
    let offset = indices.iter().fold(Value::i32(*constant as u32), |sum, &(index, size)| {
        make(
            Opcode::Add,
            make(
                Opcode::Multiply,
                old.insert_cast_before(Opcode::Truncate, index, Type::i32()),
                Value::i32(size as u32),
            ),
            sum,
        )
    });
    let stored = (old.opcode() == Opcode::Store).then(|| old.operands()[0]);
    let (ty, [size, _]) =
        (stored.map_or(old.ty(), Value::ty), variable.allocation().expect("it is a variable"));
    let mut chosen = None;
    for at in (0..size / word).map(|place| place * word) {
        let place = old.insert_offset_before(*variable, Value::i64(at as u64));
        let (is_meant, own) = (
            old.insert_comparison_before(Predicate::Equal, offset, Value::i32(at as u32)),
            old.insert_load_before(ty, place),
        );
        match stored {
            Some(value) => old.insert_store_before(old.insert_select_before(is_meant, value, own), place),
            None => chosen = Some(chosen.map_or(own, |other| old.insert_select_before(is_meant, own, other))),
        }
    }
    chosen.into_iter().for_each(|chosen| old.replace_uses_with(chosen));
}
