//! The products of matrices: nothing in local memory, and the instructions that each path is about.

use crate::assembled::{Kernel, assemble};

fn guard(module: &str, instances: usize, check: impl Fn(&Kernel) -> bool) {
    let Some((kernels, report)) = assemble(module) else { return };
    // ptxas says so when it makes each `wgmma` wait for the last, or ignores `setmaxnreg`.
    let names = std::collections::HashSet::<_>::from_iter(kernels.iter().map(|kernel| &kernel.name));
    assert!(names.len() == instances && !report.contains("Performance Loss"), "{report}");
    for kernel in kernels {
        assert!(kernel.local_bytes == 0, "{report}");
        assert!(check(&kernel), "{}, with {} registers:\n{}", kernel.name, kernel.registers, kernel.sass);
    }
}

#[test]
fn ampere() {
    guard("gemm::ampere", 4, |kernel| {
        // A fast entry has three copies of the eight loads of a stage.
        ["HMMA", "LDSM", "BRA.DIV"].map(|name| kernel.count(name)) == [64, 24, 0]
            && [8, 24].contains(&kernel.count("LDGSTS.128"))
    });
}

#[test]
fn single() {
    guard("gemm::single", 4, |kernel| {
        let expected = if kernel.name.ends_with('2') { [1024, 54, 32, 0] } else { [256, 27, 8, 0] };
        ["FFMA", "LDS.128", "STG.128", "BRA.DIV"].map(|name| kernel.count(name)) == expected
            && (kernel.count("LDGSTS.128") > 0) == kernel.name.contains("false")
            && bank_conflicts(kernel) < 16
    });
}

/// The multiply-adds that read three registers of one of the two banks, which lose two cycles.
fn bank_conflicts(kernel: &Kernel) -> usize {
    let operands = kernel.sass.lines().filter_map(|line| line.split_once(" FFMA ")).map(|(_, rest)| rest);
    let (mut reused, mut conflicts) = (Vec::new(), 0);
    for operands in operands {
        let sources = Vec::from_iter(operands.split([',', ';']).skip(1).take(3).map(str::trim));
        let number = |source: &&str| source.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u32>().ok();
        let read =
            Vec::from_iter(sources.iter().filter_map(number).filter(|number| !reused.contains(number)));
        conflicts += usize::from(read.len() == 3 && read.iter().all(|number| number % 2 == read[0] % 2));
        reused = sources.iter().filter(|source| source.ends_with(".reuse")).filter_map(number).collect();
    }
    conflicts
}

#[test]
fn portable() {
    guard("gemm::portable", 6, |kernel| kernel.name.starts_with("resize") || kernel.count("LDS.128") >= 16);
}
