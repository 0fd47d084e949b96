//! Barriers, wave operations, fences and atomics.

use crate::prelude::{Prelude, SHARED, atomics, lanes, select_form};

const FIXED: &str = r#"
define i32 @warpsmith.lane_idx() #0 {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %both = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %size = call i32 @warpsmith.wave_size()
  %is_wide = icmp eq i32 %size, 64
  %lane = select i1 %is_wide, i32 %both, i32 %low
  %last = sub i32 %size, 1
  %bounded = and i32 %lane, %last
  ret i32 %bounded
}
; The barrier only waits. The fences make it order memory.
define void @warpsmith.sync_block() #0 {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}
define void @warpsmith.sync_warp() #0 {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}
define i64 @warpsmith.ballot(i1 zeroext %is_true) #0 {
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %is_true)
  ret i64 %mask
}
; The instruction counts in bytes, and reads 0 from a lane that does not run.
define i32 @warpsmith.shuffle_lane(i32 %word, i32 %lane) #0 {
  %address = shl i32 %lane, 2
  %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %word)
  %frozen = freeze i32 %r
  ret i32 %frozen
}
"#;

pub fn add(prelude: &mut Prelude, wave_size: usize) {
    prelude.add(FIXED);
    lanes::add_relative_shuffles(prelude, wave_size);
    add_match(prelude);
    add_fence(prelude);
    add_atomics(prelude);
}

/// No instruction compares lanes, so they vote on each bit. The votes on bits that are known to be 0 fold away.
fn add_match(prelude: &mut Prelude) {
    let vote = |bit: u32| {
        format!(
            "%bit{bit} = and i32 %word, {}
             %is_set{bit} = icmp ne i32 %bit{bit}, 0
             %set{bit} = call i64 @llvm.amdgcn.ballot.i64(i1 %is_set{bit})
             %clear{bit} = xor i64 %set{bit}, -1
             %alike{bit} = select i1 %is_set{bit}, i64 %set{bit}, i64 %clear{bit}
             %mask{} = and i64 %mask{bit}, %alike{bit}\n",
            1i32 << bit,
            bit + 1
        )
    };
    let votes: String = (0..32).map(vote).collect();
    let body = format!("%mask0 = call i64 @llvm.amdgcn.ballot.i64(i1 true)\n{votes}ret i64 %mask32");
    prelude.define("i64", "match_word".into(), "i32 %word", body);
}

/// LLVM's names for the scopes and the orderings, in the order in which the device library numbers them.
const SCOPES: [&str; 3] = ["syncscope(\"workgroup\")", "syncscope(\"agent\")", ""];
const ORDERINGS: [&str; 4] = ["monotonic", "acquire", "release", "acq_rel"];

/// The form is twice the scope, plus 1 for sequential consistency.
fn add_fence(prelude: &mut Prelude) {
    let case = |form: usize| {
        (form, format!("fence {} {}\nret void", SCOPES[form / 2], ["acq_rel", "seq_cst"][form % 2]))
    };
    prelude.define("void", "fence".into(), "i32 %form", select_form(&Vec::from_iter((0..6).map(case))));
}

/// The back end makes those of 8 and 16 bits from atomics on the word around them.
///
/// Nothing tells LLVM what kind of global memory it is, so it uses a loop wherever an instruction would fail on
/// the host's.
fn add_atomics(prelude: &mut Prelude) {
    let operations = [
        ("load", "load"),
        ("store", "store"),
        ("swap", "xchg"),
        ("compare_exchange", "cmpxchg"),
        ("add", "add"),
        ("add_float", "fadd"),
        ("min", "umin"),
        ("min_signed", "min"),
        ("max", "umax"),
        ("max_signed", "max"),
        ("and", "and"),
        ("or", "or"),
        ("xor", "xor"),
    ];
    for (name, operation) in operations {
        for bits in atomics::BITS {
            let forms = (0..16).filter(|form| atomics::has_form(name, *form));
            let cases = forms.map(|form| (form, atomic(operation, bits, form)));
            atomics::define(prelude, name, bits, || select_form(&Vec::from_iter(cases)));
        }
    }
}

fn atomic(operation: &str, bits: u32, form: usize) -> String {
    let (space, scope) = SCOPES.get(form / 4).map_or((SHARED, SCOPES[0]), |scope| (1, *scope));
    let (ty, float) = (format!("i{bits}"), atomics::float_of(bits));
    let (at, old) = (format!("ptr addrspace({space}) %at{form}"), format!("%old{form}"));
    let (order, align) = (format!("{scope} {}", ORDERINGS[form % 4]), bits / 8);
    let code = match operation {
        "load" => format!("{old} = load atomic {ty}, {at} {order}, align {align}"),
        "store" => {
            format!("store atomic {ty} %operand, {at} {order}, align {align}\n{old} = add {ty} %operand, 0")
        }
        "cmpxchg" => format!(
            "%pair{form} = cmpxchg {at}, {ty} %expected, {ty} %operand {order} {}, align {align}
             {old} = extractvalue {{{ty}, i1}} %pair{form}, 0",
            ORDERINGS[form % 2]
        ),
        "fadd" => format!(
            "%term{form} = bitcast {ty} %operand to {float}
             %sum{form} = atomicrmw fadd {at}, {float} %term{form} {order}, align {align}
             {old} = bitcast {float} %sum{form} to {ty}"
        ),
        _ => format!("{old} = atomicrmw {operation} {at}, {ty} %operand {order}, align {align}"),
    };
    format!(
        "%at{form} = addrspacecast ptr %at to ptr addrspace({space})
         {code}
         %frozen{form} = freeze {ty} {old}
         ret {ty} %frozen{form}"
    )
}
