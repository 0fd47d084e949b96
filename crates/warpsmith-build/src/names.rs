//! The module names that source files get.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

/// Where a Rust file stands in its crate.
#[derive(Debug, PartialEq, Eq)]
pub struct RustModule {
    /// Its path below the crate root.
    pub segments: Vec<String>,
    /// The crate root's folder. `None` if only `#[path]` can reach the file, which changes where its own
    /// submodules are looked for.
    pub root: Option<PathBuf>,
}

impl RustModule {
    /// Follows Cargo's layout: the root is the nearest folder with a `lib.rs` or `main.rs`, or else one of the
    /// folders whose files are each a crate.
    pub fn of(file: &Path) -> Self {
        Self::with_roots(file, |folder| ["lib.rs", "main.rs"].iter().any(|name| folder.join(name).is_file()))
    }

    fn with_roots(file: &Path, has_root_file: impl Fn(&Path) -> bool) -> Self {
        let module = if file.ends_with("mod.rs") {
            file.parent().unwrap_or(file).into()
        } else {
            file.with_extension("")
        };
        let is_root = |folder: &&Path| {
            has_root_file(folder)
                || ["src", "src/bin", "tests", "examples", "benches"].map(Path::new).contains(folder)
        };
        let in_package = module.components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(root) = module.ancestors().skip(1).find(is_root).filter(|_| in_package) {
            let below = module.strip_prefix(root).expect("it is an ancestor");
            let segments: Vec<String> = below.iter().map(|name| name.to_string_lossy().into()).collect();
            // rustc finds only files with ASCII names by itself.
            if segments.iter().all(|name| name.is_ascii() && identifier(name) == *name) {
                return Self { segments, root: Some(root.into()) };
            }
        }
        Self {
            segments: vec![identifier(&module.file_name().unwrap_or_default().to_string_lossy())],
            root: None,
        }
    }
}

/// The module of a file in another language: `native/my-ops.cu` is `native::my_ops`, and `src/ops.cu` is `ops`.
///
/// A file outside the package, or in `OUT_DIR`, is named from the `folder` in which it was found, or else by itself.
pub fn foreign_module(file: &Path, folder: Option<&Path>) -> String {
    let is_generated = crate::cargo::out_dir().is_some_and(|out_dir| file.starts_with(tidy(&out_dir)));
    let in_package = !is_generated && file.components().all(|part| matches!(part, Component::Normal(_)));
    let start = if in_package { Some(Path::new("src")) } else { folder.or(file.parent()) };
    let below = start.and_then(|start| file.strip_prefix(start).ok()).unwrap_or(file).with_extension("");
    let names = below.iter().map(|name| identifier(&name.to_string_lossy().to_lowercase()));
    names.collect::<Vec<_>>().join("::")
}

/// The names that are in use, each with the last number that a namesake has tried.
#[derive(Default)]
pub struct Taken(HashMap<String, usize>);

impl Taken {
    /// `name`, with a number if it is taken.
    pub fn unique(&mut self, name: &str) -> String {
        let mut free = name.to_owned();
        while self.0.contains_key(&free) {
            let number = self.0.entry(name.into()).and_modify(|number| *number += 1).or_default();
            free = format!("{name}_{number}");
        }
        self.0.insert(free.clone(), 1);
        free
    }
}

/// Something that can follow `r#`.
pub fn identifier(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_digit() || c.is_alphabetic() && !c.is_numeric();
    let name: String = name.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect();
    match &*name {
        "" | "_" | "self" | "Self" | "super" | "crate" => name + "__",
        _ if name.starts_with(char::is_numeric) => format!("_{name}"),
        _ => name,
    }
}

/// `path` without `.` parts, and from the package's root if it lies in the package.
pub fn tidy(path: &Path) -> PathBuf {
    static HERE: OnceLock<PathBuf> = OnceLock::new();
    let here = HERE.get_or_init(|| std::env::current_dir().unwrap_or_default());
    path.strip_prefix(here).unwrap_or(path).components().filter(|part| *part != Component::CurDir).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_file_is_named_like_its_module() {
        for (file, name, root) in [
            ("src/kernels.rs", "kernels", Some("src")),
            ("src/gpu/blur.rs", "gpu::blur", Some("src")),
            ("src/gpu/mod.rs", "gpu", Some("src")),
            ("src/type.rs", "type", Some("src")),
            ("src/bin/tool/kernels.rs", "kernels", Some("src/bin/tool")),
            ("tests/common/kernels.rs", "common::kernels", Some("tests")),
            ("src/my-kernels.rs", "my_kernels", None),
            ("src/2d.rs", "_2d", None),
            ("gpu/blur.rs", "blur", None),
            ("../other/src/blur.rs", "blur", None),
        ] {
            let module = RustModule::with_roots(Path::new(file), |folder| folder.ends_with("tool"));
            assert_eq!((&*module.segments.join("::"), module.root.as_deref()), (name, root.map(Path::new)));
        }
    }

    #[test]
    fn namesakes_get_the_lowest_free_numbers() {
        let mut taken = Taken::default();
        let names = ["a", "a_3", "a", "a", "a_2", "b"].map(|name| taken.unique(name));
        assert_eq!(names, ["a", "a_3", "a_2", "a_4", "a_2_2", "b"]);
    }

    #[test]
    fn any_other_file_gets_a_valid_name() {
        for (file, folder, name) in [
            ("native/2d.cu", None, "native::_2d"),
            ("a/my-kernel.cu", Some("a"), "a::my_kernel"),
            ("Blur.CU", None, "blur"),
            ("src/cuda/x².v2.cu", None, "cuda::x__v2"),
            ("../common/self.cu", None, "self__"),
            ("/shared/gpu/deep/ops.cu", Some("/shared/gpu"), "deep::ops"),
        ] {
            assert_eq!(foreign_module(Path::new(file), folder.map(Path::new)), name);
        }
    }
}
