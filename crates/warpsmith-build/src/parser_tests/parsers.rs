//! Every parser, as a function of bytes, with inputs that it understands.
//!
//! Each function also uses what it has read as the build does, and checks that writing and reading agree.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use warpsmith::GpuBackend;
use warpsmith_device::__private::{PrintLog, fill_in, finish_text};
use warpsmith_image::hsaco::CodeObject;
use warpsmith_image::{
    Arch, ArchRequest, CudaVersion, Signature, Sm, cubin, grid, metal, opencl as spirv, parse_archs, ptx,
};

use crate::artifact::Artifact;
use crate::cache::{self, Cache, Inputs, Key};
use crate::interface::{self, Interface};
use crate::prebuilt::{self, index::Index};
use crate::record::Record;
use crate::targets::c::naming;
use crate::targets::nvidia::listing;
use crate::targets::{apple, c, clang, cpu, hip, nvidia, opencl, preprocessed, rust};
use crate::units::Unit;
use crate::{NvidiaTarget, bindings};

pub struct Parser {
    pub name: &'static str,
    /// Says whether it made sense of the input.
    pub run: fn(&[u8]) -> bool,
    /// Each lists the files in `tests/builds/seeds` that are the parts of one input.
    seeds: &'static [&'static [&'static str]],
}

/// Stands between the parts of an input that is several files.
pub const SEPARATOR: &[u8] = b"\n=====\n";

impl Parser {
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/builds/seeds");
        let read = |name: &&str| fs::read(folder.join(name)).expect(name);
        self.seeds.iter().map(|parts| Vec::from_iter(parts.iter().map(read)).join(SEPARATOR)).collect()
    }
}

pub fn named(name: &str) -> &'static Parser {
    PARSERS.iter().find(|parser| parser.name == name).expect(name)
}

macro_rules! parsers {
    ($($run:ident $([$($part:literal),+])+;)*) => {
        pub const PARSERS: &[Parser] =
            &[$(Parser { name: stringify!($run), run: $run, seeds: &[$(&[$($part),+]),+] }),*];
    };
}

parsers! {
    architectures ["architectures.txt"];
    settings ["size.txt"] ["checker.txt"] ["banner.txt"];
    flags ["flags.txt"];
    ptx ["types.ptx"];
    ptx_rewriter ["instructions.ptx"];
    cubin ["types.cubin"];
    hsaco ["types.hsaco"];
    spirv ["types.spv"];
    metallib ["two.metallib"];
    signatures ["signatures.txt"];
    module_file ["types.ptx"] ["types.cubin"] ["types.hsaco"] ["types.ptx", "signatures.txt"];
    description ["description.txt"];
    nvcc_listing ["types.ptx", "types.gpu", "types.stub.c"];
    cpp_names ["names.txt"];
    hip_listing ["types.hsaco", "types.hip.ll"];
    opencl_listing ["types.cl.ll"];
    opencl_source ["types.cl"];
    metal_listing ["types.metal.ll"];
    preprocessed ["cuda.ii"];
    cuda_rewriter ["cuda.ii"];
    compiler_messages ["messages.txt"];
    dependency_files ["rustc.d"];
    manifest ["manifest.toml"];
    cache_inputs ["inputs.txt"];
    cache_entry ["inputs.txt"];
    prebuilt_index ["index.txt"];
    program_record ["record.txt"];
    panics_and_prints ["prints.bin"];
}

fn text(input: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(input)
}

fn split(input: &[u8]) -> (&[u8], Option<&[u8]>) {
    match input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
        Some(at) => (&input[..at], Some(&input[at + SEPARATOR.len()..])),
        None => (input, None),
    }
}

/// Gives `work` an empty folder.
fn in_folder<T>(work: impl FnOnce(&Path) -> T) -> T {
    work(tempfile::tempdir().unwrap().path())
}

/// For parsers that open the files which their input names. The only path left is `@`, which stands for `folder`.
fn confined(input: &[u8], folder: &Path) -> String {
    let without_slashes = text(input).replace('/', "_").replace("57", "58").replace("47", "48");
    without_slashes.replace('@', &format!("{}/", folder.display()))
}

