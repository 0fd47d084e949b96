//! Prints a shader in Metal's language, which macOS compiles when the kernel is loaded.
//!
//! Buffer 0 has the direct arguments, and the first `threadgroup` argument is all shared memory. Global memory is reached by address.
//! The text must be compiled without fast math.

use std::fmt::Write;

use warpsmith_image::shaders::{ENTRY_POINT, Feature};

use super::form::{Function, Input, Op, Order, Place, Scope, Shader, Statement, Ty, Update, Val, Variable};

/// The runtime knows a shader for Metal by the first line.
///
/// Even without fast math the compiler would fuse a product with a sum. Metal has a pragma of its own against that, and a version
/// that does not know it takes Clang's. One address is read as several types, which the compiler must be told too.
const START: &str = "#include <metal_stdlib>
using namespace metal;
#pragma METAL fp contract(off)
#pragma clang fp contract(off)
typedef uchar __attribute__((may_alias)) bytes1;
typedef ushort __attribute__((may_alias)) bytes2;
typedef uint __attribute__((may_alias)) bytes4;
typedef uint2 __attribute__((may_alias)) bytes8;
typedef uint4 __attribute__((may_alias)) bytes16;
struct Launch { constant uint* arguments; threadgroup uchar* shared; uint index; uint3 block, block_dim, grid_dim; };
";

const PARAMETERS: &str =
    "constant uint* arguments [[buffer(0)]], threadgroup uchar* shared [[threadgroup(0)]],
 uint index [[thread_index_in_threadgroup]], uint3 block [[threadgroup_position_in_grid]],
 uint3 block_dim [[threads_per_threadgroup]], uint3 grid_dim [[threadgroups_per_grid]]";

const BOTH_MEMORIES: &str = "mem_flags::mem_device | mem_flags::mem_threadgroup";

struct Printer {
    text: String,
    /// The address space of global memory. Only a coherent one is ordered among blocks.
    global: &'static str,
}

pub fn print(shader: &Shader) -> Vec<u8> {
    let global =
        if shader.features.contains(Feature::Ordering) { "coherent(device) device" } else { "device" };
    let mut printer = Printer { text: START.into(), global };
    let (entry, others) = shader.functions.split_last().expect("there is an entry point");
    for (number, function) in others.iter().enumerate() {
        let parameters = String::from_iter(
            function.parameters.iter().map(|own| format!(", {} {}", ty(own.ty()), name(*own))),
        );
        printer.line(format!(
            "static {} f{number}(thread const Launch& at{parameters}) {{",
            function.result.map_or("void", ty)
        ));
        printer.body(function);
    }
    printer.line(format!("kernel void {ENTRY_POINT}({PARAMETERS}) {{"));
    printer.line("const Launch at = {arguments, shared, index, block, block_dim, grid_dim};".into());
    shader
        .arrays
        .iter()
        .enumerate()
        .for_each(|(number, words)| printer.line(format!("uint a{number}[{words}];")));
    printer.body(entry);
    printer.text.into()
}

fn ty(ty: Ty) -> &'static str {
    ["bool", "uint", "ulong", "float", "double"][ty as usize]
}

fn signed(ty: Ty) -> &'static str {
    if ty.bits() == 64 { "long" } else { "int" }
}

fn name(value: Val) -> String {
    match value {
        Val::Temporary(_, number) => format!("t{number}"),
        Val::Constant(Ty::Bool, bits) => (bits != 0).to_string(),
        Val::Constant(Ty::U32, bits) => format!("{bits}u"),
        Val::Constant(Ty::U64, bits) => format!("{bits}ul"),
        Val::Constant(float, bits) => format!("as_type<{}>({})", ty(float), name(float.integer().of(bits))),
    }
}

