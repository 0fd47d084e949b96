//! Barriers, warp operations, fences and atomics.

use crate::prelude::{Prelude, atomics, select_form};

const FIXED: &str = r#"
define i32 @warpsmith.lane_idx() #0 {
  %lane = call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}
; The form without `.aligned` is defined when the threads of a warp arrive apart.
define void @warpsmith.sync_block() #0 {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}
define void @warpsmith.sync_warp() #0 {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}
define i64 @warpsmith.ballot(i1 zeroext %is_true) #0 {
  %mask = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_true)
  %wide = zext i32 %mask to i64
  ret i64 %wide
}
define i64 @warpsmith.match_word(i32 %word) #0 {
  %mask = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %word)
  %wide = zext i32 %mask to i64
  ret i64 %wide
}
"#;

pub fn add(prelude: &mut Prelude) {
    prelude.add(FIXED);
    add_fence(prelude);
    add_atomics(prelude);
    // Reading an absent lane gives an undefined value, which `freeze` turns into some fixed one.
    for (name, mode, clamp) in
        [("lane", "idx", 31), ("up", "up", 0), ("down", "down", 31), ("xor", "bfly", 31)]
    {
        let body = format!(
            "%r = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %word, i32 %operand, i32 {clamp})
             %frozen = freeze i32 %r
             ret i32 %frozen"
        );
        prelude.define("i32", format!("shuffle_{name}"), "i32 %word, i32 %operand", body);
    }
}

/// PTX's names for the scopes and the orderings, in the order in which the device library numbers them.
const SCOPES: [&str; 3] = ["cta", "gpu", "sys"];
const ORDERINGS: [&str; 4] = ["relaxed", "acquire", "release", "acq_rel"];

/// The form is twice the scope, plus 1 for sequential consistency.
fn add_fence(prelude: &mut Prelude) {
    let case = |form: usize| {
        let (ordering, scope) = (["acq_rel", "sc"][form % 2], SCOPES[form / 2]);
        (form, format!("call void asm sideeffect \"fence.{ordering}.{scope};\", \"~{{memory}}\"()\nret void"))
    };
    prelude.define("void", "fence".into(), "i32 %form", select_form(&Vec::from_iter((0..6).map(case))));
}

/// They are assembly because LLVM drops the ordering and the scope of an `atomicrmw` without a word.
fn add_atomics(prelude: &mut Prelude) {
    let operations = [
        ("load", "ld", "b"),
        ("store", "st", "b"),
        ("swap", "atom", "exch.b"),
        ("compare_exchange", "atom", "cas.b"),
        ("add", "atom", "add.u"),
        ("add_float", "atom", "add.f"),
        ("min", "atom", "min.u"),
        ("min_signed", "atom", "min.s"),
        ("max", "atom", "max.u"),
        ("max_signed", "atom", "max.s"),
        ("and", "atom", "and.b"),
        ("or", "atom", "or.b"),
        ("xor", "atom", "xor.b"),
    ];
    // The narrow ones come first, because they require those of 32 bits.
    for bits in atomics::BITS {
        for (name, instruction, suffix) in operations {
            let full_name = format!("atomic.{name}.{bits}");
            if !prelude.needs(&full_name) {
                continue;
            } else if bits < 32 && instruction == "atom" {
                let body = within_a_word(prelude, name, bits);
                atomics::define(prelude, name, bits, || body);
                continue;
            }
            let forms = (0..16).filter(|form| atomics::has_form(name, *form));
            let body = select_form(&Vec::from_iter(
                forms.map(|form| (form, atomic(instruction, suffix, bits, form))),
            ));
            // A narrow load or store takes a register of 32 bits, as the operation does.
            let register = bits.max(32);
            prelude.define(&format!("i{register}"), full_name, &atomics::parameters(register), body);
        }
    }
}

