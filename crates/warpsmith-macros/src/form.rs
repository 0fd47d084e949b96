//! What the spelling of a parameter's type, or of a field's, says about the host's side of it.
//!
//! Traits decide what a type means. The spelling only lets a launcher leave out shared memory, and show plain types such
//! as `&Slice<f32>` in its signature. Generated code checks each such reading, so a look-alike fails to compile.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Error, GenericArgument, Generics, Lifetime, PathArguments, PathSegment, PointerMutability, Result, Type,
};

pub enum Form {
    /// A number, a `bool`, an array or a generic parameter. The host passes it as it is.
    Value,
    /// Shared memory or the grid's barrier. The host passes nothing.
    Shared,
    /// A view, with the type that the host passes.
    View(TokenStream),
    /// A raw pointer, with that type too, and with the view whose argument it takes.
    Pointer { host: TokenStream, view: TokenStream },
    /// Any other name: a struct, an enum or an alias.
    Unknown,
}

/// Where a type is written.
pub struct Site<'a> {
    pub generics: &'a Generics,
    /// The lifetime that its views have: `'_` in a kernel, and a struct's own in a struct.
    pub lifetime: &'a Lifetime,
}

pub const LIFETIME: &str = "a kernel borrows its memory for one launch only. Leave the lifetime out";

const PRIMITIVES: [&str; 15] = [
    "bool", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128",
    "usize",
];

