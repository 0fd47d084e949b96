//! Each misuse of tiles fails the build, with its line.

use crate::assert_has;
use crate::project::Project;

const START: &str = "use warpsmith::device::prelude::*;
use warpsmith::device::tiles::*;
";

fn project(name: &str) -> Project {
    let mut project = Project::new(name);
    project.write("src/main.rs", "pub mod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n");
    project.set("WARPSMITH_ARCHS", "80-virtual");
    project
}

#[test]
fn a_body_that_could_part_a_team_is_refused() {
    let project = project("tile-bodies");
    let some = "only some threads of a team might reach the operation on tiles at src/kernels.rs:7";
    for (line, parts) in [
        ("let s = s.map(|_, x| { seen.set(x as usize); x }); if seen.get() > 0 { c.store(s) }", &[some][..]),
        ("for _ in 0..(scale * 3.0) as usize { let _ = a.load([0, 0]); }", &[some]),
        (
            "let _ = a.load([(scale * 3.0) as usize, 0]);",
            &["differ in the position of the tile at src/kernels.rs:7"],
        ),
        ("let _ = a.load([thread_idx().x, 0]);", &["has no threads of its own", "--> src/kernels.rs:7"]),
        (
            "let _ = Sums::<128, 8>::zeros();",
            &["sums at src/kernels.rs:7 have 128 rows, but this kernel's tiles have 64"],
        ),
    ] {
        let kernel = format!(
            "{START}#[kernel(tiles)]
            pub fn k(mut a: Left<F8E4M3, 64, 128>, c: EachTile<f32, 64, 8>, scale: f32) {{
                for c in c {{
                    let (s, seen) = (c.zeros(), core::cell::Cell::new(0usize));
                    {line}
                }}
            }}"
        );
        assert_has(&project.write("src/kernels.rs", &kernel).fails("check"), parts);
    }

    let plain = format!("{START}#[kernel]\npub fn k() {{\nlet _ = Sums::<64, 8>::zeros();\n}}");
    let text = project.write("src/kernels.rs", &plain).fails("check");
    assert_has(&text, &["exist only in a kernel on tiles", "--> src/kernels.rs:5"]);
}

#[test]
fn parameters_that_no_team_can_have_are_refused() {
    let kernels = [
        ("#[kernel] pub fn a(c: EachTile<f32, 64, 8>) {}", "Write `#[kernel(tiles)]`"),
        ("#[kernel(tiles)] pub fn b(a: Left<u8, 64, 128>) {}", "needs an `EachTile`"),
        (
            "#[kernel(tiles)] pub fn c(c: EachTile<f32, 64, 8>, g: Global<f32>) {}",
            "writes only through an `EachTile`",
        ),
        ("#[kernel(tiles)] pub fn d(c: EachTile<f32, 100, 8>) {}", "has 64, 128, 192 or 256 rows"),
        (
            "#[kernel(tiles)] pub fn e(a: Left<u8, 128, 128>, c: EachTile<f32, 64, 8>) {}",
            "the same number of rows",
        ),
        (
            "#[kernel(tiles)] pub fn f(b: Right<u8, 256, 1024>, c: EachTile<f32, 64, 8>) {}",
            "Use smaller tiles",
        ),
        ("#[kernel(tiles, block = 64)] pub fn g(c: EachTile<f32, 64, 8>) {}", "has no `block`"),
    ];
    let source = String::from(START) + &kernels.map(|(kernel, _)| kernel).join("\n");
    let text = project("tile-parameters").write("src/kernels.rs", &source).fails("check");
    for (line, (_, message)) in (3..).zip(kernels) {
        assert_has(&text, &[message, &format!("src/kernels.rs:{line}:")]);
    }
}
