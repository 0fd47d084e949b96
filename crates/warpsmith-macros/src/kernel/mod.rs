//! `#[kernel]`: checks the function, and writes what its host side and its GPU side share.

mod gpu;
mod host;
mod instance;
mod options;
mod param;

use instance::Instance;
use options::Options;
use param::Param;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, FnArg, GenericParam, Ident, ItemFn, Result, ReturnType, Safety};

use crate::form::LIFETIME;

pub struct Kernel {
    function: ItemFn,
    options: Options,
    params: Vec<Param>,
}

pub fn expand(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let kernel = Kernel::parse(options, item)?;
    let is_gpu = crate::is_gpu();
    let all = Instance::all(&kernel)?;
    let instances = all.iter().map(|instance| {
        let (constants, host, gpu) = (instance.constants(), host::definition(instance), gpu::entry(instance));
        let arguments = instance.arguments();
        quote! {
            const _: () = {
                #arguments
                const _: () = {
                    #constants
                    #[cfg(not(#is_gpu))]
                    const _: () = { #host };
                    #[cfg(#is_gpu)]
                    const _: () = { #gpu };
                };
            };
        }
    });
    let (launcher, body, are_values) = (host::launcher(&kernel), kernel.body(), all[0].are_values());
    let helpers = kernel.params.iter().map(|param| param.helper(&kernel));
    Ok(quote! {
        #(#[cfg(not(#is_gpu))] #launcher)*
        #are_values

        #[allow(private_interfaces, non_local_definitions, clippy::inline_always)]
        const _: () = {
            use ::warpsmith::device::__private as __warpsmith_device;
            #body
            #(#helpers)*
            #(#instances)*
        };
    })
}

impl Kernel {
    fn parse(options: TokenStream, item: TokenStream) -> Result<Self> {
        let function: ItemFn = syn::parse2(item)?;
        let signature = &function.sig;
        if let ReturnType::Type(_, ty) = &signature.output {
            return Err(Error::new_spanned(ty, "a kernel returns nothing: write its result to a buffer"));
        }
        if signature.asyncness.is_some() || signature.constness.is_some() || signature.abi.is_some() {
            return Err(Error::new_spanned(signature, "a kernel cannot be `async`, `const` or `extern`"));
        }
        if let Some(lifetime) = signature.generics.lifetimes().next() {
            return Err(Error::new_spanned(lifetime, LIFETIME));
        }
        let parse = |(index, input)| Param::parse(index, input, &signature.generics);
        let params = signature.inputs.iter().enumerate().map(parse).collect::<Result<_>>()?;
        Ok(Self { params, options: Options::parse(options)?, function })
    }

    fn is_unsafe(&self) -> bool {
        matches!(self.function.sig.safety, Safety::Unsafe(_))
    }

    /// The name without any `r#`.
    fn name(&self) -> String {
        syn::ext::IdentExt::unraw(&self.function.sig.ident).to_string()
    }

    /// The user's function, which both sides inline into their entry.
    fn body(&self) -> TokenStream {
        let ItemFn { attrs, sig, block, .. } = &self.function;
        let is_kept =
            |name: &&syn::Attribute| !["doc", "inline", "deprecated"].iter().any(|n| name.path().is_ident(n));
        let attrs = attrs.iter().filter(is_kept);
        let mut sig = sig.clone();
        sig.ident = Ident::new("__warpsmith_body", sig.ident.span());
        sig.generics = self.generics_of_body();
        for (input, param) in sig.inputs.iter_mut().zip(&self.params) {
            if let FnArg::Typed(input) = input {
                *input.ty = param.ty.clone();
            }
        }
        quote!(#(#attrs)* #[inline(always)] #[allow(clippy::too_many_arguments, unstable_name_collisions)] #sig #block)
    }

    /// The kernel's own generic parameters, and then one for each length that is computed from them.
    fn generics_of_body(&self) -> syn::Generics {
        let mut generics = self.function.sig.generics.clone();
        let lengths = self.params.iter().filter_map(|param| param.length.as_ref());
        generics
            .params
            .extend(lengths.map(|(name, _)| -> GenericParam { syn::parse_quote!(const #name: usize) }));
        generics
    }

    /// The name of the constant that [`Instance::are_values`] defines.
    fn are_values(&self) -> Ident {
        quote::format_ident!("__WARPSMITH_ARE_VALUES_{}", self.name())
    }
}
