//! Makes parameters of plain data, `bool`, the views, and the optional forms of those.

use super::{Kind, Parameter, Scope, Shape};
use crate::layout::PlainData;
use crate::tensor::{Encoded, TensorMap};
use crate::{Each, Each2d, Each3d, EachVector, Global, GridBarrier, Pod, Shared, SharedSlice, Space, View};

// SAFETY: it reads one value.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod> Parameter<'a, true> for T {
    const SHAPE: Shape = Shape::of_pod::<T>();

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> T {
        // SAFETY: the argument is a `T`.
        unsafe { scope.next().start.cast::<T>().read_unaligned() }
    }
}

// SAFETY: it reads one value.
#[diagnostic::do_not_recommend]
unsafe impl<'a> Parameter<'a, false> for bool {
    const SHAPE: Shape = Shape::of::<bool>(Kind::Value);

    /// Any byte gives a valid `bool`, because a kernel that is loaded from a file knows only the sizes of its values.
    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> bool {
        // SAFETY: the argument has one byte.
        unsafe { scope.tag::<bool>() != 0 }
    }
}

/// The bytes of a `bool` or of an enum without fields, as a number.
///
/// # Safety
///
/// `value` leads to as many initialised bytes as `T` has, which are at most 16. It need not be aligned.
#[inline(always)]
pub const unsafe fn tag_of<T>(value: *const T) -> u128 {
    let mut tag = 0u128;
    // SAFETY: the caller vouches for the bytes, and they fit.
    unsafe { (&raw mut tag).cast::<u8>().copy_from_nonoverlapping(value.cast(), size_of::<T>()) };
    tag
}

const SIDE: Shape = Shape::of::<usize>(Kind::Side);

/// Implements the trait for views. Each line gives the shape, and builds the view from its own raw argument.
macro_rules! views {
    ($(impl[$($generics:tt)*] $view:ty = $shape:expr, |$scope:ident, $raw:ident| $take:expr;)*) => {$(
        // SAFETY: each view uses its argument as the kind in its shape allows.
        unsafe impl<'a, $($generics)*> Parameter<'a, false> for $view {
            const SHAPE: Shape = $shape;

            #[inline(always)]
            unsafe fn take($scope: &'a Scope) -> Self {
                // SAFETY: the argument is valid for its kind. So the launch borrows the buffer, exclusively if the view
                // writes, the address is not null, the sides are within their limit and match the length, and a tensor
                // map is the parameter itself. Each thread takes each argument once.
                unsafe {
                    let $raw = $scope.next();
                    $take
                }
            }
        }
    )*};
}

views! {
    impl[T: PlainData] &'a [T] = Shape::of_elements::<T>(Kind::Slice),
        |scope, raw| core::slice::from_raw_parts(raw.start.cast(), raw.len);
    impl[T: PlainData] *const T = Shape::of_elements::<T>(Kind::Pointer), |scope, raw| raw.start.cast();
    impl[T: PlainData] *mut T = Shape::of_elements::<T>(Kind::PointerMut), |scope, raw| raw.start.cast();
    impl[T: PlainData] Each<'a, T> = Shape::of_elements::<T>(Kind::Each),
        |scope, raw| Each::new(raw.start.cast(), raw.len, scope.place);
    impl[T: Pod, const N: usize] EachVector<'a, T, N> = Shape::of_elements::<T>(Kind::Each),
        |scope, raw| EachVector::new(raw.start.cast(), raw.len, scope.place);
    impl[T: PlainData] Each2d<'a, T> = Shape::of_elements::<T>(Kind::Rows),
        |scope, raw| Each2d::new(raw.start.cast(), raw.width, raw.len, scope.place);
    impl[T: PlainData] Each3d<'a, T> =
        Shape { parts: &[("height", SIDE), ("depth", SIDE)], ..Shape::of_elements::<T>(Kind::Rows) },
        |scope, raw| Each3d::new(raw.start.cast(), [raw.width, scope.next().len, scope.next().len], scope.place);
    impl[T: Pod] Global<'a, T> = Shape::of_elements::<T>(Kind::Global),
        |scope, raw| View::new(raw.start.cast(), raw.len, scope.place.watch());
    impl[T: Pod] SharedSlice<'a, T> = Shape::of_elements::<T>(Kind::SharedSlice),
        |scope, raw| View::new(scope.shared_slice(), raw.len, scope.place.watch());
    impl[T: Pod, const ROWS: usize, const RANK: usize, S: Space + 'static] TensorMap<'a, T, ROWS, RANK, S> =
        Shape::of::<Encoded<T, ROWS, S, RANK>>(Kind::TensorMap),
        |scope, raw| TensorMap::new(raw.start.cast(), scope.place.watch());
}

// SAFETY: it takes one shared array, and no argument.
unsafe impl<'a, T: Pod, const N: usize> Parameter<'a, false> for Shared<'a, T, N> {
    const SHAPE: Shape = Shape::of_elements::<T>(Kind::Shared(N));

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: the array has its own aligned part of the block's memory.
        Shared(unsafe { View::new(scope.shared_array::<T, N>(), N, scope.place.watch()) })
    }
}

// SAFETY: it takes one argument, and then one shared array.
unsafe impl<'a> Parameter<'a, false> for GridBarrier<'a> {
    const SHAPE: Shape =
        Shape { parts: &[("block", Shared::<u32, 2>::SHAPE)], ..Shape::of::<u32>(Kind::GridBarrier) };

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: the launch has made that word, and the array has its own part of the block's memory. Both outlast the
        // scope, and neither the scope nor the kernel can keep the barrier for longer.
        let barrier = unsafe {
            let word = View::new(scope.next().start.cast(), 1, scope.place.watch());
            GridBarrier::start(word, View::new(scope.shared_array::<u32, 2>(), 2, scope.place.watch()))
        };
        #[cfg(warpsmith_gpu)]
        scope.barrier.set(Some(barrier));
        barrier
    }
}

/// A view that a launch may leave out.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take an `Option` of `{Self}`",
    label = "only a buffer can be optional",
    note = "an `Option` may hold a slice, a `Global` or any form of `Each`"
)]
pub trait Optional {}

impl<T> Optional for &[T] {}
impl<T: Pod> Optional for Global<'_, T> {}
impl<T> Optional for Each<'_, T> {}
impl<T, const N: usize> Optional for EachVector<'_, T, N> {}
impl<T> Optional for Each2d<'_, T> {}
impl<T> Optional for Each3d<'_, T> {}

// SAFETY: it takes the view's arguments, and then one more.
unsafe impl<'a, V: Optional + Parameter<'a, false>> Parameter<'a, false> for Option<V> {
    const SHAPE: Shape = Shape::of_fields(&[("", V::SHAPE), ("is_some", Shape::of::<usize>(Kind::Presence))]);

    /// All threads see the same argument, so they agree on whether an `Each` is dealt.
    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: for `None` the launch passes an empty buffer, which is valid for every view.
        let (view, presence) = unsafe { (V::take(scope), scope.next()) };
        if presence.len != 0 { Some(view) } else { None }
    }
}
