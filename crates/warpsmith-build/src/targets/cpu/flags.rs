//! Picks from nvcc's flags those that mean something to a host compiler.

use crate::targets::nvidia::is_for_the_preprocessor;

/// What a file's flags ask of the preprocessor and the language.
#[derive(Debug, PartialEq, Eq)]
pub struct Flags {
    /// `-I`, `-D` and `-U`, in a host compiler's spelling.
    pub preprocessor: Vec<String>,
    /// The headers that come before the file.
    pub includes: Vec<String>,
    /// The year of the C++ standard. Our headers need 17.
    pub standard: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    SystemFolder,
    Define,
    Undefine,
    Include,
    Standard,
    OptionsFile,
    /// Its value is an option of another tool, and may look like one of the above.
    Foreign,
}

const OPTIONS: [(&str, &str, Kind); 11] = [
    ("-I", "--include-path", Kind::Folder),
    ("-isystem", "--system-include", Kind::SystemFolder),
    ("-D", "--define-macro", Kind::Define),
    ("-U", "--undefine-macro", Kind::Undefine),
    ("-include", "--pre-include", Kind::Include),
    ("-std", "--std", Kind::Standard),
    ("-optf", "--options-file", Kind::OptionsFile),
    ("-Xcompiler", "--compiler-options", Kind::Foreign),
    ("-Xptxas", "--ptxas-options", Kind::Foreign),
    ("-Xlinker", "--linker-options", Kind::Foreign),
    ("-Xnvlink", "--nvlink-options", Kind::Foreign),
];

impl Flags {
    pub fn from_nvcc(flags: &[String]) -> Result<Self, String> {
        let mut own = Self { preprocessor: Vec::new(), includes: Vec::new(), standard: 17 };
        let (mut flags, mut last) = (flags.iter().map(String::as_str), Vec::new());
        while let Some(flag) = flags.next() {
            let Some((kind, value)) = option(flag) else { continue };
            let Some(value) = value.or_else(|| flags.next()) else { break };
            // The build keeps these from nvcc's splitting.
            for item in if is_for_the_preprocessor(flag) { vec![value.into()] } else { items(value) } {
                match kind {
                    Kind::Folder => own.preprocessor.push(format!("-I{item}")),
                    Kind::SystemFolder => last.push(format!("-I{item}")),
                    Kind::Define => own.preprocessor.push(format!("-D{item}")),
                    Kind::Undefine => own.preprocessor.push(format!("-U{item}")),
                    Kind::Include => own.includes.push(item),
                    Kind::Standard => {
                        own.standard = item.trim_start_matches("c++").parse().unwrap_or(0).max(17)
                    }
                    // nvcc preprocesses device code with the host compiler, so these reach it.
                    Kind::Foreign if flag.contains("compiler") => {
                        let words = item.split_whitespace().filter(|word| is_for_the_preprocessor(word));
                        own.preprocessor.extend(words.map(String::from));
                    }
                    Kind::Foreign => {}
                    Kind::OptionsFile => {
                        return Err(format!(
                            "the CPU build does not read the options in {item}. Give each with `Build::flag`"
                        ));
                    }
                }
            }
        }
        own.preprocessor.append(&mut last);
        Ok(own)
    }
}

/// The kind of an option, and its value unless that is the next flag.
fn option(flag: &str) -> Option<(Kind, Option<&str>)> {
    OPTIONS.into_iter().find_map(|(short, long, kind)| {
        let rest = flag.strip_prefix(long).or_else(|| flag.strip_prefix(short))?;
        match rest.strip_prefix('=') {
            _ if rest.is_empty() => Some((kind, None)),
            Some(value) => Some((kind, Some(value))),
            None => (short.len() == 2 && !flag.starts_with("--")).then_some((kind, Some(rest))),
        }
    })
}

/// nvcc splits a value at each comma that has no backslash before it.
fn items(value: &str) -> Vec<String> {
    let hidden = value.replace("\\,", "\0");
    hidden.split(',').filter(|item| !item.is_empty()).map(|item| item.replace('\0', ",")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, String> {
        Flags::from_nvcc(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn every_spelling_is_understood() {
        let flags = parse(
            "-isystem sys -Ia -I b --include-path=c,d -DX=1 --define-macro Y=3\\,4 -U Z -DW=1,2 -include one.h \
             --pre-include=two.h --std c++20 -Xcompiler -fPIC,-DHOST",
        ).unwrap();
        let expected = ["-Ia", "-Ib", "-Ic", "-Id", "-DX=1", "-DY=3,4", "-UZ", "-DW=1,2", "-DHOST", "-Isys"];
        assert_eq!(flags.preprocessor, expected);
        assert_eq!((flags.includes, flags.standard), (vec!["one.h".into(), "two.h".into()], 20));
    }

    #[test]
    fn the_rest_is_dropped_and_old_standards_are_raised() {
        let flags =
            parse("--expt-relaxed-constexpr -O3 --use_fast_math -Xptxas -DNO -std=c++14 -lineinfo").unwrap();
        assert_eq!(flags, Flags { preprocessor: Vec::new(), includes: Vec::new(), standard: 17 });
    }

    #[test]
    fn options_that_may_hide_macros_are_refused() {
        assert!(parse("--options-file=more.txt").unwrap_err().contains("more.txt"));
    }
}
