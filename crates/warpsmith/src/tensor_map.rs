//! Tensors as Hopper's copy engine sees them.

use std::fmt;

use warpsmith_device::__private::{EncodedTensorMap, HostMap};
use warpsmith_device::tensor::Tile;
use warpsmith_device::{InGlobal, ReadOnly};
use warpsmith_image::{Arch, Vendor};

use crate::tiling::Tiling;
use crate::{Arg, Error, ErrorKind, Pod, Result, Slice};

/// A row-major matrix from which a kernel loads [tiles](Tile) of `ROWS` rows, at most 256. With a `RANK` from 3 to 5
/// it is a tensor of such matrices.
///
/// It is the argument for a [`device::tensor::TensorMap`](crate::device::tensor::TensorMap), and borrows its buffer.
///
/// ```no_run
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let matrix = gpu.zeros::<f32>(1024 * 512)?;
/// let map = warpsmith::TensorMap::<f32, 64>::new(&matrix, [1024, 512], 512)?; // a launcher takes `&map`
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct TensorMap<'a, T, const ROWS: usize, const RANK: usize = 2> {
    encoded: EncodedTensorMap<T, ROWS, ReadOnly, RANK>,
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
pub struct TensorMapMut<'a, T, const ROWS: usize, const RANK: usize = 2> {
    encoded: EncodedTensorMap<T, ROWS, InGlobal, RANK>,
    elements: &'a mut Slice<T>,
}

impl<'a, T: Pod, const ROWS: usize> TensorMap<'a, T, ROWS> {
    /// The matrix of `[rows, columns]` at the start of `elements`, whose rows start `stride` elements apart.
    ///
    /// # Errors
    ///
    /// Unless each row starts at a multiple of 16 bytes, the matrix lies within `elements` and has 1 to 2³¹ rows and
    /// columns, and the device is the CPU or an NVIDIA GPU from sm_90 on.
    pub fn new(elements: &'a Slice<T>, shape: [usize; 2], stride: usize) -> Result<Self> {
        Self::with_strides(elements, shape, [stride])
    }
}

impl<'a, T: Pod, const ROWS: usize, const RANK: usize> TensorMap<'a, T, ROWS, RANK> {
    /// The tensor of this `shape` at the start of `elements`. The last two sides are the rows and the columns of its
    /// matrices. `strides` has the distance in elements for each dimension but the columns, which lie side by side.
    ///
    /// ```no_run
    /// # let gpu = warpsmith::GpuBackend::new(&[])?;
    /// // Each of 100 tokens has 8 heads of 64 values, and a tile holds one head of 16 tokens.
    /// let keys = gpu.zeros::<f32>(100 * 8 * 64)?;
    /// let map = warpsmith::TensorMap::<f32, 16, 3>::with_strides(&keys, [8, 100, 64], [64, 8 * 64])?;
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`TensorMap::new`], whose rules hold for every side and every stride.
    pub fn with_strides<const OUTER: usize>(
        elements: &'a Slice<T>,
        shape: [usize; RANK],
        strides: [usize; OUTER],
    ) -> Result<Self> {
        Ok(Self { encoded: encode(elements, shape, strides, false)?, elements })
    }
}

impl<'a, T: Pod, const ROWS: usize> TensorMapMut<'a, T, ROWS> {
    /// Like [`TensorMap::new`], but each row must also end at a multiple of 16 bytes.
    ///
    /// # Errors
    ///
    /// If one does not, and as there.
    pub fn new(elements: &'a mut Slice<T>, shape: [usize; 2], stride: usize) -> Result<Self> {
        Self::with_strides(elements, shape, [stride])
    }
}

