//! The shape of a launch, and its limits.

use warpsmith_image::Signature;

use crate::{Error, ErrorKind, Result};

/// How many threads run a kernel, and how they are grouped into blocks.
///
/// The launch checks it against the kernel and the device. One with no threads does nothing, and is an error
/// if an `Each` parameter has elements.
///
/// ```
/// # use warpsmith::Launch;
/// let line = Launch::over(1000); // 4 blocks of 256 threads
/// let image = Launch::over([1920, 1080]).threads([16, 16]);
/// let tiled = Launch::blocks(132).threads(512).shared_bytes(96 << 10);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    extent: [usize; 3],
    counts_threads: bool,
    block: Option<[usize; 3]>,
    shared_bytes: usize,
}

/// An extent: a number, `[x, y]` or `[x, y, z]`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Shape: Sealed {}

pub(crate) trait Sealed {
    fn extent(self) -> [usize; 3];
}

impl Shape for usize {}
impl Shape for [usize; 2] {}
impl Shape for [usize; 3] {}

impl Sealed for usize {
    fn extent(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Sealed for [usize; 2] {
    fn extent(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl Sealed for [usize; 3] {
    fn extent(self) -> [usize; 3] {
        self
    }
}

/// What a kernel can be launched with on a device.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub threads: usize,
    pub shared_bytes: usize,
}

/// A launch that is within the limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The kernel's own arrays, and what the launch asked for.
    pub shared_bytes: usize,
}

/// What a kernel allows of a launch in one dimension, worked out beforehand.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    /// The block of `Launch::over`, or 0 if that is not a valid line.
    default_threads: usize,
    is_declared: bool,
    most_threads: usize,
    own_shared_bytes: usize,
    spare_shared_bytes: usize,
}

impl Line {
    pub fn new(kernel: &Signature, limits: Limits) -> Self {
        let default =
            Launch::over(1).geometry(kernel, limits).ok().filter(|default| default.block[1..] == [1, 1]);
        let default_threads = default.map_or(0, |default| default.block[0] as usize);
        let most_threads = limits.threads.min(kernel.most_threads.unwrap_or(usize::MAX)).min(MOST_THREADS[0]);
        Self {
            default_threads,
            is_declared: kernel.block.is_some(),
            most_threads: if default.is_some() { most_threads } else { 0 },
            own_shared_bytes: kernel.shared_bytes,
            spare_shared_bytes: limits.shared_bytes.saturating_sub(kernel.shared_bytes),
        }
    }
}

/// CUDA's limits hold on every driver, so that what runs on the CPU runs on a GPU.
const MOST_BLOCKS: [usize; 3] = [i32::MAX as usize, 65535, 65535];
const MOST_THREADS: [usize; 3] = [1024, 1024, 64];
pub(crate) const MOST_THREADS_IN_A_BLOCK: usize = 1024;

impl Launch {
    /// At least this many threads: the extent is rounded up to whole blocks.
    ///
    /// Unless the kernel declares a block shape or [`threads`](Self::threads) gives one, a block has 256 threads,
    /// or as many as the kernel's launch bounds allow.
    pub fn over(threads: impl Shape) -> Self {
        Self { extent: threads.extent(), counts_threads: true, block: None, shared_bytes: 0 }
    }

    /// This many blocks, of the shape that the kernel declares or that [`threads`](Self::threads) gives.
    pub fn blocks(blocks: impl Shape) -> Self {
        Self { counts_threads: false, ..Self::over(blocks) }
    }

    /// The launch of a `#[kernel(tiles)]` by its name. Its teams follow from its result and from the device.
    pub fn tiles() -> Self {
        // No other launch has a reason for this extent.
        Self::blocks([0, usize::MAX, 0])
    }

    /// Sets the shape of a block.
    pub fn threads(self, block: impl Shape) -> Self {
        Self { block: Some(block.extent()), ..self }
    }

    /// Gives each block this much memory for the kernel's `SharedSlice` or `extern __shared__` array.
    /// More than 48 KB needs nothing special.
    pub fn shared_bytes(self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..self }
    }

    pub(crate) fn own_shared_bytes(&self) -> usize {
        self.shared_bytes
    }

    /// What [`geometry`](Self::geometry) gives for most valid launches in one dimension, at a tenth of its cost.
    #[inline]
    pub(crate) fn line_geometry(&self, line: &Line) -> Option<Geometry> {
        let [extent @ (1..), 1, 1] = self.extent else { return None };
        let threads = match self.block {
            None if self.counts_threads || line.is_declared => line.default_threads,
            Some([threads, 1, 1]) if !line.is_declared || threads == line.default_threads => threads,
            _ => return None,
        };
        if !(1..=line.most_threads).contains(&threads) || self.shared_bytes > line.spare_shared_bytes {
            return None;
        }
        let blocks = if self.counts_threads { extent.div_ceil(threads) } else { extent };
        let (grid, block) = ([blocks as u32, 1, 1], [threads as u32, 1, 1]);
        (blocks <= MOST_BLOCKS[0]).then(|| Geometry {
            grid,
            block,
            shared_bytes: line.own_shared_bytes + self.shared_bytes,
        })
    }

