//! Splits a large module into parts that compile apart, so that an edit costs only the parts whose kernels it changes.
//!
//! The split comes once the kernels have inlined their small helpers, so little work is done twice. A kernel's part follows
//! from its name, and a part's text holds nothing that depends on the other parts. The build caches each result by that text.
//!
//! An edit moves the lines of all later panics. So a part only declares its `Location`s, and part 0, which has no kernel,
//! defines them all. It also defines the variables that the host sets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::analysis::calls::Calls;
use crate::llvm::{Global, Linkage, Module, Type, Value};
use crate::passes::{formatting, panics};
use crate::unit::{Kernel, Unit};
use crate::{Result, error};

/// A part has up to about this many instructions. Starting the compiler once more costs as much as compiling a tenth of them.
const INSTRUCTIONS_IN_A_PART: usize = 1000;
const MOST_PARTS: usize = 32;

/// The name of the part of this number, whose text lies beside the `image` that was asked for.
fn path(image: &Path, number: usize) -> PathBuf {
    image.with_extension(format!("{number}.part"))
}

/// The parts that a job has left in the place of `image`, each with its number. There are none if it made the image.
pub fn beside(image: &Path) -> Vec<(usize, PathBuf)> {
    (0..MOST_PARTS + 2)
        .map(|number| (number, path(image, number)))
        .filter(|(_, path)| path.exists())
        .collect()
}

/// Writes the parts beside `image`, unless the module is best compiled whole. Returns whether it has.
pub fn split(unit: &mut Unit, image: &Path) -> Result<bool> {
    let Some((prefix, parts)) = unit.target.prefix_of_parts().zip(assign(unit)) else { return Ok(false) };
    unit.entries().for_each(|(_, function)| function.set_linkage(Linkage::OnDemand));
    let whole = unit.module.bitcode();
    let mut kernels = Vec::from_iter(std::mem::take(&mut unit.kernels).into_iter().map(Some));
    let locations = BTreeMap::from_iter(locations_in(&unit.module).map(|global| (global.name(), global)));

    for (number, members) in parts {
        let mut part = unit.with(unit.module.empty_like()?);
        part.kernels.extend(members.into_iter().filter_map(|index| kernels[index].take()));
        for Kernel { signature, .. } in &part.kernels {
            part.module.declare(&signature.entry, Type::void(), &[]);
        }
        part.module.link_lazily(&whole)?;
        part.entries().for_each(|(_, function)| function.set_linkage(Linkage::External));
        for (place, location) in Vec::from_iter(locations_in(&part.module)).into_iter().enumerate() {
            let name = format!("{prefix}_location_{number}_{place}");
            unit.module.add_copy(locations[&location.name()], &name);
            location.make_declaration();
            location.set_name(&name);
        }
        let variables = part.module.globals().into_iter();
        variables
            .filter(|global| global.name().starts_with(panics::LINKS))
            .for_each(Global::make_declaration);
        part.run_neutral_llvm("globaldce")?;
        forget_positions(&mut part);
        error::write(&path(image, number), part.to_string().as_bytes())?;
    }
    unit.run_neutral_llvm("globaldce")?;
    error::write(&path(image, 0), unit.to_string().as_bytes()).map(|()| true)
}

/// The places of each part's kernels among the unit's, by the part's number.
fn assign(unit: &Unit) -> Option<BTreeMap<usize, Vec<usize>>> {
    // Source lines are everywhere in a module that has them.
    if unit.entries().any(|(_, function)| function.instructions().any(|i| i.line_in(|_| true).is_some())) {
        return None;
    }
    let size: usize = unit.entries().map(|(_, function)| function.instructions().count()).sum();
    let count = (size / INSTRUCTIONS_IN_A_PART).next_power_of_two().min(MOST_PARTS) as u64;
    let (calls, mut parts) = (Calls::of(&unit.module), BTreeMap::<_, Vec<_>>::new());
    for (index, (kernel, function)) in unit.entries().enumerate() {
        // The code that formats text is large, so the kernels that need it share one copy.
        let formats = calls.below(&[function]).functions.iter().any(formatting::is_part);
        // The last letters of a name reach only the low bits of its number, and the product spreads those upwards.
        let mixed = kernel.signature.id().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let number = if formats { 1 } else { 2 + mixed % count };
        parts.entry(number as usize).or_default().push(index);
    }
    (count > 1 && parts.len() > 1).then_some(parts)
}

fn locations_in(module: &Module) -> impl Iterator<Item = Global<'_>> {
    let is_location = |global: &Global| global.as_location().is_some_and(|(file, _)| file.ends_with(".rs"));
    module.globals().into_iter().filter(|global| global.is_local()).filter(is_location)
}

/// Removes what tells where in the module a part's kernels and constants were.
fn forget_positions(part: &mut Unit) {
    let constants = part.module.globals().into_iter().filter(|global| global.is_local());
    constants.enumerate().for_each(|(place, global)| global.set_name(&format!("constant.{place}")));
    let calls = Calls::of(&part.module);
    for kernel in &mut part.kernels {
        // Only the panic of a recursion names the kernel's own line.
        if calls.below(&[kernel.function_in(&part.module)]).is_plain() {
            kernel.options.line = 0;
        }
    }
}

/// Keeps a part's own symbols apart from those of the other parts, since PTX has only one scope for them.
pub fn make_names_unique(unit: &Unit) {
    for symbol in unit.module.defined_symbols().filter(|symbol| symbol.is_local()) {
        symbol.set_name(&format!("{}.part{}", symbol.name(), unit.part));
    }
}

/// Whether this is a symbol that part 0 defines for the others.
pub fn is_shared(prefix: &str, name: &str) -> bool {
    name.starts_with(&format!("{prefix}_location_")) || name.starts_with(panics::LINKS)
}

/// `file:line` for a `Location`. A part knows only its symbol, which [`name_locations`] replaces when the parts are joined.
pub fn name_of_location(location: Value) -> Option<String> {
    let known = location.as_location().map(|(file, line)| format!("{file}:{line}"));
    known.or_else(|| Some(location.name()).filter(|name| name.contains("_location_")))
}

/// The notes of part 0, which give the name of each `Location`'s symbol.
pub fn locations(unit: &Unit) -> impl Iterator<Item = (String, String)> {
    let shared = unit
        .module
        .globals()
        .into_iter()
        .filter(|global| global.name().contains("_location_") && !global.is_declaration());
    shared.filter_map(|global| Some((global.name(), name_of_location(global.value())?)))
}

/// Puts `file:line` in the place of each symbol that a remark lists. `notes` are those of part 0.
pub fn name_locations(remark: &str, notes: &str) -> String {
    let Some((start, symbols)) = remark.split_once(", at ").filter(|_| remark.contains("_location_")) else {
        return remark.into();
    };
    let symbols = Vec::from_iter(symbols.split(", "));
    let places =
        notes.lines().filter_map(|line| line.split_once('\t')).filter(|(symbol, _)| symbols.contains(symbol));
    format!("{start}, at {}", Vec::from_iter(BTreeSet::from_iter(places.map(|(_, place)| place))).join(", "))
}
