//! Finds each hand-written `extern "gpu-kernel"` that the host build would meet.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenTree};

use crate::tokens::{self, inside, is};

/// The file and the line of each, in the crates with these roots.
pub fn ungated<'a>(roots: impl Iterator<Item = &'a Path>) -> BTreeSet<(PathBuf, usize)> {
    let mut search = Search::default();
    roots.for_each(|root| search.file(root, &root.with_file_name("")));
    search.found
}

#[derive(Default)]
struct Search {
    seen: HashSet<PathBuf>,
    found: BTreeSet<(PathBuf, usize)>,
}

impl Search {
    /// `modules` is the folder of the file's submodules.
    fn file(&mut self, file: &Path, modules: &Path) {
        if file.canonicalize().is_ok_and(|real| self.seen.insert(real)) {
            self.items(&tokens::of_file(file).unwrap_or_default(), file, &file.with_file_name(""), modules);
        }
    }

    /// `paths` is the folder at which a `#[path]` starts.
    fn items(&mut self, tokens: &[TokenTree], file: &Path, paths: &Path, modules: &Path) {
        for item in tokens.split_inclusive(|token| is(token, ";") || is_block(token)) {
            // An arm of `cfg_select!` has its condition in front.
            if let [condition @ .., equals, greater, _] = item
                && is(equals, "=")
                && is(greater, ">")
                && on_host(condition) == Some(false)
            {
                continue;
            }
            let mut path = None;
            for (place, token) in item.iter().enumerate() {
                match (&item[..place], &inside(token)[..]) {
                    ([.., mark], [word, condition])
                        if is(word, "cfg") && on_host(&inside(condition)) == Some(false) =>
                    {
                        // An inner attribute takes away all that is around it.
                        if is(mark, "!") { return } else { break }
                    }
                    ([.., mark], [word, _, text]) if is(mark, "#") && is(word, "path") => {
                        path = tokens::string(text).map(|path| paths.join(path));
                    }
                    ([.., word], _)
                        if is(word, "extern")
                            && tokens::string(token).is_some_and(|abi| abi == "gpu-kernel") =>
                    {
                        self.found.insert((file.into(), token.span().start().line));
                    }
                    ([.., word, name], inner) if is(word, "mod") => {
                        let folder = modules.join(tokens::name(name));
                        if is_block(token) {
                            let folder = path.take().unwrap_or(folder);
                            self.items(inner, file, &folder, &folder);
                        } else if let Some(path) = path.take() {
                            self.file(&path, &path.with_file_name(""));
                        } else {
                            self.file(&folder.with_extension("rs"), &folder);
                            self.file(&folder.join("mod.rs"), &folder);
                        }
                    }
                    // That is code for another crate.
                    ([.., name, mark], _) if is(mark, "!") && tokens::name(name).starts_with("quote") => {}
                    (_, inner) => self.items(inner, file, paths, modules),
                }
            }
        }
    }
}

fn is_block(token: &TokenTree) -> bool {
    tokens::is_in(Delimiter::Brace, token)
}

/// Whether a `cfg` condition holds in a host build. `None` if that depends on the host or on features.
fn on_host(condition: &[TokenTree]) -> Option<bool> {
    const OF_GPUS: [(&str, &str); 4] = [
        ("target_arch", "nvptx64"),
        ("target_arch", "amdgpu"),
        ("target_os", "cuda"),
        ("target_os", "amdhsa"),
    ];
    match condition {
        [rest @ .., comma] if is(comma, ",") => on_host(rest),
        [word] if is(word, "warpsmith_gpu") || is(word, "false") => Some(false),
        [key, _, value] => {
            let value = tokens::string(value)?;
            OF_GPUS.iter().any(|gpu| is(key, gpu.0) && value == gpu.1).then_some(false)
        }
        [operator, operands] => {
            let operands = inside(operands);
            let values =
                Vec::from_iter(operands.split(|t| is(t, ",")).filter(|part| !part.is_empty()).map(on_host));
            let decided_by = |value: bool| match values.contains(&Some(value)) {
                true => Some(value),
                false => (!values.contains(&None)).then_some(!value),
            };
            match &*operator.to_string() {
                "all" => decided_by(false),
                "any" => decided_by(true),
                "not" => Some(!(*values.first()?)?),
                _ => None,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_host_can_meet_is_found() {
        let root = r#"#[cfg(target_arch = "nvptx64")] pub extern "gpu-kernel" fn a() {}
            pub unsafe extern "gpu-kernel" fn flagged() {}
            #[cfg(any(target_arch = "nvptx64", target_arch = "amdgpu",))] #[inline] extern "gpu-kernel" fn b() {}
            #[cfg(any(target_arch = "nvptx64", feature = "x"))] extern "gpu-kernel" fn flagged() {}
            #[cfg(all(feature = "x", warpsmith_gpu))] mod c { extern "gpu-kernel" fn c() {} }
            #[cfg(not(target_arch = "nvptx64"))] extern "gpu-kernel" fn flagged() {}
            mod d { #![cfg(target_arch = "amdgpu")] fn x() {} extern "gpu-kernel" fn d() {} }
            macro_rules! m { ($n:ident) => { extern "gpu-kernel" fn $n() {} }; } // flagged
            /* extern "gpu-kernel" */ const TEXT: &str = "extern \"gpu-kernel\""; fn q() { quote! { extern "gpu-kernel" } }
            cfg_select! { target_arch = "nvptx64" => { extern "gpu-kernel" fn e() {} } _ => {} }
            #[cfg(target_arch = "nvptx64")] mod gated; mod outer { mod r#type; } #[path = "lib.rs"] mod circle;
            #[path = "else where.rs"] mod moved;"#;
        let (folder, kernel) =
            (tempfile::tempdir().unwrap(), "\u{feff}// é\r\nextern \"gpu-kernel\" fn k() {}\r\n");
        std::fs::create_dir(folder.path().join("outer")).unwrap();
        for (name, text) in
            [("lib.rs", root), ("gated.rs", kernel), ("outer/type.rs", kernel), ("else where.rs", kernel)]
        {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let found = ungated([&*folder.path().join("lib.rs")].into_iter());
        let places = found
            .iter()
            .map(|(file, line)| format!("{}:{line}", file.strip_prefix(&folder).unwrap().display()));
        assert_eq!(
            Vec::from_iter(places),
            ["else where.rs:2", "lib.rs:2", "lib.rs:4", "lib.rs:6", "lib.rs:8", "outer/type.rs:2"]
        );
        crate::damage::survives(root, |text| {
            std::fs::write(folder.path().join("lib.rs"), text).unwrap();
            ungated([&*folder.path().join("lib.rs")].into_iter()).len() == found.len()
        });
    }
}
