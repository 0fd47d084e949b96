//! A build is never stale, and never repeats work.

use std::fs;

use crate::assert_has;
use crate::project::{KERNELS, MAIN, Project};

/// Two modules. `kernels` gets its value from a nested file.
fn nested(name: &str) -> Project {
    let project = Project::new(name);
    project.write(
        "src/kernels.rs",
        &KERNELS.replace("const VALUE: u32 = 1111;", "mod util;\nuse util::deep::VALUE;"),
    );
    project.write("src/kernels/util.rs", "pub mod deep;\n").write("src/other.rs", KERNELS);
    project.write("src/main.rs", &format!("pub mod other;\n{MAIN}"));
    project.build_script(r#".rust("src/kernels.rs").rust("src/other.rs")"#);
    set_value(&project, "2222");
    project
}

fn set_value(project: &Project, value: &str) {
    project.write("src/kernels/util/deep.rs", &format!("pub const VALUE: u32 = {value};\n"));
}

/// Builds, and checks the number of compiles, and the value on the CPU and in the PTX.
#[track_caller]
fn assert_builds(project: &Project, compiles: usize, value: &str) {
    let run = project.ok("run");
    assert_eq!(run.compiles, compiles, "{}", run.text);
    assert_has(&run.text, &[&format!("result [{value}, {value}]")]);
    assert_has(&project.ptx("kernels"), &[&format!(", {value};")]);
}

#[test]
fn exactly_the_affected_module_is_rebuilt() {
    let project = nested("affected");
    assert_builds(&project, 2, "2222");
    let again = project.ok("build");
    assert!(!again.text.contains("Compiling"), "{}", again.text);

    project.write("src/main.rs", &format!("// A host edit.\npub mod other;\n{MAIN}"));
    assert_builds(&project, 0, "2222");
    set_value(&project, "3333");
    assert_builds(&project, 1, "3333");
}

#[test]
fn a_file_that_is_replaced_by_an_older_one_is_noticed() {
    let project = nested("older");
    let old = project.write("old.rs", "pub const VALUE: u32 = 4444;\n").root.join("old.rs");
    fs::File::open(&old)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))
        .unwrap();
    assert_builds(&project, 2, "2222");
    fs::rename(old, project.root.join("src/kernels/util/deep.rs")).unwrap();
    assert_builds(&project, 1, "4444");
}

#[test]
fn a_file_that_is_deleted_or_moved_is_noticed() {
    let project = nested("deleted");
    assert_builds(&project, 2, "2222");
    fs::remove_file(project.root.join("src/kernels/util/deep.rs")).unwrap();
    assert_has(&project.fails("build"), &["file not found for module `deep`"]);
    project.write("src/kernels/util/deep/mod.rs", "pub const VALUE: u32 = 5555;\n");
    assert_builds(&project, 1, "5555");
}

#[test]
fn after_a_failure_or_a_kill_the_reverted_code_is_embedded() {
    let mut project = nested("reverted");
    assert_builds(&project, 2, "2222");
    set_value(&project, "3333");
    assert_builds(&project, 1, "3333");
    set_value(&project, "broken");
    project.fails("build");
    set_value(&project, "2222");
    assert_builds(&project, 0, "2222");

    set_value(&project, "6666");
    assert_has(&project.set("SPY_KILL", "1").fails("build"), &["SIGKILL", "ran out of memory"]);
    // Nothing that Cargo watches changes here, and the failure must not stick.
    assert_builds(project.unset("SPY_KILL"), 1, "6666");
}

#[test]
fn features_variables_and_included_files_are_inputs() {
    let mut project = Project::new("inputs");
    project.manifest("[features]\nmore = []\n").write("data/size.bin", "12345");
    let value = r#"if cfg!(feature = "more") { 20000 } else { 10000 }
        + if option_env!("TILE").is_some() { 700 } else { 0 } + include_bytes!("../data/size.bin").len() as u32"#;
    project.write("src/kernels.rs", &KERNELS.replace("1111", value));
    assert_builds(&project, 1, "10005");
    assert_builds(project.set("TILE", "1"), 1, "10705");
    assert_builds(project.write("data/size.bin", "1"), 1, "10701");
    assert_has(&project.ok("run --features more").text, &["result [20701"]);
    assert_has(&project.ptx("kernels"), &[", 20701;"]);
}

#[test]
fn another_compiler_rebuilds() {
    let mut project = Project::new("other_compiler");
    assert_builds(&project, 1, "1111");
    // Cargo itself reruns every build script for a new compiler. The edit stands in for that.
    project.set("SPY_VERSION", "patched: yes").write("src/main.rs", MAIN);
    assert_builds(&project, 1, "1111");
}

#[test]
fn check_build_and_a_cleaned_package_share_the_cache() {
    let project = Project::new("shared_cache");
    assert_eq!(project.ok("check").compiles, 1);
    project.ok("clean --package shared_cache");
    assert_builds(&project, 0, "1111");
}

#[test]
fn compilers_keep_to_cargos_job_limit() {
    for jobs in [1, 2] {
        let project = Project::new(&format!("jobs_{jobs}"));
        let calls = ["kernels", "a", "b", "c", "d", "e"].map(|name| {
            project.write(&format!("src/{name}.rs"), KERNELS);
            format!(".rust(\"src/{name}.rs\")")
        });
        let run = project.build_script(&calls.concat()).ok(&format!("check --jobs {jobs}"));
        assert_eq!((run.compiles, run.most_at_once), (6, jobs));
    }
}

#[test]
fn an_edit_to_a_large_module_compiles_one_part_and_moves_the_lines_of_all() {
    // The cache outlives the test, so each run names its kernels anew.
    let name = format!("_{}", std::time::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let kernel = |number, value| {
        let steps = "*out = out.rotate_left(3).wrapping_mul(*out) ^ x[i];".repeat(100);
        format!(
            "#[kernel] pub fn k{name}{number:02}(x: &[u32], out: Each<u32>) {{ for (i, out) in out {{ *out = {value}; {steps} }} }}\n"
        )
    };
    let launch = format!("kernels::k{name}15(&gpu, warpsmith::Launch::over(2), &gpu.zeros(1)?, &mut out)");
    let main = format!("println!(\"{{}}\", {launch}.and_then(|()| gpu.synchronize()).unwrap_err()); Ok(())");
    let mut project = Project::new("parts");
    project.set("WARPSMITH_ARCHS", "70-virtual").write("src/main.rs", &MAIN.replace("Ok(())", &main));
    let compiled_parts = |first: String| {
        let text = KERNELS.to_owned() + &first + &String::from_iter((1..16).map(|number| kernel(number, 7)));
        let run = project.write("src/kernels.rs", &text).ok("run");
        assert_has(&run.text, &["result [1111, 1111]", &format!("src/kernels.rs:{}", text.lines().count())]);
        let cache = std::path::Path::new(&std::env::var_os("WARPSMITH_CACHE").unwrap()).join("v2");
        let lists = cache.read_dir().unwrap().map(|entry| entry.unwrap().path().join("part.signatures"));
        lists.filter(|list| fs::read_to_string(list).is_ok_and(|text| text.contains(&name))).count()
    };
    let before = compiled_parts(kernel(0, 7));
    assert!(before >= 6, "{before}");
    // One part is for the GPU, and one for the CPU.
    assert_eq!(compiled_parts(kernel(0, 424_242) + "\n\n"), before + 2);
    assert_has(&project.ptx("kernels"), &[&format!("k{name}00("), &format!("k{name}15(")]);
}
