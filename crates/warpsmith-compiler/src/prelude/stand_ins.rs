//! Plain arithmetic in place of the floating-point instructions that only some GPUs have.
//!
//! A target that takes these defines or declares the conversions `to_f32.f16` and `from_f32.f16` itself.

use super::Prelude;

const FIXED: &str = r#"
define double @warpsmith.add_to_exponent.f64(double %x, i32 %k) #0 {
  %bits = bitcast double %x to i64
  %wide = zext i32 %k to i64
  %step = shl i64 %wide, 52
  %sum = add i64 %bits, %step
  %r = bitcast i64 %sum to double
  ret double %r
}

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
"#;

pub fn add(prelude: &mut Prelude) {
    prelude.add(FIXED);
    estimates(prelude);
    narrow_floats(prelude);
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
