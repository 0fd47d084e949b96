//! Decides how freely a kernel's `Each` elements may be dealt.
//!
//! Which thread gets which element is unspecified, but code that is written with a GPU in mind often counts on one
//! element a thread. Such a kernel must not go silently wrong, so at any sign of that each thread of the launch gets its
//! own share, which only costs speed.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Block, Expr, ExprForLoop, Ident, Stmt};

use super::{Kernel, Kind, Param};

/// Whether the CPU may give one thread of a group of blocks all their elements.
pub fn takes_runs(kernel: &Kernel) -> bool {
    let names = dealt_names(kernel);
    let shares = kernel.params.iter().any(|p| matches!(p.kind, Kind::Shared(_) | Kind::SharedSlice));
    let body = words(&kernel.function.block);
    let may_skip = match main_loop(kernel) {
        Some((_, main)) => leaves_early(main.body.to_token_stream(), false),
        // Any loop and any chain of calls may then be the one over the elements.
        None => body.iter().any(|word| word == "return" || word == "break") || picks_by_position(&body),
    };
    !names.is_empty() && !shares && !may_skip && !minds_its_thread(&body)
}

/// Whether a GPU may run it with fewer blocks than a launch asks for, as far as its own text shows.
///
/// It must write nothing but its `Each` parameters, in one loop whose turns share no variable. The link stage
/// looks at what it calls. Vectors reach the memory's speed without this, and lose 3 % with it.
pub fn folds(kernel: &Kernel) -> bool {
    let Some((place, _)) = main_loop(kernel) else { return false };
    let count = |is: fn(&Param) -> bool| kernel.params.iter().filter(|param| is(param)).count();
    let (lines, grids) = (count(|p| matches!(p.kind, Kind::Each)), count(|p| matches!(p.kind, Kind::Each2d)));
    let before = kernel.function.block.stmts[..place].iter().flat_map(words);
    takes_runs(kernel)
        && !kernel.is_unsafe()
        && kernel.options.cluster.is_none()
        // Two images of unequal widths pair up only in a thread's first turn.
        && grids <= 1
        && !hides_code(kernel.function.block.to_token_stream())
        && lines.max(grids) + count(|p| matches!(p.kind, Kind::Value | Kind::Slice)) == kernel.params.len()
        && !before
            .chain(words(&kernel.function.sig.inputs))
            .any(|word| word == "mut" || word.contains("Cell"))
}