/// What has been written once reads back as the same. A carriage return counts as part of a line's end.
fn assert_is_stable(written: &str, rewrite: impl Fn(&str) -> String) {
    assert!(written.contains('\r') || rewrite(written) == written, "{written}");
}

fn architectures(input: &[u8]) -> bool {
    let Ok(requests) = parse_archs(&text(input), "a test") else { return false };
    for request in requests {
        let ArchRequest::One(arch, _) = request else { continue };
        let again = parse_archs(&arch.to_string(), "a test").unwrap();
        assert!(matches!(again[..], [ArchRequest::One(same, _)] if same == arch));
    }
    true
}

fn settings(input: &[u8]) -> bool {
    let text = text(input);
    let checker = GpuBackend::open(&format!("check:{text}"), &[]);
    cache::limit::parse(&text).is_ok()
        | checker.is_ok()
        | clang::major_version(&text).is_some()
        | CudaVersion::parse(&text).is_some()
}

fn flags(input: &[u8]) -> bool {
    let flags = Vec::from_iter(text(input).lines().map(String::from));
    opencl::flags::Flags::new(&flags).prologue();
    !c::options::include_folders(&flags).is_empty() & cpu::flags::Flags::from_nvcc(&flags).is_ok()
}

fn ptx(input: &[u8]) -> bool {
    let text = text(input);
    ptx::has_lines(&text);
    cpu::in_step::find(&text.replace("st.", "st.volatile.").replace("ld.", "ld.volatile."));
    grid::users(format!("%envreg1\n{text}").as_bytes());
    let Ok(outline) = ptx::Outline::parse(&text) else { return false };
    outline.version.oldest_driver();
    let kernels = String::from_iter(outline.entries.iter().map(|entry| entry.signature().to_string()));
    assert_eq!(Signature::parse_list(&kernels).unwrap().len(), outline.entries.len());
    true
}

fn ptx_rewriter(input: &[u8]) -> bool {
    super::ptxas_faults::unknown_registers(&text(input));
    super::ptxas_faults::avoid(&text(input)).len() > input.len() + 1
}

fn cubin(input: &[u8]) -> bool {
    grid::users(input);
    cubin::entries(input).is_some()
}

fn hsaco(input: &[u8]) -> bool {
    let Some(code) = CodeObject::parse(input) else { return false };
    for kernel in &code.kernels {
        kernel.takes(&kernel.signature());
    }
    code.variables.first().map(|variable| code.bytes_at(variable.address, variable.size));
    true
}

fn spirv(input: &[u8]) -> bool {
    spirv::options(&text(input));
    opencl::spirv::validate(input).is_ok() | spirv::spirv_kernels(input).is_some()
}

fn metallib(input: &[u8]) -> bool {
    metal::functions(input).is_some()
}

fn signatures(input: &[u8]) -> bool {
    let rewrite = |text: &str| {
        let list = Signature::parse_list(text).ok()?;
        // The drivers add the sizes up.
        list.iter().flat_map(Signature::slots).fold(0usize, |end, s| end.next_multiple_of(s.align) + s.size);
        Some(String::from_iter(list.iter().map(Signature::to_string)))
    };
    rewrite(&text(input)).inspect(|once| assert_is_stable(once, |text| rewrite(text).unwrap())).is_some()
}

/// An image alone, or signatures beside PTX. The CPU reads both, and then loads neither.
fn module_file(input: &[u8]) -> bool {
    static CPU: LazyLock<GpuBackend> = LazyLock::new(|| GpuBackend::open("cpu", &[]).unwrap());
    in_folder(|folder| {
        let (path, (mut image, signatures)) = (folder.join("image"), split(input));
        if let Some(signatures) = signatures {
            image = b".version 7.0\n.target sm_70\n";
            fs::write(folder.join("image.txt"), signatures).unwrap();
        }
        fs::write(&path, image).unwrap();
        // SAFETY: the CPU loads only a library that has its signatures beside it.
        unsafe { CPU.load_file(&path) }.unwrap_err().to_string().contains("it is GPU code")
    })
}

