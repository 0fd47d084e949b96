//! The build's one error type.

use std::fmt;

/// Why kernels could not be built. The message names the cause and the fix.
#[derive(Clone)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Adds the action and the path to an I/O error.
pub(crate) trait IoContext<T> {
    fn cannot(self, action: &str, path: &std::path::Path) -> Result<T, String>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: &std::path::Path) -> Result<T, String> {
        self.map_err(|error| format!("cannot {action} {}: {error}", path.display()))
    }
}
