//! Writes the statements of a shader, and works out at once what needs none.

mod floats;
mod integers;
mod rounding;
mod tidy;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

pub use integers::Int;
use warpsmith_image::shaders::{Feature, Features};

use super::form::{Function, Op, Shader, Statement, Ty, Val, Variable};

type Computation = (Op, Vec<Val>);
type Key = (Op, Ty, Vec<Val>);

/// Its methods take `&self`, so that calls can nest as the arithmetic does.
#[derive(Default)]
pub struct Builder {
    /// The list that is being written.
    statements: RefCell<Vec<Statement>>,
    /// How each temporary is computed, if by an operation.
    temporaries: RefCell<Vec<Option<Computation>>>,
    variables: Cell<u32>,
    functions: RefCell<Vec<(String, Function)>>,
    /// The results of pure operations that the statements at hand can see.
    known: RefCell<HashMap<Key, Val>>,
    /// The keys of `known`, in the order in which they were added.
    learned: RefCell<Vec<Key>>,
    features: Cell<Features>,
}

/// Defines the methods for operations on two values of one type.
macro_rules! binary {
    ($($name:ident $op:ident $($result:ident)?;)*) => {$(
        pub fn $name(&self, a: Val, b: impl Into<Val>) -> Val {
            self.op(Op::$op, [a.ty() $(, Ty::$result)?].into_iter().next_back().expect("it has one"), &[a, b.into()])
        }
    )*};
}

impl Builder {
    binary! {
        add Add; subtract Subtract; multiply Multiply; and And; or Or; xor Xor; shift_left ShiftLeft; shift_right ShiftRight;
        equal Equal Bool; unequal Unequal Bool; below Below Bool; at_most AtMost Bool; signed_below SignedBelow Bool;
    }

    pub fn not(&self, value: Val) -> Val {
        self.xor(value, value.ty().of(u64::MAX))
    }

    pub fn select(&self, condition: Val, then: impl Into<Val>, otherwise: impl Into<Val>) -> Val {
        let then = then.into();
        self.op(Op::Select, then.ty(), &[condition, then, otherwise.into()])
    }

    pub fn convert(&self, value: Val, to: Ty) -> Val {
        match (value.ty(), to) {
            (from, to) if from == to => value,
            (Ty::Bool, _) => self.select(value, to.of(1), to.of(0)),
            _ => self.op(Op::Convert, to, &[value]),
        }
    }

    pub fn bits(&self, value: Val, as_type: Ty) -> Val {
        if value.ty() == as_type { value } else { self.op(Op::Bits, as_type, &[value]) }
    }

    /// The low and the high half of a `U64`.
    pub fn halves(&self, value: Val) -> [Val; 2] {
        match self.source(value) {
            Some((Op::Join, halves)) => [halves[0], halves[1]],
            _ => [value, self.shift_right(value, 32)].map(|own| self.convert(own, Ty::U32)),
        }
    }

    pub fn op(&self, op: Op, ty: Ty, operands: &[Val]) -> Val {
        let key = (op, ty, operands.to_vec());
        if let Some(known) =
            self.simplified(op, ty, operands).or_else(|| self.known.borrow().get(&key).copied())
        {
            return known;
        }
        let result = self.temporary(ty);
        *self.temporaries.borrow_mut().last_mut().expect("it was just added") = Some((op, operands.into()));
        self.push(Statement::Let(result, op, operands.into()));
        if !matches!(op, Op::Read(_) | Op::Element(_) | Op::Ballot | Op::Shuffle) {
            self.known.borrow_mut().insert(key.clone(), result);
            self.learned.borrow_mut().push(key);
        }
        result
    }

    fn source(&self, value: Val) -> Option<(Op, Vec<Val>)> {
        let Val::Temporary(_, number) = value else { return None };
        self.temporaries.borrow()[number as usize].clone()
    }

