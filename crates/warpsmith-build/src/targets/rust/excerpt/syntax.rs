//! The small pieces of Rust's grammar that several steps read: attributes, `cfg` conditions and `use` trees.

use warpsmith_image::limits::MOST_DEPTH;

use super::tokens::{File, Span};

/// The keywords that cannot start a path, and the reserved words.
pub const KEYWORDS: &str = "_ abstract as async await become box break const continue do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return Self static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";

/// One name that a `use` brings in.
#[derive(Clone)]
pub struct Import {
    /// It starts with an empty name if the source starts it with `::`.
    pub path: Vec<String>,
    /// The name that it gets, which is `*` for a glob.
    pub name: String,
}

impl Import {
    pub fn is_glob(&self) -> bool {
        self.name == "*"
    }
}

/// The imports of the `use` tree in `span`.
pub fn imports(file: &File, span: Span) -> Vec<Import> {
    let (mut found, mut pending) = (Vec::new(), vec![(span, Vec::<String>::new(), 0)]);
    while let Some((span, mut path, depth)) = pending.pop().filter(|(.., depth)| *depth < MOST_DEPTH) {
        let (mut name, mut is_group) = (None, false);
        for at in file.siblings(span.clone()) {
            match (file.at(at), file.word(at)) {
                ("::", _) if at == span.start => path.push(String::new()),
                ("{", _) => {
                    is_group = true;
                    let parts = file.list(file.inside(at)).into_iter().rev();
                    pending.extend(parts.map(|part| (part, path.clone(), depth + 1)));
                }
                ("*", _) => name = Some("*"),
                ("as", _) => {}
                (_, Some(word)) if file.before(at) == "as" => name = Some(word),
                ("self", _) if !path.is_empty() => {}
                (_, word) => path.extend(word.map(String::from)),
            }
        }
        if let Some(last) = path.last().filter(|_| !is_group) {
            found.push(Import { name: name.unwrap_or(last).into(), path });
        }
    }
    found
}

/// What stands between the square brackets of each attribute that starts at `at`, and the token after the last.
/// `mark` is `#` for outer attributes and `!` for inner ones.
pub fn attributes(file: &File, mut at: usize, mark: &str) -> (Vec<Span>, usize) {
    let (mut found, marks) = (Vec::new(), if mark == "!" { 2 } else { 1 });
    while file.at(at) == "#" && file.at(at + marks - 1) == mark && file.at(at + marks) == "[" {
        found.push(file.inside(at + marks));
        at = file.after(at + marks);
    }
    (found, at)
}

/// The attributes that `attribute` may stand for: itself, or those within a `cfg_attr`.
pub fn unwrapped(file: &File, attribute: Span) -> Vec<Span> {
    let (mut found, mut pending) = (Vec::new(), vec![attribute]);
    while let Some(span) = pending.pop() {
        if file.at(span.start) != "cfg_attr" {
            found.push(span);
        } else if let [condition, inner @ ..] = &file.list(file.inside(span.start + 1))[..]
            && holds(file, condition.clone(), 0) != Some(false)
        {
            pending.extend(inner.iter().rev().cloned());
        }
    }
    found
}

/// Whether the `cfg`s among `attributes` hold on the GPU. `None` means that it depends on the build's settings.
pub fn is_enabled(file: &File, attributes: &[Span]) -> Option<bool> {
    let conditions = attributes.iter().filter(|span| file.at(span.start) == "cfg");
    all(conditions.map(|span| holds(file, file.inside(span.start + 1), 0)))
}

fn holds(file: &File, condition: Span, depth: usize) -> Option<bool> {
    let parts = || {
        let parts = file.list(file.inside(condition.start + 1)).into_iter();
        parts.map(|part| if depth < MOST_DEPTH { holds(file, part, depth + 1) } else { None })
    };
    let not = |value: Option<bool>| value.map(|value| !value);
    match file.at(condition.start) {
        "warpsmith_gpu" | "true" => Some(true),
        "test" | "doc" | "doctest" | "false" => Some(false),
        "all" => all(parts()),
        "any" => not(all(parts().map(not))),
        "not" => not(all(parts())),
        _ => None,
    }
}

fn all(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let values = Vec::from_iter(values);
    if values.contains(&Some(false)) { Some(false) } else { (!values.contains(&None)).then_some(true) }
}

/// The names of the path that starts at `at`, and the token after it. Generic arguments end it.
pub fn path_at(file: &File, mut at: usize) -> (Vec<String>, usize) {
    let mut path = vec![file.word(at).unwrap_or_default().to_owned()];
    at += usize::from(file.at(at) != "::");
    while let Some(word) = file.word(at + 1).filter(|_| file.at(at) == "::") {
        path.push(word.into());
        at += 2;
    }
    (path, at)
}

/// Whether a name is spelled like that of a type, a trait or a constant, and not like that of a variable.
pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether `name` is one of the words of `list`.
pub fn is_among(name: &str, list: &str) -> bool {
    let is_whole = |(at, _): (usize, &str)| {
        let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        !list[..at].ends_with(is_in_word) && !list[at + name.len()..].starts_with(is_in_word)
    };
    !name.is_empty() && list.match_indices(name).any(is_whole)
}
