//! Generic parameters: which code uses them, and the lists of arguments that `for T in [..]` gives them.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Error, GenericArgument, GenericParam, Generics, Ident, Result, Token};

/// The name of a parameter, without the apostrophe of a lifetime.
pub fn name_of(param: &GenericParam) -> &Ident {
    match param {
        GenericParam::Lifetime(own) => &own.lifetime.ident,
        GenericParam::Type(own) => &own.ident,
        GenericParam::Const(own) => &own.ident,
    }
}

/// Whether `code` has the name of `param`.
pub fn uses(code: &dyn ToTokens, param: &GenericParam) -> bool {
    let (is_lifetime, mut follows_apostrophe) = (matches!(param, GenericParam::Lifetime(_)), false);
    code.to_token_stream().into_iter().any(|token| {
        let names_lifetime = std::mem::replace(&mut follows_apostrophe, is_apostrophe(&token));
        match token {
            TokenTree::Group(group) => uses(&group.stream(), param),
            TokenTree::Ident(name) => name == *name_of(param) && names_lifetime == is_lifetime,
            _ => false,
        }
    })
}

pub fn uses_any(code: &dyn ToTokens, generics: &Generics) -> bool {
    generics.params.iter().any(|param| uses(code, param))
}

/// `code` with `'_` in the place of each lifetime.
pub fn without_lifetimes(code: TokenStream) -> TokenStream {
    let mut follows_apostrophe = false;
    let replace = |token: TokenTree| {
        let names_lifetime = std::mem::replace(&mut follows_apostrophe, is_apostrophe(&token));
        match token {
            TokenTree::Group(old) => {
                let mut new = Group::new(old.delimiter(), without_lifetimes(old.stream()));
                new.set_span(old.span());
                new.into()
            }
            TokenTree::Ident(name) if names_lifetime => Ident::new("_", name.span()).into(),
            other => other,
        }
    };
    code.into_iter().map(replace).collect()
}

fn is_apostrophe(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == '\'')
}

/// `for T in [f32, f64]`, or `for (A, B) in [(2, 3), (4, 1)]`.
pub struct List {
    names: Vec<Ident>,
    /// Each has an argument for each name.
    rows: Vec<Vec<TokenStream>>,
}

impl Parse for List {
    fn parse(input: ParseStream) -> Result<Self> {
        input.parse::<Token![for]>()?;
        let is_tuple = input.peek(syn::token::Paren);
        let names = if is_tuple { tuple(input)? } else { vec![input.parse()?] };
        input.parse::<Token![in]>()?;
        let list;
        let (brackets, mut rows) = (syn::bracketed!(list in input), Vec::new());
        while !list.is_empty() {
            let (start, count) = (list.span(), names.len());
            let row: Vec<GenericArgument> = match is_tuple {
                true if list.peek(syn::token::Paren) => tuple(&list)?,
                true => Vec::new(),
                false => vec![list.parse()?],
            };
            if row.len() != count {
                let names = Vec::from_iter(names.iter().map(Ident::to_string)).join(", ");
                return Err(Error::new(
                    start,
                    format!("write a tuple with one argument for each of ({names})"),
                ));
            }
            let row = Vec::from_iter(row.iter().map(ToTokens::to_token_stream));
            if rows.iter().any(|other: &Vec<_>| text_of(other) == text_of(&row)) {
                return Err(Error::new(start, "this instance is listed twice"));
            }
            rows.push(row);
            if !list.is_empty() {
                list.parse::<Token![,]>()?;
            }
        }
        if rows.is_empty() {
            return Err(Error::new(brackets.span.join(), "list at least one instance"));
        }
        Ok(Self { names, rows })
    }
}

fn tuple<T: Parse>(input: ParseStream) -> Result<Vec<T>> {
    let inside;
    syn::parenthesized!(inside in input);
    Ok(inside.parse_terminated(T::parse, Token![,])?.into_iter().collect())
}

/// The arguments without any spaces, such as `f32,4`.
pub fn text_of(arguments: &[TokenStream]) -> String {
    Vec::from_iter(arguments.iter().map(|own| String::from_iter(own.to_string().split_whitespace())))
        .join(",")
}

/// Every combination of one row from each list, with its arguments in the order of `generics`.
///
/// `attribute` is the name of the attribute that holds the lists.
pub fn instances(lists: &[List], generics: &Generics, attribute: &str) -> Result<Vec<Vec<TokenStream>>> {
    let listed = Vec::from_iter(lists.iter().flat_map(|list| &list.names));
    for (place, name) in listed.iter().enumerate() {
        if listed[..place].contains(name) {
            return Err(Error::new(name.span(), "this is given twice"));
        }
        if generics.params.iter().all(|param| name_of(param) != *name) {
            return Err(Error::new(name.span(), format!("there is no generic parameter `{name}`")));
        }
    }
    let place_of = |param| {
        let name = name_of(param);
        listed.iter().position(|own| *own == name).ok_or_else(|| {
            let example = if matches!(param, GenericParam::Const(_)) { "4, 8" } else { "f32, f64" };
            let message = format!("list the instances to build: `#[{attribute}(for {name} in [{example}])]`");
            Error::new(name.span(), message)
        })
    };
    let places = generics.params.iter().map(place_of).collect::<Result<Vec<_>>>()?;
    let combinations = lists.iter().fold(vec![Vec::new()], |starts, list| {
        starts.iter().flat_map(|start| list.rows.iter().map(|row| [&start[..], row].concat())).collect()
    });
    Ok(combinations.iter().map(|all| places.iter().map(|&place| all[place].clone()).collect()).collect())
}
