//! Machines that lack things, and Cargo set up in unusual ways.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::assert_has;
use crate::project::{KERNELS, Project, SYSROOT};

/// Gives the project a toolchain that has LLVM and no rust-src, and returns where rust-src would go.
pub fn hide_rust_src(project: &mut Project) -> PathBuf {
    let lib = project.root.join("toolchain/lib");
    fs::create_dir_all(lib.join("rustlib")).unwrap();
    for item in SYSROOT.join("lib").read_dir().unwrap().flatten().filter(|item| item.path().is_file()) {
        symlink(item.path(), lib.join(item.file_name())).unwrap();
    }
    project.hide_cuda().unset("WARPSMITH_RUST_SRC").set("SPY_SYSROOT", lib.parent().unwrap());
    lib.join("rustlib/src/rust/library")
}

#[test]
fn only_rust_is_enough_and_rust_src_is_noticed_later() {
    let mut project = Project::new("only_rust");
    let library = hide_rust_src(&mut project);
    for command in ["check", "clippy -- --deny warnings", "doc --no-deps"] {
        assert_has(
            &project.ok(command).text,
            &["src/kernels.rs gets no GPU code", "rustup component add rust-src"],
        );
    }
    let run = project.gpus("90").ok("run");
    assert_has(&run.text, &["kernels has []", "skipped: rust-src is not installed", "result [1111, 1111]"]);
    assert_has(&run.text, &["warpsmith: kernels run on the CPU", "built without GPU code: rust-src"]);
    assert!(!project.ok("build").text.contains("Compiling"));

    let real = std::env::var_os("WARPSMITH_RUST_SRC")
        .map_or(SYSROOT.join("lib/rustlib/src/rust/library"), PathBuf::from);
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    symlink(real, library).unwrap();
    assert_has(&project.ok("run").text, &["sm_70 PTX 7.0", "on Fake"]);
}

#[test]
fn a_missing_tool_is_an_error_on_request() {
    let mut project = Project::new("strict");
    hide_rust_src(&mut project);
    assert_has(
        &project.set("WARPSMITH_STRICT", "1").fails("check"),
        &["rust-src is not installed", "strict"],
    );
    assert_has(&project.set("WARPSMITH_STRICT", "please").fails("check"), &["WARPSMITH_STRICT is `please`"]);
    project.unset("WARPSMITH_STRICT").set("WARPSMITH_ARCHS", "80");
    assert_has(&project.fails("check"), &["NVIDIA code was asked for", "rust-src is not installed"]);
    assert_has(&project.set("WARPSMITH_RUST_SRC", "src").fails("check"), &["WARPSMITH_RUST_SRC is src"]);

    project.unset("WARPSMITH_RUST_SRC").set("WARPSMITH_STRICT", "1").set("DOCS_RS", "1");
    assert_has(&project.ok("doc --no-deps").text, &["documentation build"]);
}

#[test]
fn a_vendored_build_needs_no_home_and_writes_nothing_among_the_sources() {
    fn files(folder: &Path) -> Vec<(PathBuf, std::time::SystemTime)> {
        let paths = folder
            .read_dir()
            .unwrap()
            .map(|item| item.unwrap().path())
            .filter(|path| !path.ends_with("spy.log"));
        paths
            .flat_map(|p| {
                if p.is_dir() {
                    files(&p)
                } else {
                    vec![(p.clone(), p.metadata().unwrap().modified().unwrap())]
                }
            })
            .collect()
    }
    let mut project = Project::new("vendored");
    let text = project.ok("vendor").text;
    project.write(".cargo/config.toml", &text[text.find("[source").unwrap()..]);
    let before = files(&project.root);

    // Not even root can create a folder below a file.
    let (nowhere, scratch) = (project.root.join("Cargo.toml/home"), tempfile::tempdir().unwrap());
    project.hide_cuda().unset("WARPSMITH_CACHE").unset("XDG_CACHE_HOME").set("HOME", &nowhere);
    project
        .set("CARGO_HOME", scratch.path().join("cargo"))
        .set("CARGO_BUILD_BUILD_DIR", scratch.path().join("a, $b é=c"));
    assert_eq!(project.ok("check --frozen").compiles, 1);
    assert_eq!(files(&project.root), before);

    project.set("WARPSMITH_CACHE", &nowhere).set("WARPSMITH_ARCHS", "86-virtual");
    assert_has(&project.fails("check --frozen"), &["Set WARPSMITH_CACHE to a writable folder"]);

    // A container's volume is often open to all.
    let open = scratch.path().join("open");
    std::fs::create_dir(&open).unwrap();
    std::fs::set_permissions(&open, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let run = project.set("WARPSMITH_CACHE", &open).ok("check --frozen");
    assert_has(&run.text, &["other users can write to it", "gets a cache of its own"]);
    assert_eq!((run.compiles, files(&open)), (0, Vec::new()), "the first build left its result in OUT_DIR");
}

#[test]
fn no_setting_of_the_host_build_reaches_the_ptx() {
    let mut project = Project::new("host_settings");
    // An overflow check or a debug assertion would show.
    let kernels = KERNELS.replace("*out = VALUE", "{ debug_assert!(*out == 0); *out += VALUE }");
    project.write("src/kernels.rs", &kernels).ok("build");
    let plain = project.ptx("kernels");
    assert!(!plain.contains("warpsmith_$_report"), "{plain}");

    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("other-builds");
    let mut check = |name: &str, command: &str, settings: &[(&str, &str)]| {
        // The comment is new to the cache, so the module is really compiled.
        project.write("src/kernels.rs", &format!("{kernels}// {name}\n"));
        project.set("LLVM_PROFILE_FILE", scratch.join("coverage.profraw"));
        if !settings.is_empty() {
            project.set("CARGO_BUILD_BUILD_DIR", scratch.join(name));
        }
        for (name, value) in settings {
            project.set(name, value);
        }
        assert_eq!(project.ok(command).compiles, 1, "{name}");
        assert_eq!(project.ptx("kernels"), plain, "{name}");
    };
    check("clippy", "clippy -- --deny warnings", &[]);
    check("release", "check --release", &[("RUSTFLAGS", "-Ctarget-cpu=native -Dwarnings")]);
    check("coverage", "check", &[("RUSTFLAGS", "-Cinstrument-coverage"), ("RUSTC_WRAPPER", "/usr/bin/env")]);

    project.write("src/kernels.rs", &kernels);
    assert_eq!(project.ok("check").compiles, 0, "every profile shares the cache");
}
