//! Pairs a thread's elements with those of other buffers, by index.
//!
//! `Iterator::zip` would pair a thread's first element with the first item of the other side, whatever the element's
//! index is. So each form of `Each` has a `zip` of its own, which hides that one. Warpsmith's compiler refuses the uses of
//! `core`'s `zip` and `enumerate` that a method cannot hide, such as `x.iter().zip(y)`.

use core::iter::Enumerate;
use core::slice;

use super::{Each, Each2d, Each3d, EachVector};
use crate::Pod;
use crate::backend::fail;

/// The way in which [`Each`] is dealt.
pub struct Elements;
/// The way in which [`Each2d`] is dealt.
pub struct Pixels;
/// The way in which [`Each3d`] is dealt.
pub struct Voxels;
/// The way in which [`EachVector`] is dealt.
pub struct Vectors<const N: usize>;

/// The size of a dealt buffer, and whether this thread has begun to take its elements.
pub struct Outline {
    pub(super) len: usize,
    /// The length of a row, or 0 if the buffer has no rows.
    pub(super) width: usize,
    /// The rows of a layer, or 0 if the buffer has no layers.
    pub(super) height: usize,
    pub(super) has_started: bool,
}

pub(super) trait Sealed {}

/// An iterator whose items each belong to one index of a buffer.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Dealt: Iterator + Sealed {
    /// Two of one form give a thread the same indices in the same order, as far as both have them.
    type Form;

    fn outline(&self) -> Outline;

    fn next_with_index(&mut self) -> Option<(usize, Self::Item)>;
}

/// What `zip` can pair with the elements of an [`Each`]: a slice, or another `Each` of the same form.
///
/// Every form but [`EachVector`] pairs with a slice, a reference to an array or the `iter()` of either. Every form
/// pairs with another of that form, and with what `zip` and `map` have made of one.
#[diagnostic::on_unimplemented(
    message = "`zip` cannot pair these elements by index with `{Self}`",
    label = "not a slice, or an `Each` of the same form",
    note = "`y.zip(x)` takes a slice `x`, or an `Each` of the same form as `y`",
    note = "for anything else, use the index that each element comes with: `for (i, y) in y {{ *y = x[i]; }}`",
    note = "an `EachVector` reads a slice with `vector.read(x)`"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Partner<Form>: Sealed {
    /// What an element is paired with.
    type Paired;

    /// Panics unless every element of `first` has a partner here.
    #[doc(hidden)]
    #[track_caller]
    fn check(&self, first: Outline);

    /// The partner of the element that the first side has just given.
    #[doc(hidden)]
    fn pair(&mut self, index: usize) -> Option<Self::Paired>;
}

#[diagnostic::do_not_recommend]
impl<Form, D: Dealt<Form = Form>> Partner<Form> for D {
    type Paired = D::Item;

    #[inline(always)]
    fn check(&self, first: Outline) {
        let own = self.outline();
        if own.len < first.len {
            fail(TOO_SHORT, [first.len, own.len, 0]);
        }
        if own.width != first.width && first.len > 0 {
            let message = "`zip` cannot pair rows of \0 elements with rows of \0. Give both images one width";
            fail(message, [first.width, own.width, 0]);
        }
        if own.height != first.height && first.len > 0 {
            let message = "`zip` cannot pair layers of \0 rows with layers of \0. Give both grids one height";
            fail(message, [first.height, own.height, 0]);
        }
        if own.has_started | first.has_started {
            fail("`zip` cannot pair two `Each` after `next` was called on one. Zip them first", [0; 3]);
        }
    }

    #[inline(always)]
    fn pair(&mut self, _: usize) -> Option<D::Item> {
        self.next()
    }
}

const TOO_SHORT: &str =
    "`zip` cannot pair \0 elements with \0. The second buffer must be at least as long as the first";

macro_rules! slices {
    ($(impl[$($generics:tt)*] $slice:ty => $as_slice:expr;)*) => {$(
        impl<'a, $($generics)*> Sealed for $slice {}
        slices!(Elements, [$($generics)*] $slice => $as_slice);
        slices!(Pixels, [$($generics)*] $slice => $as_slice);
        slices!(Voxels, [$($generics)*] $slice => $as_slice);
    )*};
    ($form:ty, [$($generics:tt)*] $slice:ty => $as_slice:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Partner<$form> for $slice {
            type Paired = &'a T;

            #[inline(always)]
            fn check(&self, first: Outline) {
                let len = $as_slice(self).len();
                if len < first.len {
                    fail(TOO_SHORT, [first.len, len, 0]);
                }
            }

            #[inline(always)]
            fn pair(&mut self, index: usize) -> Option<&'a T> {
                $as_slice(self).get(index)
            }
        }
    };
}

