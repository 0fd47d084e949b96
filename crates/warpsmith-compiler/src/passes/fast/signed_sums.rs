//! Checks in 32 bits an index that is a base plus a loaded `i32`, although that sum may need 33.
//!
//! The base and the length lie from 0 to 2^31 - 1, so the sum lies from -2^31 to 2^32 - 2. Read without a sign, the low 32 bits
//! of such a sum are at least 2^31 if it is negative, and are the sum itself otherwise. So they are below the length exactly
//! when the sum is, and after the check they can stand for it.
//!
//! ```text
//! before:  i = base + offsets[k] as i64;  check(i < len);  x[i]
//! after:   low = base as u32 + offsets[k] as u32;  check(low < len as u32);  x[low]         the report still has i
//! ```

use crate::analysis::dominators::Dominators;
use crate::analysis::ranges::Ranges;
use crate::llvm::{Block, Instruction, Opcode, Predicate, Type, Value};

pub struct Check<'m> {
    pub test: Instruction<'m>,
    sum: Value<'m>,
    /// The block that only a passed check leads to.
    passed: Block<'m>,
}

/// The checks that can be narrowed so, among the chosen comparisons. What that needs is demanded.
pub fn plan<'m>(ranges: &mut Ranges<'m, '_>, is_chosen: impl Fn(Instruction<'m>) -> bool) -> Vec<Check<'m>> {
    let flow = ranges.flow.clone();
    let checks = flow.order.iter().filter(|block| !flow.ends_thread(**block)).filter_map(|&block| {
        let test = block.terminator().condition()?.as_instruction().filter(|own| is_chosen(*own))?;
        let (Predicate::Below, [sum, len]) = test.as_comparison()? else { return None };
        let [a, b] =
            sum.operands_of(Opcode::Add).filter(|_| sum.ty() == Type::i64() && test.block() == block)?;
        let (passed, scope) = (
            Some(block.successors()[0]).filter(|own| flow.predecessors(*own) == [block])?,
            ranges.scope_of(block),
        );
        let mut needs = ranges.not_negative(len, scope)?;
        for value in [a, b, len] {
            needs = needs.and(&ranges.small(value, scope)?);
        }
        let base = ranges.not_negative(a, scope).or_else(|| ranges.not_negative(b, scope))?;
        ranges.launch.demand(&needs.and(&base));
        Some(Check { test, sum, passed })
    });
    checks.collect()
}

pub fn rewrite<'m>(&Check { test, sum, passed }: &Check<'m>, flow: &Dominators<'m>) {
    let cut = |value| test.insert_cast_before(Opcode::Truncate, value, Type::i32());
    let [a, b] = sum.operands_of(Opcode::Add).expect("it is a sum").map(cut);
    let low = test.insert_operation_before(Opcode::Add, a, b);
    test.replace_uses_with(test.insert_comparison_before(Predicate::Below, low, cut(test.operands()[1])));
    flow.replace_below(passed, [sum, test.insert_cast_before(Opcode::ZeroExtend, low, Type::i64())]);
}