/// Changes 8 or 16 bits with an atomic on the aligned word around them, because the hardware has no narrower one.
///
/// The word's other bytes get the values that they hold at that very moment, so no store to them is lost.
fn within_a_word(prelude: &mut Prelude, name: &str, bits: u32) -> String {
    let ty = format!("i{bits}");
    let mut on_word = |name: &str, operand: &str, expected: &str, form: &str| {
        prelude.require(format!("atomic.{name}.32"));
        format!("call i32 @warpsmith.atomic.{name}.32(ptr %word, i32 {operand}, i32 {expected}, i32 {form})")
    };
    let place = format!(
        "start:
         %address = ptrtoint ptr %at to i32
         %byte = and i32 %address, 3
         %back = sub i32 0, %byte
         %word = getelementptr i8, ptr %at, i32 %back
         %shift = shl i32 %byte, 3
         %mask = shl i32 {}, %shift
         %others = xor i32 %mask, -1",
        (1 << bits) - 1
    );
    let take_out = format!("%lowered = lshr i32 %seen, %shift\n%old = trunc i32 %lowered to {ty}");
    let put_in = |value: &str| format!("%wide = zext {ty} {value} to i32\n%raised = shl i32 %wide, %shift");
    if let "and" | "or" | "xor" = name {
        let neutral = if name == "and" { "%others" } else { "0" };
        return format!(
            "{place}
             {}
             %whole = or i32 %raised, {neutral}
             %seen = {}
             {take_out}
             ret {ty} %old",
            put_in("%operand"),
            on_word(name, "%whole", "0", "%form")
        );
    }
    format!(
        "{place}
         %relaxed = and i32 %form, -4
         %first = {}
         br label %again
         again:
         %seen = phi i32 [%first, %start], [%found, %again]
         {take_out}
         {}
         {}
         %kept = and i32 %seen, %others
         %whole = or i32 %raised, %kept
         %found = {}
         %is_done = icmp eq i32 %found, %seen
         br i1 %is_done, label %done, label %again
         done:
         ret {ty} %old",
        on_word("load", "0", "0", "%relaxed"),
        atomics::new_value(name, bits),
        put_in("%new"),
        on_word("compare_exchange", "%whole", "%seen", "%form")
    )
}

fn atomic(instruction: &str, suffix: &str, bits: u32, form: usize) -> String {
    let (space, number, scope) = match SCOPES.get(form / 4) {
        Some(scope) => ("global", 1, *scope),
        None => ("shared", crate::prelude::SHARED, "cta"),
    };
    let (ty, pointer) = (format!("i{}", bits.max(32)), format!("ptr addrspace({number})"));
    let (r, float) = (if bits == 64 { 'l' } else { 'r' }, atomics::float_of(bits));
    let name = format!("{instruction}.{}.{scope}.{space}.{suffix}{bits}", ORDERINGS[form % 4]);
    let (at, old) = (format!("{pointer} %at{form}"), format!("%old{form}"));
    let assembly = |operands: &str, constraints: &str, arguments: &str| {
        format!("asm sideeffect \"{name} {operands};\", \"{constraints},~{{memory}}\"({at}{arguments})")
    };
    // What LLVM emits for a plain sum is right, and it can unroll the loop around one.
    let is_plain_sum = form == 4 || form == 12;
    let code = match (instruction, suffix) {
        (_, "add.u") if is_plain_sum => {
            format!("{old} = atomicrmw add {at}, {ty} %operand syncscope(\"device\") monotonic")
        }
        (_, "add.f") if is_plain_sum => format!(
            "%term{form} = bitcast {ty} %operand to {float}
             %sum{form} = atomicrmw fadd {at}, {float} %term{form} syncscope(\"device\") monotonic
             {old} = bitcast {float} %sum{form} to {ty}"
        ),
        ("ld", _) => format!("{old} = call {ty} {}", assembly("$0, [$1]", &format!("={r},l"), "")),
        ("st", _) => {
            let call = assembly("[$0], $1", &format!("l,{r}"), &format!(", {ty} %operand"));
            format!("call void {call}\n{old} = add {ty} %operand, 0")
        }
        (_, "cas.b") => {
            let arguments = format!(", {ty} %expected, {ty} %operand");
            format!(
                "{old} = call {ty} {}",
                assembly("$0, [$1], $2, $3", &format!("={r},l,{r},{r}"), &arguments)
            )
        }
        _ => {
            let call = assembly("$0, [$1], $2", &format!("={r},l,{r}"), &format!(", {ty} %operand"));
            format!("{old} = call {ty} {call}")
        }
    };
    format!(
        "%at{form} = addrspacecast ptr %at to {pointer}
         {code}
         %frozen{form} = freeze {ty} {old}
         ret {ty} %frozen{form}"
    )
}
