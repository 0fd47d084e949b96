//! The `cfg`s and variables that a module gets, so that the GPU build reads it as the host's compile does.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::Command;

use super::{Rustc, diagnostics};
use crate::{cargo, process};

// These flags are Warpsmith's own, and rustc never sees them.
/// Starts a flag that sets a variable.
pub const VARIABLE: &str = "--env=";
/// Starts a flag that gives another name under which the package depends on Warpsmith.
pub const ALIAS: &str = "--warpsmith-as=";
/// Starts a flag that names the inline module which has the kernels.
pub const INLINE: &str = "--inline-module=";

/// What follows `start` in each flag that has it.
pub fn values<'a>(flags: &'a [String], start: &'a str) -> impl Iterator<Item = &'a str> {
    flags.iter().filter_map(move |flag| flag.strip_prefix(start))
}

/// Whether a `cfg`, with or without its value, describes the system that the program is for.
pub fn is_platform(cfg: &str) -> bool {
    ["unix", "windows"].contains(&cfg) || cfg.starts_with("target_")
}

/// Whether this is a name, or a name with a plain string as its value, so that it can stand in generated code.
pub fn is_well_formed(cfg: &str) -> bool {
    let (name, value) = cfg.split_once('=').unwrap_or((cfg, "\"\""));
    let text = value.strip_prefix('"').and_then(|value| value.strip_suffix('"'));
    !name.is_empty()
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && text.is_some_and(|text| !text.contains(['"', '\\', '\n', '\r']))
}

/// The flags that set the `cfg`s of the program's platform, beside those of the GPU itself. Outside a build script that
/// is this machine.
pub fn platform() -> Result<Vec<String>, String> {
    if cargo::out_dir().is_some() { Ok(platform_of_program()) } else { platform_of_machine() }
}

fn platform_of_program() -> Vec<String> {
    let mut flags = Vec::new();
    for variable in cargo::env_names() {
        let name = variable.strip_prefix("CARGO_CFG_").unwrap_or_default().to_lowercase();
        let values = cargo::unwatched_env(&variable).unwrap_or_default();
        match name.starts_with("target_") {
            true => flags
                .extend(values.to_string_lossy().split(',').map(|value| format!("--cfg={name}={value:?}"))),
            false => flags.extend(is_platform(&name).then(|| format!("--cfg={name}"))),
        }
    }
    flags.sort();
    flags
}

fn platform_of_machine() -> Result<Vec<String>, String> {
    let printed = process::run(Command::new(Rustc::find()?.path).arg("--print=cfg"), "")?.stdout;
    Ok(printed.lines().filter(|cfg| is_platform(cfg)).map(|cfg| format!("--cfg={cfg}")).collect())
}

/// The value that a module which is compiled with `flags` finds in a variable.
pub fn variable(flags: &[String], name: &str) -> Option<OsString> {
    let set = variables(flags).filter(|(own, _)| *own == name).last();
    set.map(|(_, value)| value.into()).or_else(|| cargo::unwatched_env(name))
}

/// Gives rustc the flags and the variables. It is to warn of each `cfg` that the module asks for and that is not set.
pub fn apply(flags: &[String], rustc: &mut Command) {
    rustc.args(["--check-cfg=cfg(warpsmith_gpu, test, docsrs)", "--force-warn=unexpected_cfgs"]);
    for cfg in values(flags, "--cfg=").filter(|cfg| !is_platform(cfg)) {
        rustc.arg(format!("--check-cfg={}", declaration(cfg)));
    }
    let is_own = |flag: &&String| [VARIABLE, ALIAS, INLINE].iter().any(|start| flag.starts_with(start));
    rustc.args(flags.iter().filter(|flag| !is_own(flag))).envs(variables(flags));
}

/// What `--check-cfg` takes to know a `cfg`.
pub fn declaration(cfg: &str) -> String {
    match cfg.split_once('=') {
        Some((name, value)) => format!("cfg({name}, values({value}))"),
        None => format!("cfg({cfg})"),
    }
}

/// Those `cfg`s, from what rustc printed.
pub fn unset_cfgs(printed: &str) -> Vec<String> {
    let cfg = |declaration: &String| {
        let declared = declaration.strip_prefix("cfg(")?.strip_suffix(')')?;
        Some(match declared.split_once(", values(") {
            Some((name, value)) => format!("{name}={}", value.strip_suffix(')')?),
            None => declared.into(),
        })
    };
    let declarations = diagnostics::undeclared_cfgs(printed);
    Vec::from_iter(BTreeSet::from_iter(declarations.iter().filter_map(cfg).filter(|cfg| is_well_formed(cfg))))
}

/// The platform's `cfg`s that a file may ask for: those that stand within the brackets after `cfg` and its kin.
pub fn named_platform_cfgs(source: &str) -> Vec<String> {
    let (mut found, mut rest, mut depth) = (Vec::new(), source, 0_usize);
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    while let Some(first) = rest.chars().next() {
        let (token, after) =
            rest.split_at(rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()).max(first.len_utf8()));
        rest = after;
        let next = after.trim_start().trim_start_matches('!').trim_start();
        match token {
            "(" | "{" | "[" if depth > 0 => depth += 1,
            ")" | "}" | "]" => depth = depth.saturating_sub(1),
            "cfg" | "cfg_attr" | "cfg_select" if depth == 0 && next.starts_with(['(', '{', '[']) => {
                (depth, rest) = (1, &next[1..]);
            }
            name if depth > 0 && is_platform(name) => {
                let value = next.strip_prefix('=').and_then(|value| value.trim_start().strip_prefix('"'));
                let value = value.and_then(|value| value.split_once('"'));
                let cfg = value.map_or(name.into(), |(text, _)| format!("{name}=\"{text}\""));
                found.extend(Some(cfg).filter(|cfg| is_well_formed(cfg)));
            }
            _ => {}
        }
    }
    found
}

fn variables(flags: &[String]) -> impl Iterator<Item = (&str, &str)> {
    values(flags, VARIABLE).filter_map(|setting| setting.split_once('='))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_cfg_names_the_platform() {
        let source = "#[cfg(all(unix, not(target_os = \"macos\"), feature = \"x\"))] fn é() { x.windows(2); }
            const A: bool = cfg! ( target_env=\"\" ); let target_arch = 1;";
        assert_eq!(super::named_platform_cfgs(source), ["unix", "target_os=\"macos\"", "target_env=\"\""]);
    }
}
