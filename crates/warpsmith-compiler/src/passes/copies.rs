//! Fills and copies memory in words of up to 16 bytes. The back end would loop over single bytes.
//!
//! ```text
//! before:  memset(%array, 0, 128 bytes)
//! after:   for i in 0..8 { store <4 x i32> zeroinitializer, %array + 16 * i }
//! ```
//!
//! A copy of up to a few words of a local array, whose length is no constant, tests each word on its own. Its indices are
//! then constants, and the array can stay in registers.

use crate::Result;
use crate::analysis::addresses::Residues;
use crate::llvm::{Instruction, Linkage, Module, Opcode, Type, Value};
use crate::unit::Unit;

/// The back end writes fewer bytes than this in words by itself.
const LEAST_BYTES: u64 = 128;
/// A longer array does not stay in registers anyway.
const MOST_TESTED_WORDS: u64 = 16;

const WORDS: [(u32, &str); 5] = [(1, "i8"), (2, "i16"), (4, "i32"), (8, "i64"), (16, "<2 x i64>")];

fn kind(call: Instruction) -> Option<&'static str> {
    let name = call.callee()?.name();
    let is_plain = call.operands().get(3)?.as_number() == Some(0)
        && call.operands()[2].as_number().is_none_or(|bytes| bytes >= LEAST_BYTES);
    [("llvm.memset.p0.i64", "fill"), ("llvm.memcpy.p0.p0.i64", "copy")]
        .into_iter()
        .find(|(own, _)| *own == name && is_plain)
        .map(|(_, kind)| kind)
}

pub fn expand(unit: &mut Unit) -> Result {
    let mut text = String::new();
    for function in unit
        .module
        .definitions()
        .filter(|own| !own.has("optsize") && own.instructions().any(|own| kind(own).is_some()))
    {
        let residues = Residues::of(function, |_| false);
        for (call, kind) in function.instructions().filter_map(|call| Some((call, kind(call)?))) {
            let [to, from, bytes] = call.operands()[..3] else { continue };
            let pointers = if kind == "fill" { vec![to] } else { vec![to, from] };
            let variable = |pointer: &Value<'_>| pointer.as_instruction().and_then(Instruction::allocation);
            // A variable's alignment can be raised, if its words are not to stay in registers.
            let is_whole = bytes.as_number().is_some();
            let aligns = pointers.iter().enumerate().map(|(place, own)| match variable(own) {
                Some(_) if is_whole => 16,
                _ => call.alignment_of_argument(place),
            });
            let width = aligns.fold(residues.alignment(bytes), u32::min);
            for own in pointers.iter().filter_map(|own| own.as_instruction()) {
                own.allocation()
                    .into_iter()
                    .for_each(|[_, align]| own.set_alignment(width.max(align as u32)));
            }
            let words =
                pointers.iter().filter_map(variable).map(|[size, _]| size as u64 / u64::from(width)).min();
            let tested = words.filter(|&words| !is_whole && words <= MOST_TESTED_WORDS);
            let name = format!("warpsmith.{kind}_words.{width}.{}", tested.unwrap_or(0));
            if unit.module.function(&name).is_none() {
                text += &definition(&name, kind, width, tested);
            }
            let helper = unit.module.declare(&name, Type::void(), &[to.ty(), from.ty(), bytes.ty()]);
            call.insert_call_before(helper, &[to, from, bytes]);
            call.set_operand(2, Value::i64(0));
        }
    }
    if text.is_empty() {
        return Ok(());
    }
    unit.module.link(Module::parse(&text)?)?;
    unit.module
        .definitions()
        .filter(|own| own.name().contains("_words."))
        .for_each(|own| own.set_linkage(Linkage::Internal));
    unit.module.remove(|own| {
        own.opcode() == Opcode::Call
            && own.callee().is_some_and(|callee| callee.name().starts_with("llvm.mem"))
            && own.operands()[2].as_number() == Some(0)
    });
    Ok(())
}

fn definition(name: &str, kind: &str, width: u32, tested: Option<u64>) -> String {
    let ty = WORDS.iter().find(|(own, _)| *own == width).expect("it is a power of two up to 16").1;
    let word = |at: &str, id: u64| {
        let value = match kind {
            "copy" => format!(
                "%from{id} = getelementptr inbounds i8, ptr %from, i64 {at}\n%word{id} = load {ty}, ptr %from{id}, align {width}"
            ),
            _ => format!("%word{id} = bitcast <{width} x i8> %bytes to {ty}"),
        };
        format!(
            "{value}\n%to{id} = getelementptr inbounds i8, ptr %to, i64 {at}\nstore {ty} %word{id}, ptr %to{id}, align {width}\n"
        )
    };
    let (from, start) = match kind {
        "copy" => ("ptr %from", String::new()),
        _ => ("i8 %byte", format!("%one = insertelement <{width} x i8> poison, i8 %byte, i32 0
            %bytes = shufflevector <{width} x i8> %one, <{width} x i8> poison, <{width} x i32> zeroinitializer\n")),
    };
    let body = match tested {
        Some(words) => String::from_iter((0..words).map(|id| {
            let at = (id * u64::from(width)).to_string();
            format!("%has{id} = icmp ugt i64 %len, {at}\nbr i1 %has{id}, label %do{id}, label %after{id}\ndo{id}:\n{}br label %after{id}\nafter{id}:\n", word(&at, id))
        })),
        None => format!(
            "br label %test\ntest:\n%at = phi i64 [0, %start], [%next, %turn]\n%more = icmp ult i64 %at, %len
             br i1 %more, label %turn, label %end\nturn:\n{}%next = add nuw nsw i64 %at, {width}\nbr label %test\nend:\n",
            word("%at", 0)
        ),
    };
    format!(
        "define void @{name}(ptr %to, {from}, i64 %len) alwaysinline nounwind {{\nstart:\n{start}{body}ret void\n}}\n"
    )
}
