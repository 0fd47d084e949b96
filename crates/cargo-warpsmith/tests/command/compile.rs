//! `compile`.

use serde_json::json;

use crate::machine::{Machine, column, names};

#[test]
fn a_cuda_file_gets_its_headers_macros_and_flags() {
    let machine = Machine::new();
    let source =
        "#include \"value.h\"\n__global__ void fill(int* out) { int unused; *out = BASE + ADDED * ON; }\n";
    machine
        .write_as_on_windows("my kernels/Fill-2.CU", source)
        .write("en têtes/value.h", "#define BASE 1000\n");
    let arguments = "compile 'my kernels/Fill-2.CU' --arch '8.0;90-virtual' --out 'mes images/gpu' \
        -I 'en têtes' -D ADDED=234 -D ON";
    let run = machine.run(&format!("{arguments} --json -- -lineinfo"), 0);
    let report = run.has(&["Compiling my kernels/Fill-2.CU (1/1)", "warning: ", "\"unused\""]).json();
    assert_eq!(column(&report["images"], "format"), json!(["ptx", "cubin", "ptx"]));
    assert_eq!(
        report["images"][2],
        json!({"arch": "sm_90", "format": "ptx", "kernels": ["fill"], "path": "mes images/gpu/fill_2.sm_90.ptx"})
    );
    let ptx = machine.read("mes images/gpu/fill_2.sm_90.ptx");
    assert!([".target sm_90", "1234", ".loc"].iter().all(|part| ptx.contains(part)), "{ptx}");
    assert!(machine.read("mes images/gpu/fill_2.sm_80.cubin.txt").contains("param out PointerMut 4 4 i32"));

    let shown = machine.on_a_terminal(&format!("\"$WARPSMITH\" {arguments} -- -lineinfo"), 0);
    shown.has(&["Fill-2.CU (1/1) in ", "mes images/gpu/fill_2.sm_80.cubin\r\n"]);
}

#[test]
fn rust_needs_no_cuda_and_opencl_no_architecture() {
    let mut machine = Machine::new();
    machine
        .hide_cuda()
        .write_as_on_windows("tiles.rs", crate::RUST)
        .write("a.cl", "kernel void one(global int* x) { *x = 1; }");
    let run =
        machine.run("compile tiles.rs --arch 86 --out .", 0).has(&["sm_86 gets PTX and no machine code"]);
    assert_eq!(run.stdout, "./tiles.sm_86.ptx\n");
    let run = machine.run("inspect tiles.sm_86.ptx", 0).has(&["unknown without ptxas"]);
    run.has(&["module tiles", "reverse(input: &[4 B], output: &mut [4 B]), block [256, 1, 1]", "-  1024 B"]);
    machine.run("inspect tiles.sm_86.ptx --sass", 3).has(&["nvdisasm is not in", "setup --nvcc"]);

    assert_eq!(machine.run("compile a.cl --out .", 0).stdout, "./a.generic.spv\n./a.generic.cl\n");
    machine.run("inspect a.generic.spv", 0).has(&["one(x: *mut i32)", "SPIR-V"]);
}

#[test]
fn source_lines_name_the_copy_that_was_compiled_and_the_variable_may_name_other_vendors() {
    let mut machine = Machine::new();
    machine.set("WARPSMITH_ARCHS", "80-virtual gfx942");
    for copy in ["first-copy", "second-copy"] {
        machine.here = machine.home.join(copy);
        machine.write("c.cu", "__global__ void k(int* out) { *out = 1; }").write("r.rs", crate::RUST);
        machine.run("compile c.cu --line-info --out .", 0);
        machine.run("compile r.rs --line-info --arch 80-virtual --out .", 0);
        for (image, source) in [("c.sm_80.ptx", "c.cu"), ("r.sm_80.ptx", "r.rs")] {
            assert!(
                machine.read(image).replace("/./", "/").contains(&format!("{copy}/{source}")),
                "{image} of {copy}"
            );
        }
    }
    machine.run("compile c.cu --arch 80,gfx942 --out .", 2).has(&["gfx942 is none"]);
}

