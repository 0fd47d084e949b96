//! What excerpts keep, without a compiler. `tests/builds` has rustc compile them.

use std::fs;

use super::*;

/// The excerpt for the inline module `kernels` of a crate of one file, which may use the plain crate `plain`.
fn excerpt(source: &str) -> Option<Excerpt> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("main.rs");
    fs::write(&root, source).unwrap();
    let mut crates = Crates::new(["gpu"]);
    crates.0.insert("plain".into(), Extern::Plain);
    Excerpt::of_library(&root, crates.clone());
    Shared::of(&root, Some("kernels"), &crates).unwrap().map(|shared| shared.excerpt)
}

fn text(items: &str, body: &str) -> String {
    let excerpt = excerpt(&format!("{items}\nmod kernels {{ use super::*; fn k() {{ {body} }} }}")).unwrap();
    excerpt.copies.into_values().collect()
}

/// Items, the body of a kernel, what the copy must have, and what it must not.
const CASES: &[(&str, &str, &[&str], &[&str])] = &[
    ("fn a() { b() } fn b() {} fn c() {}", "a()", &["fn a() { b() } fn b() {}"], &["fn c"]),
    // Brackets and quotes within literals and comments end no item.
    (
        "fn a() { ('}', \"}\\\"\", r#\"}\"\"#, b'\\''); /* } /* } */ */ } fn b<'x>(_: &'x A<{ 1 }>) {} fn c() {}",
        "b()",
        &["fn b<'x>(_: &'x A<{ 1 }>) {}"],
        &["fn a", "fn c"],
    ),
    (
        "use std::{fs::File, ops::{Add as Plus, Sub}}; fn f(_: Sub) {}",
        "Plus::add",
        &["{std::ops::Add as Plus}"],
        &["File"],
    ),
    (
        "use plain::{Digest, HostType, function}; fn f(_: HostType) {}",
        "",
        &["{plain::Digest}"],
        &["HostType"],
    ),
    (
        "use std::ops::*; struct A; impl serde::Serialize for A {} impl Neg for A {}",
        "A",
        &["impl Neg"],
        &["serde"],
    ),
    (
        "mod a { pub use super::b::*; } mod b { pub use super::a::*; pub const X: u8 = 0; }",
        "a::X",
        &["const X"],
        &[],
    ),
    ("const WIDTH: u8 = 1; const DEPTH: u8 = 1;", "println!(\"{WIDTH:?}\")", &["WIDTH: u8"], &["DEPTH"]),
    (
        "#[cfg(test)] fn a() { one() } #[cfg(any(x, not(warpsmith_gpu)))] fn a() { two() }",
        "a()",
        &["two"],
        &["one"],
    ),
    ("fn a() { #[cfg(not(warpsmith_gpu))] std::fs::read(1); two() }", "a()", &["two()"], &["host_code"]),
    (
        "#[cfg(unix)] pub fn a() { #[cfg(x)] one(); std::fs::read(1) }",
        "a()",
        &["it uses `std::fs::read`"],
        &["one"],
    ),
    ("fn a() { use std::{fs, mem}; }", "a()", &["it uses `std::fs`"], &[]),
    (
        "fn a() { gpu::device::sync_block() } fn b() { gpu::devices() }",
        "a(); b()",
        &["sync_block", "uses `gpu::devices`"],
        &[],
    ),
    (
        "struct A(Vec<u8>); struct B(A); fn f(_: &B, _: A<u8, u8>) {}",
        "f",
        &["r#f(_: impl Sized, _: impl Sized)"],
        &["struct"],
    ),
    ("struct Vec; fn a(_: Vec) {}", "a()", &["fn a(_: Vec) {}"], &[]),
    ("struct Item(String); fn a<Item>(_: Item) {}", "a()", &["fn a<Item>"], &["String"]),
    (
        "#[derive(Parameter)] struct S<'a>; impl S { fn f(&mut self) -> SArgs {} }",
        "S.f()",
        &["r#f(&mut self)"],
        &[],
    ),
    (
        "struct A; struct B; type C = A; impl X for C {} impl From<B> for A {}",
        "A",
        &["impl X for C"],
        &["From"],
    ),
    (
        "struct A; macro_rules! m { ($t:ty) => { impl core::ops::Neg for $t {} } } m!(A); m!(u8);",
        "A",
        &["m!(A)"],
        &["m!(u8)"],
    ),
    (
        "mod other { pub const N: u8 = 1; #[kernel] pub fn theirs() { N } }",
        "other::N",
        &["N: u8"],
        &["theirs"],
    ),
    (
        "#[cfg_attr(x, derive(serde::Serialize, Clone), serde(a))] #[repr(C)] struct A(#[serde(b)] u8);",
        "A",
        &["Clone", "repr(C)"],
        &["serde"],
    ),
];

#[test]
fn a_copy_has_what_kernels_reach_and_no_host_code() {
    for (items, body, kept, left_out) in CASES {
        let text = text(items, body);
        assert!(kept.iter().all(|part| text.contains(part)), "{items}\n{text}");
        assert!(!left_out.iter().any(|part| text.contains(part)), "{items}\n{text}");
    }
}

#[test]
fn kept_code_stays_at_its_line_and_column() {
    let text = text(
        "\u{feff}/// Docs.\r\nfn a() -> String {\r\n}\r\n\t/* é */ fn b() {} fn c() {} fn d() {}",
        "a(); b(); d()",
    );
    assert_eq!(text.lines().nth(3), Some("\t        fn b() {}           fn d() {}"));
}

#[test]
fn text_that_is_half_written_or_very_deep_causes_no_panic() {
    for (items, body, ..) in CASES {
        let source = format!("mod kernels {{ use super::*; fn k() {{ {body} }} }} {items}");
        let cuts = Vec::from_iter(
            source
                .char_indices()
                .map(|(at, _)| at)
                .filter(|at| !source[*at..].starts_with(char::is_alphabetic)),
        );
        for pair in cuts.windows(2).step_by(3) {
            excerpt(&source[..pair[0]]);
            excerpt(&[&source[..pair[0]], &source[pair[1]..]].concat());
        }
    }
    let chain = String::from_iter((0..1000).map(|n| format!("struct A{n}(A{});", n + 1)));
    assert!(text(&(chain + &"mod a {".repeat(1000) + &"}".repeat(1000)), "A0").contains("struct A999"));
}
