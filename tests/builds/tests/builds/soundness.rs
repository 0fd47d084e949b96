//! Each line of the files in `unsound` that ends in a comment is refused with that error, and no other line is.

use std::collections::BTreeMap;

use crate::project::Project;

const FILES: [(&str, &str); 2] = [
    ("src/host.rs", include_str!("../../unsound/host.rs")),
    ("src/kernels.rs", include_str!("../../unsound/kernels.rs")),
];

#[test]
fn safe_code_cannot_break_the_rules_or_reach_inside() {
    let project = Project::new("soundness");
    let main = "#![allow(warnings)]\nmod host;\nmod kernels;\nwarpsmith::include_kernels!();\nfn main() {}\n";
    project.write("src/main.rs", main);
    let mut expected = BTreeMap::new();
    for (file, text) in FILES {
        project.write(file, text);
        let marked = text.lines().zip(1..).filter_map(|(line, at)| Some((at, line.split_once(" // ")?.1)));
        expected.extend(marked.map(|(at, error)| (format!("{file}:{at}"), error)));
    }

    let text = project.fails("check --message-format=short");
    let errors = Vec::from_iter(text.lines().filter(|line| line.starts_with("src/")).filter_map(|line| {
        let (place, message) = line.split_once(": error")?;
        Some((place.rsplit_once(':')?.0, message))
    }));
    for (place, error) in &expected {
        let is_refused = errors.iter().any(|(at, message)| at == place && message.contains(error));
        assert!(is_refused, "{place} does not get {error}:\n{text}");
    }
    assert!(errors.iter().all(|(at, _)| expected.contains_key(*at)), "another line is refused:\n{text}");
}
