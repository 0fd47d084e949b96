//! `Pod` for the GPU build, which has no `bytemuck`.
//!
//! A type may be `Pod` on the host by an `impl` that this build never sees, such as one in another crate. So here a
//! type is judged by what it is made of, which is enough for soundness: it holds no address, and any bits are a value
//! of it. The host's compile of the same source applies the rest of `bytemuck`'s rules.

use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::num::{NonZero, Wrapping, ZeroablePrimitive};

/// Plain data.
pub trait Pod: Copy + Addressless + Declared + 'static {}

impl<T: Copy + Addressless + Declared + 'static> Pod for T {}

// `cargo warpsmith compile` builds a file alone. No host compile checks its types, and no other crate provides any.
#[cfg(not(warpsmith_alone))]
use Copy as Declared;
#[cfg(warpsmith_alone)]
use Derived as Declared;

/// Holds no reference and no pointer, and none of the built-in types that have invalid values.
///
/// # Safety
///
/// The compiler implements it for each type whose fields all have it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a GPU, because it is not `Pod`",
    label = "not plain data",
    note = "pass a buffer in place of a reference or a pointer, and store a `bool` or a `char` as an integer"
)]
pub unsafe auto trait Addressless {}

impl<T: ?Sized> !Addressless for &T {}
impl<T: ?Sized> !Addressless for &mut T {}
impl<T: ?Sized> !Addressless for *const T {}
impl<T: ?Sized> !Addressless for *mut T {}
impl !Addressless for bool {}
impl !Addressless for char {}
// SAFETY: it holds nothing.
unsafe impl<T: ?Sized> Addressless for PhantomData<T> {}

/// No type has this trait. `#[derive(Parameter)]` keeps its type from being `Pod` with an `impl` of [`Addressless`] that
/// asks for it, because a negative `impl` would need an unstable feature in the user's crate.
pub trait Never {}

/// Has `#[derive(Pod)]`, or is one of the types that `bytemuck` itself makes `Pod`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a GPU, because it is not `Pod`",
    label = "not plain data",
    note = "give a struct `#[derive(Clone, Copy, Pod)]` and `#[repr(C)]`, and store a `bool` or an enum as an integer"
)]
pub trait Derived {}

macro_rules! derived {
    ($($type:ty),*) => { $(impl Derived for $type {})* };
}

derived!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, ());
derived!(crate::f16, crate::bf16, crate::f16x2, crate::bf16x2);
impl<T: Derived, const N: usize> Derived for [T; N] {}
impl<T: Derived> Derived for Wrapping<T> {}
impl<T: Derived> Derived for ManuallyDrop<T> {}
impl<T: ZeroablePrimitive> Derived for Option<NonZero<T>> {}
impl<T: ?Sized> Derived for PhantomData<T> {}

/// Fails the build unless any bits are a value of `T`. No trait can tell that of an enum or a function pointer.
pub(crate) const fn assert_any_bits<T>() {
    struct Check<T>(T);

    impl<T> Check<T> {
        /// The compiler validates a constant, which finds a function pointer even inside an `Option`.
        const ONLY_PLAIN_DATA_CAN_GO_TO_A_GPU: ManuallyDrop<T> = {
            // An `Option` stands for `None` with invalid bits if there are any.
            assert!(
                size_of::<Option<T>>() > size_of::<T>(),
                "this type cannot go to a GPU, because it is not `Pod`. Store an enum as an integer, or derive `Parameter`"
            );
            let mut value = MaybeUninit::<T>::uninit();
            // SAFETY: this runs in the compiler, which reports an invalid value as an error.
            unsafe {
                value.as_mut_ptr().write_bytes(0xff, 1);
                ManuallyDrop::new(value.assume_init())
            }
        };
    }

    let _checked = Check::<T>::ONLY_PLAIN_DATA_CAN_GO_TO_A_GPU;
}
