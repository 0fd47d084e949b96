//! What the packages of tests share.

mod assertions;
#[cfg(unix)]
pub mod isolation;

use std::path::Path;

pub use assertions::{assert_has, assert_refused, is_skipped_unless, is_skipped_without};

/// The root of the repository.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).unwrap()
}

/// The source of the assertions, for a test that copies a suite into a project of its own. At that project's root it
/// stands in for this crate.
pub const AS_SOURCE: &str = concat!("\nextern crate self as test_support;\n", include_str!("assertions.rs"));
