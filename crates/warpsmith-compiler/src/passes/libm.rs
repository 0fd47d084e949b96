//! Puts the math library's functions in the place of the `libm` crate's, which `num-traits` and many others call.
//!
//! Those are written for a CPU: they branch, work in `f64` and keep tables on the stack.
//!
//! ```text
//! before:  call float @libm::math::expf::expf(float %x)
//! after:   call float @warpsmith.libm.expf(float %x)
//! ```

use crate::Result;
use crate::llvm::Function;
use crate::unit::Unit;

/// The names of the functions of `f64`. The device library's `math/libm.rs` defines each, also with an `f` for `f32`.
const NAMES: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor fma hypot log log10 \
    log1p log2 pow round sin sincos sinh sqrt tan tanh trunc";

fn replacement(function: Function) -> Option<String> {
    let path = function.name().contains("4libm").then(|| function.demangled())?;
    let (_, name) = path.strip_prefix("libm::math::")?.split_once("::")?;
    NAMES
        .split(' ')
        .any(|own| name == own || name.strip_suffix('f') == Some(own))
        .then(|| format!("warpsmith.libm.{name}"))
}

/// This follows the first link, so that it sees the calls in the dependencies too.
pub fn replace(Unit { module, library, .. }: &mut Unit) -> Result {
    let found = Vec::from_iter(
        module.functions().into_iter().filter_map(|function| Some((function, replacement(function)?))),
    );
    for (function, name) in &found {
        function.replace_uses_with(module.declare_like(name, *function).value());
    }
    if found.is_empty() { Ok(()) } else { module.link_lazily(&crate::error::read(library)?) }
}
