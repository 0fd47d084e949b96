//! `inspect` on images. Projects and programs are among the tests of projects.

use serde_json::json;

use crate::machine::{Machine, column};

#[test]
fn the_figures_are_those_that_ptxas_reports() {
    let machine = Machine::new();
    machine.write("k.cu", crate::CUDA).run("compile k.cu --arch 75,90a,120f --out .", 0);
    for arch in ["sm_75", "sm_90a", "sm_120f"] {
        let truth =
            machine.shell(&format!("\"$CUDA_HOME/bin/ptxas\" -v -arch={arch} k.{arch}.ptx -o out"), 0).stderr;
        for image in [format!("k.{arch}.ptx"), format!("k.{arch}.cubin")] {
            let report = machine.run(&format!("inspect {image} --json"), 0).json();
            let kernels = report["modules"][0]["kernels"].as_array().unwrap();
            assert_eq!(kernels.len(), 2);
            for kernel in kernels {
                let (row, spills) = (&kernel["images"][0], kernel["name"] == "spill");
                let expected = format!(
                    "for {}\n    {} bytes stack frame, {} bytes spill stores, {} bytes spill loads\n\
                     ptxas info    : Used {} registers",
                    row["symbol"].as_str().unwrap(),
                    row["stack_bytes"],
                    row["spill_store_bytes"],
                    row["spill_load_bytes"],
                    row["registers"]
                );
                assert!(truth.contains(&expected), "{image}: {expected}\n{truth}");
                assert_eq!(
                    (&row["arch"], &row["shared_bytes"]),
                    (&json!(arch), &json!(if spills { 400 } else { 0 }))
                );
                assert_eq!(row["spill_store_bytes"] != 0, spills);
            }
        }
    }

    machine
        .run("inspect k.sm_75.cubin", 0)
        .has(&["spill(x: *const [f32;4], y: *mut f32, n: i32), at most 1024 threads", " B stored, "]);
    machine
        .run("inspect k.sm_75.cubin --sass -k local", 0)
        .has(&[".text._Z5localPfi", "STL"])
        .lacks(".text.spill");
    machine
        .run("inspect k.sm_75.ptx --sass --gpu 8.6 -k k::spill", 0)
        .has(&["assembled for sm_86", "BAR.SYNC"])
        .lacks("_Z5local");
    let ptx = machine
        .run("inspect k.sm_75.ptx --ptx -k loc", 0)
        .has(&[".entry _Z5localPfi(", "ret;"])
        .lacks("spill");
    assert!(ptx.stdout.ends_with("}\n"));
    assert!(
        machine.run("inspect k.sm_75.ptx --ptx", 0).stdout.contains(machine.read("k.sm_75.ptx").trim_end())
    );
    machine.run("inspect k.sm_75.cubin --ptx", 1).has(&["there is no PTX"]);
    machine.run("inspect k.sm_75.cubin -k nothing", 2).has(&["There are: k::", "spill", "local"]);
    machine.run("inspect k.sm_75.cubin --arch 90", 2).has(&["only for: sm_75"]);
    machine.run("inspect k.sm_90a.cubin --gpu H100", 0).has(&["<- sm_90"]);
    machine
        .run("inspect k.sm_90a.cubin --gpu B200", 4)
        .has(&["no code for compute capability 10.0, only sm_90a cubin"]);
}

#[test]
fn an_amd_code_object_has_its_own_figures() {
    let machine = Machine::new();
    let source = "#include <hip/hip_runtime.h>\n__global__ void swap(float* x) {\n\
        __shared__ float t[64]; t[threadIdx.x] = *x; \
        __syncthreads(); x[threadIdx.x] = t[63 - threadIdx.x]; }";
    machine.write("k.hip", source).run("compile k.hip --arch gfx90a:xnack- --out .", 0);
    let report = machine.run("inspect k.gfx90a_xnack-.hsaco --json --gpu gfx90a:xnack-", 0).json();
    let (module, row) = (&report["modules"][0], &report["modules"][0]["kernels"][0]["images"][0]);
    assert_eq!(
        json!([module["name"], row["chosen"], row["shared_bytes"], row["spilled_registers"]]),
        json!(["k", true, 256, 0])
    );
    assert!((2..16).contains(&row["registers"].as_u64().unwrap()));
    machine.run("inspect k.gfx90a_xnack-.hsaco --gpu MI300X", 4).has(&["has no code for gfx942"]);
}

