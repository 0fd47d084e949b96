//! The types that a kernel can take, for the code that `#[kernel]` and `#[derive(Parameter)]` write.
//!
//! A launch passes a flat list of arguments. Each type says which of them it stands for, and builds itself from those.

mod built_in;
mod scope;
mod shape;
mod tiles;

use core::marker::PhantomData;

pub use built_in::{Optional, tag_of};
pub use scope::{RawArg, Scope};
pub use shape::{ElementType, Field, Kind, Shape};

/// A type that a kernel can take, in a thread that lasts for `'a`.
///
/// Without `IS_POD`, the one `impl` for all `Pod` types would conflict with those for `bool` and `&[T]`. The compiler
/// infers it.
///
/// # Safety
///
/// `take` uses exactly the arguments and the shared memory that `SHAPE` lists, in that order and as their kinds allow.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "not a view, and not plain data",
    note = "give a struct of numbers `#[derive(Clone, Copy, Pod)]` and `#[repr(C)]`",
    note = "give an enum, or a struct that holds a view, a `bool` or an enum, `#[derive(Parameter)]`",
    note = "the elements of a view must be `Pod`, and an `Option` may hold a slice, a `Global` or an `Each`"
)]
pub unsafe trait Parameter<'a, const IS_POD: bool>: Sized {
    /// What a launch passes for it.
    const SHAPE: Shape;

    /// Builds it from the next arguments of `scope`.
    ///
    /// # Safety
    ///
    /// Those arguments were validated against `SHAPE`.
    unsafe fn take(scope: &'a Scope) -> Self;
}

/// The shape of a parameter. Generated code takes `IS_POD` from this constant wherever it can. A type that is no parameter
/// then gives one error, because the compiler keeps quiet about all that depends on a faulty constant.
pub const fn shape_of<'a, P: Parameter<'a, IS_POD>, const IS_POD: bool>(_: PhantomData<P>) -> Shape {
    Shape { is_pod: IS_POD, ..P::SHAPE }
}

/// Tells whether a type is `Pod`. Its own `IS_POD` exists only then, and hides that of [`NotPod`].
pub struct Probe<T>(PhantomData<T>);

impl<T: crate::Pod> Probe<T> {
    /// The answer for a `Pod` type.
    pub const IS_POD: bool = true;
}

/// The other half of [`Probe`].
pub trait NotPod {
    /// The answer for any other type.
    const IS_POD: bool = false;
}

impl<T> NotPod for Probe<T> {}
