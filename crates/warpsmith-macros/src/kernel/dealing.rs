//! Decides whether the CPU may deal a kernel's `Each` elements in long runs.
//!
//! Which thread gets which element is unspecified, but code that is written with a GPU in mind often counts on one
//! element a thread. Such a kernel must not go silently wrong on the CPU, so at any sign of that it is dealt to just as
//! a GPU would, which only costs speed.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use super::{Kernel, Kind};

pub fn takes_runs(kernel: &Kernel) -> bool {
    let dealt =
        kernel.params.iter().filter(|p| matches!(p.kind, Kind::Each | Kind::EachVector(_) | Kind::Each2d));
    let names: Vec<_> = dealt.map(|param| param.name.to_string()).collect();
    let shares = kernel.params.iter().any(|p| matches!(p.kind, Kind::Shared(_) | Kind::SharedSlice));
    !names.is_empty() && !shares && !minds_its_thread(&words(kernel.function.block.to_token_stream()), &names)
}

fn minds_its_thread(words: &[String], dealt: &[String]) -> bool {
    let is_about_threads = |word: &String| {
        ["thread_idx", "global_idx", "lane_idx", "shuffle", "sync_", "warp_", "block_"]
            .iter()
            .any(|part| word.contains(part))
    };
    let picks_by_position = |call: &[String]| {
        let methods =
            ["next", "nth", "last", "count", "take", "skip", "step_by", "enumerate", "peekable", "by_ref"];
        dealt.contains(&call[0]) && call[1] == "." && methods.contains(&&*call[2])
    };
    words.iter().any(is_about_threads) || words.windows(3).any(picks_by_position)
}

fn words(tokens: TokenStream) -> Vec<String> {
    let split = |token| match token {
        TokenTree::Group(group) => words(group.stream()),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(split).collect()
}
