//! Kernels that use the rest of their crate, and libraries of device code. The packages are in `sharing`.

use std::fs;
use std::path::Path;

use crate::assert_has;
use crate::environments::hide_rust_src;
use crate::prebuilt::files;
use crate::project::{KERNELS, MAIN, Project, Run, workspace};

fn project(name: &str, sources: &str) -> Project {
    let (mut project, folder) =
        (Project::new(name), Path::new(env!("CARGO_MANIFEST_DIR")).join("sharing").join(sources));
    fs::remove_dir_all(project.root.join("src")).unwrap();
    for file in files(&folder) {
        project.write(
            file.strip_prefix(&folder).unwrap().to_str().unwrap(),
            &fs::read_to_string(&file).unwrap(),
        );
    }
    project.set("WARPSMITH_ARCHS", "70-virtual");
    project
}

fn add_package(project: &Project, name: &str, more: &str) {
    project.write(
        &format!("{name}/Cargo.toml"),
        &format!("[package]\nname = {name:?}\nedition = \"2024\"\n{more}\n"),
    );
}

#[track_caller]
fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = fs::read_to_string(project.root.join(file)).unwrap();
    assert_has(&text, &[from]);
    fs::write(project.root.join(file), text.replacen(from, to, 1)).unwrap();
}

/// Checks the value on the CPU and in the PTX.
#[track_caller]
fn assert_gives(project: &Project, module: &str, value: &str) -> Run {
    let run = project.ok("run");
    assert_has(&run.text, &[&format!("result [{value}")]);
    assert_has(&project.ptx(module), &[&format!(", {value};")]);
    run
}