fn expression(op: Op, result: Ty, operands: &[Val]) -> String {
    let [x, y, z] = [0, 1, 2].map(|place| operands.get(place).copied().map(name).unwrap_or_default());
    let (from, to) = (operands.first().map_or(result, |own| own.ty()), ty(result));
    let (infix, as_signed) =
        (|sign: &str| format!("{x} {sign} {y}"), |own: &str| format!("as_type<{}>({own})", signed(from)));
    let distance = format!("({y} & {}u)", from.bits() - 1);
    match op {
        Op::Add => infix("+"),
        Op::Subtract => infix("-"),
        Op::Multiply => infix("*"),
        Op::Divide => infix("/"),
        Op::Remainder => infix("%"),
        Op::And => infix(if from == Ty::Bool { "&&" } else { "&" }),
        Op::Or => infix(if from == Ty::Bool { "||" } else { "|" }),
        Op::Xor => infix(if from == Ty::Bool { "!=" } else { "^" }),
        Op::Equal => infix("=="),
        Op::Unequal => infix("!="),
        Op::Below => infix("<"),
        Op::AtMost => infix("<="),
        Op::ShiftLeft => format!("{x} << {distance}"),
        Op::ShiftRight => format!("{x} >> {distance}"),
        Op::ShiftRightSigned => format!("{to}({} >> {distance})", as_signed(&x)),
        Op::SignedBelow => format!("{} < {}", as_signed(&x), as_signed(&y)),
        Op::Select => format!("{x} ? {y} : {z}"),
        Op::Convert => format!("{to}({x})"),
        Op::ConvertSigned if from.is_float() => format!("{to}({}({x}))", signed(result)),
        Op::ConvertSigned => format!("{to}({})", as_signed(&x)),
        Op::Bits => format!("as_type<{to}>({x})"),
        Op::Join => format!("ulong({x}) | ulong({y}) << 32"),
        Op::CountOnes => format!("popcount({x})"),
        Op::LeadingZeros => format!("clz({x})"),
        Op::ReverseBits => format!("reverse_bits({x})"),
        Op::MulAdd => format!("fma({x}, {y}, {z})"),
        Op::InverseRoot => format!("rsqrt({x})"),
        Op::Floor => format!("floor({x})"),
        Op::Ceil => format!("ceil({x})"),
        Op::Trunc => format!("trunc({x})"),
        Op::RoundEven => format!("rint({x})"),
        Op::Read(Variable(_, number)) => format!("v{number}"),
        Op::Element(array) => format!("a{array}[{x}]"),
        Op::Input(Input::Thread) => "at.index".into(),
        Op::Input(Input::Block(axis)) => format!("at.block[{axis}]"),
        Op::Input(Input::BlockDim(axis)) => format!("at.block_dim[{axis}]"),
        Op::Input(Input::GridDim(axis)) => format!("at.grid_dim[{axis}]"),
        Op::Input(Input::Argument(offset)) => format!("at.arguments[{}]", offset / 4),
        Op::Ballot => format!("uint(simd_vote::vote_t(simd_ballot({x})))"),
        Op::Shuffle => format!("simd_shuffle({x}, ushort({y}))"),
    }
}

impl Printer {
    fn line(&mut self, line: String) {
        let _ = writeln!(self.text, "{line}");
    }

    fn body(&mut self, function: &Function) {
        function
            .variables()
            .into_iter()
            .for_each(|Variable(own, number)| self.line(format!("{} v{number} = 0;", ty(own))));
        self.block(&function.body);
    }