fn description(input: &[u8]) -> bool {
    let read = |text: &str| Artifact::from_description(text, Vec::new());
    let Ok(artifact) = read(&text(input)) else { return false };
    assert_is_stable(&artifact.description(), |text| read(text).unwrap().description());
    write_launchers(&artifact.interface)
}

/// All that the build does with a file's interface, which passes through the cache as text.
fn write_launchers(interface: &Interface) -> bool {
    let Ok(stored) = Interface::parse(&interface.to_string()) else { return false };
    let _ = cpu::table::write(&stored);
    let Ok(merged) = interface::merge([(Arch::Sm(Sm::FLOOR), &stored); 2].into_iter()) else { return false };
    let Ok(whole) = interface::across(&[(Path::new("k.cu"), &merged); 2]) else { return false };
    let (name, path, target) = ("k".into(), "k.cu".into(), &NvidiaTarget::new());
    let unit = Unit {
        name,
        path,
        target,
        flags: Vec::new(),
        min_arch: None,
        language: crate::language::Language::CudaCpp,
        surroundings: None,
    };
    bindings::launchers::write(&[(0, vec![&unit], &whole)], &mut String::new());
    !whole.types.is_empty()
}

fn nvcc_listing(input: &[u8]) -> bool {
    let (code, rest) = split(input);
    let (listing, stub) = split(rest.unwrap_or_default());
    let [code, listing, stub] = [code, listing, stub.unwrap_or_default()].map(text);
    let Ok(ptx::Outline { entries, .. }) = ptx::Outline::parse(&code) else { return false };
    let kept =
        listing::Kept { entries: &entries, listing: &listing, stub: &stub, doubts: Default::default() };
    write_launchers(&listing::read(&kept).0)
}

fn cpp_names(input: &[u8]) -> bool {
    let is_valid = |path: String| path.split("::").all(|name| crate::names::identifier(name) == name);
    assert!(
        text(input).lines().all(|l| is_valid(naming::of_expression(l)) && is_valid(naming::of_symbol(l)))
    );
    true
}

fn hip_listing(input: &[u8]) -> bool {
    let (code, module) = split(input);
    let Some(code) = CodeObject::parse(code) else { return false };
    hip::kernels::read(&code, &text(module.unwrap_or_default()))
        .is_ok_and(|(interface, _)| write_launchers(&interface))
}

fn opencl_listing(input: &[u8]) -> bool {
    opencl::spirv::mistranslated(&text(input));
    opencl::kernels::read(&text(input), true).is_ok_and(|reading| write_launchers(&reading.interface))
}

fn opencl_source(input: &[u8]) -> bool {
    in_folder(|folder| {
        let (file, flags) = (folder.join("k.cl"), opencl::flags::Flags::new(&[]));
        fs::write(&file, confined(input, folder)).unwrap();
        let text = opencl::self_contained::text(&file, &flags, &opencl::self_contained::tests::Absent);
        text.map(|(text, _)| opencl::questions::Macros::of(&text).questions().len()).is_ok()
    })
}

fn metal_listing(input: &[u8]) -> bool {
    apple::kernels::read(&text(input)).is_ok_and(|(interface, _)| write_launchers(&interface))
}

/// The input is both the preprocessor's output and the source that it names.
fn preprocessed(input: &[u8]) -> bool {
    in_folder(|folder| {
        let text = confined(input, folder);
        fs::write(folder.join("k.cu"), &text).unwrap();
        let included = preprocessed::included(text.as_bytes(), &[folder.into()], &folder.join("toolkit"));
        included.is_ok_and(|included| !included.absent.is_empty())
    })
}

fn cuda_rewriter(input: &[u8]) -> bool {
    let text = cpu::library::without_folder(input, Path::new("include"));
    let Ok(rewritten) = cpu::rewrite::rewrite(&text) else { return false };
    let lines = |text: &[u8]| text.iter().filter(|byte| **byte == b'\n').count();
    assert_eq!(lines(&rewritten.text), lines(input) + rewritten.inline_ptx.len());
    let outline = cpu::outline::Outline::of(&rewritten.text);
    cpu::refusal::for_another_result(&outline, None, &[]);
    let messages = "warpsmith-token:9:1: warning: from 'float' to 'int'\nwarpsmith-token:20:1: error: no";
    let draft = cpu::trial::Draft::settle(&rewritten.text, &outline, |_| Ok::<_, ()>(messages.into()));
    draft.unwrap().text() != input
}