impl<'a, T: Pod, const ROWS: usize, const RANK: usize> TensorMapMut<'a, T, ROWS, RANK> {
    /// Like [`TensorMap::with_strides`], but each row must also end at a multiple of 16 bytes.
    ///
    /// # Errors
    ///
    /// If one does not, and as there.
    pub fn with_strides<const OUTER: usize>(
        elements: &'a mut Slice<T>,
        shape: [usize; RANK],
        strides: [usize; OUTER],
    ) -> Result<Self> {
        // The engine stores whole vectors, and would write past the end of a row, or of the buffer.
        let columns = shape[RANK - 1];
        if !columns.wrapping_mul(size_of::<T>()).is_multiple_of(16) {
            let why = format!(
                "rows of {columns} elements are not whole vectors of 16 bytes, as a store needs. Pad them"
            );
            return Err(refuse(ErrorKind::InvalidArgument, why));
        }
        Ok(Self { encoded: encode(elements, shape, strides, true)?, elements })
    }
}

impl<'a, T: Pod, const ROWS: usize, const RANK: usize> From<&'a TensorMap<'_, T, ROWS, RANK>> for Arg<'a> {
    #[inline]
    fn from(map: &'a TensorMap<'_, T, ROWS, RANK>) -> Self {
        Arg::buffer(map.elements).through(&map.encoded)
    }
}

impl<'a, T: Pod, const ROWS: usize, const RANK: usize> From<&'a mut TensorMapMut<'_, T, ROWS, RANK>>
    for Arg<'a>
{
    #[inline]
    fn from(map: &'a mut TensorMapMut<'_, T, ROWS, RANK>) -> Self {
        Arg::buffer_mut(map.elements).through(&map.encoded)
    }
}

impl<T, const ROWS: usize, const RANK: usize> fmt::Debug for TensorMap<'_, T, ROWS, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMap(tiles of {ROWS} rows in {:?})", self.elements)
    }
}

impl<T, const ROWS: usize, const RANK: usize> fmt::Debug for TensorMapMut<'_, T, ROWS, RANK> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMapMut(tiles of {ROWS} rows in {:?})", self.elements)
    }
}

fn encode<T: Pod, const ROWS: usize, S, const RANK: usize, const OUTER: usize>(
    elements: &Slice<T>,
    shape: [usize; RANK],
    strides: [usize; OUTER],
    is_writable: bool,
) -> Result<EncodedTensorMap<T, ROWS, S, RANK>> {
    const {
        assert!(Tile::<T, ROWS>::COLUMNS > 0 && ROWS <= 256, "the copy engine moves 256 rows at most");
        assert!(matches!(RANK, 2..=5), "a tensor map has 2 to 5 dimensions");
        assert!(OUTER + 1 == RANK, "give a stride for each dimension but the last");
    }
    let (address, element_bytes, len) = (elements.as_ptr().address(), size_of::<T>(), elements.len());
    let tiling = Tiling { address, element_bytes, shape: &shape, strides: &strides, tile_rows: ROWS };
    tiling.check(len).map_err(|why| refuse(ErrorKind::InvalidArgument, why))?;
    let owner = elements.backend();
    let bytes = if owner.device().arch == Arch::Generic(Vendor::Cpu) {
        let (address, is_writable) = (elements.extent().start.expose_provenance(), is_writable.into());
        HostMap { address, len, element_bytes, is_writable, shape: padded(&shape), strides: padded(&strides) }
            .encode()
    } else {
        owner.driver().encode_tensor_map(&tiling).ok_or_else(|| {
            let why = format!("that takes the CPU or an NVIDIA GPU from sm_90 on, and this is {owner}");
            refuse(ErrorKind::NoDevice, why)
        })??
    };
    // SAFETY: the tensor lies within `elements`, which the callers keep borrowed as `S` asks.
    Ok(unsafe { EncodedTensorMap::new(bytes) })
}

fn padded<const N: usize>(numbers: &[usize]) -> [usize; N] {
    std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0))
}

fn refuse(kind: ErrorKind, why: String) -> Error {
    Error::new(kind, format!("cannot make a tensor map: {why}"))
}
