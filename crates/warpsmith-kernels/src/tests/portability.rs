//! What the routines need of a device for shaders.

use warpsmith_image::shaders::{Feature, Shaders};

/// `GpuBackend::new` passes over a device that would refuse even one kernel.
#[test]
fn every_kernel_has_a_shader_that_a_modest_device_runs() {
    let mut checked = 0;
    for module in crate::MODULES {
        let Some(image) = module.images().iter().find(|image| image.arch().has_shaders()) else { continue };
        let all = Shaders::parse(image.bytes()).unwrap();
        for kernel in module.signatures().iter().filter(|kernel| kernel.min_arch.is_none()) {
            let plain = all.shaders.iter().rfind(|shader| shader.entry == kernel.entry).expect(&kernel.name);
            let needs =
                [Feature::F64, Feature::WideAtomics, Feature::Warps].map(|own| plain.features.contains(own));
            assert_eq!(needs, [false; 3], "{}", kernel.name);
            assert!(plain.shared_bytes + kernel.shared_bytes <= 32 << 10, "{}", kernel.name);
            checked += 1;
        }
    }
    assert!(checked > 50 || option_env!("WARPSMITH_ARCHS").is_some(), "only {checked} kernels have shaders");
}
