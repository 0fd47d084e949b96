//! Warpsmith's procedural macros. Programs reach them through `warpsmith::device::prelude`.
//!
//! This crate is a part of Warpsmith, and no program should depend on it. Only what `warpsmith` and `warpsmith-build`
//! re-export is stable: the rest may change in any release.
#![forbid(unsafe_code)]

mod form;
mod generics;
mod kernel;
mod own_library;
mod parameter;
mod pod;
mod sources;
mod unchanged;

use proc_macro::TokenStream;

/// Makes a function a kernel.
///
/// The function is replaced by a launcher of the same name, which takes a backend, a `Launch` and the
/// host's form of each parameter, and by a type of the same name, which stands for the kernel.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `T: Pod`, `bool` | the value |
/// | `&[T]` | `&Slice<T>` |
/// | `Each<T>`, `EachVector<T, N>`, `Global<T>` | `&mut Slice<T>` |
/// | `Each2d<T>` | `(&mut Slice<T>, width)` |
/// | `Each3d<T>` | `(&mut Slice<T>, [width, height, depth])` |
/// | an `Option` of a slice, a `Global` or a form of `Each` | `Some` of the above, or `None` |
/// | an enum or a struct with [`#[derive(Parameter)]`](derive@Parameter) | the enum, or the struct's twin |
/// | `Shared<T, N>`, `SharedSlice<T>` | nothing |
/// | `TensorMap<T, ROWS, RANK>`, `TensorMapMut<T, ROWS, RANK>` | `&TensorMap<T, ROWS, RANK>`, `&mut TensorMapMut<T, ROWS, RANK>` |
/// | `Left<T, ..>` and `Right<T, ..>`, or `EachTile<T, ..>`, with the option `tiles` | `Tensor<T>`, or `TensorMut<T>` |
/// | `*const T`, `*mut T`, in an `unsafe fn` | `&Slice<T>`, `&mut Slice<T>` |
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = [32, 8]` | Every launch has this block shape, and the compiler relies on it. |
/// | `for T in [f32, f64]`, `for N in [4, 8]` | The instances of a generic kernel: every combination is built. |
/// | `for (A, B) in [(2, 3), (4, 1)]` | Only these combinations of `A` and `B` are built. |
/// | `min_blocks = 2` | The compiler uses few enough registers for this many blocks to share a multiprocessor. |
/// | `fma` | A GPU may fuse the kernel's multiplies and adds. |
/// | `stack = 8192` | The bytes of stack that a thread may use for recursion on a GPU. Beyond them it panics. |
/// | `min_arch = "sm_80"` | The kernel is left out of images for older GPUs. |
/// | `cluster = 2` | This many neighbouring blocks, at most 8, form a cluster. It needs a `min_arch` from `sm_90` on. |
/// | `overlap` | From `sm_90` on, the kernel's blocks start while the launch before it ends, and wait for that launch. |
/// | `tiles` | The body is written for a team, with the types of `device::tiles`. The launcher takes no `Launch`. |
///
/// An alias of a type works like the type itself, but the launcher takes `()` for an alias of shared memory. The length of a
/// `Shared` may be computed from the kernel's generic parameters, as in `Shared<f32, { (N + 2) * (N + 2) }>`.
///
/// ```ignore
/// #[kernel(block = 256, for T in [f32, f64])]
/// pub fn scale<T: Float>(factor: T, values: Each<T>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
/// ```
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct of views and values, or an enum without fields, a type that a kernel can take.
///
/// The host passes an enum as it is. The same goes for a struct without a lifetime, which holds only values.
///
/// A struct with views has one lifetime. On the host it gets a twin, whose name ends in `Args` and whose fields are what a
/// launcher would take for them. The twin has no fields for shared memory, and the host passes `()` if none are left. The
/// kernel is compiled as if each field were a parameter of its own.
///
/// Fields may be other such structs, but not raw pointers. Each type parameter of the struct must be `Pod`.
///
/// ```ignore
/// #[derive(Parameter)]
/// pub struct Fields<'a> {
///     pub density: &'a [f32],
///     pub pressure: Global<'a, f32>,
///     pub is_periodic: bool,
/// }
///
/// #[kernel]
/// pub fn step(fields: Fields) {}
///
/// // On the host:
/// step(&gpu, launch, FieldsArgs { density: &density, pressure: &mut pressure, is_periodic: true })?;
/// ```
#[proc_macro_derive(Parameter)]
pub fn derive_parameter(item: TokenStream) -> TokenStream {
    parameter::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `Pod` for a `#[repr(C)]` struct of `Pod` fields with no padding.
///
/// A generic struct is `Pod` for all `Pod` arguments if none of them could give it padding. That is so if its fields are all
/// of one type or arrays of it, as in `Complex<T>`, or if it is packed. Any other generic struct lists its instances as a
/// kernel does, with `#[pod(for T in [f32, u32])]`, and each of them is checked.
///
/// ```ignore
/// #[derive(Clone, Copy, Pod)]
/// #[repr(C)]
/// pub struct Particle {
///     pub position: [f32; 3],
///     pub mass: f32,
/// }
/// ```
#[proc_macro_derive(Pod, attributes(pod))]
pub fn derive_pod(item: TokenStream) -> TokenStream {
    pod::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Expands to the file name of this compiled crate, its content, and the source that it was built from.
#[doc(hidden)]
#[proc_macro]
pub fn own_library(_: TokenStream) -> TokenStream {
    own_library::expand().into()
}

/// Expands to the path below `src` and the text of each Rust file of the calling crate.
#[doc(hidden)]
#[proc_macro]
pub fn own_sources(_: TokenStream) -> TokenStream {
    sources::expand().into()
}

/// Fails the host's compile if it sees other files or variables than the GPU build saw.
#[doc(hidden)]
#[proc_macro]
pub fn unchanged(facts: TokenStream) -> TokenStream {
    unchanged::expand(facts.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The words in the `#[repr(..)]` attributes of an item, such as `C`, or `align(16)` with its argument.
fn reprs(item: &syn::DeriveInput) -> Vec<syn::Meta> {
    let attributes = item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let parser = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
    attributes.flat_map(|attribute| attribute.parse_args_with(parser).unwrap_or_default()).collect()
}

/// The `cfg` of a build for a GPU. The host's Cargo would warn of `warpsmith_gpu` in a crate with no build script.
fn is_gpu() -> proc_macro2::TokenStream {
    quote::quote!(any(target_arch = "nvptx64", target_arch = "amdgpu"))
}
