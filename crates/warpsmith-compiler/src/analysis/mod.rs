//! Facts about a module that several passes need. Nothing here changes the IR.

pub mod addresses;
pub mod calls;
pub mod dominators;
pub mod effects;
pub mod frames;
mod graph;
pub mod liveness;
pub mod loops;
pub mod ranges;
pub mod stretches;
pub mod turns;
pub mod uniformity;
