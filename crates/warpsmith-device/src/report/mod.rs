//! Text on its way from a GPU to the host: panics' messages, and what kernels print.

#[cfg(not(warpsmith_gpu))]
mod decode;
#[cfg(warpsmith_gpu)]
mod format;
#[cfg(warpsmith_gpu)]
mod print;
mod record;

#[cfg(not(warpsmith_gpu))]
pub use decode::*;
#[cfg(warpsmith_gpu)]
pub(crate) use format::Sink;
#[cfg(warpsmith_gpu)]
pub use print::print;
pub use record::*;
