//! Compiles one file for one `__CUDA_ARCH__` to a shared library, through the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use warpsmith_image::{CudaVersion, Sm, Suffix, limits};

use super::compiler::Compiler;
use super::flags::Flags;
use super::rewrite::rewrite;
use super::{headers, refusal};
use crate::cache::{Cache, Inputs, Key};
use crate::error::IoContext;
use crate::{cargo, process};

/// All that a library is made from.
pub struct Job<'a> {
    pub compiler: &'a Compiler,
    pub source: &'a Path,
    pub flags: &'a Flags,
    pub arch: Sm,
    pub toolkit: CudaVersion,
    /// The list of its kernels and variables.
    pub table: &'a str,
    /// The GPU's code. It changes when a new header hides one that was read, which no list of inputs shows.
    pub gpu_code: &'a [u8],
}

/// What the compiler made of a file. The cache keeps both kinds.
pub enum Verdict {
    Built(Vec<u8>),
    Refused(String),
}

const LIBRARY: &str = "library";
const REFUSAL: &str = "refusal";

/// They add folders to the search for headers.
const VARIABLES: [&str; 2] = ["CPATH", "CPLUS_INCLUDE_PATH"];

/// Both steps need these, because some show in predefined macros.
const CODE: [&str; 13] = [
    "-O2",
    "-fPIC",
    "-fvisibility=hidden",
    "-ffunction-sections",
    "-fdata-sections",
    // Kernels wrap integers and pun types freely, and nvcc lets them.
    "-fwrapv",
    "-fno-strict-aliasing",
    // Results are then the same on every CPU.
    "-ffp-contract=off",
    "-fno-math-errno",
    // `entry.h` has the handlers.
    "-fsanitize=integer-divide-by-zero,return",
    "-fno-sanitize-recover=all",
    // nvcc has given its warnings, and it only warns of narrowing.
    "-w",
    "-Wno-narrowing",
];

/// GCC then skips the functions that no kernel reaches, and makes a library that can be unloaded.
const GCC_CODE: [&str; 4] =
    ["-fwhole-program", "-fno-gnu-unique", "-fpermissive", "-fstack-clash-protection"];

/// Host functions are dropped, and what is undefined after that is an error.
const LINK: [&str; 5] = ["-shared", "-s", "-Wl,--gc-sections", "-Wl,-z,defs", "-Wl,--as-needed"];

