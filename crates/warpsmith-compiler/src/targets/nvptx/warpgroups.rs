//! Writes the assembly of each `wgmma`, which names up to 128 registers. There are hundreds of forms, so the device library
//! only says which one it wants.
//!
//! ```text
//! before:  call @warpsmith.wgmma(%sums, 8 columns, bf16, bf16, no flags, %a, .., %b, %keep)
//! after:   four loads from %sums, asm "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {$0, $1, $2, $3}, ..", four stores
//! ```

use std::collections::BTreeSet;

use crate::llvm::{Instruction, Linkage, Module};
use crate::unit::Unit;
use crate::{ErrorKind, Result};

const REQUEST: &str = "warpsmith.wgmma";
const PARAMETERS: &str = "ptr %sums, i32 %n, i32 %x, i32 %y, i32 %flags, i64 %a, i32 %a0, i32 %a1, i32 %a2, i32 %a3, i64 %b, i32 %keep";

/// The types of a factor, in the order in which the device library numbers them.
const TYPES: [&str; 6] = ["f16", "bf16", "e4m3", "e5m2", "s8", "u8"];
const A_IN_REGISTERS: usize = 1;
const B_ALONG_COLUMNS: usize = 2;

/// The columns, the types of both factors, and the flags.
type Form = [usize; 4];

fn form_of(call: Instruction) -> Option<Form> {
    let numbers = call.operands().into_iter().skip(1).take(4).map(|own| Some(own.as_number()? as usize));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn name_of([columns, a, b, flags]: Form) -> String {
    format!("{REQUEST}.{columns}.{}.{}.{flags}", TYPES[a], TYPES[b])
}

pub fn write(unit: &mut Unit) -> Result {
    let Some(request) = unit.module.function(REQUEST) else { return Ok(()) };
    let mut forms = BTreeSet::new();
    for call in Vec::from_iter(request.calls()) {
        let form = form_of(call).ok_or_else(|| ErrorKind::Bug.because("a `wgmma` has no constant form"))?;
        let own = unit.module.declare_like(&name_of(form), request);
        call.set_operand(call.operands().len() - 1, own.value());
        forms.insert(form);
    }
    unit.module.link(Module::parse(&String::from_iter(forms.iter().copied().map(definition)))?)?;
    let functions = forms.into_iter().filter_map(|form| unit.module.function(&name_of(form)));
    functions.for_each(|function| function.set_linkage(Linkage::Internal));
    Ok(())
}

fn definition(form @ [columns, a, b, flags]: Form) -> String {
    let (count, is_narrow, is_integer) = (columns / 2, a >= 2, a >= 4);
    let (ty, class, sum) = if is_integer { ("i32", 'r', "s32") } else { ("float", 'f', "f32") };
    let each = |text: &dyn Fn(usize) -> String, gap| Vec::from_iter((0..count).map(text)).join(gap);
    // The operands are the sums twice, as results and as inputs, and then `keep`, `b` and `a`.
    let (keep, in_registers) = (2 * count, flags & A_IN_REGISTERS != 0);
    let (left, classes, operands) = match in_registers {
        true => (
            format!("{{{}}}", [2, 3, 4, 5].map(|at| format!("${}", keep + at)).join(", ")),
            "r,r,r,r",
            "i32 %a0, i32 %a1, i32 %a2, i32 %a3",
        ),
        false => (format!("${}", keep + 2), "l", "i64 %a"),
    };
    let turn = u8::from(flags & B_ALONG_COLUMNS != 0);
    let options = match () {
        () if is_integer => String::new(),
        () if is_narrow => ", 1, 1".into(),
        () if in_registers => format!(", 1, 1, {turn}"),
        () => format!(", 1, 1, 0, {turn}"),
    };
    let assembly = format!(
        "{{ .reg .pred keep; setp.ne.u32 keep, ${keep}, 0; \
         wgmma.mma_async.sync.aligned.m64n{columns}k{}.{sum}.{}.{} {{{}}}, {left}, ${}, keep{options}; }}",
        if is_narrow { 32 } else { 16 },
        TYPES[a],
        TYPES[b],
        each(&|i| format!("${i}"), ", "),
        keep + 1,
    );
    let all = format!("{{{}}}", each(&|_| ty.into(), ", "));
    format!(
        "define void @{}({PARAMETERS}) alwaysinline convergent nounwind {{
           {}
           %new = call {all} asm sideeffect \"{assembly}\", \"{},{},r,l,{classes},~{{memory}}\"({}, i32 %keep, i64 %b, {operands}) convergent nounwind
           {}
           ret void
         }}\n",
        name_of(form),
        each(&|i| format!("%p{i} = getelementptr {ty}, ptr %sums, i64 {i}\n%old{i} = load {ty}, ptr %p{i}"), "\n"),
        each(&|_| format!("={class}"), ","),
        each(&|i| i.to_string(), ","),
        each(&|i| format!("{ty} %old{i}"), ", "),
        each(&|i| format!("%new{i} = extractvalue {all} %new, {i}\nstore {ty} %new{i}, ptr %p{i}"), "\n"),
    )
}
