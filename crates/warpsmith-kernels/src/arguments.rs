//! Checks of a routine's arguments.

use warpsmith::{Error, ErrorKind, Result};

/// An error that says why `routine` cannot take its arguments.
pub fn refuse(routine: &str, why: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("cannot run `{routine}`: {why}"))
}

/// Fails unless the argument `name`, of `len` elements, is exactly a matrix of `rows` by `columns`.
pub fn check_matrix(routine: &str, name: &str, len: usize, [rows, columns]: [usize; 2]) -> Result<()> {
    if rows.checked_mul(columns) == Some(len) {
        return Ok(());
    }
    Err(refuse(routine, format!("`{name}` has {len} elements, but must have {rows} rows of {columns}")))
}

/// Fails unless the argument `name` has exactly `wanted` elements.
pub fn check_len(routine: &str, name: &str, len: usize, wanted: usize) -> Result<()> {
    if len == wanted {
        return Ok(());
    }
    Err(refuse(routine, format!("`{name}` has {len} elements, but must have {wanted}")))
}

/// Fails unless there are as many `offsets` as this many `segments` have starts and ends.
pub fn check_offsets(routine: &str, offsets: usize, segments: usize) -> Result<()> {
    if offsets == segments + 1 {
        return Ok(());
    }
    Err(refuse(
        routine,
        format!("`offsets` has {offsets} elements, but must have one more than the {segments} results"),
    ))
}
