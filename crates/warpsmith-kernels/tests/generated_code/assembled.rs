//! Assembles a module's embedded PTX as the driver of a Hopper GPU would, and reads the result.

use std::path::PathBuf;
use std::process::Command;

use warpsmith::image::{Arch, Format};

/// One kernel's machine code, with what ptxas reports on it.
pub struct Kernel {
    /// Its name in the PTX, such as `softmax_f32_4` for `softmax<f32,4>`. All entries of a kernel have the same.
    pub name: String,
    pub registers: usize,
    /// The bytes of its stack frame, and of its spills.
    pub local_bytes: usize,
    pub sass: String,
}

impl Kernel {
    /// The number of instructions whose name starts with the first of `parts` and has the others, as in `LDG.128`.
    pub fn count(&self, parts: &str) -> usize {
        let wanted: Vec<_> = parts.split('.').collect();
        let is_wanted = |line: &&str| {
            let mut words = line.split("*/").nth(1).unwrap_or_default().split_whitespace();
            let name = words.find(|word| !word.starts_with('@')).unwrap_or_default().trim_end_matches(';');
            let found: Vec<_> = name.split('.').collect();
            found[0] == wanted[0] && wanted.iter().all(|part| found.contains(part))
        };
        self.sass.lines().filter(is_wanted).count()
    }
}

/// The kernels of `module`, such as `transpose::kernels`, and everything that ptxas printed.
///
/// Without `CUDA_HOME` there is no ptxas and this is `None`, unless the build is strict, as under `cargo xtask`.
pub fn assemble(module: &str) -> Option<(Vec<Kernel>, String)> {
    let Some(cuda) = std::env::var_os("CUDA_HOME").map(PathBuf::from) else {
        assert!(
            std::env::var("WARPSMITH_STRICT").as_deref() != Ok("1"),
            "these tests need ptxas: set CUDA_HOME"
        );
        eprintln!("{module} is not assembled, because CUDA_HOME is not set");
        return None;
    };
    let images = warpsmith_kernels::MODULES.iter().find(|own| own.name() == module).expect(module).images();
    let fitting = images.iter().filter_map(|image| match (image.arch(), image.format()) {
        (Arch::Sm(sm), Format::Ptx(_)) if (sm.major, sm.minor) <= (9, 0) => Some((sm, image)),
        _ => None,
    });
    let (sm, image) = fitting.max_by_key(|(sm, _)| *sm).expect("the build has PTX that Hopper runs");
    let arch = if sm.major == 9 { sm.to_string() } else { "sm_90".into() };

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ptx"), image.bytes()).unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let mut command = Command::new(cuda.join("bin").join(tool));
        let output = command.args(arguments).current_dir(&folder).output().expect(tool);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{text}");
        text
    };
    let report = run("ptxas", &["-v", "-arch", &arch, "in.ptx", "-o", "out.cubin"]);
    let listing = run("nvdisasm", &["--print-code", "out.cubin"]);

    let kernel = |section: &str| {
        let name = section.split('\'').next().unwrap().to_owned();
        let before = |words| section.split(words).next().unwrap().split_whitespace().last().unwrap();
        let number = |words| before(words).parse::<usize>().expect(section);
        let sass = listing.split(&format!("\n.text.{name}:")).nth(1).expect(&name);
        Kernel {
            registers: number(" registers"),
            local_bytes: number(" bytes stack frame") + number(" bytes spill stores"),
            sass: sass.split("\n.text.").next().unwrap().into(),
            name: name.split('$').next().unwrap().into(),
        }
    };
    let kernels: Vec<_> = report.split("Compiling entry function '").skip(1).map(kernel).collect();
    assert!(!kernels.is_empty(), "{report}");
    Some((kernels, report))
}
