//! The structured form of a shader, which both printers read.
//!
//! Its values are single numbers of five types. A *temporary* is set once, and is seen from there to the end of the list of
//! statements that holds it, as in C. All else that must last lies in a variable. Control flow is `if`, `loop`, `break` and `return`.

use warpsmith_image::shaders::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    U32,
    U64,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Val {
    /// With its bits.
    Constant(Ty, u64),
    /// With its number in the shader.
    Temporary(Ty, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub Ty, pub u32);

/// An operation with one result. Integers have no sign unless its name says so, and operations on floats are never fused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    /// Of floats it is only an estimate.
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    /// The distance of a shift is a `U32`. If that is not below the width, the result is any number.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    /// Of the comparisons, only this one holds for a NaN.
    Unequal,
    Below,
    AtMost,
    SignedBelow,
    Select,
    /// To the result's type, by value.
    Convert,
    ConvertSigned,
    /// The same bits in the result's type.
    Bits,
    /// The `U64` of a low and a high `U32`.
    Join,
    /// These three take a `U32`.
    CountOnes,
    LeadingZeros,
    ReverseBits,
    MulAdd,
    /// An estimate.
    InverseRoot,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Read(Variable),
    /// A word of the thread's array of this number.
    Element(usize),
    Input(Input),
    Ballot,
    /// The first operand in the lane that the second names.
    Shuffle,
}

/// What a launch tells a thread. Each is a `U32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// Its number in its block. Each 32 numbers are a warp.
    Thread,
    /// These three have an axis, and know only the piece of the grid that runs.
    Block(usize),
    BlockDim(usize),
    GridDim(usize),
    /// The word at this offset among the direct arguments.
    Argument(usize),
}

/// Memory that threads share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At a `U64` address.
    Global(Val),
    /// The same where nothing writes during the launch.
    Constant(Val),
    /// At a `U32` offset.
    Shared(Val),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Warp,
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Load,
    Store,
    Swap,
    /// With the value that it expects.
    CompareExchange(Val),
    /// Also of floats.
    Add,
    Min,
    Max,
    SignedMin,
    SignedMax,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub scope: Scope,
    pub acquires: bool,
    pub releases: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Val, Op, Vec<Val>),
    Write(Variable, Val),
    SetElement {
        array: usize,
        index: Val,
        word: Val,
    },
    /// It moves 1, 2, 4, 8 or 16 bytes, to which the place is aligned. Fewer than 4 lie in the low bits of one word.
    Load {
        words: Vec<Val>,
        from: Place,
        bytes: usize,
    },
    Store {
        words: Vec<Val>,
        to: Place,
        bytes: usize,
    },
    /// `old` has the type of the operand, and a store leaves it unset.
    Atomic {
        old: Val,
        update: Update,
        at: Place,
        operand: Val,
        order: Order,
    },
    /// It acquires and releases.
    Fence(Scope),
    /// It is a fence too.
    Barrier(Scope),
    /// Of the function with this number.
    Call(Option<Val>, usize, Vec<Val>),
    If(Val, Vec<Statement>, Vec<Statement>),
    Loop(Vec<Statement>),
    Break,
    Return(Option<Val>),
}

pub struct Function {
    pub parameters: Vec<Val>,
    pub result: Option<Ty>,
    pub body: Vec<Statement>,
}

pub struct Shader {
    /// Each comes after those that it calls, and the last is the entry point.
    pub functions: Vec<Function>,
    /// The words of each array. Only the entry point has any.
    pub arrays: Vec<usize>,
    /// The shared memory that it uses before that of the launch.
    pub shared_bytes: usize,
    pub features: Features,
}

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::U32 | Self::F32 => 32,
            Self::U64 | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer of the same width.
    pub fn integer(self) -> Self {
        if self.bits() == 64 { Self::U64 } else { Self::U32 }
    }

    /// The constant with the low bits of `bits`.
    pub fn of(self, bits: u64) -> Val {
        Val::Constant(self, bits & u64::MAX >> (64 - self.bits()))
    }

    /// The float that is nearest to `number`.
    pub fn float(self, number: f64) -> Val {
        self.of(if self == Self::F64 { number.to_bits() } else { (number as f32).to_bits().into() })
    }
}

impl Val {
    pub fn ty(self) -> Ty {
        let (Self::Constant(ty, _) | Self::Temporary(ty, _)) = self;
        ty
    }

    pub fn constant(self) -> Option<u64> {
        if let Self::Constant(_, bits) = self { Some(bits) } else { None }
    }
}

impl From<u32> for Val {
    fn from(number: u32) -> Self {
        Ty::U32.of(number.into())
    }
}

impl From<bool> for Val {
    fn from(is_true: bool) -> Self {
        Ty::Bool.of(is_true.into())
    }
}

impl Place {
    pub fn address(self) -> Val {
        let (Self::Global(address) | Self::Constant(address) | Self::Shared(address)) = self;
        address
    }

    /// Another address in the same memory.
    pub fn at(self, address: Val) -> Self {
        match self {
            Self::Global(_) => Self::Global(address),
            Self::Constant(_) => Self::Constant(address),
            Self::Shared(_) => Self::Shared(address),
        }
    }
}

impl Order {
    pub const RELAXED: Self = Self { scope: Scope::Device, acquires: false, releases: false };
}

impl Function {
    /// Those that it reads or writes, each once.
    pub fn variables(&self) -> Vec<Variable> {
        let mut all = Vec::new();
        visit(&self.body, &mut |statement| {
            if let Statement::Write(variable, _) | Statement::Let(_, Op::Read(variable), _) = statement {
                all.push(*variable);
            }
        });
        all.sort_by_key(|variable| variable.1);
        all.dedup();
        all
    }
}

/// Calls `work` with each statement, also with those inside others.
pub fn visit(statements: &[Statement], work: &mut impl FnMut(&Statement)) {
    for statement in statements {
        work(statement);
        match statement {
            Statement::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|own| visit(own, work))
            }
            Statement::Loop(body) => visit(body, work),
            _ => {}
        }
    }
}
