//! Instructions on small numbers that are packed in one register.

use super::Prelude;

/// The formats of the 8-bit floats.
const FLOAT8: [&str; 2] = ["e4m3", "e5m2"];

pub fn add(prelude: &mut Prelude) {
    dot_products(prelude);
    float8_conversions(prelude);
}

fn dot_products(prelude: &mut Prelude) {
    let parameters = "i32 %a, i32 %b, i32 %sum";
    let sign = |ty: &str| if ty.starts_with('u') { "u32" } else { "s32" };
    for (a, instruction) in [("u8", "dp4a"), ("i8", "dp4a"), ("u16", "dp2a.lo"), ("i16", "dp2a.lo")] {
        for b in ["u8", "i8"] {
            let code = format!("{instruction}.{}.{} $0, $1, $2, $3;", sign(a), sign(b));
            let body = format!("%r = call i32 asm \"{code}\", \"=r,r,r,r\"({parameters}) #3\nret i32 %r");
            prelude.define("i32", format!("packed_dot.{a}.{b}"), parameters, body);
        }
    }
}

/// Two 8-bit floats are passed in the low half of a word. PTX names the upper lane of a pair first.
fn float8_conversions(prelude: &mut Prelude) {
    for format in FLOAT8 {
        for (from, parameters, operands, registers) in
            [("f32", "float %first, float %second", "$2, $1", "f,f"), ("f16x2", "i32 %pair", "$1", "r")]
        {
            let body = format!(
                "%both = call i16 asm \"cvt.rn.satfinite.{format}x2.{from} $0, {operands};\", \"=h,{registers}\"({parameters}) #3
                 %r = zext i16 %both to i32
                 ret i32 %r"
            );
            prelude.define("i32", format!("float8_from_{from}.{format}"), parameters, body);
        }
        let body = format!(
            "%both = trunc i32 %pair to i16
             %r = call i32 asm \"cvt.rn.f16x2.{format}x2 $0, $1;\", \"=r,h\"(i16 %both) #3
             ret i32 %r"
        );
        prelude.define("i32", format!("float8_to_f16x2.{format}"), "i32 %pair", body);
    }
}
