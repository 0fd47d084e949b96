//! Turns a kernel into the structured form.
//!
//! Each value of the IR becomes a list of the form's values, its *leaves*. A struct, an array or a vector has those of its
//! members in a row. A wide integer has one for each limb, and a pointer is an integer.
//!
//! | Module | Its job |
//! |---|---|
//! | `control` | Nests the blocks into branches and loops. |
//! | `pointers`, `data` | Find the memory that each pointer can lead to, and lay out the constants. |
//! | `values` | Converts between types, leaves and the words of memory. |
//! | `arithmetic`, `intrinsics` | The instructions and LLVM's functions that only compute. |
//! | `memory`, `atomics`, `operations` | Those that touch memory or other threads. |

mod arithmetic;
mod atomics;
mod control;
mod data;
mod intrinsics;
mod memory;
mod operations;
mod pointers;
mod values;

use std::cell::RefCell;
use std::collections::HashMap;

pub use data::Data;
use pointers::Pointers;
use warpsmith_image::Signature;
use warpsmith_image::shaders::{Arguments, OWN_ARGUMENTS};

use super::build::Builder;
use super::form::{Input, Op, Place, Shader, Ty, Val, Variable};
use crate::llvm::{Function, Instruction, Layout, Opcode, Type, Value};

/// Which instructions a shader may use that only some devices have.
#[derive(Clone, Copy)]
pub struct Speed {
    pub has_float_atomics: bool,
}

/// What the functions of one shader share.
struct Context<'a> {
    b: &'a Builder,
    data: &'a Data,
    speed: Speed,
    block: Option<[u32; 3]>,
    /// The first reason why there can be no shader. The translation goes on, with zeros for what it could not compute.
    refusal: RefCell<Option<String>>,
}

/// The translation of one function.
struct Translator<'a, 'm> {
    b: &'a Builder,
    context: &'a Context<'a>,
    layout: Layout,
    pointers: Pointers<'m>,
    leaves: RefCell<HashMap<Value<'m>, Vec<Val>>>,
    /// Those of each `phi`, and of each `alloca` that is only loaded and stored whole.
    variables: RefCell<HashMap<Value<'m>, Vec<Variable>>>,
}

/// The error is a clause that says what the kernel does, and no shader can.
pub fn kernel(
    function: Function,
    signature: &Signature,
    data: &Data,
    speed: Speed,
) -> Result<Shader, String> {
    let b = Builder::default();
    let context = Context { b: &b, data, speed, block: signature.block, refusal: RefCell::default() };
    let translator = Translator::new(&context, function);
    translator.take_arguments(function, signature);
    translator.body(function);
    let (arrays, shared_bytes) = (translator.pointers.arrays(), translator.pointers.own_shared_bytes());
    context.refusal.take().map_or_else(|| Ok(b.finish(arrays, shared_bytes)), Err)
}

impl<'a, 'm> Translator<'a, 'm> {
    fn new(context: &'a Context<'a>, function: Function<'m>) -> Self {
        let (layout, pointers) = (function.layout(), Pointers::of(function));
        Self {
            b: context.b,
            context,
            layout,
            pointers,
            leaves: RefCell::default(),
            variables: RefCell::default(),
        }
    }

    /// Notes the reason, and gives leaves for a value of this type.
    fn refuse(&self, why: String, ty: Type) -> Vec<Val> {
        self.context.refusal.borrow_mut().get_or_insert(why);
        values::types(ty).into_iter().map(|own| own.of(0)).collect()
    }

    fn input(&self, input: Input) -> Val {
        self.b.op(Op::Input(input), Ty::U32, &[])
    }

    /// The `U64` at this offset among the direct arguments.
    fn address_argument(&self, offset: usize) -> Val {
        self.b.op(Op::Join, Ty::U64, &[offset, offset + 4].map(|own| self.input(Input::Argument(own))))
    }

    fn take_arguments(&self, function: Function<'m>, signature: &Signature) {
        let arguments = Arguments::of(signature);
        for (index, (slot, &offset)) in signature.slots().zip(&arguments.offsets).enumerate() {
            let (parameter, bytes) = (function.parameter(index), slot.size.next_multiple_of(4));
            let address = || self.b.add(self.address_argument(OWN_ARGUMENTS), Ty::U64.of(offset as u64));
            let word = |at| self.input(Input::Argument(OWN_ARGUMENTS + offset + at));
            let leaves = match arguments.is_indirect {
                true if parameter.ty().is_pointer() && slot.size > 8 => vec![address()],
                true => self.unpack(
                    parameter.ty(),
                    &self.load_words(Place::Constant(address()), bytes, slot.align.max(4)),
                ),
                false => self.unpack(parameter.ty(), &Vec::from_iter((0..bytes).step_by(4).map(word))),
            };
            self.leaves.borrow_mut().insert(parameter, leaves);
        }
    }

    fn instruction(&self, instruction: Instruction<'m>) {
        let (value, operands) = (instruction.value(), instruction.operands());
        let leaves = match instruction.opcode() {
            Opcode::Phi => self.read(value),
            Opcode::Alloca if self.pointers.is_variable(value) => return,
            Opcode::Alloca => vec![self.pointers.offset_of(value).into()],
            Opcode::Load if self.pointers.is_variable(operands[0]) => self.read(operands[0]),
            Opcode::Store if self.pointers.is_variable(operands[1]) => {
                return self.assign(operands[1], operands[0]);
            }
            Opcode::Load => self.load(instruction),
            Opcode::Store => return self.store(instruction),
            Opcode::Fence => return self.fence(super::form::Scope::Device),
            Opcode::Call => self.call(instruction),
            opcode => self.compute(value, opcode, &operands),
        };
        self.leaves.borrow_mut().insert(value, leaves);
    }

    fn variables_of(&self, holder: Value<'m>) -> Vec<Variable> {
        let create = || {
            let own = holder.as_instruction().expect("it is a `phi` or an `alloca`");
            let ty = if own.is_phi() { own.ty() } else { own.allocated_type() };
            let types =
                if ty.is_pointer() { vec![self.pointers.held_by(holder).ty()] } else { values::types(ty) };
            types.into_iter().map(|ty| self.b.variable(ty)).collect()
        };
        self.variables.borrow_mut().entry(holder).or_insert_with(create).clone()
    }

    fn read(&self, holder: Value<'m>) -> Vec<Val> {
        self.variables_of(holder).into_iter().map(|variable| self.b.read(variable)).collect()
    }

    /// Sets the variables of a `phi` or an `alloca`.
    fn assign(&self, holder: Value<'m>, value: Value<'m>) {
        if value.is_undefined() {
            return;
        }
        let leaves = if value.ty().is_pointer() {
            vec![self.pointer_as(value, self.pointers.held_by(holder))]
        } else {
            self.get(value)
        };
        self.variables_of(holder)
            .into_iter()
            .zip(leaves)
            .for_each(|(variable, leaf)| self.b.write(variable, leaf));
    }
}
