//! Tells which element of a slice a load reads, and makes a load safe wherever it runs.

use std::collections::HashMap;

use warpsmith_image::{ParamKind, Part, Signature};

use crate::analysis::addresses::{buffer_of, bytes_of};
use crate::analysis::ranges::Launch;
use crate::llvm::{Function, Instruction, Module, Opcode, Type, Value};

/// The kernel's buffers by their addresses, each with its place among the parameters and its slot.
pub fn buffers<'m>(function: Function<'m>, kernel: &Signature) -> HashMap<Value<'m>, (usize, usize)> {
    let borrowed = kernel.parts().enumerate().filter(|(_, (place, part))| {
        *part == Part::Start
            && matches!(
                kernel.params[*place].kind,
                ParamKind::Slice | ParamKind::SliceMut | ParamKind::RowsMut
            )
    });
    borrowed.map(|(slot, (place, ..))| (function.parameter(slot), (place, slot))).collect()
}

/// A buffer that nothing writes while the kernel runs.
#[derive(Clone, Copy)]
struct Slice<'m> {
    /// Its place among the parameters.
    place: usize,
    start: Value<'m>,
    len: Value<'m>,
    /// Those of an element.
    size: usize,
    align: usize,
}

/// A kernel's slices by their addresses.
pub struct Slices<'m>(HashMap<Value<'m>, Slice<'m>>);

/// Some bytes that lie in one element of a slice.
#[derive(Clone, Copy)]
pub struct Field<'m> {
    /// The address of some element.
    pub base: Value<'m>,
    /// How many elements after that one this one is.
    pub element: i64,
    /// Where the bytes start in it.
    pub offset: i64,
    pub size: i64,
}

/// The element of a slice that a load reads from.
#[derive(Clone, Copy)]
pub struct Element<'m> {
    /// The slice's place among the parameters, its address and its length.
    pub place: usize,
    pub start: Value<'m>,
    pub len: Value<'m>,
    /// The low 32 bits of the element's index.
    pub index: Value<'m>,
    /// It is equal for two loads from one element.
    pub identity: (Value<'m>, i64),
    pub size: i64,
    /// Where in the element the load starts.
    pub offset: i64,
}

impl<'m> Slices<'m> {
    pub fn of(function: Function<'m>, kernel: &Signature) -> Self {
        let slices = buffers(function, kernel).into_iter().filter_map(|(start, (place, slot))| {
            let param =
                Some(&kernel.params[place]).filter(|own| own.kind == ParamKind::Slice && own.size > 0)?;
            Some((
                start,
                Slice {
                    place,
                    start,
                    len: function.parameter(slot + 1),
                    size: param.size,
                    align: param.align,
                },
            ))
        });
        Self(slices.collect())
    }

