//! Takes the place of those parts of the device library that suit only a GPU. This runs before the library is linked,
//! so these definitions win, and the optimiser sees through them.
//!
//! ```text
//! before:  declare float @warpsmith.estimate_exp2.f32(float)
//! after:   define float @warpsmith.estimate_exp2.f32(float %x) { call the library's polynomial }
//! ```

use crate::Result;
use crate::llvm::Module;
use crate::prelude::{PLAIN_INDICES, Prelude, stand_ins};
use crate::unit::Unit;

/// A thread that may be waiting in a loop gives up its turn once in this many rounds.
const ROUNDS_IN_A_TURN: u32 = 64;

const FIXED: &str = r#"
declare ptr @warpsmith.shared_memory()
declare i64 @warpsmith.column()
declare i64 @warpsmith.ordinal()
declare void @warpsmith.pause()

define i32 @warpsmith.is_cpu() #0 { ret i32 1 }
define i32 @warpsmith.takes_ptx() #0 { ret i32 0 }
define i64 @warpsmith.kernel_id() #0 { ret i64 0 }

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
declare float @warpsmith.to_f32.f16(i16)
declare i16 @warpsmith.from_f32.f16(float)
"#;

pub fn define(unit: &mut Unit) -> Result {
    let mut prelude = Prelude::whole();
    prelude.add(FIXED);
    prelude.add(PLAIN_INDICES);
    [poll, stand_ins::add, rounding, plain_copies].into_iter().for_each(|add| add(&mut prelude));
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
