//! Drops the bounds checks of an index's inner neighbours. If the lowest and the highest are in bounds, so are all between.
//!
//! ```text
//! before:  i - 1 >= len || i >= len || i + 1 >= len || i + 2 >= len
//! after:   i - 1 >= len || i + 2 >= len
//! ```

use warpsmith_image::{ParamKind, Part};

use crate::llvm::{Instruction, Module, Opcode, Predicate, Value};
use crate::unit::Kernel;

/// The lengths of the buffers that `kernels` take. None is above `isize::MAX`.
pub fn lengths<'m>(module: &'m Module, kernels: &[Kernel]) -> Vec<Value<'m>> {
    let mut lengths = Vec::new();
    for kernel in kernels {
        for (slot, (param, part)) in kernel.signature.parts().enumerate() {
            if part == Part::Len && matches!(param.kind, ParamKind::Slice | ParamKind::SliceMut) {
                lengths.push(kernel.function_in(module).parameter(slot));
            }
        }
    }
    lengths
}

/// Conditions, no more than `failures`, of which one holds just when one of those does. New ones go before `place`.
pub fn shorten<'m>(failures: &[Value<'m>], lengths: &[Value<'m>], place: Instruction<'m>) -> Vec<Value<'m>> {
    let parts = Vec::from_iter(failures.iter().map(|failure| as_neighbour(*failure, lengths)));
    let mut fewer = Vec::new();
    for (index, (failure, own)) in failures.iter().zip(&parts).enumerate() {
        let is_kin =
            |other: &&Neighbour| own.is_some_and(|own| (own.base, own.len) == (other.base, other.len));
        let mut offsets = Vec::from_iter(parts.iter().flatten().filter(is_kin).map(|kin| kin.offset));
        offsets.sort_unstable();
        match (own, &offsets[..]) {
            (Some(_), [_, _, _, ..]) if parts[..index].iter().flatten().any(|other| is_kin(&other)) => {}
            // If the least is below `len`, nothing wraps on the way to the greatest. The sums are made anew,
            // because the old ones may promise what only the dropped checks ensured.
            (Some(Neighbour { base, len, .. }), [least, _, .., greatest]) => {
                for offset in [least, greatest] {
                    let offset = Value::i64(i64::from(*offset).cast_unsigned());
                    let end = place.insert_operation_before(Opcode::Add, *base, offset);
                    fewer.push(place.insert_comparison_before(Predicate::AtLeast, end, *len));
                }
            }
            _ => fewer.push(*failure),
        }
    }
    fewer
}

/// The condition `base + offset >= len`, where `len` is below 2⁶³.
#[derive(Clone, Copy)]
pub struct Neighbour<'m> {
    pub base: Value<'m>,
    pub offset: i32,
    pub len: Value<'m>,
}

pub fn as_neighbour<'m>(failure: Value<'m>, lengths: &[Value<'m>]) -> Option<Neighbour<'m>> {
    let [index, len] = failure.as_at_least().filter(|[index, _]| index.ty().is_integer_of(64))?;
    let is_halved = len.operands_of(Opcode::ShiftRight).is_some_and(|[_, by]| by.as_signed() > Some(0));
    if !(lengths.contains(&len) || len.is_zero_extension() || is_halved) {
        return None;
    }
    let sum = index.operands_of(if index.is_disjoint_or() { Opcode::Or } else { Opcode::Add });
    let shifted = sum.and_then(|[base, offset]| Some((base, offset.as_signed()?.try_into().ok()?)));
    let (base, offset) = shifted.unwrap_or((index, 0));
    Some(Neighbour { base, offset, len })
}
