//! Converts floats to indices of 32 bits. A GPU takes several times as long to convert to 64 bits and back.
//!
//! Rust's cast saturates, so the narrow result is the wide one, or else the greatest number of 32 bits. That serves each user
//! which has seen the wide one to be small, or which only compares it with something small.
//!
//! ```text
//! before:  i = x as u64;  check(i < len);  table[i];  i as f32
//! after:   i = x as u32;  check(i < len);  table[i];  min(trunc(max(x, 0)), 2^64)
//! ```

use crate::analysis::ranges::{Needs, Ranges};
use crate::llvm::{Function, Instruction, Module, Opcode, Type, Value};

/// How far the users of a user are followed.
const MOST_LEVELS: usize = 4;

/// How a user of a cast does without the wide result.
#[derive(Clone, Copy)]
enum Way {
    /// The result is small wherever the user's own counts.
    Small,
    /// The user compares it with something small, or takes the lesser of the two.
    Bounded,
    /// The user turns it into a float again.
    Back,
}

pub struct Use<'m> {
    pub user: Instruction<'m>,
    cast: Instruction<'m>,
    way: Way,
}

fn float_of<'m>(cast: Instruction<'m>) -> Option<Value<'m>> {
    let name = cast.callee()?.name();
    name.starts_with("llvm.fptoui.sat.i64.f")
        .then(|| cast.operands()[0])
        .filter(|own| own.ty().float_bits() >= Some(32))
}

/// The uses that can do without the wide result. What that needs is demanded.
pub fn plan<'m>(function: Function<'m>, ranges: &mut Ranges<'m, '_>) -> Vec<Use<'m>> {
    let mut found = Vec::new();
    for (cast, float) in function.instructions().filter_map(|own| Some((own, float_of(own)?))) {
        for user in cast.instructions_using() {
            let is_bounded = user.as_comparison().is_some_and(|(predicate, _)| !predicate.is_signed())
                || user.callee().is_some_and(|own| own.name() == "llvm.umin.i64");
            let other = user.operands().into_iter().take(2).find(|own| *own != *cast).filter(|_| is_bounded);
            let goes_back = user.opcode() == Opcode::UnsignedToFloat && user.ty() == float.ty();
            let way =
                (other.and_then(|own| is_small(own, user, ranges, 0)).map(|needs| (Way::Bounded, needs)))
                    .or_else(|| Some((Way::Small, is_small(*cast, user, ranges, MOST_LEVELS)?)))
                    .or(goes_back.then(|| (Way::Back, Needs::default())));
            if let Some((way, needs)) = way {
                ranges.launch.demand(&needs);
                found.push(Use { user, cast, way });
            }
        }
    }
    found
}

/// What it takes for a value to be small at an instruction, or else at all that use the instruction's result.
fn is_small<'m>(
    value: Value<'m>,
    at: Instruction<'m>,
    ranges: &mut Ranges<'m, '_>,
    levels: usize,
) -> Option<Needs> {
    if at.is_phi() || !ranges.flow.is_reached(at.block()) || ranges.flow.ends_thread(at.block()) {
        return None;
    }
    let scope = ranges.scope_of(at.block());
    let here =
        ranges.small(value, scope).and_then(|needs| Some(needs.and(&ranges.not_negative(value, scope)?)));
    here.or_else(|| {
        let levels = levels.checked_sub(1).filter(|_| at.can_be_speculated())?;
        at.instructions_using()
            .try_fold(Needs::default(), |all, user| Some(all.and(&is_small(value, user, ranges, levels)?)))
    })
}

pub fn rewrite<'m>(module: &'m Module, &Use { user, cast, way }: &Use<'m>) {
    use Opcode::*;
    let float = cast.operands()[0];
    let (ty, bits) = (float.ty(), float.ty().float_bits().expect("it is a float"));
    let call = |name: &str, result, operands: &[Value<'m>]| {
        let types = Vec::from_iter(operands.iter().map(|own| own.ty()));
        user.insert_call_before(module.declare(&format!("llvm.{name}"), result, &types), operands)
    };
    let narrow = || call(&format!("fptoui.sat.i32.f{bits}"), Type::i32(), &[float]);
    match way {
        Way::Small => {
            let wide = user.insert_cast_before(ZeroExtend, narrow(), Type::i64());
            user.replace_operand([*cast, wide], |_| true);
        }
        Way::Bounded => {
            let [a, b] = [0, 1].map(|at| user.operands()[at]).map(|own| {
                if own == *cast { narrow() } else { user.insert_cast_before(Truncate, own, Type::i32()) }
            });
            user.replace_uses_with(match user.as_comparison() {
                Some((predicate, _)) => user.insert_comparison_before(predicate, a, b),
                None => {
                    user.insert_cast_before(ZeroExtend, call("umin.i32", Type::i32(), &[a, b]), Type::i64())
                }
            });
        }
        Way::Back => {
            let [zero, most] =
                [0, u64::MAX].map(|own| user.insert_cast_before(UnsignedToFloat, Value::i64(own), ty));
            let apply = |name: &str, operands: &[_]| call(&format!("{name}.f{bits}"), ty, operands);
            // A NaN becomes 0, and so does -0.
            let whole = apply("trunc", &[apply("fabs", &[apply("maximumnum", &[float, zero])])]);
            user.replace_uses_with(apply("minimumnum", &[whole, most]));
        }
    }
}