    fn read_by(&self, load: Instruction<'m>) -> Option<Slice<'m>> {
        let pointer =
            (load.opcode() == Opcode::Load && !load.is_ordered_access()).then(|| load.operands()[0])?;
        let slice = *self.0.get(&buffer_of(pointer).filter(|_| pointer.ty() == Type::pointer())?)?;
        (load.alignment() as usize <= slice.align).then_some(slice)
    }

    pub fn can_clamp(&self, load: Instruction<'m>) -> bool {
        self.read_by(load).is_some()
    }

    /// What a load reads, if that is known to lie in one element.
    pub fn field(&self, load: Instruction<'m>) -> Option<Field<'m>> {
        let (slice, mut base, mut bytes) = (self.read_by(load)?, load.operands()[0], 0i64);
        while let Some((from, (more, _))) = as_offset(base).filter(|(_, (_, indices))| indices.is_empty()) {
            (base, bytes) = (from, bytes.checked_add(more)?);
        }
        let size = slice.size as i64;
        let field = Field { base, element: bytes.div_euclid(size), offset: bytes.rem_euclid(size), size };
        (field.offset + bytes_of(load) as i64 <= size && is_element(base, slice, &mut Vec::new()))
            .then_some(field)
    }

    /// Works out in front of a load which element it reads, if it is known to read from only one.
    pub fn element(&self, load: Instruction<'m>) -> Option<Element<'m>> {
        let (Slice { place, start, len, .. }, Field { base, element, offset, size }) =
            (self.read_by(load)?, self.field(load)?);
        let elements = units_between(start, base, size as usize, load)?;
        let index = load.insert_operation_before(Opcode::Add, elements, Value::i32(element as u32));
        Some(Element { place, start, len, index, identity: (base, element), size, offset })
    }

    /// Puts a load that stays in its slice in the place of this one. It gives the same if this one stayed there too.
    pub fn clamp(&self, module: &'m Module, launch: &mut Launch, load: Instruction<'m>) {
        use Opcode::*;
        let Slice { place, start, len, size, .. } = self.read_by(load).expect("only such a load is clamped");
        let (make, cut) = (
            |opcode, a, b| load.insert_operation_before(opcode, a, b),
            |value| load.insert_cast_before(Truncate, value, Type::i32()),
        );
        let (pointer, align) = (load.operands()[0], load.alignment() as usize);
        // It counts in elements where it can, so that the fields of one share an index and are loaded together.
        let by_elements = self.element(load).map(|own| (own.index, size, 1, own.offset));
        let (index, unit, taken, offset) = by_elements.unwrap_or_else(|| {
            let index = units_between(start, pointer, align, load).expect("an alignment is a power of two");
            (index, align, bytes_of(load).div_ceil(align), 0)
        });
        let units = size / unit;
        launch.demand_length(place, [taken.div_ceil(units) as i64, i64::from(i32::MAX) / units as i64]);
        let last =
            make(Subtract, make(Multiply, cut(len), Value::i32(units as u32)), Value::i32(taken as u32));
        let least = module.declare("llvm.umin.i32", Type::i32(), &[Type::i32(); 2]);
        let index = load.insert_call_before(least, &[load.insert_freeze_before(index), last]);
        let bytes =
            make(Multiply, load.insert_cast_before(ZeroExtend, index, Type::i64()), Value::i64(unit as u64));
        let address =
            load.insert_offset_before(load.insert_offset_before(start, bytes), Value::i64(offset as u64));
        replace(load, load, address);
    }
}

/// The low 32 bits of how many units an address lies after `start`. That must be a whole number.
///
/// It follows the steps of the address as far as each is a whole number of units, since those take no wide arithmetic.
fn units_between<'m>(
    start: Value<'m>,
    address: Value<'m>,
    unit: usize,
    place: Instruction<'m>,
) -> Option<Value<'m>> {
    use Opcode::*;
    let make = |opcode, a, b| place.insert_operation_before(opcode, a, b);
    let cut = |value| place.insert_cast_before(Truncate, value, Type::i32());
    let divided =
        |bytes| unit.is_power_of_two().then(|| cut(make(ShiftRight, bytes, Value::i64(unit.ilog2().into()))));
    match as_whole_steps(address, unit) {
        _ if address == start => Some(Value::i32(0)),
        Some((from, (constant, indices))) => {
            let first = make(
                Add,
                units_between(start, from, unit, place)?,
                Value::i32((constant / unit as i64) as u32),
            );
            indices.into_iter().try_fold(first, |sum, (index, step)| {
                let units = match step % unit as i64 {
                    0 => make(Multiply, cut(index), Value::i32((step / unit as i64) as u32)),
                    _ => divided(make(Multiply, index, Value::i64(step as u64)))?,
                };
                Some(make(Add, sum, units))
            })
        }
        None => {
            let [from, to] =
                [start, address].map(|own| place.insert_cast_before(PointerToInteger, own, Type::i64()));
            divided(make(Subtract, to, from))
        }
    }
}

/// Gives a load's users one from `address` that comes before `place`. That has none of the promises about the old one's result.
pub fn replace<'m>(load: Instruction<'m>, place: Instruction<'m>, address: Value<'m>) {
    let new = place.insert_load_before(load.ty(), address);
    new.as_instruction().expect("it is a load").set_alignment(load.alignment());
    load.replace_uses_with(new);
    load.set_operand(0, address);
}

type Terms<'m> = (i64, Vec<(Value<'m>, i64)>);

fn as_offset(pointer: Value<'_>) -> Option<(Value<'_>, Terms<'_>)> {
    let own = pointer.as_instruction().filter(|own| own.opcode() == Opcode::Offset)?;
    Some((own.operands()[0], own.offset_terms()))
}

/// The same, if each of the terms is a whole number of units.
fn as_whole_steps(pointer: Value<'_>, unit: usize) -> Option<(Value<'_>, Terms<'_>)> {
    // A product that wraps keeps only its factors of 2.
    let is_whole = |&(index, step): &(Value, i64)| {
        index.ty() == Type::i64()
            && (step % unit as i64 == 0
                || unit.is_power_of_two() && zeros(index) + step.trailing_zeros() >= unit.ilog2())
    };
    as_offset(pointer)
        .filter(|(_, (constant, indices))| constant % unit as i64 == 0 && indices.iter().all(is_whole))
}

/// Whether an address lies a whole number of elements after the slice's start. Those in `assumed` are taken to.
fn is_element<'m>(address: Value<'m>, slice: Slice<'m>, assumed: &mut Vec<Value<'m>>) -> bool {
    if address == slice.start || assumed.contains(&address) {
        return true;
    }
    assumed.push(address);
    match (as_whole_steps(address, slice.size), address.as_instruction().filter(|own| own.is_phi())) {
        (Some((from, _)), _) => is_element(from, slice, assumed),
        (_, Some(phi)) => phi.operands().into_iter().all(|own| is_element(own, slice, assumed)),
        _ => false,
    }
}

/// How many low bits of an integer are plainly 0.
fn zeros(value: Value) -> u32 {
    use Opcode::*;
    let Some(own) = value.as_instruction() else { return value.as_signed().map_or(0, i64::trailing_zeros) };
    match (own.opcode(), &own.operands()[..]) {
        (ZeroExtend | SignExtend, &[inner]) => zeros(inner),
        (ShiftLeft, &[_, by]) => by.as_number().map_or(0, |by| by as u32),
        (Multiply, &[_, by]) => by.as_signed().map_or(0, i64::trailing_zeros),
        (Add | Or, &[a, b]) if b.as_signed().is_some() => zeros(a).min(zeros(b)),
        _ => 0,
    }
}
