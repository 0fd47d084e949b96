//! Gives each kernel the flat list of parameters that its signature describes.
//!
//! `#[kernel]` cannot write that list, because a macro does not see the fields of a struct or the type behind an alias. So
//! its function takes the address of a list of raw arguments, each with an address, a length and a width. This pass puts
//! that list on the stack, and LLVM later removes it. A view in a struct is then as plain to the analyses as any other.
//!
//! ```text
//! before:  define void @k(ptr %args)                        with the parameters `a: u32, x: &[f32]`
//! after:   define void @k({ i32 } %a, ptr %x, i64 %len) {
//!            %args = the address of [(the address of a copy of %a, 0, 0), (%x, %len, 0)]
//! ```

use warpsmith_image::{Param, Part, Signature};

use super::kernels::{self, ENTRY};
use crate::Result;
use crate::llvm::{Function, Instruction, Type, Value};
use crate::unit::Unit;

pub fn spread(Unit { module, kernels, target, .. }: &mut Unit) -> Result {
    for kernel in kernels {
        let mut types = Vec::new();
        for (place, part) in kernel.signature.parts() {
            let param = &kernel.signature.params[place];
            let is_direct =
                param.size <= target.most_direct_bytes() && !kernel.options.tensor_maps.contains(&place);
            types.push(match part {
                Part::Value if is_direct => type_of_value(param),
                Part::Value | Part::Start => Type::pointer(),
                Part::Width | Part::Len => Type::i64(),
            });
        }
        let name = format!("{ENTRY}{}", kernel.signature.entry);
        module.replace_parameter(&name, &types, |function, first| list(&kernel.signature, function, first));
        let function = kernels::unexported(module, kernel);
        for slot in (0..types.len()).filter(|&slot| [Type::pointer(), Type::i64()].contains(&types[slot])) {
            function.add_to_parameter(slot, "noundef");
        }
    }
    Ok(())
}

/// Words of the value's alignment. A lone one is put in a struct, so that the back end lays every value out as bytes.
fn type_of_value(param: &Param) -> Type {
    let word_bytes = param.align.min(16);
    let word = Type::integer(8 * word_bytes as u32);
    if param.size == word_bytes { word.in_struct() } else { word.array(param.size / word_bytes) }
}

/// Writes the raw arguments before `first`, and returns their address.
fn list<'m>(kernel: &Signature, function: Function<'m>, first: Instruction<'m>) -> Value<'m> {
    let list = first.insert_alloca_before(Type::i64().array(3 * kernel.params.len()));
    let mut slots = (0..function.parameter_count()).map(|slot| function.parameter(slot));
    for (place, param) in kernel.params.iter().enumerate() {
        // A value of no size has no slot. Its address is null, which is valid for reading nothing.
        let [mut start, mut len, mut width] = [Value::i64(0); 3];
        for (part, slot) in param.parts().iter().zip(&mut slots) {
            match part {
                Part::Value if !slot.ty().is_pointer() => {
                    start = first.insert_alloca_before(slot.ty());
                    first.insert_store_before(slot, start);
                }
                Part::Value | Part::Start => start = slot,
                Part::Len => len = slot,
                Part::Width => width = slot,
            }
        }
        for (word, value) in (3 * place as u64..).zip([start, len, width]) {
            first.insert_store_before(value, first.insert_offset_before(list, Value::i64(8 * word)));
        }
    }
    list
}
