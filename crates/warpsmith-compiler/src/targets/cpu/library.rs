//! Takes the place of those parts of the device library that suit only a GPU. This runs before the library is linked,
//! so these definitions win, and the optimiser sees through them.
//!
//! ```text
//! before:  declare float @warpsmith.estimate_exp2.f32(float)
//! after:   define float @warpsmith.estimate_exp2.f32(float %x) { call the library's polynomial }
//! ```

use crate::Result;
use crate::llvm::Module;
use crate::prelude::Prelude;
use crate::unit::Unit;

/// A thread that may be waiting in a loop gives up its turn once in this many rounds.
const ROUNDS_IN_A_TURN: u32 = 64;

const FIXED: &str = r#"
declare ptr @warpsmith.shared_memory()
declare i64 @warpsmith.column()
declare i64 @warpsmith.ordinal()
declare void @warpsmith.pause()

define i32 @warpsmith.is_cpu() #0 { ret i32 1 }
define i64 @warpsmith.kernel_id() #0 { ret i64 0 }
define i64 @warpsmith.conceal(i64 %index) #0 { ret i64 %index }

define i64 @warpsmith.global_x() #0 {
  %x = call range(i64 0, u0x20000000000) i64 @warpsmith.column()
  ret i64 %x
}
define i64 @warpsmith.thread_number() #0 {
  %number = call range(i64 0, u0x4000000000000000) i64 @warpsmith.ordinal()
  ret i64 %number
}
define ptr @warpsmith.shared_base() #0 {
  %start = call align 128 ptr @warpsmith.shared_memory()
  ret ptr %start
}
define i32 @warpsmith.shared_address(ptr %pointer) #0 {
  %start = call ptr @warpsmith.shared_memory()
  %from = ptrtoint ptr %start to i32
  %to = ptrtoint ptr %pointer to i32
  %offset = sub i32 %to, %from
  ret i32 %offset
}
define i32 @warpsmith.narrow(i64 %index) #0 {
  %narrow = trunc i64 %index to i32
  ret i32 %narrow
}
define i32 @warpsmith.saturate(i64 %index) #0 {
  %small = call i64 @llvm.umin.i64(i64 %index, i64 4294967295)
  %narrow = trunc i64 %small to i32
  ret i32 %narrow
}
define double @warpsmith.add_to_exponent.f64(double %x, i32 %k) #0 {
  %bits = bitcast double %x to i64
  %wide = zext i32 %k to i64
  %step = shl i64 %wide, 52
  %sum = add i64 %bits, %step
  %r = bitcast i64 %sum to double
  ret double %r
}

; The back ends call a library for `bfloat`, which not every program has.
define float @warpsmith.to_f32.bf16(i16 %bits) #0 {
  %wide = zext i16 %bits to i32
  %high = shl i32 %wide, 16
  %r = bitcast i32 %high to float
  ret float %r
}
define i16 @warpsmith.from_f32.bf16(float %x) #0 {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %nearest = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %x, 0.0
  %wide = select i1 %nan, i32 %quiet, i32 %nearest
  %r = trunc i32 %wide to i16
  ret i16 %r
}
declare float @warpsmith.to_f32.f16(i16)
declare i16 @warpsmith.from_f32.f16(float)
"#;

pub fn define(unit: &mut Unit) -> Result {
    let mut prelude = Prelude::whole();
    prelude.add(FIXED);
    [poll, estimates, rounding, plain_copies, narrow_floats].into_iter().for_each(|add| add(&mut prelude));
    unit.module.link(Module::parse(&prelude.into_text())?)
}

fn poll(prelude: &mut Prelude) {
    let body = format!(
        "%before = load i32, ptr %calls
         %now = add i32 %before, 1
         store i32 %now, ptr %calls
         %rest = urem i32 %now, {ROUNDS_IN_A_TURN}
         %due = icmp eq i32 %rest, 0
         br i1 %due, label %pause, label %end
         pause:
         call void @warpsmith.pause()
         br label %end
         end:
         ret void"
    );
    prelude.define("void", "poll".into(), "ptr %calls", body);
}