impl Job<'_> {
    /// The error is a failure that says nothing about the file.
    pub fn run(&self) -> Result<Verdict, String> {
        let key = Key::new("cpu library")
            .with_all([recipe(), &self.compiler.identity, self.table, &self.root()])
            .with_all(self.language().into_iter().chain(self.macros()))
            .with_file(self.source)
            .with(self.gpu_code);
        let entry = Cache::get()?.get_or_create(&key, |folder| self.fill(folder))?;

        entry.inputs.iter().flat_map(|inputs| &inputs.files).for_each(|file| cargo::watch_header(file));
        VARIABLES.into_iter().for_each(cargo::watch_env);
        match fs::read_to_string(entry.folder.join(REFUSAL)) {
            Ok(reason) => Ok(Verdict::Refused(reason)),
            Err(_) => {
                fs::read(entry.folder.join(LIBRARY)).map(Verdict::Built).cannot("read in", &entry.folder)
            }
        }
    }

    /// Leaves the library or the refusal in `folder`, and returns what was read, unless a header is missing.
    fn fill(&self, folder: &Path) -> Result<Option<Inputs>, String> {
        let work = folder.join("work");
        let (include, text) = (work.join("include"), work.join("file.ii"));
        headers::write(&include)?;

        let mut command = self.compiler.command();
        command.args(self.language()).arg("-I").arg(&include).args(self.macros());
        // `-H` names the headers that were read, also when one is missing.
        let outcome =
            process::run(command.args(["-E", "-H", "-x", "c++", "-", "-o"]).arg(&text), &self.root());
        let printed = outcome.as_ref().map_or_else(|printed| printed, |printed| &printed.stderr);
        let mut files = headers_read(printed);
        files.retain(|file| !file.starts_with(&include));

        let is_whole = outcome.is_ok();
        let reason = match outcome {
            Ok(_) => match rewrite(&without_folder(&limits::read(&text).cannot("read", &text)?, &include)) {
                Ok(file) => {
                    fs::write(&text, [&*file.text, self.table.as_bytes()].concat()).cannot("write", &text)?;
                    let printed = self.compile(&text, &folder.join(LIBRARY)).err();
                    printed
                        .map(|printed| refusal::reason(&printed, Some(&file)).ok_or(printed))
                        .transpose()?
                }
                Err(reason) => Some(reason),
            },
            Err(printed) => Some(refusal::reason(&printed, None).ok_or(printed)?),
        };
        if let Some(reason) = reason {
            fs::write(folder.join(REFUSAL), reason).cannot("write in", folder)?;
        }
        fs::remove_dir_all(&work).cannot("remove", &work)?;
        // A result that is not cached has no inputs for `run` to watch.
        files.iter().for_each(|file| cargo::watch_header(file));
        Ok(is_whole.then(|| Inputs {
            files,
            variables: VARIABLES.map(String::from).into(),
            ..Inputs::default()
        }))
    }

    /// Linking is a step of its own, so that it adds no sanitizer's library.
    fn compile(&self, text: &Path, library: &Path) -> Result<(), String> {
        let object = text.with_extension("o");
        let mut command = self.compiler.command();
        process::run(
            command.args(self.language()).args(["-pipe", "-c"]).arg(text).arg("-o").arg(&object),
            "",
        )?;
        process::run(self.compiler.command().args(LINK).arg(&object).arg("-o").arg(library), "").map(drop)
    }

    /// What the preprocessor reads.
    fn root(&self) -> String {
        let source = self.source.to_string_lossy();
        let files = self.flags.includes.iter().map(String::as_str).chain([&*source]);
        let includes = String::from_iter(files.map(|file| format!("#include \"{file}\"\n")));
        format!("#include <warpsmith/prelude.h>\n{includes}")
    }

    fn language(&self) -> Vec<String> {
        let own = if self.compiler.is_clang { &[][..] } else { &GCC_CODE };
        let standard = format!("-std=gnu++{}", self.flags.standard);
        CODE.iter().chain(own).map(|flag| flag.to_string()).chain([standard]).collect()
    }

    fn macros(&self) -> Vec<String> {
        let (Sm { major, minor, suffix }, CudaVersion(toolkit_major, toolkit_minor)) =
            (self.arch, self.toolkit);
        let own = [
            format!("-D__CUDA_ARCH__={major}{minor}0"),
            format!("-D__CUDA_ARCH_LIST__={major}{minor}0"),
            format!("-D__CUDACC_VER_MAJOR__={toolkit_major}"),
            format!("-D__CUDACC_VER_MINOR__={toolkit_minor}"),
            "-U_FORTIFY_SOURCE".into(),
        ];
        let special = [
            (Suffix::Family, format!("-D__CUDA_ARCH_FAMILY_SPECIFIC__={major}{minor}0")),
            (Suffix::Exact, format!("-D__CUDA_ARCH_SPECIFIC__={major}{minor}0")),
            (Suffix::Exact, format!("-D__CUDA_ARCH_FEAT_SM{major}{minor}_ALL")),
        ];
        let special = special.into_iter().filter(|(least, _)| suffix >= *least).map(|(_, flag)| flag);
        own.into_iter().chain(special).chain(self.flags.preprocessor.iter().cloned()).collect()
    }
}

/// Changes with our headers and with the steps that use them.
fn recipe() -> &'static str {
    static RECIPE: OnceLock<String> = OnceLock::new();
    let headers = || headers::all().into_iter().flat_map(<[String; 2]>::from);
    RECIPE.get_or_init(|| Key::of_own_code(&["targets/cpu/"]).with_all(headers()).hex())
}

/// Takes `folder` out of the line markers, so that neither the library nor an error names the cache.
pub fn without_folder(text: &[u8], folder: &Path) -> Vec<u8> {
    let (quoted, mut new) = (format!("\"{}/", folder.display()), Vec::with_capacity(text.len()));
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.starts_with(b"# ").then(|| str::from_utf8(line)) {
            Some(Ok(marker)) => new.extend_from_slice(marker.replacen(&quoted, "\"", 1).as_bytes()),
            _ => new.extend_from_slice(line),
        }
    }
    new
}

/// `-H` prints a dot for each level of nesting, then a path.
pub fn headers_read(printed: &str) -> Vec<PathBuf> {
    let paths =
        printed.lines().filter_map(|line| line.strip_prefix('.')?.trim_start_matches('.').strip_prefix(' '));
    let unique =
        std::collections::BTreeSet::from_iter(paths.map(|path| path.strip_prefix("./").unwrap_or(path)));
    unique.into_iter().map(PathBuf::from).collect()
}
