//! An enum as a parameter: one value, from whose bytes the kernel chooses a variant.

use quote::quote;
use syn::{DataEnum, DeriveInput, Error, Result};

use super::Parts;

pub fn parts(item: &DeriveInput, data: &DataEnum) -> Result<Parts> {
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        let message =
            "a kernel takes only an enum without fields. Pass the fields beside it, or in a struct with it";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    if !item.generics.params.is_empty() {
        return Err(Error::new_spanned(
            &item.generics,
            "a kernel cannot take a generic enum. Leave out the parameters",
        ));
    }
    if let Some(align) = crate::reprs(item).iter().find(|repr| repr.path().is_ident("align")) {
        return Err(Error::new_spanned(
            align,
            "this would give the enum padding, which no launch can pass. Leave it out",
        ));
    }
    let variants = Vec::from_iter(data.variants.iter().map(|variant| &variant.ident));
    let Some((last, others)) = variants.split_last() else {
        return Err(Error::new(item.ident.span(), "an enum without variants has no value to pass. Add one"));
    };
    Ok(Parts {
        generics: item.generics.clone(),
        constants: quote!(),
        shape: quote!(__warpsmith_device::Shape::of::<Self>(__warpsmith_device::Kind::Value)),
        // Any bytes give some variant, so the kernel's value is valid even if the host has another idea of the enum.
        take: quote! {
            let __warpsmith_tag = __warpsmith_scope.tag::<Self>();
            #(if __warpsmith_tag == const { __warpsmith_device::tag_of(&::core::mem::ManuallyDrop::new(Self::#others {})) } {
                return Self::#others {};
            })*
            Self::#last {}
        },
        host: quote!(Self),
        args: quote!(::warpsmith::Arg::bytes_of(__warpsmith_host)),
        twin: None,
    })
}
