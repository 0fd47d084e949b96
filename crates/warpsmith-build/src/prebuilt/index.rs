//! The file `index.txt`, which says what one build of one module was made from. docs/prebuilt-format.md has its lines.

use std::fmt;
use std::path::Path;

use crate::targets::rust::settings;

const MAGIC: &str = "warpsmith-prebuilt";
/// The format that is written. Each earlier one has a subset of its lines, with the same meanings.
pub const VERSION: u32 = 2;
pub const FILE: &str = "index.txt";

#[derive(Debug, Default, PartialEq)]
pub struct Index {
    /// Whether it was read from format 1, in which a Rust module could use nothing else of its crate.
    pub is_first_format: bool,
    /// The path of the module's own file, as [`Places`](super::places::Places) writes it.
    pub source: String,
    /// What the build script asked for.
    pub settings: Vec<String>,
    /// Each Cargo feature that the sources name, and whether it was on.
    pub features: Vec<(String, bool)>,
    /// Each other `cfg` that the sources ask for and that the build script does not set, and whether it was on.
    pub cfgs: Vec<(String, bool)>,
    pub facts: Vec<Fact>,
    /// Why architectures were left out on purpose.
    pub omitted: Vec<String>,
}

/// Something that has the hash `hash`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub kind: Kind,
    pub name: String,
    pub hash: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A file that the compiler read, or with the hash [`NONE`] one that it looked for.
    Input,
    /// An input that a packaged copy lacks. It counts where it exists.
    Outside,
    /// An environment variable.
    Variable,
    /// An image beside the index.
    Image,
    /// An image that is there for its launchers, and is not embedded.
    Launchers,
    /// The description of one of those two.
    Description,
}

const KINDS: [(Kind, &str); 6] = [
    (Kind::Input, "input"),
    (Kind::Outside, "outside"),
    (Kind::Variable, "variable"),
    (Kind::Image, "image"),
    (Kind::Launchers, "launchers"),
    (Kind::Description, "description"),
];

/// The hash of what does not exist.
pub const NONE: &str = "none";

/// Git may turn line ends either way, so CRLF counts as LF.
pub fn with_unix_lines(bytes: Vec<u8>) -> Vec<u8> {
    if !bytes.contains(&b'\r') {
        return bytes;
    }
    let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect()
}

pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].into()
}

pub fn hash_of_file(path: &Path) -> String {
    std::fs::read(path).map_or(NONE.into(), |bytes| hash(&with_unix_lines(bytes)))
}

/// The format that an index states. Its first line has this form in every release.
pub fn format(text: &str) -> Option<u32> {
    text.trim_start_matches('\u{feff}').lines().next()?.strip_prefix(MAGIC)?.trim().parse().ok()
}

pub fn state(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

impl Kind {
    /// Whether it names a file beside the index.
    pub fn is_stored(self) -> bool {
        self >= Self::Image
    }
}

impl Index {
    pub fn parse(text: &str) -> Result<Self, String> {
        if !format(text).is_some_and(|format| (1..=VERSION).contains(&format)) {
            return Err(format!("it does not start with `{MAGIC} {VERSION}`"));
        }
        let mut lines = text.lines().skip(1);
        let mut index = Self { is_first_format: format(text) == Some(1), ..Self::default() };
        loop {
            match lines.next().ok_or("it is cut short")? {
                "end" => return Ok(index),
                line => index.parse_line(line).ok_or_else(|| format!("its line `{line:.200}` is damaged"))?,
            }
        }
    }

    fn parse_line(&mut self, line: &str) -> Option<()> {
        let (word, rest) = line.split_once(' ')?;
        match (word, rest.split_once(' ')) {
            ("source", _) => self.source = rest.into(),
            ("setting", _) => self.settings.push(rest.into()),
            ("omitted", _) => self.omitted.push(rest.into()),
            ("feature", Some((state @ ("on" | "off"), name))) => {
                self.features.push((name.into(), state == "on"))
            }
            ("cfg", Some((state @ ("on" | "off"), cfg))) if settings::is_well_formed(cfg) => {
                self.cfgs.push((cfg.into(), state == "on"))
            }
            (_, Some((hash, name))) => {
                let kind = KINDS.into_iter().find(|(_, known)| *known == word)?.0;
                // Those files lie beside the index.
                if kind.is_stored() && Path::new(name).file_name().is_none_or(|file| file != name) {
                    return None;
                }
                self.facts.push(Fact { kind, name: name.into(), hash: hash.into() });
            }
            _ => return None,
        }
        Some(())
    }

    /// The lines that tell the builds of one module apart.
    pub fn variant(&self) -> String {
        let settings = self.settings.iter().map(|setting| format!("setting {setting}\n"));
        let switches =
            [("feature", &self.features), ("cfg", &self.cfgs)].into_iter().flat_map(|(word, list)| {
                list.iter().map(move |(name, is_on)| format!("{word} {} {name}\n", state(*is_on)))
            });
        settings.chain(switches).collect()
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{MAGIC} {VERSION}\nsource {}\n{}", self.source, self.variant())?;
        for Fact { kind, name, hash } in &self.facts {
            writeln!(f, "{} {hash} {name}", KINDS[*kind as usize].1)?;
        }
        self.omitted.iter().try_for_each(|why| writeln!(f, "omitted {why}"))?;
        writeln!(f, "end")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "warpsmith-prebuilt 2\nsource a b.cu\nsetting -DX=1 2\nfeature on fast\ncfg off unix\ninput 12 a b.cu\n\
        image 34 sm_80.ptx\nomitted it needs more\nend\n";

    #[test]
    fn an_index_reads_the_same_as_windows_saves_it() {
        for text in [TEXT.into(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
            assert_eq!(Index::parse(&text).unwrap().to_string(), TEXT);
        }
    }

    #[test]
    fn a_damaged_or_newer_index_is_refused() {
        for (from, to, cause) in [
            ("prebuilt 2", "prebuilt 3", "does not start with"),
            ("off unix", "off unix)] fn evil() {} #[cfg(x", "is damaged"),
            ("end\n", "", "cut short"),
            ("input", "<<<<<<< HEAD\ninput", "`<<<<<<< HEAD` is damaged"),
            ("sm_80.ptx", "../build.rs", "is damaged"),
        ] {
            assert!(Index::parse(&TEXT.replace(from, to)).unwrap_err().contains(cause), "{cause}");
        }
    }
}
