//! The messages and variables that the manual quotes are the product's.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Tag};

use crate::markdown::{pages, root};
use crate::{fits, page};

/// The crates' lines, without comments and tests, and with each string on one line.
fn product() -> Vec<String> {
    fn lines(path: &Path) -> Vec<String> {
        if path.file_stem().is_some_and(|name| name == "tests") {
            return Vec::new();
        } else if let Ok(items) = path.read_dir() {
            return items.flat_map(|item| lines(&item.unwrap().path())).collect();
        } else if path.extension().is_none_or(|extension| extension != "rs") {
            return Vec::new();
        }
        let text = fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().map(str::trim_start);
        let code = Vec::from_iter(code.filter(|line| !line.starts_with("//"))).join("\n");
        code.replace("\\\n", "").lines().map(String::from).collect()
    }
    lines(&root().join("crates"))
}

#[test]
fn troubleshooting_quotes_real_messages() {
    let (page, product) = (page("docs/troubleshooting.md"), product());
    let events = Vec::from_iter(page.parser());
    let rows = Vec::from_iter(events.windows(3).filter(|row| row[0] == Event::Start(Tag::TableRow)));
    assert!(!rows.is_empty());
    let missing = rows.iter().map(|row| &row[2]).filter(|first| match first {
        Event::Code(message) => !product.iter().any(|line| fits(message.trim(), line)),
        _ => true,
    });
    assert_eq!(Vec::from_iter(missing), [&Event::Rule; 0], "no crate has these messages");
}

#[test]
fn every_variable_in_the_manual_is_read() {
    let product = product();
    for page in pages() {
        let words = page.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in words.filter(|word| word.starts_with("WARPSMITH_")) {
            let quoted = format!("{name:?}");
            assert!(product.iter().any(|line| line.contains(&quoted)), "{}: nothing reads {name}", page.path);
        }
    }
}
