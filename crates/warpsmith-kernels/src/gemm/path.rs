//! Which kernel computes a product.

use super::single;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    Portable,
    /// With the scale of a tile.
    Single(usize),
    Ampere,
    /// That of [`matmul`](crate::matmul).
    Tiles,
    /// That of [`matvec`](crate::matvec).
    OneRow,
}

/// What the choice depends on, of an NVIDIA GPU.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub major: u32,
    pub multiprocessors: usize,
}

/// The tuned paths that suit a product, from the fastest. The build may have left any of them out.
pub fn tuned(gpu: Gpu, element_bytes: usize, [m, n, k]: [usize; 3]) -> impl Iterator<Item = Path> {
    let is_tuned = gpu.major >= 8 && m > 0 && n > 0 && k > 0;
    let fits_a_tensor = [m, n, k].iter().all(|side| *side <= 1 << 30);
    let paths = [
        (element_bytes == 4).then(|| Path::Single(scale(gpu, [m, n]))),
        (element_bytes == 2 && gpu.major == 9 && fits_a_tensor).then_some(Path::Tiles),
        (element_bytes == 2).then_some(Path::Ampere),
    ];
    paths.into_iter().flatten().filter(move |_| is_tuned)
}

/// The scale of the tiles for `f32` at which the busiest multiprocessor is done first.
fn scale(gpu: Gpu, sides: [usize; 2]) -> usize {
    let waves = |scale| single::tiles(sides, scale).iter().product::<usize>().div_ceil(gpu.multiprocessors);
    // A small tile has a quarter of the work, and takes a third of the time.
    if waves(1) < waves(2) * 3 { 1 } else { 2 }
}

#[cfg(test)]
mod tests {
    use super::Path::*;
    use super::*;

    fn paths(major: u32, element_bytes: usize, sizes: [usize; 3]) -> Vec<Path> {
        tuned(Gpu { major, multiprocessors: 132 }, element_bytes, sizes).collect()
    }

    #[test]
    fn each_gpu_gets_the_kernels_that_it_can_run() {
        assert_eq!(paths(9, 2, [4096; 3]), [Tiles, Ampere]);
        assert_eq!([8, 10, 12].map(|major| paths(major, 2, [4096; 3])), [[Ampere]; 3]);
        assert_eq!([8, 9].map(|major| paths(major, 4, [4096; 3])), [[Single(2)]; 2]);
        assert_eq!([2, 4].map(|bytes| paths(7, bytes, [4096; 3])), [[]; 2]);
    }

    #[test]
    fn the_sizes_decide_among_them() {
        assert_eq!(paths(9, 2, [1 << 31, 8, 8]), [Ampere]);
        assert_eq!(paths(9, 2, [4096, 4096, 0]), []);
        assert_eq!(paths(9, 4, [1024; 3]), [Single(1)]);
    }
}
