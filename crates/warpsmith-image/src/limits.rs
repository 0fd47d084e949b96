//! What keeps the cost of reading a file in proportion to its size. docs/input-limits.md lists the limits.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The size of the largest file that is read whole. PTX of 100 MB exists.
pub const MOST_FILE_BYTES: u64 = 1 << 30;

/// How many different architectures a list may name.
pub const MOST_ARCHS: usize = 256;

/// How deep types, arrays and namespaces may nest.
pub const MOST_DEPTH: usize = 64;

/// The largest size or alignment of a type. Sums of many such sizes do not overflow.
pub const MOST_TYPE_BYTES: u64 = 1 << 36;

/// Whether a size or an alignment is within [`MOST_TYPE_BYTES`].
pub fn is_size(bytes: &usize) -> bool {
    *bytes as u64 <= MOST_TYPE_BYTES
}

/// Like [`std::fs::read`], but refuses a file above [`MOST_FILE_BYTES`] without reading it.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let (stated, mut bytes) = (file.metadata()?.len(), Vec::new());
    if stated <= MOST_FILE_BYTES {
        bytes.try_reserve_exact(stated as usize)?;
        // A pipe states no size.
        if file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_FILE_BYTES {
            return Ok(bytes);
        }
    }
    let why = "it is larger than 1 GiB, which is the most that Warpsmith reads. Split the kernels among several files";
    Err(io::Error::new(io::ErrorKind::FileTooLarge, why))
}

/// Like [`read`], for UTF-8.
pub fn read_text(path: &Path) -> io::Result<String> {
    String::from_utf8(read(path)?).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

/// The work that a reader may still do.
///
/// The parts of some formats refer to each other, so that a small file can lead a reader in circles, or over one
/// long part again and again. Such a reader pays for each step, and gives up when it cannot.
pub struct Budget(Cell<Option<usize>>);

impl Budget {
    /// For an input of this length. Compilers' output needs about one step a byte at most.
    pub fn for_input(len: usize) -> Self {
        Self(Cell::new(Some(len.saturating_mul(8).saturating_add(1 << 16))))
    }

    /// `None` from the first time that too little is left.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(steps)));
        self.0.get().map(drop)
    }

    /// Whether a step has been refused.
    pub fn is_spent(&self) -> bool {
        self.0.get().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_stays_spent() {
        let budget = Budget::for_input(10);
        assert_eq!(
            [80, 1 << 16, 1, 0].map(|steps| budget.spend(steps).is_some()),
            [true, true, false, false]
        );
    }
}
