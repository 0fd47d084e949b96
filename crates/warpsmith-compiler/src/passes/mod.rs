//! The passes that every target shares. [`pipeline`](crate::pipeline) gives their names and their order.
//!
//! Each file opens with an example of what its passes do. The examples abbreviate the IR.

pub mod bit_selects;
pub mod block_shapes;
pub mod checks;
pub mod choices;
pub mod comparisons;
pub mod convergence;
pub mod copies;
pub mod fast;
pub mod foresight;
pub mod formatting;
pub mod fusion;
pub mod has_arch;
pub mod inclusive_ranges;
pub mod inlining;
pub mod kernels;
pub mod libm;
pub mod lines;
pub mod link;
pub mod long_functions;
pub mod minima;
pub mod needs;
pub mod operations;
pub mod optimise;
pub mod pairing;
pub mod panics;
pub mod parameters;
pub mod plain_accesses;
pub mod pointer_loops;
pub mod reconvergence;
pub mod remainder;
pub mod rolled_loops;
pub mod rounds;
pub mod small_arrays;
pub mod stack;
pub mod subnormals;
pub mod tiles;
pub mod unroll;
pub mod validate;
pub mod waits;
pub mod whole_warps;
pub mod wide_casts;
