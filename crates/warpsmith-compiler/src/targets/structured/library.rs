//! Takes the place of those parts of the device library that no shader can hold. This runs before the library is linked, so these
//! definitions win.
//!
//! Vulkan promises far less of its estimates than the math library counts on, and lets a device flush the subnormal numbers of
//! `f16`. So both are written in plain arithmetic.
//!
//! ```text
//! before:  declare void @warpsmith.report_formatted(..)
//! after:   define void @warpsmith.report_formatted(..) { report a fixed text }
//! ```

use warpsmith_image::shaders::WARP_SIZE;

use crate::Result;
use crate::llvm::Module;
use crate::prelude::memory::{as_one_vector, define_vector_accesses};
use crate::prelude::{PLAIN_INDICES, Prelude, lanes, stand_ins};
use crate::unit::Unit;

/// Formatting calls through pointers.
const FORMATTED: &str = "this panic's message has arguments, which Vulkan and Metal cannot format. \
    Run the kernel with WARPSMITH_DEVICE=cpu to read the message";

const FIXED: &str = r#"
define i32 @warpsmith.takes_ptx() #0 { ret i32 0 }

; A subnormal `f16` is a whole number times 2^-24. Any other only needs its exponent moved.
define float @warpsmith.to_f32.f16(i16 %bits) #0 {
  %wide = zext i16 %bits to i32
  %size = and i32 %wide, 32767
  %moved = shl i32 %size, 13
  %is_special = icmp uge i32 %size, 31744
  %bias = select i1 %is_special, i32 1879048192, i32 939524096
  %normal = add i32 %moved, %bias
  %whole = uitofp i32 %size to float
  %scaled = fmul float %whole, 0x3E70000000000000
  %subnormal = bitcast float %scaled to i32
  %is_subnormal = icmp ult i32 %size, 1024
  %magnitude = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %low_sign = and i32 %wide, 32768
  %sign = shl i32 %low_sign, 16
  %both = or i32 %magnitude, %sign
  %r = bitcast i32 %both to float
  ret float %r
}
; Below 2^-14, adding a half rounds to a multiple of 2^-24, which the sum's lowest bits then count.
define i16 @warpsmith.from_f32.f16(float %x) #0 {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, 2147483647
  %kept = lshr i32 %size, 13
  %odd = and i32 %kept, 1
  %biased = add i32 %size, -939520001
  %nearest = add i32 %biased, %odd
  %shifted = lshr i32 %nearest, 13
  %normal = call i32 @llvm.umin.i32(i32 %shifted, i32 31744)
  %positive = bitcast i32 %size to float
  %sum = fadd float %positive, 0.5
  %sum_bits = bitcast float %sum to i32
  %subnormal = sub i32 %sum_bits, 1056964608
  %is_subnormal = icmp ult i32 %size, 947912704
  %number = select i1 %is_subnormal, i32 %subnormal, i32 %normal
  %payload = and i32 %kept, 1023
  %nan = or i32 %payload, 32256
  %is_nan = icmp ugt i32 %size, 2139095040
  %magnitude = select i1 %is_nan, i32 %nan, i32 %number
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, 32768
  %both = or i32 %magnitude, %sign
  %r = trunc i32 %both to i16
  ret i16 %r
}
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
"#;

pub fn define(unit: &mut Unit) -> Result {
    let (mut prelude, len) = (Prelude::whole(), FORMATTED.len());
    prelude.add(FIXED);
    stand_ins::add(&mut prelude);
    prelude.add(&format!("@warpsmith.unformatted = private constant [{len} x i8] c\"{FORMATTED}\"\n"));
    let body = format!(
        "call void @warpsmith.report(i64 %kernel, ptr %at, ptr @warpsmith.unformatted, i32 {len}, i64 0, i64 0, i64 0)
         unreachable"
    );
    prelude.define("void", "report_formatted".into(), "i64 %kernel, ptr %at, ptr %message", body);
    unit.module.link(Module::parse(&prelude.into_text())?)
}

/// The operations that are not defined here are left to the translation.
pub fn define_operations(prelude: &mut Prelude) {
    prelude.add(PLAIN_INDICES);
    prelude.add(lanes::DECLARATIONS);
    lanes::add_relative_shuffles(prelude, WARP_SIZE as usize);
    // A volatile access is as wide as a plain one, and the uniformity analysis knows that threads may differ in what it gives.
    define_vector_accesses(prelude, |_, pointer| as_one_vector(pointer, "volatile"));
}
