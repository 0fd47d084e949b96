//! `Debug` for the types that stand for memory. It shows their shapes and reads no element, which could be a race.

use core::fmt::{Debug, Formatter, Result};

#[cfg(any(warpsmith_gpu, feature = "half"))]
use crate::tensor::{Accumulator, Fragment, Sum};
use crate::tensor::{Barrier, Barriers, NamedBarrier, TensorMap, Tile};
use crate::{
    AtomicRef, Each, Each2d, EachVector, Element, Lanes, Mapped, Matrix, Pod, Shared, Space, Vector, View,
    Zipped,
};

/// Each field is the result of the method of that name.
macro_rules! debug {
    ($(impl[$($generics:tt)*] $name:ident<$($arguments:tt),*> { $($field:ident),* })*) => {$(
        impl<$($generics)*> Debug for $name<$($arguments),*> {
            fn fmt(&self, f: &mut Formatter<'_>) -> Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field()))*.finish_non_exhaustive()
            }
        }
    )*};
}

debug! {
    impl[T] Each<'_, T> {}
    impl[T] Each2d<'_, T> { width, height }
    impl[T, const N: usize] EachVector<'_, T, N> {}
    impl[A, B] Zipped<A, B> {}
    impl[A, F] Mapped<A, F> {}
    impl[T: Pod, const N: usize] Vector<'_, T, N> { index, lanes }
    impl[E: Element, S: Space] View<'_, E, S> { len }
    impl[E: Element, S: Space] Matrix<'_, E, S> { rows, columns }
    impl[T: Pod, const N: usize] Shared<'_, T, N> { len }
    impl[T, S] AtomicRef<'_, T, S> {}
    impl[T, const N: usize] Lanes<T, N> {}
    impl[] Barrier<'_> {}
    impl[const N: usize] Barriers<'_, N> {}
    impl[T: Pod, const ROWS: usize] Tile<'_, T, ROWS> {}
    impl[T, const ROWS: usize, const RANK: usize, S: Space] TensorMap<'_, T, ROWS, RANK, S> {}
    impl[] NamedBarrier<'_> {}
}

#[cfg(any(warpsmith_gpu, feature = "half"))]
debug! {
    impl[T] Fragment<T> {}
    impl[const COLUMNS: usize, S: Sum] Accumulator<COLUMNS, S> {}
}
