//! Splits Rust source into tokens.
//!
//! A build script is unoptimised and reads its whole crate after every edit, so this does far less than `syn`. It also
//! accepts any text, since a mistake in host code is for the host's compile to report.

use std::ops::Range;
use std::path::PathBuf;

/// Some consecutive tokens of a file, by their numbers.
pub type Span = Range<usize>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    String,
    Other,
}

struct Token {
    kind: Kind,
    bytes: Range<usize>,
    /// For an opening bracket the number of the closing one, and otherwise the token's own number.
    last: usize,
}

pub struct File {
    pub path: PathBuf,
    /// Without a byte-order mark.
    pub text: String,
    tokens: Vec<Token>,
}

impl File {
    pub fn new(path: PathBuf, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let (mut tokens, mut open) = (Vec::<Token>::new(), Vec::new());
        let has_shebang = text.starts_with("#!/");
        let mut at = if has_shebang { find(text, 0, "\n") } else { 0 };
        while at < text.len() {
            let (kind, end) = next(text, at);
            if let Some(kind) = kind {
                let number = tokens.len();
                match text.as_bytes()[at] {
                    b'(' | b'[' | b'{' => open.push(number),
                    b')' | b']' | b'}' => {
                        open.pop().into_iter().for_each(|first| tokens[first].last = number)
                    }
                    _ => {}
                }
                tokens.push(Token { kind, bytes: at..end, last: number });
            }
            at = end;
        }
        // A bracket that is still open ends with the file.
        for first in open.into_iter().rev() {
            tokens[first].last = tokens.len();
            tokens.push(Token { kind: Kind::Other, bytes: text.len()..text.len(), last: tokens.len() });
        }
        Self { path, text: text.into(), tokens }
    }

    pub fn all(&self) -> Span {
        0..self.tokens.len()
    }

    /// The text of a token, which is empty beyond the file's ends.
    pub fn at(&self, number: usize) -> &str {
        self.tokens.get(number).map_or("", |token| &self.text[token.bytes.start..token.bytes.end])
    }

    /// The text of the token before this one.
    pub fn before(&self, number: usize) -> &str {
        self.at(number.wrapping_sub(1))
    }

    /// An identifier or a keyword, without any `r#`.
    pub fn word(&self, number: usize) -> Option<&str> {
        let text =
            self.tokens.get(number).filter(|token| token.kind == Kind::Word).map(|_| self.at(number))?;
        Some(text.strip_prefix("r#").unwrap_or(text))
    }

    /// What stands between the quotes of a string.
    pub fn string(&self, number: usize) -> Option<&str> {
        self.tokens.get(number).filter(|token| token.kind == Kind::String)?;
        Some(self.at(number).split_once('"')?.1.rsplit_once('"')?.0)
    }

    /// The number of the token that follows this one, or its closing bracket.
    pub fn after(&self, number: usize) -> usize {
        self.tokens.get(number).map_or(number, |token| token.last) + 1
    }

    /// The tokens between an opening bracket and its closing one.
    pub fn inside(&self, number: usize) -> Span {
        number + 1..(self.after(number) - 1).max(number + 1)
    }

    /// The tokens of `span` that are not within brackets.
    pub fn siblings(&self, span: Span) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(span.start), |&number| Some(self.after(number)))
            .take_while(move |&number| number < span.end)
    }

    /// The same, less what is within angle brackets. It suits types and signatures, where `<` compares nothing.
    pub fn outside_angles(&self, span: Span) -> impl Iterator<Item = usize> {
        let mut depth = 0_usize;
        self.siblings(span).filter(move |&number| {
            let was_outside = depth == 0;
            match self.at(number) {
                "<" => depth += 1,
                ">" => depth = depth.saturating_sub(1),
                _ => {}
            }
            was_outside && depth == 0
        })
    }

    /// The parts of a list with commas.
    pub fn list(&self, span: Span) -> Vec<Span> {
        let ends = self.siblings(span.clone()).filter(|&number| self.at(number) == ",").chain([span.end]);
        let parts = ends.scan(span.start, |start, end| Some(std::mem::replace(start, end + 1)..end));
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// Where a token starts in the text.
    pub fn offset(&self, number: usize) -> usize {
        self.tokens.get(number).map_or(self.text.len(), |token| token.bytes.start)
    }

    pub fn text_of(&self, span: Span) -> &str {
        let last =
            span.end.checked_sub(1).filter(|_| !span.is_empty()).and_then(|last| self.tokens.get(last));
        last.map_or("", |last| &self.text[self.offset(span.start)..last.bytes.end])
    }
}

/// The kind and the end of what starts at `at`. Spaces and comments have no kind.
fn next(text: &str, at: usize) -> (Option<Kind>, usize) {
    let bytes = text.as_bytes();
    match bytes[at..] {
        [b' ' | b'\t' | b'\r' | b'\n', ..] => {
            let mut end = at + 1;
            while end < bytes.len() && bytes[end] == b' ' {
                end += 1;
            }
            (None, end)
        }
        [b'/', b'/', ..] => (None, find(text, at, "\n")),
        [b'/', b'*', ..] => (None, end_of_comment(bytes, at)),
        [b'"', ..] => (Some(Kind::String), end_of_quote(bytes, at)),
        [b'\'', ..] => {
            let word = end_of_word(bytes, at + 1);
            let is_lifetime = word > at + 1 && bytes.get(word) != Some(&b'\'');
            (Some(Kind::Other), if is_lifetime { word } else { end_of_quote(bytes, at) })
        }
        [b':', b':', ..] | [b'-' | b'=', b'>', ..] | [b'.', b'.', ..] => (Some(Kind::Other), at + 2),
        [b'0'..=b'9', ..] => (Some(Kind::Other), end_of_word(bytes, at)),
        _ => match end_of_word(bytes, at) {
            end if end == at => (Some(Kind::Other), at + 1),
            end if matches!(bytes[at..end], [b'r'] | [b'b' | b'c', b'r']) => after_raw_prefix(text, end),
            end => (Some(Kind::Word), end),
        },
    }
}

/// A raw string, a raw identifier, or a plain name such as `r`.
fn after_raw_prefix(text: &str, at: usize) -> (Option<Kind>, usize) {
    let hashes = text[at..].bytes().take_while(|byte| *byte == b'#').count();
    match text.as_bytes().get(at + hashes) {
        Some(b'"') => {
            let closing = format!("\"{}", &text[at..at + hashes]);
            (Some(Kind::String), (find(text, at + hashes + 1, &closing) + closing.len()).min(text.len()))
        }
        _ => (Some(Kind::Word), end_of_word(text.as_bytes(), at + hashes.min(1))),
    }
}

fn find(text: &str, from: usize, wanted: &str) -> usize {
    text[from..].find(wanted).map_or(text.len(), |distance| from + distance)
}

fn end_of_word(bytes: &[u8], mut at: usize) -> usize {
    while at < bytes.len() && matches!(bytes[at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..) {
        at += 1;
    }
    at
}

fn end_of_quote(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() && bytes[at] != bytes[start] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

fn end_of_comment(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    loop {
        (depth, at) = match bytes[at..] {
            [] => return at,
            [b'*', b'/', ..] if depth == 1 => return at + 2,
            [b'*', b'/', ..] => (depth - 1, at + 2),
            [b'/', b'*', ..] => (depth + 1, at + 2),
            _ => (depth, at + 1),
        };
    }
}
