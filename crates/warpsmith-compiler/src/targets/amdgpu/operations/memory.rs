//! Loads and stores of 16 bytes.

use super::Prelude;
use crate::prelude::memory::{as_one_vector, define_vector_accesses};

/// In LLVM's model a plain access that races gives an undefined value and nothing worse, and `freeze` turns that into
/// some fixed one. Assembly would hide the load from the pass that inserts waits.
pub fn add(prelude: &mut Prelude) {
    define_vector_accesses(prelude, |_, pointer| as_one_vector(pointer, ""));
}
