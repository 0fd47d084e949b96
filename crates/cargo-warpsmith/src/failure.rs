//! The ways in which the command fails, and their exit codes.

use std::path::Path;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    /// The cause, and the fix.
    pub message: String,
}

/// Scripts rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Failed = 1,
    /// clap uses this one too.
    Usage = 2,
    MissingTool = 3,
    /// The command did its work, and the answer is bad news.
    Finding = 4,
}

pub const EXIT_CODES: &str = "Exit codes:
  0  Success
  1  The work failed, as when a kernel does not compile
  2  The arguments are wrong, or there is no project here
  3  A tool is missing
  4  `doctor` found a problem, or the GPU of `inspect --gpu` gets no image";

impl Exit {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { exit: self, message: message.to_string() }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { exit: Exit::Failed, message }
    }
}

/// Adds the action and the path to an I/O error.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| format!("cannot {action} {}: {error}", path.display()).into())
    }
}
