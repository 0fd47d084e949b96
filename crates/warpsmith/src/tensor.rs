//! Buffers with a shape, as kernels on tiles take them.

use std::fmt;

use warpsmith_device::__private::MOST_TENSOR_SIDE;

use crate::{Error, ErrorKind, Result, Slice};

/// A buffer that is read as a tensor of 2 to 4 dimensions: `[rows, columns]`, `[matrices, rows, columns]` or `[batches,
/// matrices, rows, columns]`.
///
/// It is the argument for a [`Left`](crate::device::tiles::Left) or a [`Right`](crate::device::tiles::Right). Any strides
/// work. A GPU is fast if each row's elements lie side by side, from a multiple of 16 bytes on.
///
/// ```
/// # use warpsmith::Tensor;
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// let buffer = gpu.zeros::<f32>(100 * 8 * 64)?;
/// let tokens = Tensor::new(&buffer, [100, 8, 64])?;
/// let heads = Tensor::strided(&buffer, [8, 100, 64], [64, 8 * 64, 1])?;
/// assert_eq!(heads.shape(), [1, 8, 100, 64]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Tensor<'a, T> {
    pub(crate) elements: &'a Slice<T>,
    pub(crate) sides: Sides,
}

/// A [`Tensor`] that a kernel writes. It is the argument for an [`EachTile`](crate::device::tiles::EachTile).
pub struct TensorMut<'a, T> {
    pub(crate) elements: &'a mut Slice<T>,
    pub(crate) sides: Sides,
}

/// Where a tensor's elements lie. All of them are within its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sides {
    pub shape: [usize; 4],
    pub strides: [usize; 4],
}

impl Sides {
    /// The strides of the dimensions that are left out do not matter.
    fn new<const N: usize>(shape: [usize; N], strides: [usize; N], len: usize) -> Result<Self> {
        const { assert!(matches!(N, 2..=4), "a tensor has 2 to 4 dimensions") };
        if shape.iter().any(|side| *side > MOST_TENSOR_SIDE) {
            return refuse(format!(
                "its shape is {shape:?}, and the limit of each side is {MOST_TENSOR_SIDE}"
            ));
        }
        let reach =
            |(side, stride): (&usize, usize)| side.checked_sub(1).map(|last| last as u128 * stride as u128);
        let needed = shape.iter().zip(strides).map(reach).sum::<Option<u128>>().map_or(0, |last| last + 1);
        if needed > len as u128 {
            return refuse(format!(
                "the shape {shape:?} with the strides {strides:?} takes {needed} elements, but the buffer has {len}"
            ));
        }
        let mut sides = Self { shape: [1; 4], strides: [0; 4] };
        sides.shape[4 - N..].copy_from_slice(&shape);
        sides.strides[4 - N..].copy_from_slice(&strides);
        Ok(sides)
    }

    fn dense<const N: usize>(shape: [usize; N], len: usize) -> Result<Self> {
        let after = |first: usize| shape[first..].iter().fold(1usize, |all, side| all.saturating_mul(*side));
        if after(0) != len {
            return refuse(format!(
                "the shape {shape:?} makes {} elements, but the buffer has {len}",
                after(0)
            ));
        }
        Self::new(shape, std::array::from_fn(|dimension| after(dimension + 1)), len)
    }

    /// Each stride must step over all that the smaller ones reach.
    fn without_overlap(self) -> Result<Self> {
        let mut steps: [_; 4] = std::array::from_fn(|at| (self.strides[at], self.shape[at]));
        steps.sort_unstable();
        let mut reach = 0;
        for (stride, side) in steps.into_iter().filter(|(_, side)| *side > 1 && !self.shape.contains(&0)) {
            if stride <= reach {
                let Self { shape, strides } = self;
                return refuse(format!(
                    "it is written, but elements of the shape {shape:?} may coincide with the strides {strides:?}. Make \
                     each stride step over all that the smaller ones reach"
                ));
            }
            reach += (side - 1) * stride;
        }
        Ok(self)
    }

    fn swapped(mut self, a: usize, b: usize) -> Self {
        self.shape.swap(a, b);
        self.strides.swap(a, b);
        self
    }
}

fn refuse<T>(why: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidArgument, format!("cannot make a tensor: {why}")))
}

impl<'a, T> Tensor<'a, T> {
    /// All of `elements` in row-major order.
    ///
    /// # Errors
    ///
    /// If the shape has another number of elements.
    pub fn new<const N: usize>(elements: &'a Slice<T>, shape: [usize; N]) -> Result<Self> {
        Ok(Self { sides: Sides::dense(shape, elements.len())?, elements })
    }

