//! Copies a factor whose rows a GPU cannot load in vectors.

use warpsmith::{Buffer, Launch, Pod, Queue, Result, Tensor};

use super::passes::{self, Sides};
use crate::tuning::is_aligned;

/// A copy of a tensor, whose rows start at multiples of 16 bytes.
pub struct Packed<T>(Option<Buffer<T>>);

impl<T: Pod> Packed<T> {
    /// It holds nothing if `tensor` is fast as it is. `T` has one or two bytes.
    pub fn of(on: &impl Queue, tensor: Tensor<T>) -> Result<Self> {
        let (shape, strides) = (tensor.shape(), tensor.strides());
        let is_whole = |at: usize| shape[at] == 1 || strides[at].is_multiple_of(16 / size_of::<T>());
        let has_vectors = strides[3] == 1 && is_aligned(tensor.elements(), 16) && (0..3).all(is_whole);
        if has_vectors || shape.contains(&0) || !on.backend().is_gpu() {
            return Ok(Self(None));
        }
        let (width, lines) = (Self::width(tensor), shape[..3].iter().copied().fold(1, usize::saturating_mul));
        let (mut copy, sides) = (on.allocate::<T>(lines.saturating_mul(width))?, Sides { shape, strides });
        let launch = Launch::over([width, lines.div_ceil(4).min(65535)]);
        match size_of::<T>() {
            1 => passes::pack::<u8>(
                on,
                launch,
                &tensor.elements().cast()?,
                sides,
                (&mut copy.cast_mut()?, width),
            ),
            _ => passes::pack::<u16>(
                on,
                launch,
                &tensor.elements().cast()?,
                sides,
                (&mut copy.cast_mut()?, width),
            ),
        }?;
        Ok(Self(Some(copy)))
    }

    fn width(tensor: Tensor<T>) -> usize {
        tensor.shape()[3].next_multiple_of(16 / size_of::<T>())
    }

    /// The copy if there is one, and otherwise the tensor that this was made of.
    pub fn or<'a>(&'a self, tensor: Tensor<'a, T>) -> Result<Tensor<'a, T>> {
        let (shape @ [_, matrices, rows, _], width) = (tensor.shape(), Self::width(tensor));
        let strides = || [matrices * rows * width, rows * width, width, 1];
        self.0.as_ref().map_or(Ok(tensor), |copy| Tensor::strided(copy, shape, strides()))
    }
}