impl Site<'_> {
    pub fn form_of(&self, ty: &Type) -> Result<Form> {
        let (refuse, borrow) = (|message| Err(Error::new_spanned(ty, message)), self.lifetime);
        match bare(ty) {
            Type::Reference(reference) if reference.mutability.is_some() => refuse(
                "every thread would hold this same `&mut`. Use `Each<T>` to give each element to one thread, \
                 or `Global<T>` to write at any index",
            ),
            Type::Reference(reference) => {
                reference.lifetime.iter().try_for_each(|own| self.check(own, ty))?;
                match bare(&reference.elem) {
                    Type::Slice(syn::TypeSlice { elem, .. }) => {
                        Ok(Form::View(quote!(&#borrow ::warpsmith::Slice<#elem>)))
                    }
                    _ => refuse(
                        "the only reference that a kernel takes is a slice, `&[T]`. Pass this by value",
                    ),
                }
            }
            Type::Ptr(syn::TypePtr { mutability, elem, .. }) => {
                let buffer = quote!(::warpsmith::Slice<#elem>);
                Ok(match mutability {
                    PointerMutability::Const(_) => {
                        Form::Pointer { host: quote!(&#buffer), view: quote!(&[#elem]) }
                    }
                    PointerMutability::Mut(_) => Form::Pointer {
                        host: quote!(&mut #buffer),
                        view: quote!(::warpsmith::device::Each<'_, #elem>),
                    },
                })
            }
            Type::ImplTrait(_) => refuse("a kernel's parameters need concrete types"),
            Type::Array(_) | Type::Tuple(_) => Ok(Form::Value),
            Type::Path(path) => match (path.path.get_ident(), path.path.segments.last()) {
                (Some(name), _) if PRIMITIVES.iter().any(|own| name == own) => Ok(Form::Value),
                (Some(name), _) if self.generics.type_params().any(|own| own.ident == *name) => {
                    Ok(Form::Value)
                }
                (_, Some(last)) => self.form_of_name(last, ty),
                (_, None) => Ok(Form::Unknown),
            },
            _ => Ok(Form::Unknown),
        }
    }

    fn form_of_name(&self, last: &PathSegment, ty: &Type) -> Result<Form> {
        let plain = if last.ident == "GridBarrier" { Form::Shared } else { Form::Unknown };
        let PathArguments::AngleBracketed(generics) = &last.arguments else { return Ok(plain) };
        let mut arguments = Vec::new();
        for argument in &generics.args {
            match argument {
                GenericArgument::Lifetime(lifetime) => self.check(lifetime, ty)?,
                other => arguments.push(other),
            }
        }
        let [GenericArgument::Type(element), rest @ ..] = &arguments[..] else { return Ok(plain) };
        let (name, borrow) = (&last.ident, self.lifetime);
        let (refuse, buffer) = (
            |message: &str| Err(Error::new_spanned(ty, message)),
            quote!(&#borrow mut ::warpsmith::Slice<#element>),
        );
        Ok(match (&*name.to_string(), rest) {
            ("Each" | "Global", []) | ("EachVector", [_]) => Form::View(buffer),
            ("Each2d", []) => Form::View(quote!((#buffer, usize))),
            ("Each3d", []) => Form::View(quote!((#buffer, [usize; 3]))),
            ("SharedSlice", []) | ("Shared", [_]) => Form::Shared,
            ("TensorMap", [_] | [_, _]) => {
                Form::View(quote!(&#borrow ::warpsmith::#name<#borrow, #element, #(#rest),*>))
            }
            ("TensorMapMut", [_] | [_, _]) if borrow.ident == "_" => {
                Form::View(quote!(&mut ::warpsmith::#name<'_, #element, #(#rest),*>))
            }
            ("Left" | "Right", [_, _, ..]) => Form::View(quote!(::warpsmith::Tensor<#borrow, #element>)),
            ("EachTile", [_, _]) => Form::View(quote!(::warpsmith::TensorMut<#borrow, #element>)),
            ("Option", []) => match self.form_of(element)? {
                Form::View(host)
                    if !["TensorMap", "Left", "Right", "EachTile"]
                        .iter()
                        .any(|own| name_of(element).starts_with(own)) =>
                {
                    Form::View(quote!(::core::option::Option<#host>))
                }
                Form::Unknown => Form::Unknown,
                Form::Value => return refuse("a value cannot be optional. Pass a `bool` beside it"),
                _ => return refuse("only a slice, a `Global` or a form of `Each` can be optional"),
            },
            ("EachVector", _) => return refuse("give the number of lanes too: `EachVector<f32, 4>`"),
            ("Shared", _) => return refuse("give a length, `Shared<f32, 256>`, or use `SharedSlice<f32>`"),
            ("TensorMap" | "TensorMapMut", []) => {
                return refuse(&format!("give the element and the rows of a tile: `{name}<f16, 64>`"));
            }
            _ => Form::Unknown,
        })
    }

    fn check(&self, lifetime: &Lifetime, ty: &Type) -> Result<()> {
        match self.lifetime {
            own if own == lifetime => Ok(()),
            own if own.ident == "_" => Err(Error::new_spanned(ty, LIFETIME)),
            _ if self.generics.lifetimes().next().is_none() => Err(Error::new_spanned(
                ty,
                "a kernel borrows its memory for one launch only. Give the struct a lifetime `'a`, and use that here",
            )),
            own => Err(Error::new_spanned(
                ty,
                format!(
                    "a kernel borrows its memory for one launch only. Use the struct's own lifetime, such as `{own}`"
                ),
            )),
        }
    }
}

impl Form {
    /// A constant expression for the `Shape`. `ty` is the type or `_`, and `phantom` is a `PhantomData` of it.
    pub fn shape(&self, ty: &dyn ToTokens, phantom: &dyn ToTokens, span: Span) -> TokenStream {
        // Told that it is no plain data, the compiler blames a view's element and not the whole view.
        let is_pod = if matches!(self, Self::Value | Self::Unknown) { quote!(_) } else { quote!(false) };
        quote_spanned!(span=> ::warpsmith::device::__private::shape_of::<#ty, #is_pod>(#phantom))
    }
}

/// The type without parentheses, and without the group that `macro_rules!` puts around it.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(inner) => bare(&inner.elem),
        other => other,
    }
}

/// The last name in a type's path, or nothing.
pub fn name_of(ty: &Type) -> String {
    match bare(ty) {
        Type::Path(path) => path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default(),
        _ => String::new(),
    }
}

/// One `ArgList` of all of these. It is a balanced tree, because the compiler limits how deep types may nest.
pub fn joined(lists: &[TokenStream]) -> TokenStream {
    match lists {
        [] => quote!(()),
        [only] => only.clone(),
        _ => {
            let [first, second] = <[_; 2]>::from(lists.split_at(lists.len() / 2)).map(joined);
            quote!(::warpsmith::__private::Joined(#first, #second))
        }
    }
}