    /// A tensor that starts at the first element, and in which a step along each dimension is its stride in elements. A
    /// stride of 0 repeats the same elements.
    ///
    /// # Errors
    ///
    /// If it reaches beyond the buffer.
    pub fn strided<const N: usize>(
        elements: &'a Slice<T>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        Ok(Self { sides: Sides::new(shape, strides, elements.len())?, elements })
    }

    /// The buffer that it was made of.
    pub fn elements(&self) -> &'a Slice<T> {
        self.elements
    }
}

impl<'a, T> TensorMut<'a, T> {
    /// Like [`Tensor::new`].
    ///
    /// # Errors
    ///
    /// As there.
    pub fn new<const N: usize>(elements: &'a mut Slice<T>, shape: [usize; N]) -> Result<Self> {
        Ok(Self { sides: Sides::dense(shape, elements.len())?, elements })
    }

    /// Like [`Tensor::strided`].
    ///
    /// # Errors
    ///
    /// As there, and unless each stride steps over all that the smaller ones reach.
    pub fn strided<const N: usize>(
        elements: &'a mut Slice<T>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        Ok(Self { sides: Sides::new(shape, strides, elements.len())?.without_overlap()?, elements })
    }

    /// The same tensor for a shorter time, so that it can be passed to one launch after another.
    pub fn reborrow(&mut self) -> TensorMut<'_, T> {
        TensorMut { elements: self.elements, sides: self.sides }
    }

    /// The buffer that it was made of.
    pub fn into_elements(self) -> &'a mut Slice<T> {
        self.elements
    }
}

macro_rules! both {
    ($($name:ident)*) => {$(
        impl<T> $name<'_, T> {
            /// Its `[batches, matrices, rows, columns]`. Dimensions that were left out are 1.
            pub fn shape(&self) -> [usize; 4] {
                self.sides.shape
            }

            /// The elements from one step to the next along each of those dimensions.
            pub fn strides(&self) -> [usize; 4] {
                self.sides.strides
            }

            /// The same elements with the rows as columns. Nothing is copied.
            #[must_use]
            pub fn transposed(self) -> Self {
                self.swapped(2, 3)
            }

            /// The same elements with two of the four dimensions exchanged. Nothing is copied.
            ///
            /// # Panics
            ///
            /// If either is above 3.
            #[must_use]
            pub fn swapped(self, a: usize, b: usize) -> Self {
                Self { sides: self.sides.swapped(a, b), ..self }
            }
        }

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Sides { shape, strides } = self.sides;
                write!(f, "{}({shape:?} with the strides {strides:?} in {:?})", stringify!($name), self.elements)
            }
        }
    )*};
}

both!(Tensor TensorMut);

impl<T> Clone for Tensor<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Tensor<'_, T> {}

#[cfg(test)]
mod tests {
    use super::Sides;

    #[test]
    fn a_tensor_stays_in_its_buffer() {
        assert!(Sides::new([3, 4], [10, 1], 24).is_ok());
        assert!(Sides::new([3, 4], [10, 1], 23).is_err());
        assert!(Sides::new([3, 4], [usize::MAX, usize::MAX], usize::MAX).is_err());
        assert!(Sides::new([0, 4], [10, 100], 0).is_ok());
        assert_eq!(Sides::dense([2, 3, 4], 24).unwrap().strides, [0, 12, 4, 1]);
        assert!(Sides::dense([2, 3, 4], 25).is_err());
    }

    #[test]
    fn no_element_of_a_result_is_reached_twice() {
        for number in 0..4usize.pow(3) * 7usize.pow(3) {
            let shape = [1, 4, 16].map(|unit| number / unit % 4);
            let strides = [1, 7, 49].map(|unit| number / 64 / unit % 7);
            if Sides::new(shape, strides, 100).unwrap().without_overlap().is_ok() {
                let [a, b, c] = shape;
                let place = |i| i / (b * c) * strides[0] + i / c % b * strides[1] + i % c * strides[2];
                let places = std::collections::BTreeSet::from_iter((0..a * b * c).map(place));
                assert_eq!(places.len(), a * b * c, "{shape:?} {strides:?}");
            }
        }
        assert!(Sides::new([8, 100, 64], [64, 512, 1], 51200).unwrap().without_overlap().is_ok());
    }
}
