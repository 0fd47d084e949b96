//! One parameter of a kernel.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, FnArg, GenericArgument, Generics, Ident, Pat, PathArguments, Result, Type};

use super::Kernel;
use crate::form::{Form, Site, bare};
use crate::generics::{name_of, uses, uses_any};

pub struct Param {
    pub index: usize,
    /// The launcher's name for it.
    pub name: Ident,
    pub form: Form,
    /// Its type, with the name of its `length` in the place of that.
    pub ty: Type,
    /// The length of a `Shared` that is computed from generic parameters, with a name for it. Stable Rust allows no such
    /// expression in a type, so the body gets one more generic parameter, and each instance computes the argument.
    pub length: Option<(Ident, Expr)>,
    pub span: Span,
}

impl Param {
    pub fn parse(index: usize, argument: &FnArg, generics: &Generics) -> Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "a kernel is a free function, with no `self`"));
        };
        if let Some(attribute) = argument.attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            let message = "a kernel's parameters cannot be conditional: put `#[cfg]` on the whole kernel";
            return Err(Error::new_spanned(attribute, message));
        }
        let name = match &*argument.pat {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{index}", span = Span::mixed_site()),
        };
        let form = Site { generics, lifetime: &syn::parse_quote!('_) }.form_of(&argument.ty)?;
        let (mut ty, mut length) = (bare(&argument.ty).clone(), None);
        if let (Form::Shared, Some(last)) = (&form, last_argument(&mut ty))
            && let GenericArgument::Const(expression) = last.clone()
            && uses_any(&expression, generics)
        {
            let name = format_ident!("__WARPSMITH_LENGTH{index}");
            *last = syn::parse_quote!(#name);
            length = Some((name, expression));
        }
        Ok(Self { index, name, form, ty, length, span: argument.ty.span() })
    }

    /// A constant expression for its `Shape`, for a scope in which an instance has defined the generic arguments.
    pub fn shape(&self, kernel: &Kernel) -> TokenStream {
        let Some(helper) = self.helper_name(kernel) else {
            return self.form.shape(&self.ty, &quote!(::core::marker::PhantomData), self.span);
        };
        let generics = kernel.generics_of_body();
        let names = generics.params.iter().map(name_of);
        self.form.shape(
            &quote_spanned!(self.span=> _),
            &quote_spanned!(self.span=> #helper::<#(#names),*>(&())),
            self.span,
        )
    }

    /// A function that resolves the type for any instance. An alias for `T` would not, in `T::Output`.
    pub fn helper(&self, kernel: &Kernel) -> Option<TokenStream> {
        let (name, ty, generics) = (self.helper_name(kernel)?, &self.ty, kernel.generics_of_body());
        let (declared, _, bounds) = generics.split_for_impl();
        Some(quote! {
            #[allow(mismatched_lifetime_syntaxes, clippy::extra_unused_type_parameters)]
            const fn #name #declared(_: &()) -> ::core::marker::PhantomData<#ty> #bounds {
                ::core::marker::PhantomData
            }
        })
    }

    fn helper_name(&self, kernel: &Kernel) -> Option<Ident> {
        let mut types = kernel
            .function
            .sig
            .generics
            .params
            .iter()
            .filter(|own| matches!(own, syn::GenericParam::Type(_)));
        types
            .any(|own| uses(&self.ty, own))
            .then(|| format_ident!("__warpsmith_type{}", self.index, span = self.span))
    }
}

fn last_argument(ty: &mut Type) -> Option<&mut GenericArgument> {
    let Type::Path(path) = ty else { return None };
    let PathArguments::AngleBracketed(generics) = &mut path.path.segments.last_mut()?.arguments else {
        return None;
    };
    generics.args.last_mut()
}
