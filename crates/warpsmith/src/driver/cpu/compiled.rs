//! Chooses among the variants that Warpsmith's compiler has made of a kernel.

use warpsmith_cpu::variants_of;
use warpsmith_device::__private::RawArg;
use warpsmith_image::cpu::{Level, NARROWEST_ROW, Variant};
use warpsmith_image::{Module, ParamKind, Signature, Vendor};

use crate::launch::Geometry;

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

/// The variants of a kernel that need no newer instructions than `most`, the fastest first.
pub(super) fn variants(module: &'static Module, kernel: &Signature, most: Level) -> Vec<&'static Variant> {
    // SAFETY: only generated code gives a module such a function.
    let all = module.for_vendor(Vendor::Cpu).cpu_code().iter().flat_map(|open| unsafe { variants_of(*open) });
    let id = kernel.id();
    all.rev().filter(|variant| variant.kernel == id && variant.level <= most).collect()
}

/// Whether a variant can run this launch. The last variant of each kernel can run any.
pub(super) fn suits(
    variant: &Variant,
    kernel: &Signature,
    Geometry { grid, block, .. }: Geometry,
    args: &[RawArg],
) -> bool {
    let fills_lanes = match block {
        _ if variant.lanes == 1 || variant.joins_blocks || kernel.block.is_some() => true,
        [x, y, z] if variant.is_warp => x.is_multiple_of(variant.lanes) || y * z == 1,
        [x, ..] => x >= NARROWEST_ROW,
    };
    let [across, down, deep] = [0, 1, 2].map(|axis| grid[axis] as usize * block[axis] as usize);
    let mut images = kernel.params.iter().zip(args).filter(|(param, _)| param.kind == ParamKind::RowsMut);
    fills_lanes
        && (!variant.needs_cover
            || images.all(|(_, image)| image.width <= across && image.len <= down * deep))
}
