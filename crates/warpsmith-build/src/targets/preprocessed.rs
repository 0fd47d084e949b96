//! Learns what a C preprocessor read from the line markers in its output, which costs no second run.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use warpsmith_image::limits;

use crate::names;

/// The files of one translation unit.
#[derive(Debug, Default)]
pub struct Included {
    /// Those that it read.
    pub files: Vec<PathBuf>,
    /// Those that it would have read instead, or as well, if they existed.
    pub absent: Vec<PathBuf>,
    /// The text of those that are neither the system's nor the toolkit's.
    pub own_text: String,
}

/// `folders` are searched for headers, in that order, before the `toolkit` and the system.
pub fn included(mut output: impl BufRead, folders: &[PathBuf], toolkit: &Path) -> io::Result<Included> {
    let (mut search, mut line) = (Search { folders, ..Search::default() }, Vec::new());
    // The open files, with whether each is the user's.
    let (mut open, mut own) = (Vec::<(PathBuf, bool)>::new(), Vec::new());
    while output.read_until(b'\n', &mut line)? > 0 {
        match marker(&line) {
            Some((_, [b' ', b'2', ..])) => drop(open.pop()),
            Some((name, flags)) if flags.starts_with(b" 1") || open.is_empty() => {
                let path = unescape(name);
                let is_listed = || folders.iter().any(|folder| is_below(&path, folder));
                let is_own = (!flags.contains(&b'3') || is_listed()) && !is_below(&path, toolkit);
                // Names such as `<command-line>` are no files.
                if let Some((parent, true)) = open.last().filter(|_| !name.starts_with(b"<")) {
                    search.shadows(parent, &path);
                }
                if search.note(&path, false) && is_own {
                    own.push(path.clone());
                }
                open.push((path, is_own));
            }
            _ => {}
        }
        line.clear();
    }
    for file in own {
        let text = String::from_utf8_lossy(&limits::read(&file)?).into_owned();
        for name in text.split("__has_include").skip(1).filter_map(|rest| rest.split(['"', '<', '>']).nth(1))
        {
            search.places(&file).for_each(|folder| _ = search.note(&folder.join(name), true));
        }
        // A header that was read before leaves no marker when its guard keeps it out.
        for name in text.lines().filter_map(included_name) {
            for path in search.places(&file).map(|folder| folder.join(name)).take_while(|path| !path.exists())
            {
                search.note(&path, true);
            }
        }
        search.found.own_text += &text;
    }
    Ok(search.found)
}

fn included_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    rest.split(['"', '<', '>']).nth(1)
}

fn is_below(path: &Path, folder: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(folder.as_os_str().as_encoded_bytes())
}

#[derive(Default)]
struct Search<'a> {
    folders: &'a [PathBuf],
    seen: HashSet<OsString>,
    found: Included,
}

impl Search<'_> {
    /// Where an `#include` in `parent` looks first.
    fn places(&self, parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
        let beside = parent.parent().map(PathBuf::from);
        Vec::from_iter(beside.into_iter().chain(self.folders.iter().cloned())).into_iter()
    }

    /// Notes the places where a header of the same name as `found` would have been taken instead.
    fn shadows(&mut self, parent: &Path, found: &Path) {
        let places: Vec<_> = self.places(parent).collect();
        let found = names::tidy(found);
        let below =
            |place: &PathBuf| found.strip_prefix(names::tidy(place)).ok().filter(|name| name.is_relative());
        let mut names: Vec<_> =
            (places.iter().enumerate()).filter_map(|(at, p)| Some((at, below(p)?))).collect();
        // The system's own folders are unknown here, but they are called `include`.
        let root = found.ancestors().find(|folder| folder.ends_with("include"));
        let guesses = [root.and_then(|root| found.strip_prefix(root).ok()), found.file_name().map(Path::new)];
        if names.is_empty() {
            names.extend(guesses.into_iter().flatten().map(|name| (places.len(), name)));
        }
        for (at, name) in names {
            for path in places[..at].iter().map(|place| place.join(name)).filter(|path| !path.exists()) {
                self.note(&path, true);
            }
        }
    }

    /// Whether this is a file that was not known yet.
    fn note(&mut self, path: &Path, may_be_absent: bool) -> bool {
        if !self.seen.insert(path.into()) {
            return false;
        }
        let is_file = path.is_file();
        if is_file {
            self.found.files.push(names::tidy(path));
        } else if may_be_absent && !path.exists() {
            self.found.absent.push(names::tidy(path));
        }
        is_file
    }
}

/// Splits `# 12 "name" 1 3` into the name and the flags.
fn marker(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = match line {
        [b'#', b' ', b'0'..=b'9', rest @ ..] => rest,
        // Microsoft's preprocessor gives no flags, so each of its markers counts as entering a file.
        [b'#', b'l', b'i', b'n', b'e', b' ', rest @ ..] => return Some((quoted(rest)?.0, b" 1")),
        _ => return None,
    };
    quoted(rest)
}

fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (start, end) = (text.iter().position(|b| *b == b'"')?, text.iter().rposition(|b| *b == b'"')?);
    Some((text.get(start + 1..end)?, &text[end + 1..]))
}

fn unescape(mut name: &[u8]) -> PathBuf {
    let mut bytes = Vec::with_capacity(name.len());
    loop {
        let byte;
        (byte, name) = match name {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => break,
        };
        bytes.push(byte);
    }
    #[cfg(unix)]
    return <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_found_with_the_places_that_would_shadow_them() {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name);
        for (name, text) in
            [("k/a.cu", "#if __has_include(<opt.h>)"), ("two/s/é \"h", ""), ("cuda/include/c.h", "x")]
        {
            std::fs::create_dir_all(path(name).parent().unwrap()).unwrap();
            std::fs::write(path(name), text).unwrap();
        }
        let output = "# 0 \"@/k/a.cu\"\n# 0 \"<built-in>\"\n# 1 \"@/two/s/\\303\\251 \\\"h\" 1\nint x;\n# 2 \"@/k/a.cu\" 2\n\
            # 1 \"@/cuda/include/c.h\" 1\n# 7 \"named by #line\"\n";
        let output = output.replace('@', root.path().to_str().unwrap());
        let found = included(output.as_bytes(), &[path("one"), path("two")], &path("cuda")).unwrap();
        assert_eq!(found.files, ["k/a.cu", "two/s/é \"h", "cuda/include/c.h"].map(path));
        let absent =
            ["k/s/é \"h", "one/s/é \"h", "k/c.h", "one/c.h", "two/c.h", "k/opt.h", "one/opt.h", "two/opt.h"];
        assert_eq!(found.absent, absent.map(path));
        assert_eq!(found.own_text, "#if __has_include(<opt.h>)");
    }
}
