//! The layouts of the types that go to a device, and of a block's shared memory.

use core::alloc::Layout;

use crate::Pod;

/// The alignment of every buffer and of a block's shared memory.
pub const MEMORY_ALIGN: usize = 128;

/// `Pod`, with an error message for a kernel's author.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to a GPU, because it is not `Pod`",
    label = "not plain data",
    note = "give a struct `#[derive(Clone, Copy, Pod)]` and `#[repr(C)]`, and store a `bool` or an enum as an integer"
)]
pub trait PlainData: 'static {}

#[diagnostic::do_not_recommend]
impl<T: Pod> PlainData for T {}

/// `PhantomData`, and no other type of that name. `#[derive(Pod)]` relies on its having no size and no alignment.
pub trait Phantom {}

impl<T: ?Sized> Phantom for core::marker::PhantomData<T> {}

/// The layout of a value that a kernel takes. It fails to compile unless the type is `Pod`.
pub const fn value_layout<T: PlainData>() -> Layout {
    #[cfg(warpsmith_gpu)]
    crate::backend::assert_any_bits::<T>();
    Layout::new::<T>()
}

/// The layout of `N` elements. It fails to compile for a type that no buffer can hold.
pub const fn array_layout<T: PlainData, const N: usize>() -> Layout {
    assert!(value_layout::<T>().size() > 0, "the elements of GPU memory must not be zero-sized");
    assert!(align_of::<T>() <= MEMORY_ALIGN, "the elements of GPU memory are aligned to 128 bytes at most");
    match Layout::array::<T>(N) {
        Ok(layout) => layout,
        Err(_) => panic!("this array is larger than any memory"),
    }
}

/// Where a shared array starts whose elements have `align`, if those before it end at `end`. It is aligned for vectors.
#[inline(always)]
pub const fn shared_start(end: usize, align: usize) -> usize {
    let mask = (align - 1) | 15;
    (end + mask) & !mask
}
