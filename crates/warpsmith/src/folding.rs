//! Gives each thread of a short kernel several elements, so that fewer threads have to start.

use warpsmith_image::{ParamKind, Signature, Vendor};

use crate::Device;
use crate::launch::Geometry;

/// Enough to fill a multiprocessor eight times over, so that all of them finish at about the same time.
const THREADS_FOR_EACH_MULTIPROCESSOR: usize = 8 * 2048;
/// More gain nothing.
const MOST_ELEMENTS: usize = 16;

/// How the launches of one kernel on one device are folded.
#[derive(Clone, Copy)]
pub(crate) struct Folding {
    /// A thread of an `Each2d` keeps its column.
    axis: usize,
    least_threads: usize,
}

impl Folding {
    pub fn of(kernel: &Signature, device: &Device) -> Option<Self> {
        (kernel.folds && device.arch.vendor() == Vendor::Nvidia).then(|| Self {
            axis: kernel.params.iter().any(|param| param.kind == ParamKind::RowsMut).into(),
            least_threads: device.multiprocessors.max(1) * THREADS_FOR_EACH_MULTIPROCESSOR,
        })
    }

    #[inline]
    pub fn apply(self, mut geometry: Geometry) -> Geometry {
        let threads: usize = geometry.grid.iter().chain(&geometry.block).map(|&side| side as usize).product();
        if threads >= 2 * self.least_threads {
            let elements = (threads / self.least_threads).min(MOST_ELEMENTS);
            geometry.grid[self.axis] = geometry.grid[self.axis].div_ceil(elements as u32);
        }
        geometry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_grid_shrinks_along_one_axis_and_never_to_nothing() {
        let fold = |axis, grid| {
            let geometry = Geometry { grid, block: [32, 8, 1], shared_bytes: 0 };
            Folding { axis, least_threads: 256 * 100 }.apply(geometry).grid
        };
        assert_eq!(fold(0, [199, 1, 1]), [199, 1, 1]);
        assert_eq!(fold(0, [301, 1, 1]), [101, 1, 1]);
        assert_eq!(fold(0, [1 << 30, 1, 1]), [1 << 26, 1, 1]);
        assert_eq!(fold(1, [20, 40, 1]), [20, 5, 1]);
        assert_eq!(fold(1, [1 << 20, 1, 1]), [1 << 20, 1, 1]);
    }
}
