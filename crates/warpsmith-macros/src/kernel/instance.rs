//! One instance of a kernel: the only one, or one choice of a generic kernel's arguments.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{GenericParam, Ident, Result};

use super::Kernel;
use crate::form::Form;
use crate::generics::{instances, name_of, text_of};

pub struct Instance<'a> {
    pub kernel: &'a Kernel,
    /// A type or a constant for each generic parameter.
    arguments: Vec<TokenStream>,
}

impl<'a> Instance<'a> {
    /// Every combination of the listed arguments. There is at least one.
    pub fn all(kernel: &'a Kernel) -> Result<Vec<Self>> {
        let all = instances(&kernel.options.instances, &kernel.function.sig.generics, "kernel")?;
        Ok(all.into_iter().map(|arguments| Self { kernel, arguments }).collect())
    }

    /// The name by which it is looked up, such as `scale` or `scale<f32,4>`.
    pub fn name(&self) -> String {
        match &self.arguments[..] {
            [] => self.kernel.name(),
            arguments => format!("{}<{}>", self.kernel.name(), text_of(arguments)),
        }
    }

    /// The generic arguments, by the names that [`Self::constants`] gives them.
    pub fn generics(&self) -> TokenStream {
        let names = self.kernel.function.sig.generics.params.iter().map(name_of);
        quote!(#(#names),*)
    }

    /// Evaluates the arguments, outside the scope in which a parameter's name could hide one of the user's items.
    pub fn arguments(&self) -> TokenStream {
        self.aliases(|_, index| (hidden(index), self.arguments[index].clone()))
    }

    /// Gives the arguments their parameters' names, and computes the lengths that depend on them.
    fn named_arguments(&self) -> TokenStream {
        let aliases = self.aliases(|ident, index| (ident.clone(), hidden(index).into_token_stream()));
        let lengths = self.kernel.params.iter().filter_map(|param| param.length.as_ref());
        let lengths =
            lengths.map(|(name, value)| quote!(#[allow(unused_braces)] const #name: usize = #value;));
        quote!(#aliases #(#lengths)*)
    }

    /// A type alias or a constant for each generic parameter. `define` gives its name and its value.
    fn aliases(&self, define: impl Fn(&Ident, usize) -> (Ident, TokenStream)) -> TokenStream {
        let alias =
            |(index, generic): (usize, &GenericParam)| match (generic, define(name_of(generic), index)) {
                (GenericParam::Const(syn::ConstParam { ty, .. }), (name, value)) => {
                    quote!(const #name: #ty = #value;)
                }
                (_, (name, value)) => quote!(type #name = #value;),
            };
        self.kernel.function.sig.generics.params.iter().enumerate().map(alias).collect()
    }

    /// A constant that tells the launcher which of the parameters with unknown names the host passes as they are.
    ///
    /// No single trait could tell it that, because its `impl` for all `Pod` types would conflict with that for slices.
    /// This instance speaks for all, and [`Self::constants`] checks the others.
    pub fn are_values(&self) -> Option<TokenStream> {
        let kernel = self.kernel;
        let unknown = || kernel.params.iter().filter(|param| matches!(param.form, Form::Unknown));
        unknown().next()?;
        let (name, count, helpers) =
            (kernel.are_values(), kernel.params.len(), unknown().map(|own| own.helper(kernel)));
        let (arguments, named) = (self.arguments(), self.named_arguments());
        let answers = kernel.params.iter().map(|param| match (&param.form, param.shape(kernel)) {
            (Form::Unknown, shape) => quote_spanned!(param.span=> #shape.names_value()),
            _ => quote!(false),
        });
        Some(quote! {
            #[doc(hidden)]
            #[allow(non_upper_case_globals, dead_code)]
            const #name: [bool; #count] = {
                #(#helpers)*
                #arguments
                { #named [#(#answers),*] }
            };
        })
    }

    /// The generic arguments, the block shape with zeros for none, the parameters, and the size of shared memory.
    pub fn constants(&self) -> TokenStream {
        let kernel = self.kernel;
        let block = match &kernel.options.block {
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
        let fields = kernel.params.iter().map(|param| {
            let (name, shape) = (param.name.unraw().to_string(), param.shape(kernel));
            quote_spanned!(param.span=> (#name, #shape))
        });
        let (needs, are_values) = (Ident::new("needs", Span::mixed_site()), kernel.are_values());
        let sums = kernel.params.iter().map(|param| {
            let (index, launcher) = (param.index, quote!(__warpsmith_device::Launcher));
            let launcher = match param.form {
                Form::Shared => quote!(#launcher::Nothing),
                Form::Value => quote!(#launcher::Value),
                Form::Unknown => quote!(if #are_values[#index] { #launcher::Value } else { #launcher::AsAsked }),
                Form::View(_) | Form::Pointer { .. } => quote!(#launcher::AsAsked),
            };
            quote_spanned!(param.span=> __warpsmith_device::Needs::add(&mut #needs, &__WARPSMITH_PARAMS[#index].1, #launcher);)
        });
        let (named, is_unsafe, has_tiles) =
            (self.named_arguments(), kernel.is_unsafe(), kernel.options.tiles);
        let numbers = [&kernel.options.min_blocks, &kernel.options.stack].into_iter().flatten();
        let cluster = kernel.options.cluster.as_ref().map_or(quote!(0), ToTokens::to_token_stream);
        let plans = has_tiles.then(|| {
            quote!(const __WARPSMITH_PLANS: &__warpsmith_device::TilePlans = &__WARPSMITH_NEEDS.tile_plans(#cluster);)
        });
        quote! {
            #named
            // Only the GPU's side needs these, but what they name is not dead code on the host either.
            #(const _: usize = #numbers;)*
            const __WARPSMITH_BLOCK: [usize; 3] = #block;
            const __WARPSMITH_PARAMS: &[__warpsmith_device::Field] = &[#(#fields),*];
            #[allow(unused_mut)]
            const __WARPSMITH_NEEDS: __warpsmith_device::Needs = {
                let mut #needs = __warpsmith_device::Needs::new(#is_unsafe, #has_tiles);
                #(#sums)*
                #needs
            };
            const __WARPSMITH_SHARED_BYTES: usize = __WARPSMITH_NEEDS.shared_bytes();
            #plans
        }
    }

    /// Calls the body for the thread at `place`. `args` is the address of the launch's raw arguments.
    pub fn call(&self, place: impl ToTokens, args: impl ToTokens) -> TokenStream {
        let (scope, generics) = (Ident::new("scope", Span::mixed_site()), self.kernel.generics_of_body());
        let arguments = self.kernel.params.iter().map(|param| {
            let index = param.index;
            let is_pod = quote!({ __WARPSMITH_PARAMS[#index].1.is_pod });
            quote_spanned!(param.span=> <_ as __warpsmith_device::Parameter<'_, #is_pod>>::take(&#scope))
        });
        let names = generics.params.iter().map(name_of);
        let call = quote! {
            #[allow(unused_variables)]
            let #scope = __warpsmith_device::Scope::new(#place, #args, __WARPSMITH_SHARED_BYTES);
            unsafe { __warpsmith_body::<#(#names),*>(#(#arguments),*) }
        };
        match self.kernel.options.tiles {
            true => {
                quote!(unsafe { __warpsmith_device::run_tiles(__WARPSMITH_PLANS, #[inline(always)] move || { #call }) })
            }
            false => call,
        }
    }
}

fn hidden(index: usize) -> Ident {
    format_ident!("__WARPSMITH{index}")
}