#[test]
fn shaders_tell_what_each_kernel_needs_and_which_are_refused() {
    let machine = Machine::new();
    let more = "#[kernel] pub fn halve(x: Global<f64>) { x.set(0, x.get(0) * 0.5); }
        #[kernel] pub fn greet() { println!(\"hello\"); }";
    let run = machine
        .write("k.rs", [crate::RUST, more].concat())
        .run("compile k.rs --arch vulkan,metal --out .", 0);
    assert_eq!(run.stdout, "./k.vulkan.shaders\n./k.metal.shaders\n");
    let row = |arch: &str, kernel: &str| {
        let report = machine.run(&format!("inspect k.{arch}.shaders --json -k {kernel}"), 0).json();
        let row = &report["modules"][0]["kernels"][0]["images"][0];
        assert_eq!(
            json!([report["modules"][0]["name"], row["arch"], row["format"]]),
            json!(["k", arch, "shaders"])
        );
        json!([row["features"], row["refusal"]])
    };
    assert_eq!(row("vulkan", "reverse"), json!([[], null]));
    assert_eq!(row("vulkan", "halve"), json!([["f64"], null]));
    assert_eq!(row("metal", "halve"), json!([[], "it needs arithmetic on `f64`"]));
    machine.run("inspect k.vulkan.shaders", 0).lacks("$fast").has(&[
        "reverse(input: &[4 B], output: &mut [4 B]), block [256, 1, 1]",
        "On Vulkan it needs arithmetic on `f64`.",
        "Vulkan refuses it, because it prints.",
    ]);

    machine.shell("head -c 900 k.vulkan.shaders > cut", 0);
    machine.run("inspect cut", 1).has(&["not a whole image"]);
    machine.write("a.cu", "").run("compile a.cu --arch vulkan --out .", 2).has(&["vulkan is none"]);
}

#[test]
fn files_of_others_are_read_and_damaged_ones_refused() {
    let machine = Machine::new();
    let ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry k(.param .u64 p, .param .u32 n)\n{\nret;\n}\n";
    let report = machine
        .write_as_on_windows("hand written.ptx", ptx)
        .run("inspect 'hand written.ptx' --json", 0)
        .lacks("warning")
        .json();
    let kernels = &report["modules"][0]["kernels"];
    assert_eq!(
        (column(kernels, "signature"), &kernels[0]["images"][0]["assembled_for"]),
        (json!(["k(8 B, 4 B)"]), &json!("sm_75"))
    );
    machine.write("hand written.ptx.txt", "kernel other k 0 0 0 0 0 -\n");
    machine.run("inspect 'hand written.ptx'", 0).has(&["does not fit `other`", "k(8 B, 4 B)"]);

    machine
        .write("k.ptx", ptx)
        .shell("\"$CUDA_HOME/bin/ptxas\" -arch=sm_80 k.ptx -o whole && head -c 900 whole > cut.cubin", 0);
    machine.run("inspect whole", 0).has(&["sm_80 cubin (CUDA 13.0)"]);
    machine.write("empty", "").write("cut.ptx", &ptx[..70]).write("k.cu", crate::CUDA);
    machine.write("newer", "\x01warpsmith-module 99 0\n").write("cut", "\x01warpsmith-module 1 90\nmodule");
    for (file, why) in [
        ("cut.cubin", "not a whole image"),
        ("cut.ptx", "ends inside the parameters"),
        ("empty", "it is no image"),
        ("k.cu", "cargo warpsmith compile"),
        ("/bin/sh", "no program or library with Warpsmith's kernels"),
        ("\"$WARPSMITH\"", "no program or library with Warpsmith's kernels"),
        ("newer", "built by a newer Warpsmith"),
        ("cut", "damaged"),
    ] {
        machine.run(&format!("inspect {file}"), 1).has(&[why]);
    }
}
