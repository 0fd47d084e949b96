//! What can go wrong at run time.

use std::fmt;

use crate::check::Report;

/// The result of Warpsmith's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names the cause and the fix.
///
/// Besides what its own page says, any call that uses a device can fail with [`ErrorKind::Driver`] or
/// [`ErrorKind::DeviceLost`], and any that waits for a kernel with that kernel's [`ErrorKind::Panic`].
///
/// ```
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let error = gpu.zeros::<u64>(usize::MAX).unwrap_err();
/// assert_eq!(error.kind(), warpsmith::ErrorKind::OutOfMemory);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    panic: Option<KernelPanic>,
    report: Option<Report>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The device that was asked for does not exist or cannot be used.
    NoDevice,
    /// There is no module or kernel of that name.
    NotFound,
    /// The kernel has no code that this device can load.
    NoImage,
    /// The launch has a shape that the kernel or the device does not allow.
    InvalidLaunch,
    /// An argument does not fit its parameter.
    InvalidArgument,
    /// The device has too little free memory. It still works.
    OutOfMemory,
    /// A kernel panicked, and its outputs may be partial. The device still works.
    Panic,
    /// A kernel's threads wait for each other for ever. Only the CPU can tell, and only the checker of a loop.
    Deadlock,
    /// The checker found two accesses to one element, one of them a write, that nothing orders. A copy or a product
    /// counts as an access until it has been waited for.
    Race,
    /// The checker found a barrier or a warp operation that not all threads reach.
    Divergence,
    /// The checker found a read of shared memory that nothing had written.
    UnwrittenRead,
    /// A fault destroyed the GPU's context. Nothing on it works until the process restarts.
    DeviceLost,
    /// The driver refused something else.
    Driver,
}

/// Where a kernel panicked. If several threads did, this is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The kernel's path below its module.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// What the panic said.
    pub message: String,
    /// The position of the block in the grid.
    pub block: [usize; 3],
    /// The position of the thread in the block.
    pub thread: [usize; 3],
}

impl Error {
    /// An error of a library's own, such as for an argument that it refuses.
    ///
    /// It has no [`panic`](Self::panic) and no [`report`](Self::report), whatever its kind.
    #[cold]
    #[must_use]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), panic: None, report: None }))
    }

    /// Says what was being done.
    #[cold]
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    pub(crate) fn with_report(mut self, report: Report) -> Self {
        self.0.report = Some(report);
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The details, if a kernel panicked.
    pub fn panic(&self) -> Option<&KernelPanic> {
        self.0.panic.as_ref()
    }

    /// The details, if the checker found a bug.
    pub fn report(&self) -> Option<&Report> {
        self.0.report.as_ref()
    }
}

impl KernelPanic {
    pub(crate) fn into_error(self) -> Error {
        let Self { kernel, file, line, message, block, thread } = &self;
        let message = format!(
            "kernel `{kernel}` panicked at {file}:{line}, in thread {thread:?} of block {block:?}: {message}"
        );
        Error(Box::new(Details { kind: ErrorKind::Panic, message, panic: Some(self), report: None }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// The same as `Display`, because this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
