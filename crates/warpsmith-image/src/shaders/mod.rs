//! The image that Warpsmith's compiler makes for Vulkan or Metal.
//!
//! Each entry point of a kernel is a *shader* of its own: a module of SPIR-V, or a text in Metal's language. Shaders have no
//! constants with an address, so those of the whole module lie in one block of *data*, which the host copies to the device.
//!
//! The image starts with lines of text. The data and then the code of each shader follow the last line.
//!
//! ```text
//! warpsmith-shaders
//! data BYTES
//! pointer OFFSET                                      (8 bytes there hold an offset, which becomes an address)
//! symbol NAME OFFSET
//! import NAME OFFSET                                  (a pointer to another part's symbol, until the parts are joined)
//! shader ENTRY DATA_START SHARED_BYTES BYTES FEATURE..
//! refused ENTRY REASON
//! end
//! ```

mod arguments;
mod features;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

pub use arguments::*;
pub use features::{Feature, Features};

const START: &str = "warpsmith-shaders\n";
/// The extension of an image's file.
pub const EXTENSION: &str = "shaders";
/// The alignment of the data, and of each part's share of it.
pub const DATA_ALIGN: usize = 256;
/// The lanes of a warp, whatever the device's own number is.
pub const WARP_SIZE: u32 = 32;
/// The name of the function in each shader that a launch starts.
pub const ENTRY_POINT: &str = "run";

/// An image, or a part of one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shaders<'a> {
    /// The constants, and the variables that the host sets.
    pub data: Vec<u8>,
    /// The offsets of the pointers in `data`.
    pub pointers: Vec<usize>,
    /// What the host or other parts look for in `data`, with its offset.
    pub symbols: Vec<(String, usize)>,
    /// Pointers that count from another part's symbol.
    pub imports: Vec<(String, usize)>,
    /// An entry point may have two. A device takes the first whose features it has.
    pub shaders: Vec<Shader<'a>>,
    /// Each entry point that has no shader, with the reason as a clause.
    pub refusals: Vec<(String, String)>,
}

/// The code of one entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader<'a> {
    /// The entry point's symbol.
    pub entry: String,
    /// The offset in the data whose address it takes.
    pub data_start: usize,
    /// The shared memory that it uses before that of the launch.
    pub shared_bytes: usize,
    /// What it needs of a device.
    pub features: Features,
    /// SPIR-V or text.
    pub code: Cow<'a, [u8]>,
}

/// Whether `bytes` start like an image.
pub fn is_image(bytes: &[u8]) -> bool {
    bytes.starts_with(START.as_bytes())
}

