//! Reads the calls in a build script without running it. `doctor` is wanted when a project is broken, and `compile`
//! builds no host code.

use std::collections::HashMap;
use std::path::Path;

use proc_macro2::{Delimiter, TokenTree};

use crate::tokens::{self, inside, is};

/// A call of a method with one argument.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub method: String,
    /// The text of a string, a switch or a `Source`. `None` if the script computes it.
    pub value: Option<String>,
    pub line: usize,
}

pub fn calls(script: &Path) -> Option<Vec<Call>> {
    Some(calls_in(&tokens::of_file(script)?))
}

fn calls_in(tokens: &[TokenTree]) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut constants = HashMap::new();
    each_place(tokens, &mut |rest| constants.extend(constant(rest)));
    each_place(tokens, &mut |rest| {
        if let [dot, TokenTree::Ident(method), TokenTree::Group(arguments), ..] = rest
            && is(dot, ".")
            && arguments.delimiter() == Delimiter::Parenthesis
        {
            let value = value(&inside(&rest[2]), &constants);
            calls.push(Call { method: method.to_string(), value, line: method.span().start().line });
        }
    });
    calls
}

/// Calls `visit` with the tokens from each place on, at every depth.
fn each_place(tokens: &[TokenTree], visit: &mut impl FnMut(&[TokenTree])) {
    for (place, token) in tokens.iter().enumerate() {
        visit(&tokens[place..]);
        each_place(&inside(token), visit);
    }
}

/// Reads `const NAME: &str = "text";`, and the same with `static` or an unchanging `let`.
fn constant(tokens: &[TokenTree]) -> Option<(String, String)> {
    let [keyword, name, ..] = tokens else { return None };
    let end = ["const", "static", "let"]
        .iter()
        .any(|word| is(keyword, word))
        .then(|| tokens.iter().position(|t| is(t, ";")))??;
    let [.., equals, text] = &tokens[..end] else { return None };
    Some((name.to_string(), tokens::string(text).filter(|_| is(equals, "="))?))
}

fn value(argument: &[TokenTree], constants: &HashMap<String, String>) -> Option<String> {
    match argument {
        [rest @ .., comma] if is(comma, ",") => value(rest, constants),
        [word] if is(word, "true") || is(word, "false") => Some(word.to_string()),
        [only] => tokens::string(only).or_else(|| constants.get(&only.to_string()).cloned()),
        _ => {
            let is_source = |five: &&[TokenTree]| is(&five[0], "Source") && is(&five[3], "new");
            value(&inside(&argument.windows(5).find(is_source)?[4]), constants)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_constants_and_sources_are_read_and_the_rest_is_unknown() {
        let script = r##"const ARCHS: &str = "sm_\x360"; fn main() { let mut other = "a"; // .archs("comment")
            b.archs(ARCHS).file(w::Source::new(r#"a.cu"#).min_arch("80",))
            .dir(other).strict(true).rust(format!("{x}")); }"##;
        let calls = calls_in(&Vec::from_iter(script.parse::<proc_macro2::TokenStream>().unwrap()));
        let read = calls
            .iter()
            .map(|call| format!("{} {} {}", call.line, call.method, call.value.as_deref().unwrap_or("?")));
        assert_eq!(
            Vec::from_iter(read),
            ["2 archs sm_60", "2 file a.cu", "2 min_arch 80", "3 dir ?", "3 strict true", "3 rust ?"]
        );
        crate::damage::survives(script, |text| {
            tokens::of_text(text).is_some_and(|all| calls_in(&all).len() == 6)
        });
    }

    #[test]
    fn deep_nesting_is_refused_and_overflows_no_stack() {
        let nested =
            |depth| tokens::of_text(&format!("{}b.archs(\"80\"){}", "(".repeat(depth), ")".repeat(depth)));
        assert_eq!(calls_in(&nested(120).unwrap()).len(), 1);
        assert!(nested(100_000).is_none());
    }
}
