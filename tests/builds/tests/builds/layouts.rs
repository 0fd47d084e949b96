//! Packages, folders and files as people have them.

use crate::assert_has;
use crate::project::{KERNELS, MAIN, Project};

#[test]
fn the_program_of_the_design_builds_with_or_without_its_optional_folder() {
    let project = Project::new("readme");
    let example = crate::project::workspace().join("examples/quickstart/src");
    for file in ["main.rs", "kernels.rs"] {
        project.write(&format!("src/{file}"), &std::fs::read_to_string(example.join(file)).unwrap());
    }
    project.build_script(r#".rust("src/kernels.rs").dir("native")"#);
    assert_has(
        &project.ok("run").text,
        &["native does not exist", "[12.0, 14.0, 16.0] on CPU", "[1, 0, 511, 510]"],
    );
    assert!(!project.write("native/notes.txt", "").ok("run").text.contains("warning"));
}

#[test]
fn odd_paths_a_byte_order_mark_and_crlf_work() {
    let mut project = Project::in_folder("odd_paths", "mes noyaux, $HOME é=1");
    project.write("src/my kernels, $2.rs", &format!("\u{feff}{}", KERNELS.replace('\n', "\r\n")));
    project.write(
        "src/main.rs",
        &MAIN.replace(
            "mod kernels;",
            "#[path = \"my kernels, $2.rs\"]\nmod my_kernels___2;\nuse my_kernels___2 as kernels;",
        ),
    );
    project.build_script(r#".rust("./src/my kernels, $2.rs").archs("70-virtual 90-real")"#);
    assert_has(&project.ok("run").text, &["sm_90 cubin", "result [1111, 1111]"]);

    project.write("src/my kernels, $2.rs", &KERNELS.replace("1111", "2222"));
    assert_has(&project.set("UNRELATED", "1").ok("run").text, &["result [2222, 2222]"]);
    assert_has(&project.ptx("my_kernels___2"), &[", 2222;"]);
}

#[test]
fn nested_modules_find_the_same_files_as_the_host() {
    let project = Project::new("nested_modules");
    let kernels = KERNELS.replace("1111;", "crate::gpu::r#type::util::VALUE;\nmod util;");
    project.write("src/gpu/type.rs", &kernels).write("src/gpu/mod.rs", "pub mod r#type;\n");
    project.write("src/gpu/type/util.rs", "pub const VALUE: u32 = 2222;\n");
    project.write("src/gpu/util.rs", "pub const VALUE: u32 = 9999;\n");
    project.write("src/main.rs", &MAIN.replace("mod kernels;", "mod gpu;\nuse gpu::r#type as kernels;"));
    assert_has(
        &project.build_script(r#".rust("src/gpu/type.rs")"#).ok("run").text,
        &["gpu::type has", "result [2222"],
    );
    assert_has(&project.ptx("gpu.type"), &[", 2222;"]);
}

#[test]
fn an_edition_is_inherited_and_carries_over() {
    let project = Project::new("edition");
    let package = Project::package("edition", "").replace("edition = \"2024\"", "edition.workspace = true");
    project.write("Cargo.toml", &(package + "[workspace]\npackage.edition = \"2018\"\n"));
    // `gen` is a keyword from 2024 on.
    project.write("src/kernels.rs", &KERNELS.replace("*out = VALUE", "{ let gen = VALUE; *out = gen }"));
    project.write("src/main.rs", &format!("#![forbid(unsafe_code)]\nuse std::iter::FromIterator;\n{MAIN}"));
    assert_has(&project.ok("run").text, &["sm_70 PTX", "result [1111, 1111]"]);
}

#[test]
fn a_library_and_a_package_with_lib_and_bin_share_one_backend() {
    let project = Project::new("application");
    let library = "pub mod kernels;\nwarpsmith::include_kernels!();\n";
    project.manifest("filters.path = \"filters\"\n").write("src/lib.rs", library);
    project
        .write("filters/Cargo.toml", &Project::package("filters", ""))
        .write("filters/src/lib.rs", library);
    project.write("filters/build.rs", &std::fs::read_to_string(project.root.join("build.rs")).unwrap());
    project.write("filters/src/kernels.rs", &KERNELS.replace("*out = VALUE", "*out += 2 * VALUE"));
    project.write(
        "src/main.rs",
        r#"fn main() -> warpsmith::Result<()> {
            let gpu = warpsmith::GpuBackend::new(application::MODULES)?;
            let (mut out, shape) = (gpu.zeros(1)?, warpsmith::Launch::over(1));
            application::kernels::fill(&gpu, shape, &mut out)?;
            filters::kernels::fill(&gpu, shape, &mut out)?;
            println!("result {:?}", out.to_vec()?);
            let both = warpsmith::GpuBackend::new(&[application::MODULES, filters::MODULES].concat())?;
            println!("{:?}\n{:?}", gpu.kernel("kernels", "fill")?, both.kernel("kernels", "fill"));
            Ok(())
        }"#,
    );
    let run = project.ok("run");
    assert_has(
        &run.text,
        &["result [3333]", "KernelHandle(fill on CPU", "several crates have a kernel `fill`"],
    );
    assert_eq!(run.compiles, 2);

    let mut project = project;
    assert_eq!(project.gpus("86").ok("run").text.matches("driver loads").count(), 2);
}
