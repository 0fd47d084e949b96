//! The routines that memory limits: nothing in local memory, and accesses of 16 bytes.

use crate::assembled::{Kernel, assemble};

/// Checks all kernels of `module` for local memory, and gives `check` those whose names start with `tuned`.
fn guard(module: &str, tuned: &str, check: impl Fn(&Kernel) -> bool) {
    let Some((kernels, report)) = assemble(module) else { return };
    assert!(kernels.iter().all(|kernel| kernel.local_bytes == 0), "{report}");
    let tuned: Vec<_> = kernels.iter().filter(|kernel| kernel.name.starts_with(tuned)).collect();
    assert!(!tuned.is_empty(), "{report}");
    for kernel in tuned {
        assert!(check(kernel), "{}, with {} registers:\n{}", kernel.name, kernel.registers, kernel.sass);
    }
}

#[test]
fn transpose() {
    guard("transpose::kernels", "by_vectors_4", |kernel| {
        ["LDG.128", "STS.128", "LDS.128", "STG.128"].map(|name| kernel.count(name)) == [4; 4]
    });
}

#[test]
fn reduce() {
    guard("reduce::kernels", "", |kernel| kernel.count("LDG.128") >= 8);
}

#[test]
fn segmented() {
    guard("segmented::kernels", "", |kernel| kernel.count("LDG.128") >= 8);
}

/// It reads 32 flags with two loads, and has a copy for each width of element.
#[test]
fn select() {
    guard("select::kernels", "select", |kernel| kernel.count("LDG.128") >= 6 && kernel.count("STG.128") >= 4);
}

#[test]
fn scan() {
    guard("scan::kernels", "scan", |kernel| {
        [kernel.count("LDG.128"), kernel.count("STG.128")] == [8, 8] && kernel.count("CCTL.PF2") == 1
    });
}

#[test]
fn histogram() {
    guard("histogram::kernels", "count", |kernel| {
        kernel.count("LDG.128") >= 4 && kernel.count("ATOMS") >= 64
    });
}

/// Its loads are of single words, which keep the keys in order. The votes are its cost, and `R2P` halves that.
#[test]
fn sort() {
    guard("sort::kernels", "scatter", |kernel| kernel.count("R2P") >= 7 && kernel.count("MATCH") == 0);
    guard("sort::preparation", "count_digits_u32", |kernel| kernel.count("LDG.128") >= 4);
}

#[test]
fn rows() {
    guard("rows::kernels", "read_", |kernel| {
        kernel.count("LDG.128") >= 2 && kernel.count("STG.128") >= 2 && kernel.count("F2F") == 0
    });
}

#[test]
fn vector() {
    guard("vector::kernels", "product_", |kernel| {
        let is_quantized = !kernel.name.contains("16_16_");
        kernel.count("LDG.128") >= 5 && (kernel.count("IDP") >= 64) == is_quantized
    });
}
