//! Chooses among the variants that Warpsmith's compiler has made of a kernel.

use std::ffi::CStr;

use warpsmith_cpu::variants_of;
use warpsmith_image::cpu::{Level, NARROWEST_ROW, Variant};
use warpsmith_image::{Module, Signature, Vendor};

/// The newest instructions that this processor has.
pub(crate) fn level_of_processor() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let has_vectors =
            has!("avx2" "bmi1" "bmi2" "cmpxchg16b" "f16c" "fma" "lzcnt" "movbe" "popcnt" "sse4.2");
        match has_vectors {
            true if has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") => Level::WideVectors,
            true => Level::Vectors,
            false => Level::Baseline,
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    Level::Vectors
}

/// The variants of a kernel's checked entry, or of its fast one, that need no newer instructions than `most`. The fastest
/// comes first.
pub(super) fn variants(
    module: &'static Module,
    kernel: &Signature,
    is_fast: bool,
    most: Level,
) -> Vec<&'static Variant> {
    // SAFETY: only generated code gives a module such a function.
    let all = module.for_vendor(Vendor::Cpu).cpu_code().iter().flat_map(|open| unsafe { variants_of(*open) });
    let id = kernel.id();
    all.rev()
        .filter(|own| own.kernel == id && own.level <= most && own.fast_entry.is_some() == is_fast)
        .collect()
}

/// The text of the fast entry that a variant is made from.
pub(super) fn fast_entry_of(variant: &Variant) -> Option<String> {
    // SAFETY: the compiler has made it give a constant C string.
    variant.fast_entry.map(|text| unsafe { CStr::from_ptr(text()) }.to_string_lossy().into())
}

/// Whether a variant can run a block of this shape. The last variant of a checked entry can run any.
pub(crate) fn suits(variant: &Variant, kernel: &Signature, block: [u32; 3]) -> bool {
    match block {
        _ if variant.lanes == 1 || variant.joins_blocks || kernel.block.is_some() => true,
        [x, y, z] if variant.is_warp => x.is_multiple_of(variant.lanes) || y * z == 1,
        [x, ..] => x >= NARROWEST_ROW,
    }
}
