pub use warpsmith::GpuBackend;