    /// A value that exists already and equals the result.
    fn simplified(&self, op: Op, ty: Ty, operands: &[Val]) -> Option<Val> {
        let (&a, b) = (operands.first()?, operands.get(1).copied());
        let (is_integer, ones) = (!a.ty().is_float() && !ty.is_float(), ty.of(u64::MAX).constant());
        let signed = |bits: u64| (bits << (64 - a.ty().bits())).cast_signed() >> (64 - a.ty().bits());
        Some(match (op, a.constant(), b.map(Val::constant)) {
            (Op::Select, Some(condition), _) => operands[2 - condition as usize],
            (Op::Select, ..) if operands[1] == operands[2] => operands[1],
            (Op::Select, ..) if operands[1..] == [true.into(), false.into()] => a,
            (Op::Bits, Some(bits), _) => ty.of(bits),
            (Op::Bits, None, _) => self.source(a).filter(|(own, _)| *own == Op::Bits)?.1[0],
            _ if !is_integer => return None,
            (Op::Convert, Some(bits), _) => ty.of(bits),
            (Op::ConvertSigned, Some(bits), _) => ty.of(signed(bits).cast_unsigned()),
            (Op::Convert, None, _) if ty == Ty::U32 => match self.source(a)? {
                (Op::Convert | Op::ConvertSigned | Op::Join, from) if from[0].ty() == ty => from[0],
                _ => return None,
            },
            (_, Some(x), Some(Some(y))) => ty.of(match op {
                Op::Add => x.wrapping_add(y),
                Op::Subtract => x.wrapping_sub(y),
                Op::Multiply => x.wrapping_mul(y),
                Op::Divide => x.checked_div(y)?,
                Op::Remainder => x.checked_rem(y)?,
                Op::And => x & y,
                Op::Or => x | y,
                Op::Xor => x ^ y,
                Op::ShiftLeft => x << (y % 64),
                Op::ShiftRight => x >> (y % 64),
                Op::ShiftRightSigned => (signed(x) >> (y % 64)).cast_unsigned(),
                Op::Equal => (x == y).into(),
                Op::Unequal => (x != y).into(),
                Op::Below => (x < y).into(),
                Op::AtMost => (x <= y).into(),
                Op::SignedBelow => (signed(x) < signed(y)).into(),
                Op::Join => x | y << 32,
                _ => return None,
            }),
            (Op::Add | Op::Subtract | Op::Or | Op::Xor, _, Some(Some(0))) => a,
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, _, Some(Some(0))) => a,
            (Op::Multiply | Op::Divide, _, Some(Some(1))) => a,
            (Op::Add | Op::Or | Op::Xor, Some(0), _) => b?,
            (Op::Multiply | Op::And | Op::ShiftLeft | Op::ShiftRight, Some(0), _) => ty.of(0),
            (Op::Multiply | Op::And | Op::Below, _, Some(Some(0))) => ty.of(0),
            (Op::And, _, Some(mask)) if mask == ones => a,
            (Op::And, mask, _) if mask == ones => b?,
            (Op::Xor, _, Some(Some(_))) => {
                self.source(a).filter(|(own, from)| *own == op && Some(from[1]) == b)?.1[0]
            }
            _ => return None,
        })
    }

    /// A new one, which the caller's statement sets.
    pub fn temporary(&self, ty: Ty) -> Val {
        let mut all = self.temporaries.borrow_mut();
        all.push(None);
        Val::Temporary(ty, all.len() as u32 - 1)
    }

    pub fn push(&self, statement: Statement) {
        self.statements.borrow_mut().push(statement);
    }

    pub fn require(&self, feature: Feature) {
        self.features.set(self.features.get().with(feature));
    }

    pub fn variable(&self, ty: Ty) -> Variable {
        Variable(ty, self.variables.replace(self.variables.get() + 1))
    }

    /// A new variable that holds `value`.
    pub fn keep(&self, value: impl Into<Val>) -> Variable {
        let value = value.into();
        let variable = self.variable(value.ty());
        self.write(variable, value);
        variable
    }

    pub fn read(&self, variable: Variable) -> Val {
        self.op(Op::Read(variable), variable.0, &[])
    }

    pub fn write(&self, variable: Variable, value: impl Into<Val>) {
        let value = value.into();
        assert_eq!(variable.0, value.ty(), "a variable keeps its type");
        self.push(Statement::Write(variable, value));
    }

    /// The statements that `write` adds, for use inside another, with what it returns.
    pub fn nested<R>(&self, write: impl FnOnce() -> R) -> (Vec<Statement>, R) {
        let (outer, learned) = (self.statements.take(), self.learned.borrow().len());
        let result = write();
        self.learned.borrow_mut().drain(learned..).for_each(|key| _ = self.known.borrow_mut().remove(&key));
        (self.statements.replace(outer), result)
    }

    pub fn when(&self, condition: Val, then: impl FnOnce()) {
        match condition.constant() {
            Some(0) => {}
            Some(_) => then(),
            None => self.push(Statement::If(condition, self.nested(then).0, Vec::new())),
        }
    }

    /// The values of one of two computations, of which the other does not run.
    pub fn choose(
        &self,
        condition: Val,
        then: impl FnOnce() -> Vec<Val>,
        otherwise: impl FnOnce() -> Vec<Val>,
    ) -> Vec<Val> {
        let (first, variables) = self.nested(|| Vec::from_iter(then().into_iter().map(|own| self.keep(own))));
        let (second, ()) =
            self.nested(|| variables.iter().zip(otherwise()).for_each(|(to, own)| self.write(*to, own)));
        self.push(Statement::If(condition, first, second));
        variables.into_iter().map(|own| self.read(own)).collect()
    }

    /// A loop, which `body` ends with [`leave_if`](Self::leave_if).
    pub fn repeat(&self, body: impl FnOnce()) {
        self.push(Statement::Loop(self.nested(body).0));
    }

    pub fn leave_if(&self, condition: Val) {
        self.push(Statement::If(condition, vec![Statement::Break], Vec::new()));
    }

    /// Calls the function of this name. For the first call `define` writes its body, from parameters like the arguments.
    pub fn call(
        &self,
        name: &str,
        arguments: &[Val],
        define: impl FnOnce(&[Val]) -> Option<Val>,
    ) -> Option<Val> {
        let known = self.functions.borrow().iter().position(|(own, _)| own == name);
        let number = known.unwrap_or_else(|| {
            let parameters = Vec::from_iter(arguments.iter().map(|own| self.temporary(own.ty())));
            // A function sees no temporary of its caller's.
            let callers = self.known.take();
            let (mut body, result) = self.nested(|| define(&parameters));
            self.known.replace(callers);
            body.extend(result.map(|result| Statement::Return(Some(result))));
            let mut functions = self.functions.borrow_mut();
            functions.push((name.into(), Function { parameters, result: result.map(Val::ty), body }));
            functions.len() - 1
        });
        let result = self.functions.borrow()[number].1.result.map(|ty| self.temporary(ty));
        self.push(Statement::Call(result, number, arguments.into()));
        result
    }

    /// The shader whose entry point has the statements so far.
    pub fn finish(self, arrays: Vec<usize>, shared_bytes: usize) -> Shader {
        let entry = Function { parameters: Vec::new(), result: None, body: self.statements.take() };
        let mut functions =
            Vec::from_iter(self.functions.take().into_iter().map(|(_, own)| own).chain([entry]));
        functions.iter_mut().for_each(tidy::remove_unused);
        if functions.iter().any(tidy::has_f64) {
            self.require(Feature::F64);
        }
        Shader { functions, arrays, shared_bytes, features: self.features.get() }
    }
}