fn compiler_messages(input: &[u8]) -> bool {
    let text = text(input);
    rust::host_fails_too(&rust::diagnostics::explain(&text));
    rust::settings::named_platform_cfgs(&text);
    !rust::settings::unset_cfgs(&text).is_empty()
        & cpu::refusal::reason(&text, None).is_some()
        & !cpu::library::headers_read(&text).is_empty()
        & nvidia::nvcc::blamed_line(&text, &text).is_some()
}

fn dependency_files(input: &[u8]) -> bool {
    let text = text(input);
    !rust::dep_info::of_rustc(&text).files.is_empty()
        & !rust::dep_info::of_cargo(&text).is_empty()
        & (rust::dep_info::variables(&text).count() > 0)
}

fn manifest(input: &[u8]) -> bool {
    let text = text(input);
    prebuilt::named_features(&text);
    let Ok(value) = rust::manifest::Value::parse(&text) else { return false };
    // This is how a device dependency reaches its own manifest. TOML's reader limits the nesting.
    if let Ok(again) = rust::manifest::Value::parse(&format!("all = {value}")) {
        assert_eq!(again.get(&["all"]), Some(&value));
    }
    true
}

fn cache_inputs(input: &[u8]) -> bool {
    let Some(inputs) = Inputs::from_text(&text(input)) else { return false };
    inputs.to_text().inspect(|text| assert_eq!(Inputs::from_text(text), Some(inputs.clone()))).is_some()
}

/// Writes over one file of a cache, which must still give the right result.
fn cache_entry(input: &[u8]) -> bool {
    fn files(path: PathBuf) -> Vec<PathBuf> {
        let Ok(items) = path.read_dir() else { return vec![path] };
        items.flat_map(|item| files(item.unwrap().path())).collect()
    }
    in_folder(|folder| {
        let cache = Cache::at(folder, 1 << 20).unwrap();
        let get = || {
            let entry = cache.get_or_create(&Key::new("job"), |folder| {
                fs::write(folder.join("output"), "right").unwrap();
                Ok(Some(Inputs::default()))
            });
            assert_eq!(fs::read(entry.unwrap().folder.join("output")).unwrap(), b"right");
            cache.trim_if_grown().unwrap();
        };
        get();
        let mut all = files(folder.into());
        all.sort();
        fs::write(&all[input.len() % all.len()], confined(input, folder)).unwrap();
        get();
        true
    })
}

fn prebuilt_index(input: &[u8]) -> bool {
    let Ok(index) = Index::parse(&text(input)) else { return false };
    assert_is_stable(&index.to_string(), |text| Index::parse(text).unwrap().to_string());
    true
}

/// A change to a record would seldom keep its stated length, so it is also read with its real one.
fn program_record(input: &[u8]) -> bool {
    let body = input.splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default();
    Record::read(input);
    let Some(Ok(record)) = Record::read(&[format!("1 {}\n", body.len()).as_bytes(), body].concat()) else {
        return false;
    };
    for image in &record.images {
        let _ = (image.start(), image.at_start_of(body));
        assert!(image.kernels.iter().all(|place| *place < record.signatures.len()));
    }
    true
}

fn panics_and_prints(input: &[u8]) -> bool {
    static LOG: LazyLock<Mutex<Box<PrintLog>>> =
        // SAFETY: a log is numbers, and is empty when they are zero.
        LazyLock::new(|| Mutex::new(unsafe { Box::new_zeroed().assume_init() }));
    fill_in(&finish_text(&input[..input.len().min(4096)]), [0, 1, u64::MAX]);
    let (mut log, mut count) = (LOG.lock().unwrap_or_else(PoisonError::into_inner), 0);
    let input = &input[..input.len().min(PrintLog::CAPACITY)];
    log.entries[..input.len()].copy_from_slice(input);
    log.drain(|_, _| count += 1);
    assert_eq!(log.entries[..4], [0; 4], "the log still has news");
    log.entries[..input.len()].fill(0);
    count > 0
}