    pub(crate) fn geometry(&self, kernel: &Signature, limits: Limits) -> Result<Geometry> {
        let refuse = |why: String| Err(Error::new(ErrorKind::InvalidLaunch, why));
        if *self == Self::tiles() {
            return refuse(
                "`Launch::tiles` is for a `#[kernel(tiles)]`. Use `Launch::over` or `Launch::blocks`".into(),
            );
        }
        let block = match (self.block, kernel.block.map(|block| block.map(|n| n as usize))) {
            (Some(given), Some(declared)) if given != declared => {
                return refuse(format!(
                    "the block is {given:?}, but the kernel declares {declared:?}. Leave out `.threads(..)`"
                ));
            }
            (Some(block), _) | (_, Some(block)) => block,
            _ if !self.counts_threads => {
                return refuse(
                    "the block has no shape. Add `.threads(..)`, or declare `#[kernel(block = ..)]`".into(),
                );
            }
            _ => match (self.extent, kernel.most_threads) {
                (_, Some(most @ ..256)) => [most, 1, 1],
                ([_, 1, 1], _) => [256, 1, 1],
                ([_, _, 1], _) => [32, 8, 1],
                _ => [32, 4, 2],
            },
        };

        let threads = block.iter().fold(1usize, |product, &n| product.saturating_mul(n));
        if threads == 0 {
            return refuse(format!("the block is {block:?}, which has no threads"));
        }
        let most = limits.threads.min(kernel.most_threads.unwrap_or(usize::MAX));
        if threads > most {
            let why = match most {
                MOST_THREADS_IN_A_BLOCK => "",
                _ if kernel.most_threads == Some(most) => ", by this kernel's launch bounds",
                _ => ", given this kernel's registers",
            };
            return refuse(format!(
                "a block has {threads} threads, and the limit is {most}{why}. Use more, smaller blocks"
            ));
        }
        let mut grid = self.extent;
        for (axis, name) in ['x', 'y', 'z'].into_iter().enumerate() {
            if self.counts_threads {
                grid[axis] = grid[axis].div_ceil(block[axis]);
            }
            for (what, given, most) in
                [("threads", block[axis], MOST_THREADS[axis]), ("blocks", grid[axis], MOST_BLOCKS[axis])]
            {
                if given > most {
                    return refuse(format!(
                        "it has {given} {what} along {name}, and the limit is {most}. Use fewer, and loop in the kernel"
                    ));
                }
            }
        }
        let all = grid.iter().fold(threads as u128, |product, &n| product * n as u128);
        if all > usize::MAX as u128 / 4 {
            return refuse(format!("it has {all} threads, and the limit is {}", usize::MAX / 4));
        }

        let shared_bytes = kernel.shared_bytes.saturating_add(self.shared_bytes);
        if shared_bytes > limits.shared_bytes {
            let most = limits.shared_bytes;
            return refuse(format!(
                "a block has {shared_bytes} bytes of shared memory, and the limit is {most}. Use smaller tiles"
            ));
        }
        Ok(Geometry { grid: grid.map(|n| n as u32), block: block.map(|n| n as u32), shared_bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_geometry_of_a_line_is_the_full_one() {
        let (limits, mut quick) = (Limits { threads: 512, shared_bytes: 100 }, 0);
        let declared = [None, Some([64, 1, 1]), Some([8, 8, 1]), Some([1024, 1, 1])];
        for (block, most_threads, shared_bytes) in
            declared.into_iter().flat_map(|b| [(b, None, 0), (b, Some(96), 60), (b, None, 101)])
        {
            let kernel = Signature {
                block,
                most_threads,
                shared_bytes,
                ..Signature::untyped("k", std::iter::empty())
            };
            let sizes = [0, 1, 64, 97, 513, 1 << 31, 1 << 40, usize::MAX];
            let plain =
                sizes.into_iter().flat_map(|n| [Launch::over(n), Launch::blocks(n), Launch::over([n, 2])]);
            let shaped =
                plain.flat_map(|launch| sizes.map(|n| launch.threads(n)).into_iter().chain([launch]));
            for launch in shaped.flat_map(|launch| [0, 40, 41, usize::MAX].map(|n| launch.shared_bytes(n))) {
                if let Some(geometry) = launch.line_geometry(&Line::new(&kernel, limits)) {
                    assert_eq!(
                        Some(geometry),
                        launch.geometry(&kernel, limits).ok(),
                        "{launch:?} of {kernel}"
                    );
                    quick += 1;
                }
            }
        }
        assert!(quick > 100, "{quick}");
    }
}
