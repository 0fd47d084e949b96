//! Compiles one module of the user's crate to bitcode.
//!
//! A module that uses other parts of its crate is compiled within an [excerpt](super::excerpt) of the crate. Any other
//! is compiled alone, inside a generated crate root.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::dependencies::Dependencies;
use super::excerpt::{self, Compiled, EXTERN_CRATES, Shared};
use super::libraries::{self, Libraries};
use super::toolchain::{FEATURES, MODULE_FLAGS, Toolchain, option};
use super::{dep_info, diagnostics, settings};
use crate::cache::{Cache, Entry};
use crate::error::IoContext;
use crate::names::{self, RustModule};
use crate::process;

const CRATE: &str = "warpsmith_kernels_root";
/// The file with rustc's errors in the items that were then left out.
const ERRORS: &str = "errors";

pub struct Bitcode {
    pub entry: Entry,
    /// What it must be linked with.
    pub library: PathBuf,
    /// How many segments of a kernel's path name the module.
    pub depth: usize,
}

impl Bitcode {
    pub fn file(&self) -> PathBuf {
        self.entry.folder.join(CRATE).with_extension("bc")
    }

    /// What rustc has said of an item that was left out, if `refusal` is that a kernel reaches such an item.
    pub fn errors_behind(&self, refusal: &str) -> Option<String> {
        fs::read_to_string(self.entry.folder.join(ERRORS)).ok().filter(|_| refusal.contains(excerpt::REFUSED))
    }
}

/// All that a module is compiled with.
pub struct Compile<'a> {
    pub toolchain: &'a Toolchain,
    pub libraries: &'a Libraries,
    pub dependencies: Option<&'a Dependencies>,
    pub source: &'a Path,
    pub flags: &'a [String],
}

impl Compile<'_> {
    pub fn run(&self, shared: Option<&Shared>) -> Result<Bitcode, String> {
        match (self.within(shared), shared) {
            // The excerpt adds only `impl`s that the module might use, and it can lack a file that a macro names.
            (Err(why), Some(Shared { is_named: false, .. })) => self.within(None).map_err(|_| why),
            (outcome, _) => outcome,
        }
    }

    fn within(&self, shared: Option<&Shared>) -> Result<Bitcode, String> {
        let &Self { toolchain, libraries, dependencies, flags, .. } = self;
        let source = names::tidy(self.source);
        let module = RustModule::of(&source);
        let root = if shared.is_some() { String::new() } else { crate_root(&source, &module)? };
        // Symbol names depend on the build of the libraries, so bitcode is not shared between builds of them.
        let library = dependencies.map_or_else(|| libraries.bitcode(), Dependencies::bitcode);
        let key = libraries::device_key(toolchain).with(library.as_os_str().as_encoded_bytes());
        let key = dependencies.iter().fold(key.with_entry(&libraries.device), |key, all| all.add_to_key(key));
        let key = match shared {
            Some(shared) => key.with(&shared.excerpt.digest),
            None => key.with(&root).with_file(&source),
        };
        let entry = Cache::get()?.get_or_create(&key.with_all(flags), |folder| {
            let (rustc, list) = (|| self.command(folder), folder.join(CRATE).with_extension("d"));
            // Paths in messages start at the package. For that a generated root comes from standard input.
            let compiled = match shared {
                Some(shared) => excerpt::Compile { rustc: &rustc, list, package: Path::new(""), label: "" }
                    .run(&shared.excerpt),
                None => process::run(rustc().arg("-"), &root).and_then(|printed| {
                    Ok(Compiled {
                        inputs: dep_info::read(&list)?,
                        warnings: printed.stderr,
                        errors: String::new(),
                    })
                }),
            };
            let Compiled { mut inputs, warnings, errors } =
                compiled.map_err(|printed| diagnostics::explain(&printed))?;
            if !errors.is_empty() {
                fs::write(folder.join(ERRORS), diagnostics::explain(&errors)).cannot("write in", folder)?;
            }
            for theirs in dependencies.iter().flat_map(|all| all.inputs()) {
                inputs.files.extend_from_slice(&theirs.files);
                inputs.variables.extend_from_slice(&theirs.variables);
            }
            inputs.unset_cfgs = settings::unset_cfgs(&warnings);
            Ok(Some(inputs))
        })?;
        let depth = shared.map_or(module.segments.len() + 2, |shared| shared.depth + 1);
        Ok(Bitcode { entry, library, depth })
    }

    fn command(&self, folder: &Path) -> Command {
        let mut rustc = self.libraries.command(self.toolchain, CRATE, folder);
        self.dependencies.iter().for_each(|dependencies| dependencies.add_to(&mut rustc));
        for name in settings::values(self.flags, settings::ALIAS) {
            rustc.arg("--extern").arg(option(&format!("{name}="), &self.libraries.metadata(), ""));
        }
        if !self.flags.iter().any(|flag| flag.starts_with("--edition")) {
            rustc.arg("--edition=2024");
        }
        settings::apply(self.flags, &mut rustc);
        rustc.args(MODULE_FLAGS).args([FEATURES, diagnostics::AS_JSON, "--emit=dep-info"]);
        rustc
    }
}

/// A root that reaches the file by the same `mod` items as the host's, so that both find the same submodules.
fn crate_root(source: &Path, module: &RustModule) -> Result<String, String> {
    let literal = |path: &Path| match path.to_str() {
        Some("") => Ok("\".\"".into()),
        Some(text) => Ok(format!("{text:?}")),
        None => Err(format!("the path {} is not UTF-8, which rustc needs. Rename it", path.display())),
    };
    let (last, parents) = module.segments.split_last().expect("a module has a name");
    let (folder, file) = match &module.root {
        Some(root) => (literal(root)?, String::new()),
        None => {
            let name = Path::new(source.file_name().unwrap_or_default());
            (literal(source.parent().unwrap_or(source))?, format!("#[path = {}] ", literal(name)?))
        }
    };
    let modules = parents
        .iter()
        .rfold(format!("{file}pub mod r#{last};"), |inner, name| format!("pub mod r#{name} {{ {inner} }}"));
    let alias = if module.segments[0] == "source" { "" } else { "pub use source::*;" };
    Ok(format!("#![no_std]\n{EXTERN_CRATES}\n#[path = {folder}]\npub mod source {{ {modules} }}\n{alias}\n"))
}
