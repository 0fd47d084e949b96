//! Atomics and fences. [`prelude::atomics`](crate::prelude::atomics) describes the operations' operands.

use warpsmith_image::shaders::Feature;

use super::super::build::Int;
use super::super::form::{Op, Order, Place, Scope, Statement, Ty, Update, Val};
use super::Translator;
use super::memory::{Pointer, Target};
use super::pointers::Reach;
use crate::llvm::{Predicate, Value};

impl<'m> Translator<'_, 'm> {
    pub(super) fn fence(&self, scope: Scope) {
        self.b.require(Feature::Ordering);
        self.b.push(Statement::Fence(scope));
    }

    /// An atomic that the device has, on 32 or 64 bits.
    pub(super) fn atomic_at(&self, at: Place, update: Update, operand: Val, order: Order) -> Val {
        let (b, old) = (self.b, self.b.temporary(operand.ty()));
        if operand.ty().bits() == 64 {
            b.require(Feature::WideAtomics);
        }
        if order.acquires || order.releases {
            b.require(Feature::Ordering);
        }
        b.push(Statement::Atomic { old, update, at, operand, order });
        if update == Update::Store { operand } else { old }
    }

    /// `variant` is the operation's name and its bits, such as `add.32`.
    pub(super) fn atomic(&self, variant: &str, operands: &[Value<'m>]) -> Vec<Val> {
        let (name, bits) = variant.split_once('.').expect("it has both");
        let (bits, [operand, expected, form]) =
            (bits.parse().expect("they are a number"), [1, 2, 3].map(|place| self.get(operands[place])[0]));
        // A form that is no constant is taken to be the strongest.
        let (scope, ordering) = form.constant().map_or((1, 3), |form| (form / 4, form % 4));
        let order = Order {
            scope: if matches!(scope, 0 | 3) { Scope::Block } else { Scope::Device },
            acquires: ordering & 1 != 0 && name != "store",
            releases: ordering & 2 != 0 && name != "load",
        };
        let update = match name {
            "load" => Update::Load,
            "store" => Update::Store,
            "swap" => Update::Swap,
            "compare_exchange" => Update::CompareExchange(expected),
            "add" | "add_float" => Update::Add,
            "min" => Update::Min,
            "max" => Update::Max,
            "min_signed" => Update::SignedMin,
            "max_signed" => Update::SignedMax,
            "and" => Update::And,
            "or" => Update::Or,
            _ => Update::Xor,
        };
        let mut pointer: Pointer = self.pointer(operands[0]);
        if form.constant().is_some() {
            pointer.reach = if scope == 3 { Reach::SHARED } else { Reach::GLOBAL };
            pointer.value = self.pointer_as(operands[0], pointer.reach);
        }
        self.through(pointer, &|target| match target {
            Target::Place(at) if name == "add_float" => vec![self.add_float(at, operand, order)],
            Target::Place(at) if bits < 32 => vec![self.narrow_atomic(at, bits, update, operand, order)],
            Target::Place(at) => vec![self.atomic_at(at, update, operand, order)],
            // No view leads to a thread's own memory.
            Target::Local(..) => vec![operand],
        })
    }

    /// Replaces a word with what `change` makes of it, in a loop that goes round only when another thread has changed the word.
    fn exchange(&self, at: Place, ty: Ty, order: Order, change: impl Fn(Val) -> Val) -> Val {
        let b = self.b;
        let seen = b.keep(self.atomic_at(
            at,
            Update::Load,
            ty.of(0),
            Order { scope: order.scope, ..Order::RELAXED },
        ));
        b.repeat(|| {
            let expected = b.read(seen);
            let found = self.atomic_at(at, Update::CompareExchange(expected), change(expected), order);
            b.write(seen, found);
            b.leave_if(b.equal(found, expected));
        });
        b.read(seen)
    }

    fn add_float(&self, at: Place, operand: Val, order: Order) -> Val {
        let (b, (ty, feature)) = (
            self.b,
            if operand.ty() == Ty::U32 {
                (Ty::F32, Feature::AtomicF32)
            } else {
                (Ty::F64, Feature::AtomicF64)
            },
        );
        if !self.context.speed.has_float_atomics {
            return self
                .exchange(at, operand.ty(), order, |old| b.raw(b.add(b.bits(old, ty), b.bits(operand, ty))));
        }
        b.require(feature);
        b.raw(self.atomic_at(at, Update::Add, b.bits(operand, ty), order))
    }

    /// It works on the word around the 8 or 16 bits.
    fn narrow_atomic(&self, at: Place, width: u32, update: Update, operand: Val, order: Order) -> Val {
        let (b, address) = (self.b, at.address());
        let (at, [_, shift]) =
            (at.at(b.and(address, address.ty().of(!3))), self.in_word(b.convert(address, Ty::U32)));
        let narrow = |word| b.resize(&Int::of(word), width);
        let (field, operand) = (|word| narrow(b.shift_right(word, shift)), narrow(operand));
        let change = |word| {
            let old = field(word);
            let new = match update {
                Update::Load | Update::Store | Update::Swap => operand.clone(),
                Update::CompareExchange(expected) => {
                    b.select_int(b.are_equal(&old, &narrow(expected)), &operand, &old)
                }
                Update::Add => b.sum(&old, &operand),
                Update::And => b.each_limb(Op::And, &old, &operand),
                Update::Or => b.each_limb(Op::Or, &old, &operand),
                Update::Xor => b.each_limb(Op::Xor, &old, &operand),
                Update::Min | Update::Max | Update::SignedMin | Update::SignedMax => {
                    let below = if matches!(update, Update::Min | Update::Max) {
                        Predicate::Below
                    } else {
                        Predicate::SignedBelow
                    };
                    let keeps_old = if matches!(update, Update::Min | Update::SignedMin) {
                        below
                    } else {
                        below.swapped()
                    };
                    b.select_int(self.compare(keeps_old, &old, &operand), &old, &operand)
                }
            };
            b.xor(word, b.shift_left(b.xor(old.limbs[0], new.limbs[0]), shift))
        };
        let word = if update == Update::Load {
            self.atomic_at(at, update, 0.into(), order)
        } else {
            self.exchange(at, Ty::U32, order, change)
        };
        field(word).limbs[0]
    }
}