#[test]
fn a_mistake_or_a_missing_tool_writes_nothing() {
    let mut machine = Machine::new();
    machine
        .write("bad.cu", "__global__ void k() {\n#if __CUDA_ARCH__ > 800\n oops;\n#endif\n}")
        .write("good.rs", crate::RUST);
    machine.write("bad.rs", crate::RUST.replace("255 - t", "oops"));
    machine
        .run("compile bad.cu --arch 80-virtual,90-virtual --out o", 1)
        .has(&["bad.cu(3): error", "\"oops\""]);
    machine
        .run("compile bad.rs --arch 80 --out o", 1)
        .has(&["cannot find value `oops`", "bad.rs:12"])
        .lacks("is tested with");
    machine.run("compile bad.cu --arch 70 --out o", 1).has(&["starts at sm_75. Use CUDA 12.x"]);

    machine
        .hide_cuda()
        .run("compile bad.cu --out o", 3)
        .has(&["nvcc is not in", "cargo warpsmith setup --nvcc"]);
    machine.run("compile good.rs --arch 80-real --out o", 3).has(&["ptxas is not in"]);
    machine.hide_rust_src("");
    machine.run("compile good.rs --out o", 3).has(&["rust-src is not installed", "cargo warpsmith setup"]);
    machine.hide_rust_src("[ \"$1\" = -vV ] && echo 'rustc 1.99.0' && exit");
    machine.run("compile good.rs --out o", 3).has(&["but here is rustc 1.99.0", "cargo install"]);
    assert_eq!(names(&machine.here.join("o")), [""; 0]);
}

#[test]
fn what_a_build_refuses_is_refused_with_no_host_compile() {
    let machine = Machine::new();
    let run = |name: &str, source: &str, code| {
        machine.write(name, format!("#![forbid(unsafe_code)]\nuse warpsmith::device::prelude::*;\n{source}"));
        machine.run(&format!("compile {name} --arch 80-virtual --out o"), code)
    };
    let kernel = "#[kernel] pub fn k(_: &[Item]) {}";
    for (source, cause) in [
        ("pub type Item = bool;", "not `Pod`"),
        ("pub type Item = (u8, u32);", "not `Pod`"),
        ("#[derive(Clone, Copy)] #[repr(C)] pub struct Item(u32);", "not `Pod`"),
        ("#[derive(Clone, Copy, Pod)] #[repr(C)] pub struct Item(u8, u32);", "has padding"),
        ("pub type Item = u8; pub fn f() -> u8 { 256 }", "literal out of range"),
        ("pub type Item = u8; #[cfg(unix)] pub use std::fs;", "`std::fs`"),
    ] {
        run("bad.rs", &format!("{source}\n{kernel}"), 1).has(&[cause]);
    }
    let good = "#[derive(Clone, Copy, Pod)] #[repr(C)] pub struct Item([f16; 2], core::num::Wrapping<u32>); fn unused() {}";
    run("good.rs", &format!("{good}\n{kernel}"), 0);
}

#[test]
fn a_rust_file_gets_its_crate_and_the_device_dependencies_of_its_package() {
    let mut machine = Machine::new();
    machine.enter_new("app").build_script(r#".rust("src/kernels.rs").device_dependency("steps")"#);
    let manifest = machine.read("Cargo.toml");
    let warpsmith = manifest.lines().find(|line| line.starts_with("warpsmith =")).unwrap();
    let library = format!("[package]\nname = \"steps\"\nedition = \"2024\"\n[dependencies]\n{warpsmith}");
    let kernels = "use warpsmith::device::prelude::*;
        #[kernel] pub fn fill(out: Each<u32>) { steps::fill(out, || crate::VALUE); }";
    machine
        .write("Cargo.toml", manifest.clone() + "\n[dependencies.steps]\npath = \"steps\"\n")
        .write("steps/Cargo.toml", library)
        .write(
            "steps/src/lib.rs",
            "pub fn fill(out: warpsmith::device::Each<u32>, value: fn() -> u32) { out.for_each(|(_, out)| *out = value() + 1); }",
        )
        .write_as_on_windows("src/main.rs", "mod kernels;\nconst VALUE: u32 = 4320;\nfn main() { std::process::exit(1) }")
        .write("src/kernels.rs", kernels);
    machine.shell("cargo metadata --offline --format-version=1 --filter-platform=host-tuple", 0);
    machine.run("compile src/kernels.rs --arch 80-virtual --line-info --out o", 0);
    let ptx = machine.read("o/kernels.sm_80.ptx");
    assert!(ptx.contains(", 4321;") && ptx.contains("steps/src/lib.rs"), "{ptx}");
}

#[test]
fn the_ir_is_printed_after_any_pass() {
    let machine = Machine::new();
    machine.write("tiles.rs", crate::RUST).write("a.cl", "kernel void one() {}");
    let after =
        |pass: &str, code| machine.run(&format!("compile tiles.rs --arch 80 --print-after {pass}"), code);
    after("find-kernels", 0).has(&[";| kernel reverse reverse 256 1 1", "@warpsmith.kernel.reverse("]);
    after("size-stack", 0).has(&["void @reverse("]).lacks("warpsmith.kernel.");
    after("optimize", 2).has(&["no pass `optimize`", "spread-parameters, nvptx-entries"]);
    machine.run("compile a.cl --print-after optimise", 2).has(&["only a Rust file"]);
}