impl<'a> Shaders<'a> {
    /// `None` if the image is damaged or cut short.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (mut all, mut rest, mut lengths) =
            (Self::default(), bytes.strip_prefix(START.as_bytes())?, Vec::new());
        loop {
            let line = str::from_utf8(&rest[..rest.iter().position(|byte| *byte == b'\n')?]).ok()?;
            rest = &rest[line.len() + 1..];
            match Vec::from_iter(line.split(' '))[..] {
                ["end"] => break,
                ["data", bytes] if lengths.is_empty() => lengths.push(bytes.parse().ok()?),
                ["pointer", offset] => all.pointers.push(offset.parse().ok()?),
                ["symbol", name, offset] => all.symbols.push((name.into(), offset.parse().ok()?)),
                ["import", name, offset] => all.imports.push((name.into(), offset.parse().ok()?)),
                ["refused", entry, ref why @ ..] => all.refusals.push((entry.into(), why.join(" "))),
                ["shader", entry, start, shared, bytes, ref features @ ..] if !lengths.is_empty() => {
                    lengths.push(bytes.parse().ok()?);
                    all.shaders.push(Shader {
                        entry: entry.into(),
                        data_start: start.parse().ok()?,
                        shared_bytes: shared.parse().ok().filter(crate::limits::is_size)?,
                        features: features
                            .iter()
                            .map(|word| Feature::from_word(word))
                            .collect::<Option<_>>()?,
                        code: Cow::default(),
                    });
                }
                _ => return None,
            }
        }
        let mut pieces = lengths.into_iter().map(|length: usize| rest.split_off(..length));
        all.data = pieces.next()??.to_vec();
        for shader in &mut all.shaders {
            shader.code = pieces.next()??.into();
        }
        let has_room =
            |offset: &usize, bytes| all.data.get(*offset..).is_some_and(|rest| rest.len() >= bytes);
        let mut pointers = all.pointers.iter().chain(all.imports.iter().map(|(_, offset)| offset));
        let mut places =
            all.symbols.iter().map(|(_, offset)| offset).chain(all.shaders.iter().map(|own| &own.data_start));
        (rest.is_empty() && pointers.all(|own| has_room(own, 8)) && places.all(|own| has_room(own, 0)))
            .then_some(all)
    }

    /// The form that [`parse`](Self::parse) reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = format!("{START}data {}\n", self.data.len());
        text.extend(self.pointers.iter().map(|offset| format!("pointer {offset}\n")));
        for (word, list) in [("symbol", &self.symbols), ("import", &self.imports)] {
            text.extend(list.iter().map(|(name, offset)| format!("{word} {name} {offset}\n")));
        }
        for Shader { entry, data_start, shared_bytes, features, code } in &self.shaders {
            let features = String::from_iter(features.iter().flat_map(|own| [" ", own.word()]));
            let _ = writeln!(text, "shader {entry} {data_start} {shared_bytes} {}{features}", code.len());
        }
        text.extend(
            self.refusals.iter().map(|(entry, why)| format!("refused {entry} {}\n", why.replace('\n', " "))),
        );
        let mut bytes = [text.as_bytes(), b"end\n", &self.data].concat();
        self.shaders.iter().for_each(|shader| bytes.extend_from_slice(&shader.code));
        bytes
    }

    /// Makes one image of the parts of a module.
    ///
    /// `None` if a part imports what none has.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut whole = Self::default();
        for mut part in parts {
            let start = whole.data.len().next_multiple_of(DATA_ALIGN);
            whole.data.resize(start, 0);
            whole.data.extend(part.data_at(start as u64));
            whole.pointers.extend(part.pointers.iter().map(|offset| start + offset));
            let moved = |(name, offset)| (name, start + offset);
            whole.symbols.extend(part.symbols.into_iter().map(moved));
            whole.imports.extend(part.imports.into_iter().map(moved));
            part.shaders.iter_mut().for_each(|shader| shader.data_start += start);
            whole.shaders.append(&mut part.shaders);
            whole.refusals.append(&mut part.refusals);
        }
        let symbols = HashMap::<_, _>::from_iter(whole.symbols.iter().cloned());
        for (name, offset) in std::mem::take(&mut whole.imports) {
            add_to_pointer(&mut whole.data, offset, *symbols.get(&name)? as u64);
            whole.pointers.push(offset);
        }
        Some(whole)
    }

    /// The same image with copies of its shaders' code.
    pub fn into_owned(self) -> Shaders<'static> {
        let Self { data, pointers, symbols, imports, shaders, refusals } = self;
        let shaders =
            shaders.into_iter().map(|own| Shader { code: own.code.into_owned().into(), ..own }).collect();
        Shaders { data, pointers, symbols, imports, shaders, refusals }
    }

    /// The data as it must be if its first byte has this address.
    pub fn data_at(&self, address: u64) -> Vec<u8> {
        let mut data = self.data.clone();
        self.pointers.iter().for_each(|offset| add_to_pointer(&mut data, *offset, address));
        data
    }

    /// The offset of a symbol in the data.
    pub fn symbol(&self, name: &str) -> Option<usize> {
        self.symbols.iter().find(|(own, _)| own == name).map(|(_, offset)| *offset)
    }

    /// The symbols of the entry points that it has a shader or a refusal for, each once.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        let shaders = self.shaders.chunk_by(|a, b| a.entry == b.entry).map(|same| &*same[0].entry);
        shaders.chain(self.refusals.iter().map(|(entry, _)| &**entry))
    }
}

fn add_to_pointer(data: &mut [u8], offset: usize, term: u64) {
    let bytes = data[offset..].first_chunk_mut().expect("a pointer lies within the data");
    *bytes = u64::from_le_bytes(*bytes).wrapping_add(term).to_le_bytes();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts() -> [Shaders<'static>; 2] {
        let features = [Feature::F64, Feature::Warps].into_iter().collect();
        let shader =
            Shader { entry: "k".into(), data_start: 0, shared_bytes: 128, features, code: b"co\nde".into() };
        let words = |words: [u64; 2]| words.map(u64::to_le_bytes).concat();
        [
            Shaders {
                data: words([8, 7]),
                pointers: vec![0],
                symbols: vec![("link".into(), 0), ("place".into(), 8)],
                ..Shaders::default()
            },
            Shaders {
                data: words([4, 0]),
                pointers: vec![8],
                imports: vec![("place".into(), 0)],
                shaders: vec![shader],
                refusals: vec![("other".into(), "it prints".into())],
                ..Shaders::default()
            },
        ]
    }

    #[test]
    fn an_image_reads_back_unless_it_is_damaged() {
        let [_, part] = parts();
        let bytes = part.to_bytes();
        assert_eq!(Shaders::parse(&bytes).as_ref(), Some(&part));
        assert!((0..bytes.len()).all(|end| Shaders::parse(&bytes[..end]).is_none()));
        assert_eq!(Shaders::parse(&Shaders { pointers: vec![9], ..part }.to_bytes()), None);
    }

    #[test]
    fn joined_parts_point_into_each_other() {
        let whole = Shaders::join(parts()).unwrap();
        let data = whole.data_at(1000);
        let word = |offset: usize| u64::from_le_bytes(*data[offset..].first_chunk().unwrap());
        assert_eq!([0, 8, DATA_ALIGN, DATA_ALIGN + 8].map(word), [1008, 7, 1012, 1000 + DATA_ALIGN as u64]);
        assert_eq!(
            (whole.shaders[0].data_start, whole.symbol("link"), whole.symbol("place")),
            (DATA_ALIGN, Some(0), Some(8))
        );
        assert_eq!(Shaders::join(parts().into_iter().skip(1)), None);
    }
}
