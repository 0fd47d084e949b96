//! Replaces the PTX instructions for which ptxas, and so the driver's JIT, makes wrong code.
//!
//! This works on the text, because the back end forms these instructions from many kinds of IR, however the IR is
//! prepared. The faults are those of CUDA 13.0.

pub fn avoid(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    for line in ptx.lines() {
        match replacement(line) {
            Some(instructions) => text.extend(["\t", &instructions]),
            None => text += line,
        }
        text.push('\n');
    }
    text
}

fn replacement(line: &str) -> Option<String> {
    let (instruction, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    // Inline assembly may have several instructions on a line.
    if operands.contains(';') {
        return None;
    }
    match (instruction, &operands.split(',').map(str::trim).collect::<Vec<_>>()[..]) {
        // ptxas does these in 32 bits and takes the result for a valid `i16`, so -32768 becomes +32768.
        ("neg.s16", [to, from]) => Some(format!("mad.lo.s16 {to}, {from}, -1, 0;")),
        ("abs.s16", [to, from]) => Some(format!(
            "{{ .reg .s32 %wide; cvt.s32.s16 %wide, {from}; abs.s32 %wide, %wide; cvt.u16.u32 {to}, %wide; }}"
        )),
        // It makes this a negation if it finds that the first operand is zero.
        ("sub.s16", [to, first, second]) => Some(format!("mad.lo.s16 {to}, {second}, -1, {first};")),
        // ptxas assumes that the result is not negative, but that of the least value is.
        ("abs.s32" | "abs.s64", [to, from]) => {
            let ty = &instruction[4..];
            Some(format!(
                "{{ .reg .{ty} %negated; neg.{ty} %negated, {from}; max.{ty} {to}, %negated, {from}; }}"
            ))
        }
        // The sign of a function's argument spreads beyond 16 bits, and `shr.u16` shifts that in.
        ("ld.param.s8", [to, from]) if to.starts_with("%rs") => {
            Some(format!("ld.param.b8 {to}, {from}; cvt.s16.s8 {to}, {to};"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::avoid;

    #[test]
    fn the_operands_carry_over() {
        assert_eq!(
            avoid("\tabs.s64 \t%rd2, %rd1;\n\tld.param.s8 \t%rs1, [p+1];\n\tsub.s16 \t%rs3, 7, %rs1;\n"),
            "\t{ .reg .s64 %negated; neg.s64 %negated, %rd1; max.s64 %rd2, %negated, %rd1; }\n\
             \tld.param.b8 %rs1, [p+1]; cvt.s16.s8 %rs1, %rs1;\n\tmad.lo.s16 %rs3, %rs1, -1, 7;\n"
        );
    }

    #[test]
    fn sound_instructions_stay() {
        let ptx = "\tabs.f32 \t%r2, %r1;\n\tneg.s32 \t%r2, %r1;\n\tadd.s16 \t%rs2, 1, %rs1;\n\
                   \tld.param.s8 \t%r1, [p];\n\tabs.s32 a, b; ret;\n\t// abs.s32 a, b;\n";
        assert_eq!(avoid(ptx), ptx);
    }
}
