//! Finds the C++ compiler for Cargo's target.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{cargo, process};

/// A GCC or Clang that runs, and builds for the target.
pub struct Compiler {
    pub program: PathBuf,
    /// The further words of the variable that names it.
    arguments: Vec<String>,
    pub is_clang: bool,
    /// Text that changes whenever the compiler does.
    pub identity: String,
}

/// The architectures whose fibers the CPU driver can switch and whose pointers are as wide as a GPU's. Each comes
/// with the macro that a compiler for it defines.
const ARCHS: [(&str, &str); 4] = [
    ("x86_64", "__x86_64__"),
    ("aarch64", "__aarch64__"),
    ("riscv64", "__riscv"),
    ("loongarch64", "__loongarch64"),
];

/// What Cargo builds for.
pub struct Platform {
    triple: String,
    is_cross: bool,
    arch_macro: &'static str,
}

impl Platform {
    /// The error says why no compiler would help.
    pub fn of_target() -> Result<Self, String> {
        let get = |name| cargo::unwatched_env(name).unwrap_or_default().to_string_lossy().into_owned();
        let (triple, arch) = (get("TARGET"), get("CARGO_CFG_TARGET_ARCH"));
        let is_supported =
            get("CARGO_CFG_TARGET_OS") == "linux" && get("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
        let Some((_, arch_macro)) = ARCHS.into_iter().find(|(name, _)| *name == arch && is_supported) else {
            let archs = ARCHS.map(|(name, _)| name).join(", ");
            return Err(format!(
                "CUDA C++ runs on the CPU only under 64-bit Linux ({archs}), and not on {triple}"
            ));
        };
        if get("CARGO_CFG_TARGET_FEATURE").split(',').any(|feature| feature == "crt-static") {
            return Err(
                "a statically linked program cannot load it. Build with `-C target-feature=-crt-static`"
                    .into(),
            );
        }
        Ok(Self { is_cross: triple != get("HOST"), triple, arch_macro })
    }

    /// This machine itself, outside a build. `None` if no compiler would help.
    pub fn of_host(triple: &str) -> Option<Self> {
        let (_, arch_macro) = ARCHS.into_iter().find(|(name, _)| *name == std::env::consts::ARCH)?;
        cfg!(target_os = "linux").then(|| Self { triple: triple.into(), is_cross: false, arch_macro })
    }

    /// The variables that name a compiler, the most specific first.
    fn variables(&self) -> [String; 4] {
        let kind = if self.is_cross { "TARGET" } else { "HOST" };
        let triple = &self.triple;
        [
            format!("CXX_{triple}"),
            format!("CXX_{}", triple.replace(['-', '.'], "_")),
            format!("{kind}_CXX"),
            "CXX".into(),
        ]
    }

    fn usual_names(&self) -> Vec<String> {
        if !self.is_cross {
            return ["c++", "g++", "clang++"].map(String::from).into();
        }
        vec![format!("{}-g++", self.cxx_triple().replace("-unknown-", "-")), "clang++".into()]
    }

    /// C++ compilers name no extensions of RISC-V there.
    fn cxx_triple(&self) -> String {
        self.triple.replace("riscv64gc", "riscv64")
    }
}

impl Compiler {
    /// The one that a variable names, else the first of the usual names that works.
    ///
    /// Without one, Cargo watches the places tried, so that a later installation is noticed.
    pub fn find(platform: &Platform) -> Result<Self, String> {
        Self::search(platform).inspect_err(|_| {
            let path = cargo::env("PATH").unwrap_or_default();
            let folders =
                std::env::split_paths(&path).filter(|folder| folder.is_absolute() && folder.is_dir());
            folders.for_each(|folder| cargo::watch(&folder));
        })
    }

    fn search(platform: &Platform) -> Result<Self, String> {
        let variables = platform.variables();
        if let Some((name, value)) = variables.iter().find_map(|name| Some((name, cargo::env(name)?))) {
            let text = value.to_string_lossy();
            // It is a path, which may hold spaces, or a command such as `ccache g++`.
            let words: Vec<_> =
                if Path::new(&value).is_file() { vec![&*text] } else { text.split_whitespace().collect() };
            return Self::probe(&words, platform).map_err(|why| {
                format!("{name} is `{text}`, but {why}. Set it to a g++ or clang++, or unset it")
            });
        }
        let mut reasons = Vec::new();
        for name in platform.usual_names() {
            match Self::probe(&[&name], platform) {
                Ok(compiler) => return Ok(compiler),
                Err(why) => reasons.push(why),
            }
        }
        let variable = &variables[if platform.is_cross { 1 } else { 3 }];
        Err(format!(
            "there is no C++ compiler: {}. Install g++ or clang++, or set {variable}",
            reasons.join(", ")
        ))
    }

    fn probe(words: &[&str], platform: &Platform) -> Result<Self, String> {
        let (name, arguments) = words.split_first().ok_or("that names no program")?;
        let program = process::locate(name.as_ref()).ok_or_else(|| format!("{name} is not found"))?;
        let arguments = arguments.iter().map(|word| word.to_string()).collect();
        let mut compiler = Self { program, arguments, is_clang: false, identity: String::new() };

        let mut macros = compiler.macros()?;
        compiler.is_clang = macros.contains("#define __clang__ ");
        if compiler.is_clang && platform.is_cross && !words.iter().any(|word| word.contains("-target")) {
            compiler.arguments.push(format!("--target={}", platform.cxx_triple()));
            macros = compiler.macros()?;
        }
        let needed = ["__GNUC__", "__linux__", "__LP64__", platform.arch_macro];
        if !needed.iter().all(|name| macros.contains(&format!("#define {name} "))) {
            return Err(format!("{name} is no GCC or Clang for {}", platform.triple));
        }
        compiler.identity =
            format!("{} {:?} {macros}", process::stamp(&compiler.program), compiler.arguments);
        Ok(compiler)
    }

    /// The predefined macros, which tell the version and the target.
    fn macros(&self) -> Result<String, String> {
        let printed = process::run(self.command().args(["-std=gnu++17", "-E", "-dM", "-x", "c++", "-"]), "");
        let first_line = |why: String| why.lines().next().unwrap_or_default().to_owned();
        let printed =
            printed.map_err(|why| format!("{} fails ({})", self.program.display(), first_line(why)))?;
        let mut lines: Vec<_> = printed.stdout.lines().collect();
        lines.sort_unstable();
        Ok(lines.join("\n"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Its messages are parsed.
        command.args(&self.arguments).env("LC_ALL", "C");
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cross_build_looks_for_the_compiler_of_its_target() {
        let platform =
            Platform { triple: "riscv64gc-unknown-linux-gnu".into(), is_cross: true, arch_macro: "" };
        assert_eq!(
            platform.variables(),
            ["CXX_riscv64gc-unknown-linux-gnu", "CXX_riscv64gc_unknown_linux_gnu", "TARGET_CXX", "CXX"]
        );
        assert_eq!(platform.usual_names(), ["riscv64-linux-gnu-g++", "clang++"]);
        assert_eq!(Platform { is_cross: false, ..platform }.variables()[2], "HOST_CXX");
    }
}