    /// Prints the statements and the brace that ends them.
    fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
        self.line("}".into());
    }

    fn pointer(&self, place: Place, to: &str) -> String {
        match place {
            Place::Global(address) => format!("reinterpret_cast<{} {to}*>({})", self.global, name(address)),
            Place::Constant(address) => format!("reinterpret_cast<const device {to}*>({})", name(address)),
            Place::Shared(offset) => {
                format!("reinterpret_cast<threadgroup {to}*>(at.shared + {})", name(offset))
            }
        }
    }

    fn fence(&mut self, scope: Scope) {
        let scope = ["simdgroup", "threadgroup", "device"][scope as usize];
        self.line(format!(
            "atomic_thread_fence({BOTH_MEMORIES}, memory_order_seq_cst, thread_scope_{scope});"
        ));
    }

    fn statement(&mut self, statement: &Statement) {
        let set = |result: &Val, value: String| format!("{} {} = {value};", ty(result.ty()), name(*result));
        let list = |values: &[Val]| Vec::from_iter(values.iter().copied().map(name)).join(", ");
        let line = match statement {
            Statement::Let(result, op, operands) => set(result, expression(*op, result.ty(), operands)),
            Statement::Write(Variable(_, number), value) => format!("v{number} = {};", name(*value)),
            Statement::SetElement { array, index, word } => {
                format!("a{array}[{}] = {};", name(*index), name(*word))
            }
            Statement::Load { words, from, bytes } => {
                match (&words[..], self.pointer(*from, &format!("bytes{bytes}"))) {
                    ([only], pointer) => set(only, format!("*{pointer}")),
                    (_, pointer) => {
                        let whole = format!("{}s", name(words[0]));
                        let parts = words
                            .iter()
                            .enumerate()
                            .map(|(index, own)| set(own, format!("{whole}[{index}]")));
                        format!(
                            "uint{} {whole} = *{pointer}; {}",
                            words.len(),
                            Vec::from_iter(parts).join(" ")
                        )
                    }
                }
            }
            Statement::Store { words, to, bytes } => {
                format!("*{} = bytes{bytes}({});", self.pointer(*to, &format!("bytes{bytes}")), list(words))
            }
            &Statement::Atomic { old, update, at, operand, order } => {
                return self.atomic(old, update, at, operand, order);
            }
            Statement::Fence(scope) => return self.fence(*scope),
            Statement::Barrier(Scope::Warp) => format!("simdgroup_barrier({BOTH_MEMORIES});"),
            Statement::Barrier(_) => format!("threadgroup_barrier({BOTH_MEMORIES});"),
            Statement::Call(result, function, arguments) => {
                let call = format!(
                    "f{function}(at{}{})",
                    if arguments.is_empty() { "" } else { ", " },
                    list(arguments)
                );
                result.as_ref().map_or_else(|| format!("{call};"), |result| set(result, call.clone()))
            }
            Statement::If(condition, then, otherwise) => {
                self.line(format!("if ({}) {{", name(*condition)));
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("else {".into());
                    self.block(otherwise);
                }
                return;
            }
            Statement::Loop(body) => {
                self.line("while (true) {".into());
                return self.block(body);
            }
            Statement::Break => "break;".into(),
            Statement::Return(result) => format!("return {};", list(result.as_slice())),
        };
        self.line(line);
    }

    /// Metal's atomics are all relaxed, so fences give them their order.
    fn atomic(&mut self, old: Val, update: Update, at: Place, operand: Val, order: Order) {
        const RELAXED: &str = "memory_order_relaxed";
        let is_signed = matches!(update, Update::SignedMin | Update::SignedMax);
        let pointer = self.pointer(at, if is_signed { "atomic_int" } else { "atomic_uint" });
        let (old, operand) =
            (name(old), if is_signed { format!("as_type<int>({})", name(operand)) } else { name(operand) });
        let updating = |function: &str| {
            format!("uint {old} = uint(atomic_{function}_explicit({pointer}, {operand}, {RELAXED}));")
        };
        let line = match update {
            Update::Load => format!("uint {old} = atomic_load_explicit({pointer}, {RELAXED});"),
            Update::Store => format!("atomic_store_explicit({pointer}, {operand}, {RELAXED});"),
            // The only form may fail although the values are equal.
            Update::CompareExchange(expected) => format!(
                "uint {old} = {0}; while (!atomic_compare_exchange_weak_explicit({pointer}, &{old}, {operand}, {RELAXED}, {RELAXED}) \
                 && {old} == {0}) {{}}",
                name(expected)
            ),
            Update::Swap => updating("exchange"),
            Update::Add => updating("fetch_add"),
            Update::Min | Update::SignedMin => updating("fetch_min"),
            Update::Max | Update::SignedMax => updating("fetch_max"),
            Update::And => updating("fetch_and"),
            Update::Or => updating("fetch_or"),
            Update::Xor => updating("fetch_xor"),
        };
        if order.releases {
            self.fence(order.scope);
        }
        self.line(line);
        if order.acquires {
            self.fence(order.scope);
        }
    }
}
