//! What the host passes for each type of parameter, for the code that `#[kernel]` and `#[derive(Parameter)]` write.

use warpsmith_device::__private::Parameter;
use warpsmith_device::tiles::{EachTile, Left, Right};
use warpsmith_device::{Each, Each2d, Each3d, EachVector, Global, GridBarrier, Shared, SharedSlice, tensor};

use crate::{Arg, Pod, Slice, Tensor, TensorMap, TensorMapMut, TensorMut};

/// The host's side of a kernel's parameter. With `IS_VALUE` the host passes the type itself, as one value.
///
/// # Safety
///
/// `args` gives one argument of the right type for each that the parameter's shape lists, except for a `SharedSlice`, a
/// `GridBarrier`, the sides of an `Each3d` and the layout of a tensor.
#[diagnostic::on_unimplemented(
    message = "the host has nothing to pass for `{Self}`",
    note = "give a struct `#[derive(Parameter)]`"
)]
pub unsafe trait Passed<const IS_VALUE: bool> {
    /// The type of the launcher's parameter.
    type Host;

    /// The arguments of the launch.
    fn args(host: &mut Self::Host) -> impl ArgList;
}

/// [`Passed::args`], for a field of a generic struct, where the compiler must infer `IS_POD`.
#[inline(always)]
pub fn args_of<'a, P, const IS_POD: bool>(host: &mut P::Host) -> impl ArgList
where
    P: Parameter<'a, IS_POD> + Passed<IS_POD>,
{
    P::args(host)
}

/// Arguments side by side. A struct's number of them may depend on its generic parameters, so no array could hold them.
///
/// # Safety
///
/// The type has the layout of an array of [`Arg`], or has no size.
pub unsafe trait ArgList: Sized {
    /// The arguments in order.
    #[inline(always)]
    fn as_slice(&self) -> &[Arg<'_>] {
        match size_of::<Self>() / size_of::<Arg>() {
            0 => &[],
            // SAFETY: that is its layout.
            len => unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), len) },
        }
    }
}

/// One list after another.
#[repr(C)]
pub struct Joined<A, B>(pub A, pub B);

// SAFETY: it has no size.
unsafe impl ArgList for () {}
// SAFETY: it is one argument.
unsafe impl ArgList for Arg<'_> {}
// SAFETY: both sizes are multiples of an argument's, so `repr(C)` leaves no gap.
unsafe impl<A: ArgList, B: ArgList> ArgList for Joined<A, B> {}

// SAFETY: generated code asks for this form only where the shape is one value.
unsafe impl<T: 'static> Passed<true> for T {
    type Host = T;

    #[inline(always)]
    fn args(value: &mut T) -> impl ArgList {
        Arg::bytes_of(value)
    }
}

/// A parameter for which the host passes one buffer, and which may therefore be optional.
pub trait OneBuffer: Passed<false> {
    /// The buffer's argument.
    fn arg(host: &mut Self::Host) -> Arg<'_>;
}

/// Any [`TensorMapMut`] of this type. The map has a lifetime of its own, for which a parameter's type has no place.
pub trait WritableMap<T, const ROWS: usize, const RANK: usize> {
    /// The map's argument.
    fn arg(&mut self) -> Arg<'_>;
}

impl<T: Pod, const ROWS: usize, const RANK: usize> WritableMap<T, ROWS, RANK>
    for TensorMapMut<'_, T, ROWS, RANK>
{
    #[inline(always)]
    fn arg(&mut self) -> Arg<'_> {
        self.into()
    }
}

/// Each line gives a parameter, what the host passes for it, and the arguments that this makes.
macro_rules! passed {
    ($(impl[$($generics:tt)*] $param:ty = $host:ty, |$own:pat_param| $args:expr;)*) => {$(
        // SAFETY: the arguments are those of the parameter's shape.
        unsafe impl<$($generics)*> Passed<false> for $param {
            type Host = $host;

            #[inline(always)]
            fn args($own: &mut Self::Host) -> impl ArgList {
                $args
            }
        }
    )*};
}

/// The same for those that take one buffer.
macro_rules! buffers {
    ($(impl[$($generics:tt)*] $param:ty = $host:ty, |$own:pat_param| $arg:expr;)*) => {$(
        passed!(impl[$($generics)*] $param = $host, |host| Self::arg(host););

        impl<$($generics)*> OneBuffer for $param {
            #[inline(always)]
            fn arg($own: &mut Self::Host) -> Arg<'_> {
                $arg
            }
        }
    )*};
}

buffers! {
    impl['a, T: 'static] &'a [T] = &'a Slice<T>, |buffer| Arg::buffer(buffer);
    impl['a, T: Pod] Global<'a, T> = &'a mut Slice<T>, |buffer| Arg::buffer_mut(buffer);
    impl['a, T: 'static] Each<'a, T> = &'a mut Slice<T>, |buffer| Arg::buffer_mut(buffer);
    impl['a, T: 'static, const N: usize] EachVector<'a, T, N> = &'a mut Slice<T>, |buffer| Arg::buffer_mut(buffer);
    impl['a, T: 'static] Each2d<'a, T> = (&'a mut Slice<T>, usize), |(buffer, width)| Arg::rows_mut(buffer, *width);
    impl['a, T: 'static] Each3d<'a, T> = (&'a mut Slice<T>, [usize; 3]), |(buffer, size)| Arg::layers_mut(buffer, *size);
}

passed! {
    impl[] bool = bool, |value| Arg::bytes_of(value);
    impl[V: OneBuffer] Option<V> = Option<V::Host>, |view| {
        let presence = Arg::presence(view.is_some());
        Joined(view.as_mut().map_or(Arg::none(), V::arg), presence)
    };
    impl[T: Pod, const N: usize] Shared<'_, T, N> = (), |()| ();
    impl[T: Pod] SharedSlice<'_, T> = (), |()| ();
    impl[] GridBarrier<'_> = (), |()| ();
    impl['a, T: Pod, const ROWS: usize, const COLUMNS: usize] Left<'a, T, ROWS, COLUMNS> = Tensor<'a, T>,
        |tensor| Arg::from(&*tensor);
    impl['a, T: Pod, const ROWS: usize, const COLUMNS: usize, const STRIP: usize] Right<'a, T, ROWS, COLUMNS, STRIP> =
        Tensor<'a, T>, |tensor| Arg::from(&*tensor);
    impl['a, T: Pod, const ROWS: usize, const COLUMNS: usize] EachTile<'a, T, ROWS, COLUMNS> = TensorMut<'a, T>,
        |tensor| Arg::from(tensor);
    impl['a, T: Pod, const ROWS: usize, const RANK: usize] tensor::TensorMap<'a, T, ROWS, RANK> =
        &'a TensorMap<'a, T, ROWS, RANK>, |map| Arg::from(*map);
    impl['a, T: Pod, const ROWS: usize, const RANK: usize] tensor::TensorMapMut<'a, T, ROWS, RANK> =
        &'a mut dyn WritableMap<T, ROWS, RANK>, |map| map.arg();
}
