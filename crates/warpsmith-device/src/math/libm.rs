//! What Warpsmith's compiler puts in the place of the `libm` crate's functions. Its pass `replace-libm` lists the same names.

use super::Float;

macro_rules! replacements {
    ($($name:literal $method:ident($($operand:ident),*) $(-> ($($pair:tt)*))?;)*) => {$(
        replacements!(@one concat!($name, "f"), f32, $method($($operand),*) $($($pair)*)?);
        replacements!(@one $name, f64, $method($($operand),*) $($($pair)*)?);
    )*};
    (@one $name:expr, $ty:ty, $method:ident($($operand:ident),*)) => {
        replacements!(@define $name, $ty, $ty, $method($($operand),*));
    };
    (@one $name:expr, $ty:ty, $method:ident($($operand:ident),*) both) => {
        replacements!(@define $name, $ty, ($ty, $ty), $method($($operand),*));
    };
    (@define $name:expr, $ty:ty, $result:ty, $method:ident($($operand:ident),*)) => {
        const _: () = {
            #[unsafe(export_name = concat!("warpsmith.libm.", $name))]
            fn replacement($($operand: $ty),*) -> $result {
                Float::$method($($operand),*)
            }
        };
    };
}

replacements! {
    "acos" acos(x); "acosh" acosh(x); "asin" asin(x); "asinh" asinh(x); "atan" atan(x); "atan2" atan2(y, x);
    "atanh" atanh(x); "cbrt" cbrt(x); "ceil" ceil(x); "cos" cos(x); "cosh" cosh(x); "erf" erf(x); "erfc" erfc(x);
    "exp" exp(x); "exp2" exp2(x); "expm1" exp_m1(x); "floor" floor(x); "fma" mul_add(x, y, z); "hypot" hypot(x, y);
    "log" ln(x); "log10" log10(x); "log1p" ln_1p(x); "log2" log2(x); "pow" powf(x, y); "round" round(x); "sin" sin(x);
    "sincos" sin_cos(x) -> (both); "sinh" sinh(x); "sqrt" sqrt(x); "tan" tan(x); "tanh" tanh(x); "trunc" trunc(x);
}
