//! Checks that this toolchain's `core` still has the private names and shapes that the passes look for.
//!
//! A pass that finds nothing cannot tell a module without the pattern from a `core` that has changed. So each pattern
//! stands in a small crate, which is compiled once for each toolchain as a user's module is.

use std::path::Path;

use crate::llvm::{Function, Linkage, Machine, Module};
use crate::passes::{formatting, fusion, pairing, panics};
use crate::{ErrorKind, Result, library};

/// The crate's source.
pub const SOURCE: &str = r#"#![no_std]
extern crate warpsmith;
use warpsmith::device::prelude::*;

#[inline(never)] pub fn zip(x: &[u32], y: Each<u32>) { x.iter().zip(y).for_each(|(x, (_, y))| *y = *x) }
#[inline(never)] pub fn enumerate(y: Each<usize>) { Iterator::enumerate(y).for_each(|(turn, (_, y))| *y = turn) }
#[inline(never)] pub fn clamp(x: [f32; 3]) -> f32 { x[0].clamp(x[1], x[2]) }
#[inline(never)] pub fn product(x: &f32, y: &f32) -> f32 { x * y }
#[inline(never)] pub fn exponential(x: f32) -> f32 { x.exp() }
#[inline(never)] pub fn print(x: Option<f32>) { warpsmith::println!("{x:#?}") }
#[unsafe(no_mangle)] pub fn location() -> &'static core::panic::Location<'static> { const { core::panic::Location::caller() } }

struct Writer;
impl core::fmt::Write for Writer { fn write_str(&mut self, _: &str) -> core::fmt::Result { Ok(()) } }
#[inline(never)] pub fn write() -> &'static dyn core::fmt::Write { &Writer }
"#;

/// The routines of `compiler_builtins` that the passes and the back ends call by name.
const BUILTINS: [&str; 11] = [
    "memcmp",
    "fmodf",
    "fmod",
    "__floatuntisf",
    "__floatuntidf",
    "__floattisf",
    "__floattidf",
    "__fixunssfti",
    "__fixunsdfti",
    "__fixsfti",
    "__fixdfti",
];

/// `canary` is the bitcode of [`SOURCE`], and `merged` the library as [`library::merge`] made it and wrote it to `path`.
pub fn check(canary: &Path, merged: &Module, path: &Path) -> Result {
    for name in BUILTINS {
        require(
            merged.function(name).is_some_and(|routine| !routine.is_declaration()),
            &format!("`{name}`"),
        )?;
    }
    library::unreplaced(merged).first().map_or(Ok(()), |path| require(false, &format!("`{path}`")))?;

    let mut module = Module::read(canary)?;
    for adapter in &pairing::ADAPTERS {
        require(!adapter.steps_of_an_each(&module).is_empty(), "the methods of `Zip` and `Enumerate`")?;
    }
    require(panics::panics_of_clamp(&module).next().is_some(), "the panic of `clamp`")?;
    require(module.definitions().any(|f| fusion::is_operator(&f)), "the operators of floats")?;
    require(formatting::has_other_writer(&module), "the methods of `fmt::Write`")?;
    let returned = module.function("location").into_iter().flat_map(Function::instructions);
    let location = returned.flat_map(|i| i.operands()).find_map(|value| value.as_location());
    let line = SOURCE.lines().position(|line| line.contains("fn location")).map(|index| index as u32 + 1);
    require(location.map(|(_, line)| line) == line, "the layout of `Location`")?;

    let writers =
        module.definitions().filter(|function| function.demangled().to_lowercase().contains("write"));
    writers.for_each(|function| function.set_linkage(Linkage::Internal));
    module.link_lazily(&crate::error::read(path)?)?;
    Machine::NEUTRAL.run_passes(&mut module, "globaldce")?;
    require(module.definitions().any(|f| fusion::is_library(&f)), "the names of the math functions")?;
    require(!formatting::has_other_writer(&module), "the writer of `{:#?}`")
}

fn require(is_there: bool, what: &str) -> Result {
    if is_there {
        return Ok(());
    }
    Err(ErrorKind::Toolchain.because(format!(
        "Warpsmith relies on {what} in Rust's own library, and this release of Rust has changed that. The fault is \
         not in your code. Update Warpsmith (`cargo update warpsmith warpsmith-build`), or use an older Rust"
    )))
}
