//! `#[derive(Pod)]`.
//!
//! `bytemuck`'s own derive needs that crate under its own name, which neither a user's package nor the GPU
//! build has to have.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Generics, Meta, Result, Token, Type};

use crate::form::{bare, name_of};
use crate::generics::{List, instances};

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let (name, reprs) = (&item.ident, crate::reprs(&item));
    let Data::Struct(data) = &item.data else {
        let message = "only a struct can be `Pod`. A kernel takes an enum with `#[derive(Parameter)]`, and a buffer \
                       holds it as an integer";
        return Err(Error::new(name.span(), message));
    };
    if let Some(lifetime) = item.generics.lifetimes().next() {
        let message = "a `Pod` struct cannot borrow. For a struct of views, use `#[derive(Parameter)]`";
        return Err(Error::new_spanned(lifetime, message));
    }
    if !reprs.iter().any(|repr| repr.path().is_ident("C") || repr.path().is_ident("transparent")) {
        let message = "a `Pod` struct needs `#[repr(C)]`, so that the host and the GPU agree on its layout";
        return Err(Error::new(name.span(), message));
    }
    let mut lists = Vec::new();
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("pod")) {
        lists.extend(attribute.parse_args_with(Punctuated::<List, Token![,]>::parse_terminated)?);
    }
    let types = Vec::from_iter(data.fields.iter().map(|field| &field.ty));
    let impls = match lists.is_empty() && !item.generics.params.is_empty() {
        true => for_all_arguments(&item, &reprs, &types)?,
        false => for_instances(&item, &lists, &types)?,
    };
    Ok(quote! {
        #[allow(unused_parens, private_bounds, private_interfaces, clippy::identity_op)]
        const _: () = { #impls };
    })
}

/// Checks each instance for padding. A struct that is not generic has one instance.
fn for_instances(item: &DeriveInput, lists: &[List], types: &[&Type]) -> Result<TokenStream> {
    let name = &item.ident;
    let (declared, used, bounds) = item.generics.split_for_impl();
    let fields = Vec::from_iter((0..types.len()).map(|place| format_ident!("Field{place}")));
    // An alias for `T` would not resolve a type such as `T::Output`.
    let mut code = match item.generics.params.is_empty() {
        true => quote!(),
        false => quote! {
            trait __WarpsmithFields { #(type #fields;)* }
            impl #declared __WarpsmithFields for #name #used #bounds { #(type #fields = #types;)* }
        },
    };
    for arguments in instances(lists, &item.generics, "pod")? {
        let own = if arguments.is_empty() { quote!(#name) } else { quote!(#name<#(#arguments),*>) };
        let sizes = types.iter().zip(&fields).map(|(ty, field)| {
            let span = ty.span();
            let ty = if arguments.is_empty() {
                quote!(#ty)
            } else {
                quote_spanned!(span=> <#own as __WarpsmithFields>::#field)
            };
            quote_spanned!(span=> ::warpsmith::device::__private::value_layout::<#ty>().size())
        });
        let shown = String::from_iter(own.to_string().split_whitespace());
        let padded = format!(
            "`{shown}` has padding, which `Pod` does not allow: fill the gaps with fields such as `_pad: [u8; 4]`"
        );
        let sum = quote!((0 #(+ #sizes)*));
        let no_padding = quote_spanned!(name.span()=> ::core::assert!(::core::mem::size_of::<#own>() == #sum, "{}", #padded););
        let impls = impls(&own, &Generics::default());
        code.extend(quote!(#no_padding #impls));
    }
    Ok(code)
}

/// No constant can check a generic `impl`, so this needs a struct that has no padding whatever its arguments are.
fn for_all_arguments(item: &DeriveInput, reprs: &[Meta], types: &[&Type]) -> Result<TokenStream> {
    let has = |word| reprs.iter().any(|repr| repr.path().is_ident(word));
    let is_packed = reprs.iter().any(|repr| matches!(repr, Meta::Path(word) if word.is_ident("packed")));
    let (phantoms, others): (Vec<&Type>, Vec<&Type>) =
        types.iter().partition(|ty| name_of(ty) == "PhantomData");
    // A type's size is a multiple of its alignment, so values of one type lie side by side.
    let elements = Vec::from_iter(others.iter().map(|ty| element_of(ty).to_token_stream().to_string()));
    let is_uniform = elements.windows(2).all(|pair| pair[0] == pair[1]) && !has("align");
    if !(is_uniform || is_packed || has("transparent")) {
        let first = crate::generics::name_of(&item.generics.params[0]);
        let message = format!(
            "some arguments could give `{}` padding, because its fields differ in type or it has an alignment of its \
             own. List the instances that are `Pod`, such as `#[pod(for {first} in [..])]`",
            item.ident
        );
        return Err(Error::new_spanned(&item.generics, message));
    }
    let (name, mut generics) = (&item.ident, item.generics.clone());
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(syn::parse_quote!(Self: ::core::marker::Copy + 'static));
    for ty in others.into_iter().map(element_of) {
        bounds.push(syn::parse_quote_spanned!(ty.span()=> #ty: ::warpsmith::device::Pod));
    }
    for ty in phantoms {
        bounds.push(syn::parse_quote_spanned!(ty.span()=> #ty: ::warpsmith::device::__private::Phantom));
    }
    let (_, used, _) = item.generics.split_for_impl();
    Ok(impls(&quote!(#name #used), &generics))
}

/// The type itself, or the innermost element of an array.
fn element_of(ty: &Type) -> &Type {
    match bare(ty) {
        Type::Array(array) => element_of(&array.elem),
        other => other,
    }
}

fn impls(ty: &TokenStream, generics: &Generics) -> TokenStream {
    let (is_gpu, (declared, _, bounds)) = (crate::is_gpu(), generics.split_for_impl());
    quote! {
        #[cfg(not(#is_gpu))]
        unsafe impl #declared ::warpsmith::device::__private::Zeroable for #ty #bounds {}
        #[cfg(not(#is_gpu))]
        unsafe impl #declared ::warpsmith::device::Pod for #ty #bounds {}
        #[cfg(#is_gpu)]
        impl #declared ::warpsmith::device::__private::Derived for #ty #bounds {}
    }
}