/// The library has a version of each in plain arithmetic, which works on vectors too.
fn estimates(prelude: &mut Prelude) {
    let mut forward = |ty: &str, name: String, parameters: &str| {
        let portable = format!("{ty} @warpsmith.portable.{name}({parameters})");
        prelude.add(&format!("declare {portable}\n"));
        prelude.define(ty, name, parameters, format!("%r = call {portable} alwaysinline\nret {ty} %r"));
    };
    for name in ["exp2", "log2", "recip", "sqrt", "rsqrt", "rsqrt_unflushed", "sin", "cos"] {
        forward("float", format!("estimate_{name}.f32"), "float %x");
    }
    forward("float", "saturating_mul_add.f32".into(), "float %x, float %a, float %b");
    forward("double", "estimate_recip.f64".into(), "double %x");
}

/// Not every C library has `roundeven`. `rint` is the same in the only rounding mode that Rust allows.
fn rounding(prelude: &mut Prelude) {
    for (rust, ty) in [("f32", "float"), ("f64", "double")] {
        let body = format!("%r = call {ty} @llvm.rint.{rust}({ty} %x)\nret {ty} %r");
        prelude.define(ty, format!("round_ties_even.{rust}"), &format!("{ty} %x"), body);
    }
}

/// The lanes of a vector are threads here, so one thread's values are to stay apart.
fn plain_copies(prelude: &mut Prelude) {
    for (name, bytes) in [("load", 8), ("store", 8), ("load", 16), ("store", 16)] {
        let word = |at| {
            format!(
                "%from{at} = getelementptr i8, ptr %from, i64 {at}
                 %to{at} = getelementptr i8, ptr %to, i64 {at}
                 %word{at} = load i32, ptr %from{at}, align 1
                 store i32 %word{at}, ptr %to{at}, align 1\n"
            )
        };
        let body = String::from_iter((0..bytes).step_by(4).map(word)) + "ret void";
        prelude.define("void", format!("{name}.plain.{bytes}"), "ptr %to, ptr %from", body);
    }
}

/// An `f32` has more than twice the digits of either type, so rounding its result again gives the right one.
fn narrow_floats(prelude: &mut Prelude) {
    let join = "%low = zext i16 %first to i32\n%wide = zext i16 %second to i32\n%high = shl i32 %wide, 16
        %r = or i32 %low, %high\nret i32 %r";
    for ty in ["f16", "bf16"] {
        for (name, operation) in [
            ("add", "fadd float %x, %y"),
            ("sub", "fsub float %x, %y"),
            ("mul", "fmul float %x, %y"),
            ("min", "call float @llvm.minimumnum.f32(float %x, float %y)"),
            ("max", "call float @llvm.maximumnum.f32(float %x, float %y)"),
        ] {
            let one = format!(
                "%x = call float @warpsmith.to_f32.{ty}(i16 %a)
                 %y = call float @warpsmith.to_f32.{ty}(i16 %b)
                 %z = {operation}
                 %r = call i16 @warpsmith.from_f32.{ty}(float %z)
                 ret i16 %r"
            );
            prelude.define("i16", format!("{name}.{ty}"), "i16 %a, i16 %b", one);
            let halves = |of| {
                format!(
                    "%{of}0 = trunc i32 %{of} to i16\n%{of}. = lshr i32 %{of}, 16\n%{of}1 = trunc i32 %{of}. to i16\n"
                )
            };
            let pair = format!(
                "{}{}%first = call i16 @warpsmith.{name}.{ty}(i16 %a0, i16 %b0)
                 %second = call i16 @warpsmith.{name}.{ty}(i16 %a1, i16 %b1)
                 {join}",
                halves('a'),
                halves('b')
            );
            prelude.define("i32", format!("{name}.{ty}x2"), "i32 %a, i32 %b", pair);
        }
        let pair = format!(
            "%first = call i16 @warpsmith.from_f32.{ty}(float %a)
             %second = call i16 @warpsmith.from_f32.{ty}(float %b)
             {join}"
        );
        prelude.define("i32", format!("from_f32.{ty}x2"), "float %a, float %b", pair);
    }
}
