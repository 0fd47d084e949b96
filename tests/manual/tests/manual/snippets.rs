//! The blocks that the package's own build does not compile.

use std::fs;
use std::process::Command;

use crate::markdown::{Kind, Page, pages, root};

#[test]
fn a_block_that_no_test_covers_is_refused() {
    let blocks = |text: &str| Page { path: "docs/new.md".into(), text: format!("Text.\n\n{text}") }.blocks();
    for marks in ["", "rust", "rust ignore", "cpp", "cuda", "metal", "sh run"] {
        let error = blocks(&format!("```{marks}\n// code\n```\n")).err().expect(marks);
        assert!(error.starts_with("docs/new.md:3: no test covers"), "{error}");
    }
    assert!(blocks("    indented();\n").is_err());
    assert!(blocks("- in a list\n  ~~~rust\n  code\n  ~~~\n").is_err());
    assert_eq!(blocks("```rust host\ncode\n```\n").unwrap()[0].kind, Kind::Host);
}

#[test]
fn each_quote_stands_in_its_file() {
    for block in pages().into_iter().flat_map(|page| page.blocks().unwrap()) {
        let Kind::Quote(file) = &block.kind else { continue };
        let text = fs::read_to_string(root().join(file)).unwrap();
        assert!(text.contains(&block.code), "{}: {file} does not have this text", block.place);
    }
}

#[test]
fn cargo_resolves_each_piece_of_a_manifest() {
    let blocks = pages().into_iter().flat_map(|page| page.blocks().unwrap());
    for block in blocks.filter(|block| block.kind == Kind::Manifest) {
        let folder = tempfile::tempdir().unwrap();
        let mut manifest =
            "package = { name = 'snippet', edition = '2024' }\nlib.path = 'lib.rs'\n".to_owned();
        manifest += &format!("workspace = {{}}\n{}", block.code);
        for name in ["warpsmith", "warpsmith-build"]
            .into_iter()
            .filter(|name| block.code.contains(&format!("{name} =")))
        {
            manifest += &format!("[patch.crates-io.{name}]\npath = {:?}\n", root().join("crates").join(name));
        }
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        fs::copy(root().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();

        let output =
            Command::new(env!("CARGO")).args(["tree", "--offline"]).current_dir(&folder).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !said.contains("warning"), "{}: {said}", block.place);
    }
}