fn shared_crate(name: &str) -> Project {
    let project = project(name, "crate");
    add_package(&project, "host-macros", "[lib]\nproc-macro = true");
    project.manifest("host-macros.path = \"host-macros\"\n[features]\nmore = []\n");
    project.build_script(r#".rust("src/gpu/kernels.rs").rust("src/gpu/other.rs")"#);
    project
}

#[test]
fn a_kernel_uses_its_crate_and_only_edits_that_reach_it_compile_it_again() {
    let project = shared_crate("shared_crate");
    let assert_builds = |compiles: usize, value: &str| {
        let run = assert_gives(&project, "gpu.kernels", value);
        assert_eq!(run.compiles, compiles, "{}", run.text);
        run.text
    };
    // rustc runs twice for `gpu::kernels`, since only it can tell that `Circle::len` is host code.
    let file = project.root.join("src/shapes/mod.rs");
    fs::write(&file, format!("\u{feff}{}", fs::read_to_string(&file).unwrap().replace('\n', "\r\n")))
        .unwrap();
    assert_has(&assert_builds(3, "547337"), &["of a circle of 3", "panicked at src/shapes/mod.rs:66,"]);

    edit(&project, "src/main.rs", "Disc::new(3.0));", "Disc::new(5.0));\n\n");
    edit(&project, "src/shapes/mod.rs", "a circle of", "a round thing of");
    edit(&project, "src/shapes/mod.rs", "{collections::HashMap, ", "{collections::HashMap, fs as _, ");
    edit(
        &project,
        "src/gpu/mod.rs",
        "use crate::shapes::{Circle, Guard, Shape};\n\n",
        "\nuse crate::shapes::{Circle, Guard, Shape};\n",
    );
    assert_has(&assert_builds(0, "547337"), &["of a round thing of 5"]);

    edit(&project, "src/gpu/mod.rs", "40_000", "80_000");
    assert_builds(2, "587337");
    project.write("data/table.bin", "abcdef");
    edit(&project, "src/shapes/mod.rs", "#[rustfmt::skip]", "\n#[rustfmt::skip]");
    assert_has(&assert_builds(2, "587339"), &["panicked at src/shapes/mod.rs:67,"]);

    // A function that is left out must not give way to the trait's default.
    edit(&project, "src/gpu/mod.rs", "        0\n", "        std::process::id()\n");
    let refusal = "`corners` is host code, because it uses `std::process::id`";
    assert_has(&project.fails("check"), &[refusal, "--> src/gpu/mod.rs:12"]);

    // An ordinary mistake in shared code is reported once, by the host's compile.
    edit(&project, "src/gpu/mod.rs", "std::process::id()", "0.5");
    let text = project.fails("check");
    assert!(text.matches("mismatched types").count() == 1 && !text.contains("for the GPU"), "{text}");
}

#[test]
fn the_prebuilt_folder_follows_shared_code() {
    let mut project = Project::new("shared_prebuilt");
    let kernels = KERNELS.replace("*out = VALUE", "*out = VALUE + crate::values::Value.get()");
    project
        .write("src/kernels.rs", &kernels)
        .write("src/main.rs", &format!("mod more;\nmod values;\n{MAIN}"));
    let values = "pub struct Value;\nimpl Value { pub fn get(&self) -> u32 { steps::STEP } }\n\
        #[cfg(feature = \"loud\")]\npub fn for_the_host() {}\n";
    project.manifest("steps.path = \"steps\"\n[features]\nloud = []\n");
    project.write("steps/Cargo.toml", &Project::package("steps", ""));
    project.write("steps/src/lib.rs", "pub const STEP: u32 = 1111;\n");
    project.write("src/values.rs", values).write("src/more.rs", "");
    project.build_script(r#".rust("src/kernels.rs").device_dependency("steps").prebuilt("prebuilt")"#);
    project.clone().set("WARPSMITH_PREBUILD", "1").ok("check");
    hide_rust_src(project.set("WARPSMITH_STRICT", "1"));
    assert_gives(project.write("src/more.rs", "// Only host code is here.\n"), "kernels", "2222");
    project.ok("check --features loud");

    project.write("src/more.rs", "impl Drop for crate::values::Value { fn drop(&mut self) {} }\n");
    assert_has(&project.fails("check"), &["is stale for src/kernels.rs: src/more.rs is new"]);
    project.write("src/more.rs", "").write("src/values.rs", &values.replace("STEP", "STEP + 1"));
    assert_has(&project.fails("check"), &["is stale for src/kernels.rs: src/values.rs has changed"]);
    project.write("src/values.rs", values).write("steps/src/lib.rs", "pub const STEP: u32 = 2222;\n");
    assert_has(&project.fails("check"), &["is stale for src/kernels.rs: steps/src/lib.rs has changed"]);
}

#[test]
fn a_module_belongs_to_the_root_that_declares_it() {
    let project = Project::new("shared_roots");
    let kernels = KERNELS.replace("1111", "crate::VALUE");
    project
        .write("src/kernels.rs", &kernels)
        .write("src/main.rs", &format!("const VALUE: u32 = 2222;\n{MAIN}"));
    assert_gives(project.write("src/lib.rs", "pub const VALUE: u32 = 9999;\n"), "kernels", "2222");

    project.write(
        "src/lib.rs",
        "pub const VALUE: u32 = 2222;\npub mod kernels;\nwarpsmith::include_kernels!();\n",
    );
    project.ok("check");
    edit(&project, "src/lib.rs", "2222", "9999");
    assert_has(&project.fails("check"), &["src/kernels.rs is a module of both src/lib.rs and src/main.rs"]);

    fs::remove_dir_all(project.root.join("src")).unwrap();
    project.write("src/lib.rs", "pub const VALUE: u32 = 3333;\n");
    project.write("examples/demo/kernels.rs", &kernels).build_script(r#".rust("examples/demo/kernels.rs")"#);
    project.write("examples/demo/main.rs", &format!("const VALUE: u32 = 4444;\n{MAIN}"));
    assert_has(&project.ok("run --example demo").text, &["result [4444"]);
    assert_has(&project.ptx("kernels"), &[", 4444;"]);

    // To an example, the package's library is another crate.
    edit(&project, "examples/demo/kernels.rs", "crate::VALUE", "shared_roots::VALUE");
    project.build_script(r#".rust("examples/demo/kernels.rs").device_dependency("shared_roots")"#);
    assert_has(&project.ok("run --example demo").text, &["result [3333"]);
    assert_has(&project.ptx("kernels"), &[", 3333;"]);
}

/// The program has an inline module, and calls Warpsmith `gpu`.
///
/// ```text
/// program -> fields -> lanes -> warpsmith
///        \         \-> left -> plain
///         -> right  -> files, for the host
/// ```
fn with_libraries(name: &str) -> Project {
    let project = project(name, "libraries");
    let renamed =
        format!("gpu = {{ package = \"warpsmith\", path = {:?} }}", workspace().join("crates/warpsmith"));
    add_package(&project, "lanes", &format!("[dependencies]\n{renamed}\n[features]\nmore = []"));
    add_package(&project, "left", "[dependencies]\nplain.path = \"../plain\"");
    add_package(
        &project,
        "right",
        "[features]\ndefault = [\"std\", \"small\"]\nstd = []\nsmall = []\nthreads = [\"std\"]",
    );
    ["plain", "files"].iter().for_each(|name| add_package(&project, name, ""));
    let below =
        String::from_iter(["lanes", "left", "files"].map(|name| format!("{name}.path = \"../{name}\"\n")));
    project.write(
        "fields/Cargo.toml",
        &Project::package("fields", &(below + "[features]\nmore = [\"lanes/more\"]")),
    );
    project.build_script(r#".rust("src/kernels.rs").device_dependency("lanes")"#);
    fs::rename(project.root.join("build.rs"), project.root.join("fields/build.rs")).unwrap();

    project.manifest("fields.path = \"fields\"\nright = { path = \"right\", features = [\"threads\"] }\n");
    edit(&project, "Cargo.toml", "warpsmith.path", "gpu.package = \"warpsmith\"\ngpu.path");
    project.build_script(r#".rust("src/main.rs").device_dependency("fields").device_dependency("right")"#);
    project
}

#[test]
fn libraries_offer_generic_device_code_and_an_edit_compiles_only_what_depends_on_it() {
    let project = with_libraries("libraries");
    let assert_builds = |crates: &[&str], compiles: usize, value: &str| {
        let run = assert_gives(&project, "kernels", value);
        assert_eq!(
            (&Vec::from_iter(run.crates.iter().map(|own| &**own))[..], run.compiles),
            (crates, compiles),
            "{}",
            run.text
        );
        run.text
    };
    let text = assert_builds(&["fields", "lanes", "left", "plain", "right"], 2, "43100");
    assert_has(&text, &["[Range { low: 1, high: 40 }] 108 true"]);
    assert_has(&project.ptx("kernels"), &["shfl.sync.bfly"]);

    // Host crates, for the program and for a library, and host code in both.
    ["extra", "further"]
        .iter()
        .for_each(|name| add_package(project.write(&format!("{name}/src/lib.rs"), ""), name, ""));
    edit(&project, "Cargo.toml", "fields.path", "extra.path = \"extra\"\nfields.path");
    edit(&project, "fields/Cargo.toml", "left.path", "further.path = \"../further\"\nleft.path");
    edit(&project, "fields/src/host.rs", "upload(&[value])", "upload(&[value + 1])");
    edit(&project, "src/main.rs", "doubled(&gpu, 4)", "doubled(&gpu, 7)");
    assert_has(&assert_builds(&[], 0, "43100"), &["] 116 true"]);

    edit(&project, "right/src/lib.rs", "40_000", "50_000");
    assert_builds(&["right"], 1, "53100");
    edit(&project, "plain/src/lib.rs", "3000", "4000");
    assert_builds(&["fields", "left", "plain"], 1, "54100");
    edit(&project, "fields/src/device.rs", "left::value()", "left::value() + 7");
    assert_builds(&["fields"], 1, "54107");
    edit(&project, "Cargo.toml", "fields.path", "fields.features = [\"more\"]\nfields.path");
    assert_builds(&["fields", "lanes"], 2, "54127");

    // Cargo cannot see this edit, so ours starts afresh. The next edit has the host's Cargo look again.
    edit(&project, "right/src/lib.rs", "50_000", "60_000");
    fs::File::open(project.root.join("right/src/lib.rs"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    edit(
        &project,
        "src/main.rs",
        "fields::base() + fields::offset() + SMALL",
        "SMALL + fields::offset() + fields::base()",
    );
    project.ok("check");
    assert_has(&project.ptx("kernels"), &[", 64127;"]);

    edit(&project, "src/main.rs", "SMALL + ", "fields::load(\"a\") as u32 + ");
    assert_has(
        &project.fails("check"),
        &["`load` is host code, because it uses `files::size`", "--> fields/src/host.rs:9"],
    );
    edit(&project, "src/main.rs", "fields::load(", "fields::shout(");
    assert_has(
        &project.fails("check"),
        &["`shout` is host code", "fields/src/device.rs:10: no method named `to_uppercase`"],
    );
    edit(&project, "fields/src/device.rs", "+ 7", "+ cfg!(wide) as u32");
    assert_has(
        &project.fails("check"),
        &["the device code of `fields` asks for `cfg(wide)`, which its build script may set"],
    );
}
