//! What the targets' atomics have in common.
//!
//! An atomic is the operation `atomic.NAME.BITS`, which works on the bits of a value and returns the old ones. It takes an
//! address, an operand, the value that `compare_exchange` expects, and a form. The form is the ordering plus four times the
//! scope, where a fourth scope stands for shared memory. Values of 8 and 16 bits are passed in 32, extended with zeros.

use super::Prelude;

/// The widths of the values.
pub const BITS: [u32; 4] = [8, 16, 32, 64];

pub fn parameters(bits: u32) -> String {
    format!("ptr %at, i{bits} %operand, i{bits} %expected, i32 %form")
}

/// Defines an atomic by a `body` that takes and returns values of exactly `bits`.
pub fn define(prelude: &mut Prelude, name: &str, bits: u32, body: impl FnOnce() -> String) {
    let (ty, name) = (format!("i{bits}"), format!("atomic.{name}.{bits}"));
    if !prelude.needs(&name) {
        return;
    } else if bits >= 32 {
        return prelude.define(&ty, name, &parameters(bits), body());
    }
    let exact = format!("{name}.exact");
    let widened = format!(
        "%a = trunc i32 %operand to {ty}
         %b = trunc i32 %expected to {ty}
         %old = call {ty} @warpsmith.{exact}(ptr %at, {ty} %a, {ty} %b, i32 %form)
         %r = zext {ty} %old to i32
         ret i32 %r"
    );
    prelude.require(exact.clone());
    prelude.define(&ty, exact, &parameters(bits), body());
    prelude.define("i32", name, &parameters(32), widened);
}

/// The code that computes `%new`, which an atomic leaves in the place of `%old`.
pub fn new_value(name: &str, bits: u32) -> String {
    let (ty, float) = (format!("i{bits}"), float_of(bits));
    let extreme = |intrinsic| format!("%new = call {ty} @llvm.{intrinsic}.{ty}({ty} %old, {ty} %operand)");
    match name {
        "load" => format!("%new = add {ty} %old, 0"),
        "store" | "swap" => format!("%new = add {ty} %operand, 0"),
        "compare_exchange" => {
            format!("%same = icmp eq {ty} %old, %expected\n%new = select i1 %same, {ty} %operand, {ty} %old")
        }
        "add_float" => format!(
            "%x = bitcast {ty} %old to {float}
             %y = bitcast {ty} %operand to {float}
             %sum = fadd {float} %x, %y
             %new = bitcast {float} %sum to {ty}"
        ),
        "min" => extreme("umin"),
        "max" => extreme("umax"),
        "min_signed" => extreme("smin"),
        "max_signed" => extreme("smax"),
        _ => format!("%new = {name} {ty} %old, %operand"),
    }
}

/// The type that `add_float` adds. The device library asks for it only with 32 and 64 bits.
pub fn float_of(bits: u32) -> &'static str {
    if bits == 32 { "float" } else { "double" }
}

/// Whether an atomic has this form. A load does not release, and a store does not acquire.
pub fn has_form(name: &str, form: usize) -> bool {
    match name {
        "load" => form & 2 == 0,
        "store" => form & 1 == 0,
        _ => true,
    }
}