/// The body for a GPU, if it folds and has an `Each2d`: one loop over a thread's columns and one down each.
///
/// LLVM then takes all that depends only on `x` out of the inner loop. It cannot find the two loops in one iterator.
pub fn by_columns(kernel: &Kernel) -> Option<Block> {
    let (place, main) = main_loop(kernel)?;
    if !kernel.params.iter().any(|p| matches!(p.kind, Kind::Each2d)) || !folds(kernel) {
        return None;
    }
    let (column, grid) = (Ident::new("column", Span::mixed_site()), &main.expr);
    let inner = ExprForLoop { expr: syn::parse_quote!(#column), ..main.clone() };
    let mut block = (*kernel.function.block).clone();
    block.stmts[place] = syn::parse_quote!(for #column in __warpsmith_device::columns(#grid) { #inner });
    Some(block)
}

fn is_dealt(param: &Param) -> bool {
    matches!(param.kind, Kind::Each | Kind::EachVector(_) | Kind::Each2d)
}

fn dealt_names(kernel: &Kernel) -> Vec<String> {
    kernel.params.iter().filter(|param| is_dealt(param)).map(|param| param.name.to_string()).collect()
}

/// The statement `for .. in a.zip(b)` over all the dealt parameters, with its place, if nothing before it does more
/// with them than ask for a side.
fn main_loop(kernel: &Kernel) -> Option<(usize, &ExprForLoop)> {
    let mut names = dealt_names(kernel);
    names.sort();
    for (place, statement) in kernel.function.block.stmts.iter().enumerate() {
        if let Stmt::Expr(Expr::ForLoop(main), _) = statement {
            let mut zipped = words(&main.expr);
            zipped.retain(|word| word != "." && word != "zip");
            zipped.sort();
            if zipped == names {
                let is_lint = |a: &Attribute| a.path().is_ident("allow") || a.path().is_ident("expect");
                return main.attrs.iter().all(is_lint).then_some((place, main));
            }
        }
        let words = words(statement);
        let asks_for_side = |at: usize| {
            words.get(at + 1..at + 3).is_some_and(|call| call == [".", "width"] || call == [".", "height"])
        };
        if (0..words.len()).any(|at| names.contains(&words[at]) && !asks_for_side(at)) {
            return None;
        }
    }
    None
}

/// Whether a loop's body may end the loop. With one element a thread that skips nothing.
fn leaves_early(body: TokenStream, in_inner_loop: bool) -> bool {
    let (mut tokens, mut starts_loop) = (body.into_iter().peekable(), false);
    while let Some(token) = tokens.next() {
        let leaves = match token {
            TokenTree::Group(group) => {
                let is_loop = group.delimiter() == Delimiter::Brace && std::mem::take(&mut starts_loop);
                leaves_early(group.stream(), in_inner_loop || is_loop)
            }
            TokenTree::Ident(word) => {
                starts_loop |= word == "for" || word == "while" || word == "loop";
                let has_label =
                    matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == '\'');
                word == "return" || word == "break" && (has_label || !in_inner_loop)
            }
            _ => false,
        };
        if leaves {
            return true;
        }
    }
    false
}

/// Whether it calls a macro that might hold a `return` or a variable.
fn hides_code(code: TokenStream) -> bool {
    let is_plain = |name: &str| {
        let known = ["has_arch", "matches", "panic", "todo", "unimplemented", "unreachable"];
        let keywords = ["if", "in", "match", "while"];
        ["assert", "assert_eq", "assert_ne"].contains(&name.trim_start_matches("debug_"))
            || known.iter().chain(&keywords).any(|word| *word == name)
    };
    let tokens = Vec::from_iter(code);
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [TokenTree::Group(group), ..] => hides_code(group.stream()),
        [TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(_), ..] => {
            bang.as_char() == '!' && !is_plain(&name.to_string())
        }
        _ => false,
    })
}

fn minds_its_thread(words: &[String]) -> bool {
    let parts = ["thread_idx", "global_idx", "lane_idx", "shuffle", "sync_", "warp_", "block_"];
    words.iter().any(|word| parts.iter().any(|part| word.contains(part)))
}

/// Whether it calls a method of iterators that counts elements, or stops before the last.
fn picks_by_position(words: &[String]) -> bool {
    let methods = "all any by_ref count enumerate find find_map last map_while next nth peekable position scan skip \
        skip_while step_by take take_while try_fold try_for_each";
    words.windows(2).any(|call| call[0] == "." && methods.split(' ').any(|method| method == call[1]))
}