slices! {
    impl[T] &'a [T] => Clone::clone;
    impl[T, const N: usize] &'a [T; N] => Clone::clone;
    impl[T] slice::Iter<'a, T> => slice::Iter::as_slice;
}

/// A thread's elements, each with its partner. [`Each::zip`] makes it.
#[must_use = "an iterator does nothing until it is used"]
pub struct Zipped<A, B>(A, B);

/// The results of a function on a thread's elements, which can still be zipped. [`Each::map`] makes it.
#[must_use = "an iterator does nothing until it is used"]
pub struct Mapped<A, F>(A, F);

impl<A: Dealt, B: Partner<A::Form>> Dealt for Zipped<A, B> {
    type Form = A::Form;

    #[inline(always)]
    fn outline(&self) -> Outline {
        self.0.outline()
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, (A::Item, B::Paired))> {
        let (index, item) = self.0.next_with_index()?;
        Some((index, (item, self.1.pair(index)?)))
    }
}

impl<A: Dealt, R, F: FnMut(A::Item) -> R> Dealt for Mapped<A, F> {
    type Form = A::Form;

    #[inline(always)]
    fn outline(&self) -> Outline {
        self.0.outline()
    }

    #[inline(always)]
    fn next_with_index(&mut self) -> Option<(usize, R)> {
        let (index, item) = self.0.next_with_index()?;
        Some((index, self.1(item)))
    }
}

/// No type has this trait. It carries the error for `enumerate`.
#[diagnostic::on_unimplemented(
    message = "`enumerate` would count this thread's own elements, and not give their indices",
    label = "each thread would count from 0",
    note = "each element comes with its index: write `for (i, y) in y`, or use `vector.index()` on an `EachVector`"
)]
#[expect(private_bounds, reason = "it seals the trait")]
pub trait CountsFromZero: Sealed {}

/// Makes each type an iterator, with the methods that hide those of `Iterator`.
macro_rules! iterators {
    ($(impl[$($generics:tt)*] $dealt:ty => $item:ty;)*) => {$(
        impl<$($generics)*> Sealed for $dealt {}

        impl<$($generics)*> Iterator for $dealt {
            type Item = $item;

            #[inline(always)]
            fn next(&mut self) -> Option<$item> {
                Some(self.next_with_index()?.1)
            }
        }

        impl<$($generics)*> $dealt {
            /// The number of elements in the whole buffer, which is the same in every thread and at any time.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.outline().len
            }

            /// Whether the whole buffer has no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Pairs each element with the one of `other` that has the same index.
            ///
            /// # Panics
            ///
            /// If `other` is shorter. Two [`Each2d`] must also have one width, and two [`Each3d`] one width and one
            /// height. Two of any form must be zipped before `next` is called on either.
            #[inline(always)]
            #[track_caller]
            pub fn zip<P: Partner<<Self as Dealt>::Form>>(self, other: P) -> Zipped<Self, P> {
                other.check(self.outline());
                Zipped(self, other)
            }

            /// Does what [`Iterator::map`] does, and keeps the indices for a later `zip`.
            #[inline(always)]
            pub fn map<U, G: FnMut($item) -> U>(self, function: G) -> Mapped<Self, G> {
                Mapped(self, function)
            }

            #[doc(hidden)]
            pub fn enumerate(self) -> Enumerate<Self>
            where
                Self: CountsFromZero,
            {
                unreachable!("no type has the trait")
            }
        }
    )*};
}

iterators! {
    impl['a, T] Each<'a, T> => (usize, &'a mut T);
    impl['a, T] Each2d<'a, T> => ([usize; 2], &'a mut T);
    impl['a, T] Each3d<'a, T> => ([usize; 3], &'a mut T);
    impl['a, T: Pod, const N: usize] EachVector<'a, T, N> => super::Vector<'a, T, N>;
    impl[A: Dealt, B: Partner<A::Form>] Zipped<A, B> => (A::Item, B::Paired);
    impl[A: Dealt, R, F: FnMut(A::Item) -> R] Mapped<A, F> => R;
}
