//! Where the elements of a tensor lie.

/// The longest side of a tensor. Any position within a tile of its end still fits the copy engine's 31 bits.
pub const MOST_TENSOR_SIDE: usize = (1 << 31) - 4096;

/// What a launch tells a kernel about a tensor. One with fewer than four dimensions has leading sides of 1.
///
/// Its fields are private, so that only the runtime can vouch for one. Stored images read them, so they belong to the
/// prebuilt format.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TensorLayout {
    /// In elements.
    pub(super) strides: [usize; 4],
    pub(super) shape: [u32; 4],
    /// 1 if the elements of each row lie side by side, from a multiple of 16 bytes on.
    pub(super) has_vectors: u32,
    /// 1 if the [`TileMap`] beside it describes the tensor.
    pub(super) is_mapped: u32,
}

/// A tensor as Hopper's copy engine knows it.
#[repr(C, align(128))]
pub struct TileMap([u8; 128]);

impl TileMap {
    /// The map of a tensor that has none.
    pub const NONE: Self = Self([0; 128]);

    /// # Safety
    ///
    /// The driver wrote `bytes` for the tensor beside which it is passed, and for the requests of the kernel's plan.
    pub unsafe fn new(bytes: [u8; 128]) -> Self {
        Self(bytes)
    }
}

impl TensorLayout {
    /// # Safety
    ///
    /// It is passed only with a buffer that holds all these elements, and no side is above [`MOST_TENSOR_SIDE`]. If the
    /// kernel writes the buffer, no two elements coincide, and they form fewer than 2³¹ tiles. Both flags are true only as
    /// their fields say.
    pub unsafe fn new(shape: [usize; 4], strides: [usize; 4], has_vectors: bool, is_mapped: bool) -> Self {
        let shape = shape.map(|side| side as u32);
        Self { strides, shape, has_vectors: has_vectors.into(), is_mapped: is_mapped.into() }
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> [usize; 4] {
        let [batches, matrices, rows, columns] = self.shape;
        [batches as usize, matrices as usize, rows as usize, columns as usize]
    }
}

/// A tensor in a kernel.
pub(super) struct Tensor<T> {
    pub start: *mut T,
    pub layout: TensorLayout,
    #[cfg_attr(not(warpsmith_gpu), expect(dead_code, reason = "only a GPU has a copy engine"))]
    pub map: *const TileMap,
}

/// The part of a tile that lies within its tensor. The rest of the tile reads as zeros.
pub(super) struct Window<T> {
    pub start: *mut T,
    pub rows: u32,
    pub columns: u32,
    pub strides: [usize; 2],
}

/// A position of 2 to 4 numbers, with zeros for the dimensions that it leaves out.
#[inline(always)]
pub(super) fn pad<const N: usize>(at: [usize; N]) -> [usize; 4] {
    const {
        assert!(
            matches!(N, 2..=4),
            "a position has 2 to 4 numbers, of which the last are the row and the column"
        )
    };
    match *at.as_slice() {
        [batch, matrix, row, column] => [batch, matrix, row, column],
        [matrix, row, column] => [0, matrix, row, column],
        [row, column] => [0, 0, row, column],
        _ => [0; 4],
    }
}

impl<T> Tensor<T> {
    /// What exists of the tile of `rows` by `columns` at this position.
    #[inline(always)]
    pub fn window(&self, [batch, matrix, row, column]: [usize; 4], [rows, columns]: [usize; 2]) -> Window<T> {
        let (shape, strides) = (self.layout.shape(), self.layout.strides);
        let exists = (batch < shape[0]) & (matrix < shape[1]);
        let offset = (batch.wrapping_mul(strides[0]).wrapping_add(matrix.wrapping_mul(strides[1])))
            .wrapping_add(row.wrapping_mul(strides[2]).wrapping_add(column.wrapping_mul(strides[3])));
        Window {
            start: self.start.wrapping_add(offset),
            rows: if exists { shape[2].saturating_sub(row).min(rows) as u32 } else { 0 },
            columns: shape[3].saturating_sub(column).min(columns) as u32,
            strides: [strides[2], strides[3]],
        }
    }
}

impl<T> Window<T> {
    pub const EMPTY: Self = Self { start: core::ptr::null_mut(), rows: 0, columns: 0, strides: [0; 2] };

    #[inline(always)]
    pub fn holds(&self, row: u32, column: u32) -> bool {
        (row < self.rows) & (column < self.columns)
    }

    /// The address of an element, which is valid if the window holds it.
    #[inline(always)]
    pub fn at(&self, row: u32, column: u32) -> *mut T {
        let [down, across] = self.strides;
        self.start.wrapping_add(
            (row as usize).wrapping_mul(down).wrapping_add((column as usize).wrapping_mul(across)),
        )
    }
}

impl<T: crate::Pod> Window<T> {
    #[inline(always)]
    pub fn get(&self, row: u32, column: u32) -> T {
        // SAFETY: a window lies within its tensor, which no other team writes there, and zeros are a valid `Pod`.
        unsafe { if self.holds(row, column) { self.at(row, column).read() } else { core::mem::zeroed() } }
    }
}

impl<T> Clone for Window<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Window<T> {}

impl<T> Clone for Tensor<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Tensor<T> {}

/// A tile that is read where it lies in its tensor, as up to 16 strips of rows.
pub(super) struct Strips<T> {
    pub windows: [Window<T>; 16],
    /// The rows of a strip, or 0 if the first is the whole tile.
    pub rows: u32,
}

impl<T: crate::Pod> Strips<T> {
    #[inline(always)]
    pub const fn empty(rows: usize, strip: usize) -> Self {
        Self { windows: [Window::EMPTY; 16], rows: if strip == rows { 0 } else { strip as u32 } }
    }

    /// The strip that has `row`, and the number of that row in it.
    #[inline(always)]
    pub fn strip_of(&self, row: u32) -> (&Window<T>, u32) {
        match core::num::NonZero::new(self.rows) {
            None => (&self.windows[0], row),
            Some(rows) => (&self.windows[(row / rows % 16) as usize], row % rows),
        }
    }

    #[inline(always)]
    pub fn get(&self, row: u32, column: u32) -> T {
        let (window, row) = self.strip_of(row);
        window.get(row, column)
    }
}
