//! The choice of an image for a device and its driver.

use warpsmith_image::{Arch, CudaDevice, CudaVersion, Format, Image, Module, Sm, select};

/// A module from words such as `86.ptx` and `86.cubin`. The kernel `new` exists from sm_80.
///
/// The word `nvcc` makes it a C++ file, and `variables` gives it some.
fn module(images: &str) -> Module {
    let image = |word: &str| {
        let (arch, format) = word.split_once('.').unwrap();
        let sm = Sm::parse(arch).unwrap();
        let format = match format {
            "ptx" => Format::Ptx(sm.lowest_ptx().unwrap()),
            _ => Format::Cubin(CudaVersion(12, 9)),
        };
        Image::new(Arch::Sm(sm), format, &[], if sm.major >= 8 { &["old", "new"] } else { &["old"] })
    };
    let signatures = match images.contains("nvcc") {
        true => "kernel new new 0 0 0 0 0 sm_80",
        false => "kernel new new 0 0 0 0 0 sm_80\nfile src/m.rs",
    };
    let list: Vec<_> = images.split_whitespace().filter(|word| word.contains('.')).map(image).collect();
    Module::new(
        "m",
        signatures,
        list.leak(),
        &["rust-src is not installed"],
        None,
        images.contains("variables"),
    )
}

fn pick(images: &str, kernel: &str, capability: &str, driver: &str) -> String {
    let device = CudaDevice {
        capability: Sm::parse(capability).unwrap(),
        driver: CudaVersion::parse(driver).unwrap(),
    };
    select(&module(images), Some(kernel), device).map_or_else(|error| error.to_string(), Image::to_string)
}

const BOTH: &str = "75.ptx 75.cubin 86.ptx 86.cubin";

#[test]
fn a_cubin_wins_where_it_fits_and_ptx_serves_the_rest() {
    assert_eq!(pick(BOTH, "old", "7.5", "13.0"), "sm_75 cubin (CUDA 12.9)");
    assert_eq!(pick(BOTH, "old", "8.0", "13.0"), "sm_75 PTX 7.0");
    for device in ["8.6", "8.9"] {
        assert_eq!(pick(BOTH, "old", device, "13.0"), "sm_86 cubin (CUDA 12.9)");
    }
    for device in ["8.7", "9.0", "12.0"] {
        assert_eq!(pick(BOTH, "old", device, "13.0"), "sm_86 PTX 7.1");
    }
}

#[test]
fn a_device_that_fits_nothing_is_told_what_is_embedded() {
    let message = pick(BOTH, "old", "6.1", "12.4");
    for part in ["6.1", "sm_75 PTX 7.0", "sm_75 cubin", "sm_86 PTX 7.1", "sm_86 cubin", "floor"] {
        assert!(message.contains(part), "{message}");
    }
    assert!(pick("86.cubin", "old", "9.0", "13.0").ends_with("Add sm_90 to WARPSMITH_ARCHS and rebuild"));
    assert!(pick("", "old", "9.0", "13.0").ends_with("without GPU code: rust-src is not installed"));
}

#[test]
fn a_newer_kernel_is_absent_with_the_architectures_that_have_it() {
    assert_eq!(
        pick(BOTH, "new", "7.5", "13.0"),
        "kernel `new` of module `m` has no code for compute capability 7.5, only sm_86 PTX 7.1, \
         sm_86 cubin (CUDA 12.9). It needs sm_80"
    );
}

#[test]
fn a_kernel_that_a_cfg_hid_is_explained() {
    assert!(pick(BOTH, "probe", "9.0", "13.0").contains("only in the host build"));
}

#[test]
fn an_unheard_of_device_and_driver_are_served() {
    assert_eq!(pick(BOTH, "old", "13.0", "14.7"), "sm_86 PTX 7.1");
}

#[test]
fn an_old_driver_gets_what_it_can_load_or_both_versions() {
    assert_eq!(pick("90a.ptx 90a.cubin", "old", "9.0", "12.0"), "sm_90a cubin (CUDA 12.9)");
    assert_eq!(pick("70.ptx 90a.ptx 90.cubin", "old", "9.0", "11.8"), "sm_70 PTX 7.0");
    let message = pick("90a.ptx", "old", "9.0", "11.8");
    for part in ["PTX 8.0", "CUDA 12.0", "CUDA 11.8", "Update the driver"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn suffixes_narrow_where_code_runs() {
    let images = "70.ptx 90.ptx 90a.ptx 100f.ptx 101a.ptx 120f.cubin";
    assert_eq!(pick(images, "old", "9.0", "13.0"), "sm_90a PTX 8.0");
    assert_eq!(pick(images, "old", "10.3", "13.0"), "sm_100f PTX 8.8");
    assert_eq!(pick(images, "old", "11.0", "13.0"), "sm_101a PTX 8.6");
    assert_eq!(pick(images, "old", "12.1", "13.0"), "sm_120f cubin (CUDA 12.9)");
    assert_eq!(pick(images, "old", "13.0", "14.0"), "sm_90 PTX 7.8");
}

#[test]
fn the_fix_for_an_old_driver_fits_the_compiler() {
    assert!(pick("90a.ptx", "old", "9.0", "11.8").ends_with("add sm_70 to WARPSMITH_ARCHS and rebuild"));
    assert!(
        pick("nvcc 90a.ptx", "old", "9.0", "11.8").ends_with("rebuild with a toolkit of CUDA 11.8 or older")
    );
    let message = pick("nvcc 120f.ptx", "old", "12.0", "12.8");
    assert!(message.ends_with("add sm_120-real to WARPSMITH_ARCHS and rebuild"), "{message}");
}

#[test]
fn all_kernels_of_a_module_with_variables_come_from_one_image() {
    assert_eq!(pick("variables 75.ptx 75.cubin", "old", "7.5", "13.0"), "sm_75 cubin (CUDA 12.9)");
    assert_eq!(pick("70.cubin 72.ptx", "old", "7.5", "13.0"), "sm_70 cubin (CUDA 12.9)");
    assert_eq!(pick("variables 70.cubin 72.ptx", "old", "7.5", "13.0"), "sm_72 PTX 7.0");
}
