//! Reads the fields of a little-endian ELF file, whatever its content.

use crate::limits::Budget;

pub fn part(bytes: &[u8], start: usize, len: usize) -> Option<&[u8]> {
    bytes.get(start..)?.get(..len)
}

pub fn number<const BYTES: usize>(bytes: &[u8], start: usize) -> Option<usize> {
    let mut wide = [0; 8];
    wide[..BYTES].copy_from_slice(part(bytes, start, BYTES)?);
    u64::from_le_bytes(wide).try_into().ok()
}

/// The sections of a file. They can overlap, and so can names, so each byte that is handed out is paid for.
pub struct Sections<'a> {
    pub headers: &'a [[u8; 64]],
    file: &'a [u8],
    budget: Budget,
}

impl<'a> Sections<'a> {
    pub fn of(file: &'a [u8]) -> Option<Self> {
        let headers = part(file, number::<8>(file, 40)?, number::<2>(file, 60)? * 64)?.as_chunks().0;
        Some(Self { headers, file, budget: Budget::for_input(file.len()) })
    }

    pub fn content(&self, header: &[u8; 64]) -> Option<&'a [u8]> {
        let content = part(self.file, number::<8>(header, 24)?, number::<8>(header, 32)?)?;
        self.budget.spend(content.len()).map(|()| content)
    }

    /// The table with the names of the symbols of a section.
    pub fn names(&self, header: &[u8; 64]) -> Option<&'a [u8]> {
        self.content(self.headers.get(number::<4>(header, 40)?)?)
    }

    /// The name of a section or a symbol, whose record starts with its place in `table`.
    pub fn name(&self, table: &'a [u8], record: &[u8]) -> Option<&'a str> {
        let name = std::ffi::CStr::from_bytes_until_nul(table.get(number::<4>(record, 0)?..)?).ok()?;
        self.budget.spend(name.count_bytes()).and(name.to_str().ok())
    }
}
