//! How a kernel on tiles is launched. Its signature says so, because a stored image must not depend on a later release's plans.

use crate::{Sm, Suffix};

/// The architectures from which a kernel on tiles has code of their own, the newest first.
pub const TILE_ARCHS: [Sm; 2] = [Sm { major: 9, minor: 0, suffix: Suffix::Exact }, Sm::new(8, 0)];

/// The path that a kernel on tiles takes in an image: the place of the first of [`TILE_ARCHS`] that it provides, or else 2.
pub fn tile_path(provides: impl Fn(Sm) -> bool) -> usize {
    TILE_ARCHS.into_iter().take_while(|arch| !provides(*arch)).count()
}

/// The threads that work on one tile, on one path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team {
    /// Its blocks, which are neighbours. On the first path they form a cluster.
    pub blocks: u32,
    /// The threads of each.
    pub threads: u32,
    /// The shared memory of each.
    pub shared_bytes: u32,
}
