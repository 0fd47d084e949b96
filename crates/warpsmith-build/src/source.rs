//! A source file with its own settings.

use std::path::{Path, PathBuf};

/// A file of kernels. Any path converts to one.
///
/// ```no_run
/// use warpsmith_build::{Build, Source};
///
/// Build::new().rust(Source::new("src/ampere.rs").min_arch("sm_80")).compile();
/// ```
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) min_arch: Option<String>,
}

impl Source {
    /// The file at `path`, from the package's root.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().into(), min_arch: None }
    }

    /// Skips this file for architectures that lack the instructions of `arch`.
    #[must_use]
    pub fn min_arch(mut self, arch: &str) -> Self {
        self.min_arch = Some(arch.into());
        self
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}
