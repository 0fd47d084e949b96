use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use warpsmith::image::Format;
use warpsmith::{Arg, ErrorKind, Kernel, Launch, ModuleFile, Queue, Result};

use super::*;
use crate::native::words::mix_words;

const SIGNATURES: &str = include_str!(concat!(env!("OUT_DIR"), "/native.words.txt"));

/// A file with the code of `mix_words` that `gpu` uses.
fn written(gpu: &GpuBackend, signatures: Option<&str>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("my kernels.bin");
    fs::write(&path, mix_words::load(gpu).unwrap().image().unwrap().bytes()).unwrap();
    signatures.inspect(|text| fs::write(path.with_added_extension("txt"), text).unwrap());
    (folder, path)
}

fn load(gpu: &GpuBackend, path: &PathBuf) -> Result<ModuleFile> {
    // SAFETY: the tests' own build made the code.
    unsafe { gpu.load_file(path) }
}

#[test]
fn a_files_kernel_runs_and_is_checked_and_outlives_the_file() -> Result<()> {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "kernels in C") {
        return Ok(());
    }
    let gpu = gpu();
    let (folder, path) = written(&gpu, Some(&format!("\u{feff}{}", SIGNATURES.replace('\n', "\r\n"))));
    let file = load(&gpu, &path)?;
    let mut names = Vec::from_iter(file.kernels());
    names.sort_unstable();
    assert_eq!(names, ["mix_words", "stage"]);
    assert_refused(file.kernel("mix"), ErrorKind::NotFound, &["`mix`", "my kernels.bin", "mix_words"]);
    let ([stream], kernel, recorder) = (streams(&gpu), file.kernel("mix_words")?, gpu.record());
    drop((file, folder));

    let (x, mut y, one) = (gpu.upload(&[2u32])?, gpu.zeros::<u32>(1)?, Launch::over(1));
    slowly(&stream, &mut y)?;
    // SAFETY: both have an element.
    unsafe {
        let wrong = [Arg::value(&1.0f32), Arg::buffer(&x), Arg::buffer_mut(&mut y), Arg::value(&1usize)];
        assert_refused(
            stream.launch(&kernel, one, &wrong),
            ErrorKind::InvalidArgument,
            &["`salt`", "`u32`", "`f32`"],
        );
        recorder.launch(
            &kernel,
            one,
            &[Arg::value(&1u32), Arg::buffer(&x), Arg::buffer_mut(&mut y), Arg::value(&1usize)],
        )?;
    }
    drop(kernel);
    stream.replay(&recorder.finish()?)?;
    assert_eq!(y.to_vec()?, [kernels::mixed(1, 2, slow(0))]);
    Ok(())
}

#[test]
fn without_signatures_a_gpu_checks_sizes_and_the_cpu_asks_for_them() -> Result<()> {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "kernels in C") {
        return Ok(());
    }
    let gpu = gpu();
    let (_folder, path) = written(&gpu, None);
    if !gpu.is_gpu() {
        assert_refused(load(&gpu, &path), ErrorKind::NoImage, &["my kernels.bin.txt"]);
        return Ok(());
    }
    let (kernel, one) = (load(&gpu, &path)?.kernel("mix_words")?, Launch::over(1));
    let (x, mut y) = (gpu.upload(&[2u32])?, gpu.zeros::<u32>(1)?);
    // SAFETY: both have an element.
    unsafe {
        let wrong = [Arg::value(&1u32), Arg::buffer(&x), Arg::buffer_mut(&mut y), Arg::value(&1u32)];
        assert_refused(
            gpu.launch(&kernel, one, &wrong),
            ErrorKind::InvalidArgument,
            &["`3`", "size 8", "size 4"],
        );
        gpu.launch(
            &kernel,
            one,
            &[Arg::value(&1u32), Arg::buffer(&x), Arg::buffer_mut(&mut y), Arg::value(&1usize)],
        )?;
    }
    assert_eq!(y.to_vec()?, [3]);
    Ok(())
}

#[test]
fn a_rust_kernels_file_runs_on_a_gpu_only() -> Result<()> {
    let (gpu, folder) = (gpu(), TempDir::new().unwrap());
    let (path, module) =
        (folder.path().join("k"), crate::MODULES.iter().find(|m| m.name() == "kernels").unwrap());
    fs::write(&path, kernels::mix::load(&gpu)?.image().unwrap_or(&module.images()[0]).bytes()).unwrap();
    fs::write(folder.path().join("k.txt"), include_str!(concat!(env!("OUT_DIR"), "/kernels.txt"))).unwrap();
    if !gpu.is_gpu() && !gpu.device().arch.has_shaders() {
        assert_refused(load(&gpu, &path), ErrorKind::NoImage, &["GPU code", "cpu_fallback"]);
        return Ok(());
    }
    let (file, mut y) = (load(&gpu, &path)?, gpu.zeros::<u32>(1)?);
    assert_eq!(file.kernel("roomy")?.shared_bytes(), 4000);
    // SAFETY: it is a safe kernel.
    unsafe { gpu.launch(&file.kernel("give_up")?, Launch::over(1), &[Arg::buffer_mut(&mut y)]) }?;
    drop(file);
    assert_refused(gpu.synchronize(), ErrorKind::Panic, &["gave up"]);
    Ok(())
}

#[test]
fn a_bad_file_is_refused_with_its_name() {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "kernels in C") {
        return;
    }
    let gpu = gpu();
    let (folder, path) =
        written(&gpu, Some(&SIGNATURES.replace("param salt Value 4 4 u32", "param salt Value 8 8 u64")));
    if gpu.is_gpu() {
        assert_refused(load(&gpu, &path), ErrorKind::NoImage, &["[4, 8, 8, 8]", "[8, 8, 8, 8]", "one build"]);
    }
    fs::write(path.with_added_extension("txt"), "kernel half").unwrap();
    assert_refused(load(&gpu, &path), ErrorKind::NoImage, &["my kernels.bin.txt", "`kernel half`"]);
    assert_refused(load(&gpu, &folder.path().join("absent")), ErrorKind::NotFound, &["absent"]);

    let (_folder, path) = written(&gpu, Some(SIGNATURES));
    let library = crate::MODULES
        .iter()
        .flat_map(|m| m.images())
        .find(|image| image.format() == Format::Library)
        .unwrap();
    let mut bad = vec![&b""[..], b"\xff\xfe", b"__global__ void k() {}", b"\x7fELF", &library.bytes()[..40]];
    bad.extend(gpu.is_gpu().then(|| library.bytes()));
    for bytes in bad {
        fs::write(&path, bytes).unwrap();
        let error = load(&gpu, &path).unwrap_err().to_string();
        assert!(error.starts_with("cannot load ") && error.contains("my kernels.bin: "), "{error}");
    }
}
