//! A package that carries its images.

use std::fs;
use std::path::{Path, PathBuf};

use crate::assert_has;
use crate::cuda::{self, fill};
use crate::environments::hide_rust_src;
use crate::project::{KERNELS, MAIN, Project, workspace};

const CALLS: &str = r#".rust("src/kernels.rs").dir("native").include("include").prebuilt("prebuilt")"#;

/// A package with Rust and CUDA C++, and a feature that its Rust kernels name.
fn package(name: &str) -> Project {
    let mut project = cuda::project(name);
    project.manifest("[features]\nwide = []\nunrelated = []\n").build_script(CALLS);
    project.write(
        "src/kernels.rs",
        &KERNELS.replace("1111", "if cfg!(feature = \"wide\") { 2222 } else { 1111 }"),
    );
    project.write("native/ops.cu", &format!("#include \"value.h\"\n{}", fill("VALUE")));
    project.write("include/value.h", "#define VALUE 3333\n");
    let launch = "unsafe { native::ops::fill(&gpu, warpsmith::Launch::over(1), &mut out) }";
    project.write("src/main.rs", &MAIN.replace("Ok(())", launch));
    project.unset("WARPSMITH_ARCHS").gpus("90");
    project
}

fn prebuild(project: &mut Project, options: &str) {
    project.set("WARPSMITH_PREBUILD", "1").ok(&format!("check {options}"));
    project.unset("WARPSMITH_PREBUILD");
}

/// The same folder on a machine with neither nvcc nor rust-src.
fn bare(project: &Project) -> Project {
    let mut bare = project.clone();
    hide_rust_src(&mut bare);
    bare
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|item| item.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn the_folder_stands_in_for_both_compilers() {
    let mut author = package("prebuilt_works");
    assert_has(&author.ok("check").text, &["it has no code for this file", "WARPSMITH_PREBUILD=1"]);
    prebuild(&mut author, "");
    prebuild(&mut author, "--features wide");
    assert!(!author.ok("check").text.contains("warning"));

    // As git checks it out on Windows. It takes a file with a zero byte for binary.
    for file in ["prebuilt", "native", "include"].iter().flat_map(|folder| files(&author.root.join(folder))) {
        if !fs::read(&file).unwrap().contains(&0) {
            fs::write(&file, fs::read_to_string(&file).unwrap().replace('\n', "\r\n")).unwrap();
        }
    }
    let mut user = bare(&author);
    user.set("WARPSMITH_STRICT", "1");
    for (options, value) in [("--features unrelated", ", 1111;"), ("--features wide", ", 2222;")] {
        let run = user.ok(&format!("run {options}"));
        assert_has(
            &run.text,
            &["sm_70 PTX", "Vulkan shaders", "native::ops has [\"sm_75 PTX", "sm_90 cubin"],
        );
        assert_eq!((run.compiles, run.text.matches("driver launches").count()), (0, 2), "{}", run.text);
        assert_has(&(user.ptx("kernels") + &cuda::ptx(&user, "native.ops")), &[value, ", 3333;"]);
    }
    user.ok("clippy -- --deny warnings");
    assert!(!user.clone().set("DOCS_RS", "1").ok("doc --no-deps").text.contains("warning"));
    assert_has(&user.set("WARPSMITH_ARCHS", "70").fails("check"), &["it has no code that runs on sm_70"]);
}

#[test]
fn a_stale_folder_is_never_used() {
    let mut author = package("prebuilt_stale");
    prebuild(&mut author, "");
    let (user, root) = (bare(&author), author.root.clone());
    let image = files(&root.join("prebuilt")).into_iter().rfind(|file| file.ends_with("sm_80.ptx")).unwrap();
    let index = image.with_file_name("index.txt");
    for (file, from, to, cause) in [
        (root.join("include/value.h"), "3333", "4444", "include/value.h has changed"),
        (root.join("build.rs"), ".include", ".define(\"A\", 1).include", "-DA=1"),
        (image, "3333", "4444", "sm_80.ptx is damaged"),
        (index.clone(), "end", "", "index.txt is unusable"),
    ] {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&file, text.replace(from, to)).unwrap();
        assert_has(&user.fails("check"), &["the prebuilt folder prebuilt is stale for native/ops.cu", cause]);
        fs::write(&file, text).unwrap();
    }
    let text = fs::read_to_string(&index).unwrap();
    fs::write(&index, "warpsmith-prebuilt 3\nanything\n").unwrap();
    for project in [&user, author.clone().set("WARPSMITH_PREBUILD", "1")] {
        assert_has(&project.fails("check"), &["has format 3, from a later release", "Update Warpsmith"]);
    }
    fs::write(&index, text).unwrap();
    user.ok("check");
    assert_has(
        &user.write("native/value.h", "#define VALUE 5555\n").fails("check"),
        &["native/value.h is new"],
    );
    assert_has(&author.ok("check").text, &["warning", "native/value.h is new"]);
    assert_has(&cuda::ptx(&author, "native.ops"), &[", 5555;"]);
    assert_has(&author.clone().set("WARPSMITH_STRICT", "1").fails("check"), &["native/value.h is new"]);

    prebuild(&mut author, "");
    assert_has(&user.ok("check --features wide").text, &["gets no GPU code", "the feature `wide` off"]);
    assert_has(&user.write("src/kernels.rs", KERNELS).ok("check").text, &["src/kernels.rs has changed"]);

    author.write("prebuilt/notes.txt", "mine").write("src/main.rs", MAIN);
    fs::remove_file(root.join("native/ops.cu")).unwrap();
    prebuild(&mut author, "");
    let names: Vec<_> =
        root.join("prebuilt").read_dir().unwrap().map(|item| item.unwrap().file_name()).collect();
    assert!(names.len() == 2 && names.contains(&"notes.txt".into()), "{names:?}");
}

