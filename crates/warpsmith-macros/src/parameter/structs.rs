//! A struct as a parameter: its fields in order, and for the host a twin of it with buffers in the place of views.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Fields, GenericParam, Generics, Ident, Lifetime, Member, Result};

use super::Parts;
use crate::form::{Form, Site, joined};
use crate::generics::{uses, without_lifetimes};

struct Field<'a> {
    source: &'a syn::Field,
    member: Member,
    form: Form,
    /// Whether it has the struct's lifetime. Every view does, and the host passes any other field as it is.
    borrows: bool,
    /// Whether it has one of the struct's type or const parameters, so that no constant can speak of it.
    is_generic: bool,
}

pub fn parts(item: &DeriveInput, fields: &Fields, lifetime: &Lifetime) -> Result<Parts> {
    let site = Site { generics: &item.generics, lifetime };
    let all = fields.iter().zip(fields.members()).map(|(source, member)| Field::parse(source, member, &site));
    let all = all.collect::<Result<Vec<_>>>()?;
    let mut generics = item.generics.clone();
    for name in item.generics.type_params().map(|param| &param.ident) {
        generics.make_where_clause().predicates.push(syn::parse_quote!(#name: ::warpsmith::device::Pod));
    }

    let (shared, passed): (Vec<_>, Vec<_>) = all.iter().partition(|field| matches!(field.form, Form::Shared));
    let (host, twin) = match (item.generics.lifetimes().next(), &passed[..]) {
        (None, _) => (quote!(Self), None),
        (_, []) => (quote!(()), None),
        _ => twin(item, &generics, &passed),
    };
    let args = Vec::from_iter(passed.iter().enumerate().map(|(place, field)| field.args(place)));
    let (args, shared) = (joined(&args), shared.iter().map(|field| field.passed()));
    let (names, members) = (all.iter().map(Field::name), all.iter().map(|field| &field.member));
    let parameters = Vec::from_iter(all.iter().map(Field::parameter));
    Ok(Parts {
        generics,
        constants: all.iter().filter_map(Field::constant).collect(),
        shape: quote!(__warpsmith_device::Shape::of_fields(&[#((#names, #parameters::SHAPE)),*])),
        take: quote!(Self { #(#members: #parameters::take(__warpsmith_scope)),* }),
        host,
        args: quote!(#(let _: #shared::Host = ();)* #args),
        twin,
    })
}

/// The type of the host's twin, and its definition.
fn twin(item: &DeriveInput, generics: &Generics, fields: &[&Field]) -> (TokenStream, Option<TokenStream>) {
    let types = Vec::from_iter(fields.iter().map(|field| field.host_type()));
    let generics = used_by(generics, &quote!(#(#types)*));
    let (_, used, bounds) = generics.split_for_impl();
    let declared = fields.iter().zip(&types).map(|(field, ty)| {
        let syn::Field { attrs, vis, ident, colon_token, .. } = field.source;
        let docs = attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        quote!(#(#docs)* #vis #ident #colon_token #ty)
    });
    let body = match fields[0].member {
        Member::Named(_) => quote!(#bounds { #(#declared),* }),
        Member::Unnamed(_) => quote!((#(#declared),*) #bounds;),
    };
    let (vis, name) = (&item.vis, format_ident!("{}Args", item.ident));
    let doc = format!("What the host passes for a [`{}`].", item.ident.unraw());
    let definition = quote! {
        #[doc = #doc]
        #[allow(dead_code, missing_docs, missing_debug_implementations, non_snake_case, non_camel_case_types)]
        #[allow(clippy::type_complexity)]
        #vis struct #name #generics #body
    };
    (quote!(#name #used), Some(definition))
}

/// The generic parameters that `code` uses, with the bounds that speak of no others. A struct may have no unused ones.
fn used_by(generics: &Generics, code: &TokenStream) -> Generics {
    let (kept, dropped): (Vec<_>, Vec<_>) =
        generics.params.iter().cloned().partition(|param| uses(code, param));
    let is_kept = |code: &dyn ToTokens| !dropped.iter().any(|param| uses(code, param));
    let mut generics = Generics { params: kept.into_iter().collect(), ..generics.clone() };
    for param in generics.type_params_mut() {
        param.bounds = param.bounds.iter().filter(|bound| is_kept(bound)).cloned().collect();
    }
    if let Some(clause) = &mut generics.where_clause {
        clause.predicates = clause.predicates.iter().filter(|bound| is_kept(bound)).cloned().collect();
    }
    generics
}

impl<'a> Field<'a> {
    fn parse(source: &'a syn::Field, member: Member, site: &Site) -> Result<Self> {
        let (ty, form) = (&source.ty, site.form_of(&source.ty)?);
        if let Form::Pointer { .. } = form {
            let message = "a struct cannot hold a raw pointer. Use `&[T]` or `Global<T>`, or give the kernel the \
                           pointer itself";
            return Err(Error::new_spanned(ty, message));
        }
        let used = site.generics.params.iter().filter(|param| uses(ty, param));
        let (lifetimes, others): (Vec<_>, Vec<_>) =
            used.partition(|own| matches!(own, GenericParam::Lifetime(_)));
        Ok(Self { source, member, form, borrows: !lifetimes.is_empty(), is_generic: !others.is_empty() })
    }

    fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(place) => place.index.to_string(),
        }
    }

    /// A constant expression for its `Shape`, unless it is generic.
    fn shape(&self) -> TokenStream {
        let ty = &self.source.ty;
        let elided = without_lifetimes(ty.to_token_stream());
        self.form.shape(&elided, &quote!(::core::marker::PhantomData), ty.span())
    }

    /// Checks that a field which does not borrow hides no view. The constant has a name, so that it fails only once.
    fn constant(&self) -> Option<TokenStream> {
        let (name, shape) = (self.constant_name(), self.shape());
        let value = quote_spanned!(self.source.ty.span()=> #shape.without_views().is_pod);
        (!self.is_generic && !self.borrows).then(|| quote!(const #name: bool = #value;))
    }

    fn constant_name(&self) -> Ident {
        format_ident!("__WARPSMITH_IS_POD_{}", self.name())
    }

    /// The argument `IS_POD` of its traits.
    fn is_pod(&self) -> TokenStream {
        match (self.is_generic, self.borrows, self.shape()) {
            (true, true, _) => quote!(false),
            (true, false, _) => quote!(_),
            (false, true, shape) => quote!({ #shape.is_pod }),
            (false, false, _) => self.constant_name().into_token_stream(),
        }
    }

    /// Its type as a `Parameter`.
    fn parameter(&self) -> TokenStream {
        let (ty, is_pod) = (&self.source.ty, self.is_pod());
        quote_spanned!(ty.span()=> <#ty as __warpsmith_device::Parameter<'_, #is_pod>>)
    }

    /// Its type as a `Passed`, unless the compiler must infer `IS_POD`.
    fn passed(&self) -> TokenStream {
        let (ty, is_pod) = (&self.source.ty, self.is_pod());
        quote_spanned!(ty.span()=> <#ty as ::warpsmith::__private::Passed<#is_pod>>)
    }

    fn host_type(&self) -> TokenStream {
        match (&self.form, self.passed()) {
            (Form::View(host), _) => host.clone(),
            (Form::Unknown, passed) if self.borrows => quote!(#passed::Host),
            _ => self.source.ty.to_token_stream(),
        }
    }

    /// Its arguments, if it has this place among the fields that the host passes.
    fn args(&self, place: usize) -> TokenStream {
        let member = if let Member::Named(_) = self.member { self.member.clone() } else { place.into() };
        let (ty, passed) = (&self.source.ty, self.passed());
        match self.is_generic && !self.borrows {
            true => quote!(::warpsmith::__private::args_of::<#ty, _>(&mut __warpsmith_host.#member)),
            false => quote!(#passed::args(&mut __warpsmith_host.#member)),
        }
    }
}
