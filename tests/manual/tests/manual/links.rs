//! Every link leads somewhere, and every page is linked.

use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::markdown::{Page, pages, root};
use crate::page;

/// As GitHub names headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in page.parser() {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let kept = heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                anchors.push(kept.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// Those within the repository.
fn links(page: &Page) -> Vec<String> {
    let links = page.parser().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    });
    links.filter(|link| !link.starts_with("https://")).collect()
}

fn broken(page: &Page) -> Vec<String> {
    let here = root().join(&page.path);
    let resolves = |link: &String| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { here.clone() } else { here.with_file_name(file) };
        let has_anchor = |text| anchors(&Page { path: file.into(), text }).iter().any(|name| name == anchor);
        if anchor.is_empty() {
            target.exists()
        } else {
            std::fs::read_to_string(target).is_ok_and(has_anchor)
        }
    };
    links(page)
        .into_iter()
        .filter(|link| !resolves(link))
        .map(|link| format!("{}: {link}", page.path))
        .collect()
}

#[test]
fn links_and_anchors_resolve() {
    assert_eq!(Vec::from_iter(pages().iter().flat_map(broken)), [""; 0]);

    let text =
        "[a](gone.md) [b](languages.md#gone) [c](languages.md#cuda-c) [d](#gone) [e](../crates)".into();
    assert_eq!(broken(&Page { path: "docs/limits.md".into(), text }).len(), 3);
}

#[test]
fn the_readme_lists_every_page() {
    let listed = links(&page("README.md"));
    for page in pages().iter().filter(|page| Path::new(&page.path).starts_with("docs")) {
        assert!(listed.contains(&page.path), "README.md has no link to {}", page.path);
    }
}
