//! What a view holds: single values, or vectors of them.

use core::marker::PhantomData;

use crate::Pod;

pub(crate) trait Sealed {}

/// The element of a [`View`](crate::View): any [`Pod`](trait@Pod) type, or [`Lanes`] of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a GPU, because it is not `Pod`",
    label = "not plain data",
    note = "give a struct `#[derive(Clone, Copy, Pod)]` and `#[repr(C)]`, and store a `bool` or an enum as an integer"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Element: Sealed {
    /// What is read and written.
    type Value: Pod;
    /// The element type of the memory itself.
    #[doc(hidden)]
    type Scalar: Pod;
    /// The alignment that every element is known to have.
    #[doc(hidden)]
    const ALIGN: usize;
}

/// `N` neighbouring values that a GPU moves with as few instructions as it can, 16 bytes in each.
pub struct Lanes<T, const N: usize>(PhantomData<T>);

impl<T: Pod> Sealed for T {}

#[diagnostic::do_not_recommend]
impl<T: Pod> Element for T {
    type Value = T;
    type Scalar = T;
    const ALIGN: usize = align_of::<T>();
}

impl<T: Pod, const N: usize> Sealed for Lanes<T, N> {}

impl<T: Pod, const N: usize> Element for Lanes<T, N> {
    type Value = [T; N];
    type Scalar = T;
    const ALIGN: usize = {
        assert!(size_of::<[T; N]>() > 0, "a vector must not be empty");
        let divisor = 1 << size_of::<[T; N]>().trailing_zeros();
        if divisor < 16 { divisor } else { 16 }
    };
}
