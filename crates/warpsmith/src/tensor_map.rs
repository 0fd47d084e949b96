//! Matrices as Hopper's copy engine sees them.

use std::fmt;

use warpsmith_device::__private::EncodedTensorMap;
use warpsmith_device::tensor::Tile;
use warpsmith_device::{InGlobal, ReadOnly};

use crate::tiling::Tiling;
use crate::{Arg, Error, ErrorKind, Pod, Result, Slice};

/// A row-major matrix from which a kernel loads [tiles](Tile) of `ROWS` rows, at most 256.
///
/// It is the argument for a [`device::tensor::TensorMap`](crate::device::tensor::TensorMap), and borrows its buffer.
///
/// ```no_run
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let matrix = gpu.zeros::<f32>(1024 * 512)?;
/// let map = warpsmith::TensorMap::<f32, 64>::new(&matrix, [1024, 512], 512)?; // a launcher takes `&map`
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct TensorMap<'a, T, const ROWS: usize> {
    encoded: EncodedTensorMap<T, ROWS, ReadOnly>,
    elements: &'a Slice<T>,
}

/// A [`TensorMap`] to which a kernel also stores tiles. Nothing else can use its buffer meanwhile:
///
/// ```compile_fail,E0502
/// # fn f(mut buffer: warpsmith::Buffer<u32>) -> warpsmith::Result<()> {
/// let map = warpsmith::TensorMapMut::<_, 8>::new(&mut buffer, [8, 32], 32)?;
/// buffer.to_vec()?;
/// drop(map);
/// # Ok(()) }
/// ```
pub struct TensorMapMut<'a, T, const ROWS: usize> {
    encoded: EncodedTensorMap<T, ROWS, InGlobal>,
    elements: &'a mut Slice<T>,
}

impl<'a, T: Pod, const ROWS: usize> TensorMap<'a, T, ROWS> {
    /// The matrix of `[rows, columns]` at the start of `elements`, whose rows start `stride` elements apart.
    ///
    /// # Errors
    ///
    /// Unless each row starts at a multiple of 16 bytes, the matrix lies within `elements` and has 1 to 2³¹ rows and
    /// columns, and the device is an NVIDIA GPU from sm_90 on.
    pub fn new(elements: &'a Slice<T>, shape: [usize; 2], stride: usize) -> Result<Self> {
        Ok(Self { encoded: encode(elements, shape, stride)?, elements })
    }
}

impl<'a, T: Pod, const ROWS: usize> TensorMapMut<'a, T, ROWS> {
    /// Like [`TensorMap::new`], but each row must also end at a multiple of 16 bytes.
    ///
    /// # Errors
    ///
    /// If one does not, and as there.
    pub fn new(elements: &'a mut Slice<T>, shape: [usize; 2], stride: usize) -> Result<Self> {
        // The engine stores whole vectors, and would write past the end of a row, or of the buffer.
        if !shape[1].wrapping_mul(size_of::<T>()).is_multiple_of(16) {
            let why = format!(
                "rows of {} elements are not whole vectors of 16 bytes, as a store needs. Pad them",
                shape[1]
            );
            return Err(refuse(ErrorKind::InvalidArgument, why));
        }
        Ok(Self { encoded: encode(elements, shape, stride)?, elements })
    }
}

impl<'a, T: Pod, const ROWS: usize> From<&'a TensorMap<'_, T, ROWS>> for Arg<'a> {
    #[inline]
    fn from(map: &'a TensorMap<'_, T, ROWS>) -> Self {
        Arg::buffer(map.elements).through(&map.encoded)
    }
}

impl<'a, T: Pod, const ROWS: usize> From<&'a mut TensorMapMut<'_, T, ROWS>> for Arg<'a> {
    #[inline]
    fn from(map: &'a mut TensorMapMut<'_, T, ROWS>) -> Self {
        Arg::buffer_mut(map.elements).through(&map.encoded)
    }
}

impl<T, const ROWS: usize> fmt::Debug for TensorMap<'_, T, ROWS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMap(tiles of {ROWS} rows in {:?})", self.elements)
    }
}

impl<T, const ROWS: usize> fmt::Debug for TensorMapMut<'_, T, ROWS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMapMut(tiles of {ROWS} rows in {:?})", self.elements)
    }
}

fn encode<T: Pod, const ROWS: usize, S>(
    elements: &Slice<T>,
    shape: [usize; 2],
    stride: usize,
) -> Result<EncodedTensorMap<T, ROWS, S>> {
    const { assert!(Tile::<T, ROWS>::COLUMNS > 0 && ROWS <= 256, "the copy engine moves 256 rows at most") };
    let address = elements.as_ptr().address();
    let tiling =
        Tiling { address, element_bytes: size_of::<T>(), shape: &shape, strides: &[stride], tile_rows: ROWS };
    tiling.check(elements.len()).map_err(|why| refuse(ErrorKind::InvalidArgument, why))?;
    let owner = elements.backend();
    let bytes = owner.driver().encode_tensor_map(&tiling).ok_or_else(|| {
        refuse(ErrorKind::NoDevice, format!("that takes an NVIDIA GPU from sm_90 on, and this is {owner}"))
    })??;
    // SAFETY: the matrix lies within `elements`, which the callers keep borrowed as `S` asks.
    Ok(unsafe { EncodedTensorMap::new(bytes) })
}

fn refuse(kind: ErrorKind, why: String) -> Error {
    Error::new(kind, format!("cannot make a tensor map: {why}"))
}
