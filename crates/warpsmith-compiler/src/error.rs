//! Why a job failed.

use std::fmt;
use std::path::Path;

/// A failure, with a message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is at fault.
    pub kind: ErrorKind,
    /// What happened, and what to do.
    pub message: String,
}

/// What is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The kernels ask for something that the target cannot do. With line information, the message says where.
    Refused,
    /// LLVM has no back end for the processor.
    UnknownProcessor,
    /// LLVM, the linker or `core` is not what the compiler expects.
    Toolchain,
    /// A file or a process failed.
    System,
    /// The compiler itself.
    Bug,
}

/// The result of anything in the compiler.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl ErrorKind {
    pub(crate) const ALL: [Self; 5] =
        [Self::Refused, Self::UnknownProcessor, Self::Toolchain, Self::System, Self::Bug];

    pub(crate) fn because(self, why: impl fmt::Display) -> Error {
        let start = if self == Self::Bug { "this is a bug in Warpsmith: " } else { "" };
        Error { kind: self, message: format!("{start}{why}") }
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path)
        .map_err(|error| ErrorKind::System.because(format!("cannot read {}: {error}", path.display())))
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result {
    std::fs::write(path, bytes)
        .map_err(|error| ErrorKind::System.because(format!("cannot write {}: {error}", path.display())))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
