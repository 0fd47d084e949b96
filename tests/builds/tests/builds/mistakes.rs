//! Each file in `mistakes` fails `cargo check` with the text beside it. `UPDATE_SNAPSHOTS=1` rewrites those texts.

use std::fs;
use std::path::Path;

use crate::project::Project;

/// Host code, for the mistakes that use it.
const HOST: &str = "pub struct Table {
    pub rows: Vec<u32>,
}

pub fn names(count: usize) -> Vec<String> {
    vec![String::new(); count]
}

pub fn count() -> usize {
    std::env::args().count()
}
";

/// The errors alone, without what depends on the machine.
fn errors(text: &str) -> String {
    let is_noise = |line: &&str| {
        let starts = [
            "Compiling ",
            "Checking ",
            "Blocking ",
            "Locking ",
            "Adding ",
            "error: could not compile",
            "For more information",
        ];
        starts.iter().any(|start| line.trim_start().starts_with(start))
    };
    // What follows a place in generated code or in another crate is rustc's excerpt of it.
    let is_elsewhere = |line: &str| {
        ["--> /", "::: /", "--> warpsmith-device/"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let is_excerpt = |line: &str| {
        line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with(['|', '.'])
    };
    let mut is_skipping = false;
    let lines = text.lines().filter(|line| !is_noise(line)).filter(|line| {
        is_skipping = is_elsewhere(line) || is_skipping && is_excerpt(line);
        !is_skipping
    });
    // The margin's width depends on line numbers in those other files.
    let with_fixed_margin = |line: &str| {
        let (number, rest) =
            line.trim().split_at(line.trim().find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        if rest.trim_start().starts_with(['|', '+']) {
            format!("{number:>3} {}\n", rest.trim_start())
        } else {
            format!("{}\n", line.trim())
        }
    };
    lines.map(with_fixed_margin).collect::<String>().trim_end().to_owned() + "\n"
}

#[test]
fn each_mistake_is_explained_at_its_own_line() {
    let project = Project::new("mistakes");
    project.write(
        "src/main.rs",
        "pub mod host;\npub mod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n",
    );
    project.write("src/host.rs", HOST);
    let files = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("mistakes")
        .read_dir()
        .unwrap()
        .map(|item| item.unwrap().path());
    let sources: Vec<_> = files.filter(|file| file.extension().unwrap() == "rs").collect();
    assert!(!sources.is_empty());
    for source in sources {
        let text =
            errors(&project.write("src/kernels.rs", &fs::read_to_string(&source).unwrap()).fails("check"));
        let snapshot = source.with_extension("txt");
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &text).unwrap();
        }
        assert!(
            text.contains("src/kernels.rs:") || text.contains("src/host.rs:"),
            "{} has no line:\n{text}",
            source.display()
        );
        assert!(text == fs::read_to_string(&snapshot).unwrap(), "{} now gives:\n{text}", source.display());
    }
}
