//! The languages that a kernel can be written in.

/// The language of a source file. It is not tied to one vendor: Rust has a target for each GPU and for the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// The host's compile reads such a file too, and the macro writes its launchers.
    Rust,
    CudaCpp,
    /// HIP, OpenCL C, Metal, or that of a compiler which the build script has added. The build treats them all alike.
    Other,
}

impl Language {
    /// That of a file with generated launchers, whose compiler takes this extension.
    pub fn of_foreign(extension: &str) -> Self {
        if extension == "cu" { Self::CudaCpp } else { Self::Other }
    }
}