#[test]
fn folders_beside_the_package_count_and_flags_of_the_environment_are_refused() {
    let mut author = package("prebuilt_beside");
    author.write("../prebuilt_common/value.h", "#define VALUE 1\n").write("first/unused.h", "");
    author.build_script(
        &CALLS.replace(r#".include("include")"#, r#".include("first").include("../prebuilt_common")"#),
    );
    let text = author.clone().set("WARPSMITH_PREBUILD", "1").set("NVCC_APPEND_FLAGS", "-DA=1").fails("check");
    assert_has(&text, &["`-DA=1`", "move the flag to build.rs"]);
    prebuild(&mut author, "");

    let user = bare(&author);
    user.ok("check");
    assert_has(&user.write("first/value.h", "").fails("check"), &["first/value.h is new"]);
    fs::remove_file(user.root.join("first/value.h")).unwrap();
    user.write("../prebuilt_common/value.h", "#define VALUE 2\n");
    assert_has(&user.fails("check"), &["../prebuilt_common/value.h has changed"]);
}

#[test]
fn a_package_is_made_only_with_a_fresh_folder_and_builds_from_its_archive() {
    let mut author = package("prebuilt_packaged");
    // Warpsmith stands in for its own published crates.
    let patch = ["warpsmith", "warpsmith-build"]
        .map(|name| format!("{name}.path = {:?}\n", workspace().join("crates").join(name)));
    author.write(".cargo/config.toml", &format!("[patch.crates-io]\n{}", patch.concat()));
    let manifest = "[package]\nname = \"prebuilt_packaged\"\nversion = \"1.0.0\"\nedition = \"2024\"\n\
        exclude = [\"driver\", \"spy.log\"]\n[dependencies]\nwarpsmith = \"0.1\"\n[build-dependencies]\nwarpsmith-build = \"0.1\"\n\
        [features]\nwide = []\n[workspace]\n";
    author.write("Cargo.toml", manifest);
    let command = "package --allow-dirty --exclude-lockfile";
    assert_has(&author.fails(command), &["is stale for", "have the package include the folder"]);
    prebuild(&mut author, "");
    author.ok(command);

    let mut user = bare(&author);
    let archive = Path::new(env!("CARGO_TARGET_TMPDIR")).join("target/package/prebuilt_packaged-1.0.0.crate");
    assert!(
        std::process::Command::new("tar")
            .arg("-xf")
            .arg(archive)
            .current_dir(&user.root)
            .status()
            .unwrap()
            .success()
    );
    let manifest = user.root.join("prebuilt_packaged-1.0.0/Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + "[workspace]\n").unwrap();
    let options = "--manifest-path prebuilt_packaged-1.0.0/Cargo.toml";
    let run = user.set("WARPSMITH_STRICT", "1").set("WARPSMITH_PREBUILD", "1").ok(&format!("run {options}"));
    assert_eq!((run.compiles, run.text.matches("driver launches").count()), (0, 2), "{}", run.text);
}
