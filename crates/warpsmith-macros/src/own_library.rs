//! Hands this compiled crate to `warpsmith-build`, whose GPU build must expand `#[kernel]` too.
//!
//! Cargo tells a build script nothing about where a dependency was built. But rustc's command line names
//! this library while it compiles `warpsmith-build`, so that crate embeds a copy.

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::quote;

/// What decides the expansions. Unlike the library's bytes, it is the same in every profile.
const SOURCE: &str = concat!(
    include_str!("lib.rs"),
    include_str!("form.rs"),
    include_str!("generics.rs"),
    include_str!("parameter/mod.rs"),
    include_str!("parameter/enums.rs"),
    include_str!("parameter/structs.rs"),
    include_str!("pod.rs"),
    include_str!("unchanged.rs"),
    include_str!("kernel/mod.rs"),
    include_str!("kernel/gpu.rs"),
    include_str!("kernel/host.rs"),
    include_str!("kernel/instance.rs"),
    include_str!("kernel/options.rs"),
    include_str!("kernel/param.rs"),
);

pub fn expand() -> TokenStream {
    // An editor expands macros outside rustc, and never runs the result.
    let Some(path) = library_path() else { return quote!(("", &[], #SOURCE)) };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let path = path.to_string_lossy();
    quote!((#name, include_bytes!(#path), #SOURCE))
}

fn library_path() -> Option<PathBuf> {
    let arguments = std::env::args_os().filter_map(|argument| argument.into_string().ok());
    let mut expanded = arguments.flat_map(|argument| match argument.strip_prefix('@') {
        Some(file) => std::fs::read_to_string(file).unwrap_or_default().lines().map(String::from).collect(),
        None => vec![argument],
    });
    expanded.find_map(|argument| std::path::absolute(argument.split_once("warpsmith_macros=")?.1).ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_source_has_every_file_that_shapes_a_kernel() {
        let files = crate::sources::rust_files(concat!(env!("CARGO_MANIFEST_DIR"), "/src").as_ref());
        let shaping: Vec<_> =
            files.iter().filter(|f| !f.ends_with("own_library.rs") && !f.ends_with("sources.rs")).collect();
        assert!(!shaping.is_empty());
        for file in shaping {
            assert!(super::SOURCE.contains(&std::fs::read_to_string(file).unwrap()), "{}", file.display());
        }
    }
}
