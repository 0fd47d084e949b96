//! Floating-point instructions.

use super::Prelude;

pub fn add(prelude: &mut Prelude) {
    for (rust, ty) in [("f32", "float"), ("f64", "double")] {
        let parameters = format!("{ty} %x, {ty} %a, {ty} %b");
        let body = format!("%r = call {ty} @llvm.fma.{rust}({parameters})\nret {ty} %r");
        prelude.define(ty, format!("mul_add.{rust}"), &parameters, body);
        for name in ["sqrt", "floor", "ceil", "trunc", "round_ties_even"] {
            let intrinsic = name.replace("round_ties_even", "roundeven");
            let body = format!("%r = call {ty} @llvm.{intrinsic}.{rust}({ty} %x)\nret {ty} %r");
            prelude.define(ty, format!("{name}.{rust}"), &format!("{ty} %x"), body);
        }
    }
}
