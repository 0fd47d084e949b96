//! Each routine against a reference, on whichever driver `WARPSMITH_DEVICE` names.

mod histogram;
mod huge;
mod portability;
mod queues;
mod reduce;
mod rows;
mod scan;
mod segmented;
mod select;
mod sort;
mod transpose;
mod vector;
mod workers;

use warpsmith::{Buffer, ErrorKind, GpuBackend, Pod, Result, Slice};

pub fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// `everywhere`, and on a GPU, which has the time for them, `large` too.
pub fn sizes<T: Copy>(gpu: &GpuBackend, everywhere: &[T], large: &[T]) -> Vec<T> {
    [everywhere, if gpu.is_gpu() { large } else { &[] }].concat()
}

fn random<T>(len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| draw(&mut random)).collect()
}

fn random_words(len: usize) -> Vec<u32> {
    random(len, |random| random.u32(..))
}

/// Elements whose bytes are all random.
fn random_bits<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(len as u64).fill(bytemuck::cast_slice_mut(&mut elements));
    elements
}

fn bytes_of<T: Pod>(elements: &[T]) -> &[u8] {
    bytemuck::cast_slice(elements)
}

/// Elements in the middle of a buffer whose other bytes are poison, as they are themselves if they are an output.
struct Fenced<T> {
    buffer: Buffer<T>,
    range: std::ops::Range<usize>,
}

/// In every float this byte makes a huge number, and not a NaN, which `min` and `max` would ignore.
const POISON: u8 = 0x7b;

impl<T: Pod> Fenced<T> {
    /// It starts `skew` elements after an aligned address.
    fn output(gpu: &GpuBackend, len: usize, skew: usize) -> Result<Self> {
        let mut buffer = gpu.zeros(len + 64)?;
        warpsmith::Queue::fill(gpu, &mut buffer.cast_mut()?, POISON)?;
        Ok(Self { buffer, range: 16 + skew..16 + skew + len })
    }

    fn input(gpu: &GpuBackend, elements: &[T], skew: usize) -> Result<Self> {
        let mut fenced = Self::output(gpu, elements.len(), skew)?;
        fenced.view_mut().copy_from(elements)?;
        Ok(fenced)
    }

    fn view(&self) -> impl std::ops::Deref<Target = Slice<T>> {
        self.buffer.slice(self.range.clone())
    }

    fn view_mut(&mut self) -> impl std::ops::DerefMut<Target = Slice<T>> {
        self.buffer.slice_mut(self.range.clone())
    }

    /// The elements, after checking that nothing beside them was written.
    #[track_caller]
    fn read(&self) -> Result<Vec<T>> {
        for fence in [self.buffer.slice(..self.range.start), self.buffer.slice(self.range.end..)] {
            assert!(
                fence.cast::<u8>()?.to_vec()?.iter().all(|&byte| byte == POISON),
                "it wrote out of bounds"
            );
        }
        self.view().to_vec()
    }
}

#[track_caller]
pub fn assert_refused(result: Result<()>, message: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), &*error.to_string()), (ErrorKind::InvalidArgument, message));
}

/// The CPU reports a kernel's panic from its launch, and a GPU from the next wait.
#[track_caller]
pub fn assert_panicked(gpu: &GpuBackend, result: Result<()>, message: &str) {
    let error = result.and(gpu.synchronize()).unwrap_err();
    assert!(error.kind() == ErrorKind::Panic && error.to_string().ends_with(message), "{error}");
}
