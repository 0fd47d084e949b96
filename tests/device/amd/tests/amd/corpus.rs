//! The other suites' kernels and the ready-made ones, unchanged, for waves of both sizes.
//!
//! Warpsmith's compiler itself refuses an undefined symbol, and arguments that are not where the host puts them.

use std::path::{Path, PathBuf};

use warpsmith_build::{ComputeTarget, RustTarget};
use warpsmith_image::Signature;
use warpsmith_image::hsaco::CodeObject;

use crate::{assert_has, entries};

/// A file finds its submodules only below the current folder. No other test has a relative path.
fn workspace(path: &str) -> PathBuf {
    std::env::set_current_dir(test_support::workspace()).unwrap();
    path.into()
}

fn compile(source: &Path, arch: &str, flags: &[String]) -> Result<(Vec<u8>, Vec<Signature>), String> {
    let (folder, target) = (tempfile::tempdir().unwrap(), RustTarget::new("amdgcn-amd-amdhsa").unwrap());
    let output = folder.path().join("kernels.hsaco");
    target.compile(source, &output, arch, flags)?;
    let signatures = std::fs::read_to_string(output.with_extension("signatures")).unwrap();
    Ok((std::fs::read(output).unwrap(), Signature::parse_list(&signatures)?))
}

/// Returns the kernels that AMD has.
fn builds(source: &Path, arch: &str) -> Vec<Signature> {
    let (bytes, mut signatures) =
        compile(source, arch, &[]).unwrap_or_else(|why| panic!("{source:?}: {why}"));
    let code = CodeObject::parse(&bytes).unwrap();
    signatures.retain(|signature| signature.min_arch.is_none());
    let entries = entries(&signatures);
    assert!(code.undefined.is_empty() && code.kernels.len() == entries.len(), "{source:?}");
    for signature in &entries {
        assert!(code.kernels.iter().any(|kernel| kernel.name == signature.entry && kernel.takes(signature)));
    }
    signatures
}

#[test]
fn the_language_builds() {
    builds(&workspace("tests/device/language/src/kernels/mod.rs"), "gfx942");
}

#[test]
fn the_math_library_builds() {
    builds(&workspace("tests/device/math/src/kernels/mod.rs"), "gfx1201");
}

#[test]
fn atomics_and_collectives_build() {
    builds(&workspace("tests/device/checker/src/kernels/mod.rs"), "gfx1100");
}

#[test]
fn the_ready_made_kernels_build_and_fit_a_blocks_shared_memory() {
    let folders =
        workspace("crates/warpsmith-kernels/src").read_dir().unwrap().map(|item| item.unwrap().path());
    let files = folders.flat_map(|folder| {
        ["kernels", "portable", "single", "preparation", "general", "float8", "integers", "paged"]
            .map(|name| folder.join(name).with_extension("rs"))
    });
    let mut files = Vec::from_iter(files.filter(|file| file.is_file()));
    files.push(workspace("crates/warpsmith-kernels/src/matmul/passes.rs"));
    assert!(files.len() >= 3, "{files:?}");
    for (file, arch) in files.iter().flat_map(|file| [(file, "gfx942"), (file, "gfx1100")]) {
        for kernel in builds(file, arch) {
            assert!(kernel.shared_bytes <= 64 << 10, "{kernel}");
        }
    }
}

#[test]
fn features_and_line_information_are_kept() {
    let lines = ["-Cdebuginfo=line-tables-only".into()];
    let (bytes, _) =
        compile(&workspace("tests/device/runtime/src/kernels.rs"), "gfx90a:xnack-", &lines).unwrap();
    assert_eq!(CodeObject::parse(&bytes).unwrap().target.to_string(), "gfx90a:xnack-");
}

#[test]
fn what_is_no_usable_processor_is_refused() {
    let refusal = |arch| compile(&workspace("tests/device/runtime/src/kernels.rs"), arch, &[]).unwrap_err();
    assert_has(&refusal("gfx9ff"), &["no back end for the processor gfx9ff", "update Rust"]);
    assert_has(&refusal("gfx1100:xnack+"), &["gfx1100:xnack+"]);
    assert_has(&refusal("gfx803"), &["below the floor of gfx900"]);
    assert_has(&refusal("sm_80"), &["`sm_80`", "such as gfx942"]);
}
