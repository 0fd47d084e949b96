//! `#[derive(Parameter)]`.

mod enums;
mod structs;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Generics, Lifetime, Result};

/// The parts of the two `impl`s that differ between an enum and a struct.
struct Parts {
    /// The type's generic parameters, with the bounds that both `impl`s need.
    generics: Generics,
    /// What the other parts use.
    constants: TokenStream,
    /// The value of `Parameter::SHAPE`.
    shape: TokenStream,
    /// The body of `Parameter::take`, whose parameter is `__warpsmith_scope`.
    take: TokenStream,
    /// The type that the host passes.
    host: TokenStream,
    /// The body of `Passed::args`, whose parameter is `__warpsmith_host`.
    args: TokenStream,
    /// The definition of `host`, if it is a new type.
    twin: Option<TokenStream>,
}

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let name = &item.ident;
    if let Some(second) = item.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(
            second,
            "all views live for one launch, so give them all one lifetime",
        ));
    }
    let own_lifetime = item.generics.lifetimes().next().map(|param| param.lifetime.clone());
    let lifetime: Lifetime = own_lifetime.clone().unwrap_or(syn::parse_quote!('launch));
    let Parts { generics, constants, shape, take, host, args, twin } = match &item.data {
        Data::Struct(data) => structs::parts(&item, &data.fields, &lifetime)?,
        Data::Enum(data) => enums::parts(&item, data)?,
        Data::Union(_) => {
            return Err(Error::new(name.span(), "only a struct or an enum can derive `Parameter`"));
        }
    };

    let mut with_lifetime = generics.clone();
    if own_lifetime.is_none() {
        with_lifetime.params.insert(0, syn::parse_quote!(#lifetime));
    }
    let mut impossible = item.generics.clone();
    impossible
        .make_where_clause()
        .predicates
        .push(syn::parse_quote!(for<'never> Self: __warpsmith_device::Never));
    let (declared, used, bounds) = generics.split_for_impl();
    let (declared_with_lifetime, ..) = with_lifetime.split_for_impl();
    let (declared_impossible, _, impossible) = impossible.split_for_impl();
    let is_not_pod = item.generics.params.is_empty().then(|| {
        let message = format!("`{name}` is `Pod`, so a kernel can take it already. Leave out `Parameter`");
        quote_spanned! {name.span()=>
            const _: () = {
                use __warpsmith_device::NotPod as _;
                ::core::assert!(!<__warpsmith_device::Probe<#name>>::IS_POD, #message);
            };
        }
    });
    let (is_gpu, twin) = (crate::is_gpu(), twin.into_iter());
    Ok(quote! {
        #(#[cfg(not(#is_gpu))] #twin)*

        #[allow(deprecated, non_upper_case_globals, private_interfaces, unused_imports, unused_unsafe, unused_variables)]
        #[allow(clippy::inline_always, clippy::let_unit_value, clippy::unused_unit)]
        const _: () = {
            use ::warpsmith::device::__private as __warpsmith_device;

            #is_not_pod
            #constants

            #[cfg(#is_gpu)]
            unsafe impl #declared_impossible __warpsmith_device::Addressless for #name #used #impossible {}

            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            unsafe impl #declared_with_lifetime __warpsmith_device::Parameter<#lifetime, false> for #name #used #bounds {
                const SHAPE: __warpsmith_device::Shape = #shape;

                #[inline(always)]
                unsafe fn take(__warpsmith_scope: &#lifetime __warpsmith_device::Scope) -> Self {
                    unsafe { #take }
                }
            }

            #[cfg(not(#is_gpu))]
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            unsafe impl #declared ::warpsmith::__private::Passed<false> for #name #used #bounds {
                type Host = #host;

                #[inline(always)]
                fn args(__warpsmith_host: &mut #host) -> impl ::warpsmith::__private::ArgList {
                    #args
                }
            }
        };
    })
}
