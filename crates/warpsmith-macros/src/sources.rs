//! Embeds the source of the crate that is being compiled.

use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;

/// Cargo notices a new file too, because some file that is already included must gain a `mod` for it.
pub fn expand() -> TokenStream {
    let root = Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("src");
    let files = rust_files(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        quote!((#name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", #name))))
    });
    quote!(&[#(#files),*])
}

pub fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    let is_rust =
        |path: &PathBuf| path.is_file() && path.extension().is_some_and(|extension| extension == "rs");
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] })
        .filter(is_rust)
        .collect()
}
