//! Reads Rust source as tokens, which works on macros' bodies and on code that does not compile.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The readers recurse, and real code has a few dozen levels.
const MOST_DEPTH: usize = 128;

/// `None` if the file cannot be read, or its brackets do not match or nest too deeply. The compiler explains that better.
pub fn of_file(path: &Path) -> Option<Vec<TokenTree>> {
    of_text(&std::fs::read_to_string(path).ok()?)
}

pub fn of_text(text: &str) -> Option<Vec<TokenTree>> {
    let tokens = Vec::from_iter(text.parse::<TokenStream>().ok()?);
    let mut level = tokens.clone();
    for _ in 0..MOST_DEPTH {
        level = level.iter().flat_map(inside).collect();
    }
    level.is_empty().then_some(tokens)
}

/// What is between a token's brackets.
pub fn inside(token: &TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Whether a token is this word or this punctuation.
pub fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

/// Whether a token is a group in these brackets.
pub fn is_in(brackets: Delimiter, token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == brackets)
}

/// The value of a string literal.
pub fn string(token: &TokenTree) -> Option<String> {
    let TokenTree::Literal(literal) = token else { return None };
    let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) else { return None };
    Some(text.value())
}

/// The name that an identifier stands for.
pub fn name(token: &TokenTree) -> String {
    token.to_string().trim_start_matches("r#").into()
}