fn words(code: &impl ToTokens) -> Vec<String> {
    let split = |token| match token {
        TokenTree::Group(group) => words(&group.stream()),
        other => vec![other.to_string()],
    };
    code.to_token_stream().into_iter().flat_map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it takes runs, folds, and goes by columns.
    fn verdicts(parameters: &str, body: &str) -> [bool; 3] {
        let item = format!("fn k(x: &[f32], {parameters}) {{ {body} }}").parse().unwrap();
        let kernel = Kernel::parse(TokenStream::new(), item).unwrap();
        [takes_runs(&kernel), folds(&kernel), by_columns(&kernel).is_some()]
    }

    #[test]
    fn a_plain_loop_is_dealt_freely() {
        for body in [
            "for (i, y) in y { *y = x[i]; }",
            "#[allow(unused)] for (i, y) in y { if !(i < 3) { debug_assert!(i != (3)); } }",
            "let a = x[0]; if a < 0.0 { return; } for (i, y) in y { if i == 0 { continue; } *y = a; }",
            "for (i, y) in y { let mut n = 0; while n < i { if x[n] > 0.0 { break; } n += 1; } }",
        ] {
            assert_eq!(verdicts("y: Each<f32>", body), [true, true, false], "{body}");
        }
        assert_eq!(verdicts("y: EachVector<f32, 4>", "for y in y {}"), [true, false, false]);
        let two = "y: Each<f32>, z: Each<u8>";
        assert_eq!(verdicts(two, "for (y, z) in z.zip(y) {}"), [true, true, false]);
        assert_eq!(verdicts("y: Each2d<f32>", "let w = y.width(); for _ in y {}"), [true; 3]);
    }

    #[test]
    fn a_loop_that_may_end_early_keeps_every_thread() {
        for turn in ["return;", "if x[0] > 0.0 { break; }", "loop { break 'all; }", "for _ in 0..2 {} break;"]
        {
            let body = format!("'all: for _ in y {{ {turn} }}");
            assert_eq!(verdicts("y: Each2d<f32>", &body), [false; 3], "{body}");
        }
    }

    #[test]
    fn so_does_a_loop_of_any_other_shape_that_may_skip_elements() {
        for (body, takes_runs) in [
            ("if x[0] > 0.0 { for (i, y) in y { *y = x[i]; } }", true),
            ("y.for_each(|(i, y)| *y = x[i]);", true),
            ("if x[0] > 0.0 { for (i, y) in y { if x[i] < 0.0 { return; } } }", false),
            ("for (i, _) in y.filter(|_| true) { if i > 3 { break; } }", false),
            ("for _ in y.take_while(|(i, _)| x[*i] > 0.0) {}", false),
            ("let first = y.filter(|_| true).next();", false),
            ("let mut all = y; while let Some(_) = all.next() {}", false),
        ] {
            assert_eq!(verdicts("y: Each<f32>", body), [takes_runs, false, false], "{body}");
        }
    }

    #[test]
    fn nothing_folds_whose_result_may_depend_on_the_threads() {
        for (parameters, body) in [
            ("y: Each<f32>", "let mut sum = 0.0; for (i, y) in y { sum += x[i]; *y = sum; }"),
            ("y: Each<f32>, mut seed: u32", "for (_, y) in y { *y = draw(&mut seed); }"),
            ("y: Each<f32>", "let sum = Cell::new(0.0); for _ in y {}"),
            ("y: Each<f32>", "helper(y);"),
            ("y: Each<f32>", "let y = first_of(y); for _ in y {}"),
            ("y: Each<f32>", "for _ in first_of(y) {}"),
            ("y: Each<f32>", "for (_, y) in y { *y = x[global_idx().x]; }"),
            ("y: Each<f32>, z: Each<f32>", "for _ in y {} helper(z);"),
            ("y: Each<f32>, z: Each2d<f32>", "for _ in y.zip(z) {}"),
            ("y: Each2d<f32>, z: Each2d<f32>", "for _ in y.zip(z) {}"),
            ("y: Each<f32>", "for (i, _) in y { { skip_if!(i == 3); } }"),
            ("y: Each2d<f32>", "#[cfg(any())] for _ in y {} #[cfg(all())] for _ in y { return; }"),
            ("y: Each<f32>, z: Global<f32>", "for _ in y {}"),
            ("n: u32", "for _ in 0..n {}"),
        ] {
            assert_eq!(verdicts(parameters, body)[1..], [false; 2], "{body}");
        }
        let item = "fn k(y: Each<f32>) { for _ in y {} }".parse().unwrap();
        let clustered = Kernel::parse(r#"cluster = 2, min_arch = "sm_90""#.parse().unwrap(), item).unwrap();
        assert!(!folds(&clustered), "its blocks must stay a multiple of the cluster");
    }
}
