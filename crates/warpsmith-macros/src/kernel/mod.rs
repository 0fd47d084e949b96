//! `#[kernel]`: checks the function, and writes what its host side and its GPU side share.

mod gpu;
mod host;
mod options;
mod param;

use options::Options;
use param::{Kind, Param};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Error, Ident, ItemFn, Result, ReturnType, Safety};

struct Kernel {
    function: ItemFn,
    options: Options,
    params: Vec<Param>,
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let kernel = Kernel::parse(options, item)?;
    let (body, constants) = (kernel.body(), kernel.constants());
    let (launcher, host, gpu) = (host::launcher(&kernel), host::definition(&kernel), gpu::entry(&kernel));
    let is_gpu = quote!(any(target_arch = "nvptx64", target_arch = "amdgpu"));
    let launcher = launcher.iter();
    Ok(quote! {
        #(#[cfg(not(#is_gpu))] #launcher)*

        const _: () = {
            use ::warpsmith::device::__private as __warpsmith_device;
            #body
            #constants
            #[cfg(not(#is_gpu))]
            const _: () = { #host };
            #[cfg(#is_gpu)]
            const _: () = { #gpu };
        };
    })
}

impl Kernel {
    fn parse(options: TokenStream, item: TokenStream) -> Result<Self> {
        let function: ItemFn = syn::parse2(item)?;
        let signature = &function.sig;
        if !signature.generics.params.is_empty() {
            let message = "a kernel cannot be generic: call a generic function from one kernel for each type";
            return Err(Error::new_spanned(&signature.generics, message));
        }
        if let ReturnType::Type(_, ty) = &signature.output {
            return Err(Error::new_spanned(ty, "a kernel returns nothing: write its result to a buffer"));
        }
        if signature.asyncness.is_some() || signature.constness.is_some() || signature.abi.is_some() {
            return Err(Error::new_spanned(signature, "a kernel cannot be `async`, `const` or `extern`"));
        }
        let params = signature.inputs.iter().enumerate().map(|(index, input)| Param::parse(index, input));
        let kernel =
            Self { params: params.collect::<Result<_>>()?, options: Options::parse(options)?, function };

        let mut pointers =
            kernel.params.iter().filter(|p| matches!(p.kind, Kind::Pointer | Kind::PointerMut));
        if let Some(pointer) = pointers.next().filter(|_| !kernel.is_unsafe()) {
            let message =
                "only an `unsafe fn` kernel takes a raw pointer. Safe ones use `&[T]` or `Global<T>`";
            return Err(Error::new(pointer.span, message));
        }
        if let Some(second) = kernel.params.iter().filter(|p| matches!(p.kind, Kind::SharedSlice)).nth(1) {
            return Err(Error::new(
                second.span,
                "a kernel has one `SharedSlice` at most: split it with `part`",
            ));
        }
        Ok(kernel)
    }

    fn is_unsafe(&self) -> bool {
        matches!(self.function.sig.safety, Safety::Unsafe(_))
    }

    /// The name without any `r#`.
    fn name(&self) -> String {
        syn::ext::IdentExt::unraw(&self.function.sig.ident).to_string()
    }

    /// The parameters that a launch passes something for.
    fn passed(&self) -> impl Iterator<Item = (&Param, &'static str)> {
        self.params.iter().filter_map(|param| Some((param, param.signature_kind()?)))
    }

    /// The user's function, which both sides inline into their entry.
    fn body(&self) -> TokenStream {
        let ItemFn { attrs, sig, block, .. } = &self.function;
        let is_kept =
            |name: &&syn::Attribute| !["doc", "inline", "deprecated"].iter().any(|n| name.path().is_ident(n));
        let attrs = attrs.iter().filter(is_kept);
        let mut sig = sig.clone();
        sig.ident = Ident::new("__warpsmith_body", sig.ident.span());
        quote!(#(#attrs)* #[inline(always)] #[allow(clippy::too_many_arguments)] #sig #block)
    }

    /// The block shape, with zeros for none, and the layout of shared memory, with the slice last.
    fn constants(&self) -> TokenStream {
        let block = match &self.options.block {
            None => quote!([0; 3]),
            Some([x, y, z]) => quote_spanned! {syn::spanned::Spanned::span(x)=> {
                let block: [usize; 3] = [#x, #y, #z];
                ::core::assert!(
                    ::core::matches!(block[0] * block[1] * block[2], 1..=1024) && block[2] <= 64,
                    "a block has 1 to 1024 threads, and at most 64 along z"
                );
                block
            }},
        };
        let arrays = self.params.iter().filter_map(|param| match &param.kind {
            Kind::Shared(count) => Some(param.array_layout(count)),
            _ => None,
        });
        let slice = self.params.iter().filter(|p| matches!(p.kind, Kind::SharedSlice));
        let slice = slice.map(|param| param.array_layout(&0usize));
        quote! {
            const __WARPSMITH_BLOCK: [usize; 3] = #block;
            const __WARPSMITH_SHARED: &[::core::alloc::Layout] = &[#(#arrays,)* #(#slice)*];
            const __WARPSMITH_SHARED_BYTES: usize =
                __warpsmith_device::shared_offset(__WARPSMITH_SHARED, __WARPSMITH_SHARED.len());
        }
    }

    /// Calls the body for the thread at `place`. `raw` gives the `RawArg` of the nth passed parameter.
    fn call(&self, place: TokenStream, raw: impl Fn(usize, &Param) -> TokenStream) -> TokenStream {
        let scope = Ident::new("scope", Span::mixed_site());
        let (mut passed, mut arrays) = (0.., 0usize..);
        let arguments = self.params.iter().map(|param| {
            let element = &param.element;
            let raw = param.signature_kind().and_then(|_| passed.next()).map(|index| raw(index, param));
            match &param.kind {
                Kind::Value => quote_spanned!(param.span=> #scope.value::<#element>(#raw)),
                Kind::Slice => quote_spanned!(param.span=> #scope.slice::<#element>(#raw)),
                Kind::Pointer | Kind::PointerMut => quote_spanned!(param.span=> #scope.pointer::<#element>(#raw)),
                Kind::Each => quote_spanned!(param.span=> #scope.each::<#element>(#raw)),
                Kind::EachVector(n) => quote_spanned!(param.span=> #scope.each_vector::<#element, #n>(#raw)),
                Kind::Each2d => quote_spanned!(param.span=> #scope.each_2d::<#element>(#raw)),
                Kind::Global => quote_spanned!(param.span=> #scope.global::<#element>(#raw)),
                Kind::Shared(n) => {
                    let index = arrays.next();
                    let offset = quote!(const { __warpsmith_device::shared_offset(__WARPSMITH_SHARED, #index) });
                    quote_spanned!(param.span=> #scope.shared::<#element, #n>(#offset))
                }
                Kind::SharedSlice => {
                    quote_spanned!(param.span=> #scope.shared_slice::<#element>(#raw, __WARPSMITH_SHARED_BYTES))
                }
            }
        });
        let arguments: Vec<_> = arguments.collect();
        quote! {
            let #scope = __warpsmith_device::Scope::new(#place);
            unsafe { __warpsmith_body(#(#arguments),*) }
        }
    }
}
