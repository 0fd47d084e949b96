//! Matrices of small integers with a scale for each group.

use warpsmith::{Pod, Result, Slice};

use crate::arguments::{check_matrix, refuse};
use crate::dots::WeightsArgs;
use crate::tuning::is_aligned;

/// A row-major matrix of weights of 8 or 4 bits. Each weight is its integer times the scale of its group.
///
/// [`quantize`](crate::quantize) makes one from 16-bit floats.
pub struct Quantized<'a, T> {
    /// The integers, from a multiple of 16 bytes on. One of 8 bits is an `i8`. One of 4 bits is a nibble minus 8, with
    /// an even column in the low nibble of a byte and the next column in the high one.
    pub bytes: &'a Slice<u8>,
    /// A row-major matrix with one scale for each group.
    pub scales: &'a Slice<T>,
    /// 8 or 4.
    pub bits: usize,
    /// The number of neighbours in a row that share a scale. It is 32, 64 or 128, and divides the number of columns.
    pub group: usize,
    /// The rows and the columns.
    pub shape: [usize; 2],
}

impl<T: Pod> Quantized<'_, T> {
    /// Fails unless the fields fit together. The error names `routine`.
    pub(crate) fn check(&self, routine: &str) -> Result<()> {
        let Self { bytes, scales, bits, group, shape: [rows, columns] } = *self;
        let why = if !matches!(bits, 4 | 8) {
            format!("`bits` is {bits}, but must be 4 or 8")
        } else if !matches!(group, 32 | 64 | 128) {
            format!("`group` is {group}, but must be 32, 64 or 128")
        } else if !columns.is_multiple_of(group) {
            format!("`group` is {group}, but must divide the {columns} columns")
        } else if !bytes.is_empty() && !is_aligned(bytes, 16) {
            "`bytes` must start at a multiple of 16 bytes. Copy it to a buffer of its own".into()
        } else {
            check_matrix(routine, "bytes", bytes.len(), [rows, columns / 8 * bits])?;
            return check_matrix(routine, "scales", scales.len(), [rows, columns / group]);
        };
        Err(refuse(routine, why))
    }
}

impl<'a, T: Pod> From<Quantized<'a, T>> for WeightsArgs<'a, T> {
    fn from(Quantized { bytes, scales, group, shape: [rows, columns], .. }: Quantized<'a, T>) -> Self {
        Self { bytes, scales, rows, columns, group }
    }
}

impl<T> Clone for Quantized<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Quantized<'_, T> {}
