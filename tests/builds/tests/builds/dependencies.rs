//! Other crates inside kernels.

use crate::assert_has;
use crate::project::{KERNELS, MAIN, Project};

const LIBRARY: &str = "#![cfg_attr(not(feature = \"std\"), no_std)]
#[inline(never)]
pub fn value() -> u32 { 2222 + if cfg!(feature = \"more\") { 1000 } else { 0 } + if option_env!(\"LARGE\").is_some() { 20000 } else { 0 } }
";

pub fn with_library(name: &str, dependency: &str) -> Project {
    let project = Project::new(name);
    project.write("numbers/Cargo.toml", "[package]\nname = \"my-numbers\"\nedition = \"2021\"\n[features]\ndefault = [\"std\"]\nstd = []\nmore = []\n");
    project
        .write("numbers/src/lib.rs", LIBRARY)
        .write("src/kernels.rs", &KERNELS.replace("*out = VALUE", "*out = VALUE.max(our_numbers::value())"));
    project.manifest(dependency).build_script(r#".rust("src/kernels.rs").device_dependency("our-numbers")"#);
    project
}

#[test]
fn a_dependency_keeps_its_name_and_features_and_is_never_stale() {
    let mut project = with_library("device_dependency", "");
    let inherits = "our-numbers = { workspace = true, features = [\"std\"] }\n[features]\nmore = [\"our-numbers/more\"]\n";
    let declared = "[workspace.dependencies]\nour-numbers = { package = \"my-numbers\", path = \"numbers\", default-features = false }\n";
    project.write("Cargo.toml", &(Project::package("device_dependency", inherits) + declared));
    let assert_gives = |command: &str, value: &str| {
        assert_has(&project.ok(command).text, &[&format!("result [{value}")]);
        assert_has(&project.ptx("kernels"), &[&format!(", {value};")]);
    };
    assert_gives("run", "2222");
    assert!(!project.ok("build").text.contains("Compiling"));
    project.write("numbers/src/lib.rs", &LIBRARY.replace("2222", "4444"));
    assert_gives("run", "4444");
    assert_gives("run --features more", "5444");
    assert_has(&project.set("LARGE", "1").ok("run").text, &["result [24444"]);
    assert_has(&project.ptx("kernels"), &[", 24444;"]);
}

#[test]
fn a_dependency_that_cannot_be_used_says_why() {
    let project =
        with_library("bad_dependency", "our-numbers = { package = \"my-numbers\", path = \"numbers\" }\n");
    project.write("numbers/src/lib.rs", LIBRARY.split_once('\n').unwrap().1);
    assert_has(&project.fails("check"), &["can't find crate for `std`", "it must be `no_std`"]);
    project.build_script(r#".rust("src/kernels.rs")"#);
    assert_has(&project.fails("check"), &["src/kernels.rs:7", "`.device_dependency(..)`"]);
    project.build_script(r#".rust("src/kernels.rs").device_dependency("glam")"#);
    assert_has(&project.fails("check"), &["needs `glam` under [dependencies]"]);
}

#[test]
fn each_function_of_libm_becomes_the_one_of_the_math_library() {
    let one = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2 round \
        sin sinh sqrt tan tanh trunc";
    let calls = one.split(' ').map(|name| format!("{name}@({})", if name == "acosh" { "y" } else { "x" }));
    let more =
        ["atan2@(x, y)", "hypot@(x, y)", "pow@(x, y)", "fma@(x, y, x)", "sincos@(x).0", "sincos@(x).1"];
    let calls = Vec::from_iter(calls.chain(more.map(String::from)));
    let kernel = |name, ty, suffix| {
        let all =
            String::from_iter(calls.iter().map(|call| format!("libm::{}, ", call.replace('@', suffix))));
        format!(
            "pub fn {name}_of(x: {ty}, y: {ty}) -> [{ty}; 33] {{ [{all}] }}
             #[kernel] pub fn {name}(x: {ty}, y: {ty}, out: Each<[{ty}; 33]>) {{
                 out.for_each(|(_, out)| *out = {name}_of(x, y));
             }}\n"
        )
    };
    let check = |name, ty| {
        format!(
            "let mut out = gpu.zeros(1)?;
             kernels::{name}(&gpu, warpsmith::Launch::over(1), 0.625, 1.75, &mut out)?;
             for (place, (got, right)) in out.to_vec()?[0].into_iter().zip(kernels::{name}_of(0.625, 1.75)).enumerate() {{
                 assert!((got - right).abs() <= 4.0 * {ty}::EPSILON * right.abs(), \"{{place}}: {{got}} for {{right}}\");
             }}"
        )
    };
    let mut project = Project::new("uses_libm");
    project.set("WARPSMITH_ARCHS", "70-virtual").manifest("libm = \"0.2\"");
    project.build_script(r#".rust("src/kernels.rs").rust("src/single.rs").device_dependency("libm")"#);
    project.write("src/kernels.rs", &format!("{KERNELS}{}", kernel("double", "f64", "")));
    project.write(
        "src/single.rs",
        &format!("use warpsmith::device::prelude::*;\n{}", kernel("single", "f32", "f")),
    );
    let checks = check("double", "f64") + &check("single", "f32").replace("kernels::", "single::");
    project.write("src/main.rs", &format!("mod single;\n{}", MAIN.replace("Ok(())", &(checks + "Ok(())"))));
    project.ok("run");
    // libm's own functions would leave their tables and their longer helpers in the code.
    let ptx = project.ptx("single");
    assert!(!ptx.contains("4libm"), "{ptx}");
}
