//! Where a view's memory lies.

/// What a load or a store must guard against.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// Nobody else writes this memory.
    Plain,
    /// Any thread of the launch may.
    Global,
    /// Any thread of the block may.
    Shared,
}

pub(crate) trait Sealed {
    const ACCESS: Access;
}

/// The memory behind a [`View`](crate::View).
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Space: Sealed {}

/// Memory that a kernel may write.
pub trait Writable: Space {}

/// A slice that nothing writes during the launch.
#[derive(Clone, Copy, Debug)]
pub enum ReadOnly {}

/// A buffer that any thread of the launch may write.
#[derive(Clone, Copy, Debug)]
pub enum InGlobal {}

/// The shared memory of a block.
#[derive(Clone, Copy, Debug)]
pub enum InShared {}

impl Sealed for ReadOnly {
    const ACCESS: Access = Access::Plain;
}

impl Sealed for InGlobal {
    const ACCESS: Access = Access::Global;
}

impl Sealed for InShared {
    const ACCESS: Access = Access::Shared;
}

impl Space for ReadOnly {}
impl Space for InGlobal {}
impl Space for InShared {}
impl Writable for InGlobal {}
impl Writable for InShared {}
