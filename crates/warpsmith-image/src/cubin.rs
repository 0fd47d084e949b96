//! Reads the kernels of a cubin, and the sizes of their parameters.
//!
//! A cubin is a 64-bit ELF file. The section `.nv.info.NAME` holds a list of attributes of the function `NAME`.

use crate::elf::{Sections, number, part};

/// One kernel of a cubin.
#[derive(Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The symbol.
    pub name: &'a str,
    /// The size of each parameter.
    pub sizes: Vec<usize>,
}

/// Whether `file` is an ELF file with both its tables of headers, which ptxas writes last.
pub fn is_whole(file: &[u8]) -> bool {
    let segments = || part(file, number::<8>(file, 32)?, number::<2>(file, 54)? * number::<2>(file, 56)?);
    file.starts_with(b"\x7fELF\x02\x01") && segments().is_some() && Sections::of(file).is_some()
}

/// The kernels, or `None` if `file` is not a whole cubin.
pub fn entries(file: &[u8]) -> Option<Vec<Entry<'_>>> {
    const NVIDIA: usize = 190;
    const NO_BITS: usize = 8;
    const SYMBOLS: usize = 2;
    const IS_KERNEL: u8 = 0x10;

    if !is_whole(file) || number::<2>(file, 18)? != NVIDIA {
        return None;
    }
    let sections = Sections::of(file)?;
    let names = sections.content(sections.headers.get(number::<2>(file, 62)?)?)?;

    let (mut infos, mut kernels) = (std::collections::BTreeMap::new(), Vec::new());
    for header in sections.headers {
        if let Some(name) = sections.name(names, header)?.strip_prefix(".nv.info.") {
            infos.insert(name, sections.content(header)?);
        }
        match number::<4>(header, 4)? {
            SYMBOLS if kernels.is_empty() => {
                let names = sections.names(header)?;
                for symbol in
                    sections.content(header)?.as_chunks::<24>().0.iter().filter(|s| s[5] & IS_KERNEL != 0)
                {
                    kernels.push(sections.name(names, symbol)?);
                }
            }
            kind if kind < NO_BITS => drop(sections.content(header)?),
            _ => {}
        }
    }
    kernels
        .into_iter()
        .map(|name| Some(Entry { name, sizes: parameter_sizes(infos.remove(name)?)? }))
        .collect()
}

/// An attribute is a format, a tag and two bytes, which in format 4 are the length of what follows.
fn parameter_sizes(mut attributes: &[u8]) -> Option<Vec<usize>> {
    const PARAMETER: u8 = 0x17;
    /// The form for kernels that take more than 4 KiB.
    const LARGE_PARAMETER: u8 = 0x45;

    let mut sizes = Vec::new();
    while let [format, tag, _, _, rest @ ..] = attributes {
        let value;
        (value, attributes) =
            rest.split_at_checked(if *format == 4 { number::<2>(attributes, 2)? } else { 0 })?;
        match *tag {
            PARAMETER => sizes.push((number::<2>(value, 4)?, number::<4>(value, 8)? >> 18)),
            LARGE_PARAMETER => sizes.push((number::<2>(value, 4)?, number::<2>(value, 8)?)),
            _ => {}
        }
    }
    sizes.sort_unstable();
    sizes.into_iter().enumerate().map(|(index, (place, size))| (index == place).then_some(size)).collect()
}
