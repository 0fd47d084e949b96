//! Compares slices in place. The library's routine is a call, and reads each byte through an address of unknown kind.
//!
//! ```text
//! before:  memcmp(a, b, len)
//! after:   for i in 0..len { if a[i] != b[i] { break a[i] - b[i] } }      in whole elements, if only equality is asked
//! ```

use crate::Result;
use crate::analysis::addresses::Residues;
use crate::llvm::{Instruction, Linkage, Module, Predicate};
use crate::unit::Unit;

const NAME: &str = "warpsmith.compare_words";

const ROUTINES: [&str; 2] = ["memcmp", "bcmp"];

fn is_comparison(call: &Instruction) -> bool {
    call.callee().is_some_and(|callee| ROUTINES.contains(&&*callee.name()))
}

/// Sets the linkage of the library's routines. LLVM removes a parameter of an internal function if all its calls agree on it.
pub fn set_linkage(module: &Module, linkage: Linkage) {
    module
        .definitions()
        .filter(|own| ROUTINES.contains(&&*own.name()))
        .for_each(|own| own.set_linkage(linkage));
}

pub fn expand(unit: &mut Unit) -> Result {
    let mut text = String::new();
    for (_, function) in unit.entries().filter(|(_, own)| own.instructions().any(|own| is_comparison(&own))) {
        let residues = Residues::of(function, |_| false);
        for call in function.instructions().filter(is_comparison) {
            let operands = &call.operands()[..3];
            let is_equality = |user: Instruction| matches!(user.as_comparison(), Some((Predicate::Equal | Predicate::Unequal, [_, zero])) if zero.as_number() == Some(0));
            let most = if call.instructions_using().all(is_equality) { 8 } else { 1 };
            let width = [0, 1]
                .map(|at| call.alignment_of_argument(at))
                .into_iter()
                .fold(residues.alignment(operands[2]).min(most), u32::min);
            let name = format!("{NAME}.{width}");
            if unit.module.function(&name).is_none() {
                text += &definition(&name, width);
            }
            let helper =
                unit.module.declare(&name, call.ty(), &Vec::from_iter(operands.iter().map(|own| own.ty())));
            call.replace_uses_with(call.insert_call_before(helper, operands));
        }
    }
    if text.is_empty() {
        return Ok(());
    }
    unit.module.link(Module::parse(&text)?)?;
    unit.module
        .definitions()
        .filter(|own| own.name().starts_with(NAME))
        .for_each(|own| own.set_linkage(Linkage::Internal));
    unit.module.remove(|own| is_comparison(&own) && own.users().is_empty());
    unit.run_neutral_llvm("always-inline")
}

fn definition(name: &str, width: u32) -> String {
    let ty = format!("i{}", 8 * width);
    format!(
        "define i32 @{name}(ptr %a, ptr %b, i64 %len) alwaysinline nounwind {{
         start:
           %is_empty = icmp eq i64 %len, 0
           br i1 %is_empty, label %same, label %turn
         turn:
           %at = phi i64 [0, %start], [%next, %equal]
           %in_a = getelementptr inbounds i8, ptr %a, i64 %at
           %in_b = getelementptr inbounds i8, ptr %b, i64 %at
           %x = load {ty}, ptr %in_a, align {width}
           %y = load {ty}, ptr %in_b, align {width}
           %is_equal = icmp eq {ty} %x, %y
           br i1 %is_equal, label %equal, label %other
         equal:
           %next = add nuw nsw i64 %at, {width}
           %goes_on = icmp ult i64 %next, %len
           br i1 %goes_on, label %turn, label %same
         other:
           %is_less = icmp ult {ty} %x, %y
           %sign = select i1 %is_less, i32 -1, i32 1
           ret i32 %sign
         same:
           ret i32 0
         }}\n"
    )
}
