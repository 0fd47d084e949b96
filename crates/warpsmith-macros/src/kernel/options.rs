//! The options in `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{Error, Expr, LitStr, Result};

pub struct Options {
    /// Three constant expressions.
    pub block: Option<[TokenStream; 3]>,
    /// A constant expression.
    pub min_blocks: Option<Expr>,
    /// An architecture such as `sm_80`, or `-`.
    pub min_arch: String,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let (mut block, mut min_blocks, mut min_arch) = (None, None::<Expr>, None);
        let parser = syn::meta::parser(|option| {
            let repeated = if option.path.is_ident("block") {
                block.replace(parse_block(option.value()?.parse()?)?).is_some()
            } else if option.path.is_ident("min_blocks") {
                min_blocks.replace(option.value()?.parse()?).is_some()
            } else if option.path.is_ident("min_arch") {
                min_arch.replace(parse_arch(option.value()?.parse()?)?).is_some()
            } else {
                return Err(
                    option.error("unknown option: `#[kernel]` takes `block`, `min_blocks` and `min_arch`")
                );
            };
            if repeated { Err(option.error("this option is given twice")) } else { Ok(()) }
        });
        parser.parse2(tokens)?;
        if let (None, Some(count)) = (&block, &min_blocks) {
            return Err(Error::new_spanned(
                count,
                "`min_blocks` needs the size of a block: add `block = ..`",
            ));
        }
        Ok(Self { block, min_blocks, min_arch: min_arch.unwrap_or("-".into()) })
    }
}

fn parse_block(shape: Expr) -> Result<[TokenStream; 3]> {
    let given: Vec<_> = match &shape {
        Expr::Array(array) => array.elems.iter().map(ToTokens::to_token_stream).collect(),
        number => vec![number.to_token_stream()],
    };
    if !(1..=3).contains(&given.len()) {
        return Err(Error::new_spanned(shape, "a block shape is a number, `[x, y]` or `[x, y, z]`"));
    }
    Ok(std::array::from_fn(|axis| given.get(axis).cloned().unwrap_or(quote!(1))))
}

fn parse_arch(literal: LitStr) -> Result<String> {
    let name = literal.value();
    let digits = name.strip_prefix("sm_").map(|rest| rest.strip_suffix(['a', 'f']).unwrap_or(rest));
    match digits.and_then(|digits| digits.parse::<u32>().ok()) {
        Some(70..1000) => Ok(name),
        _ => Err(Error::new(
            literal.span(),
            "write an architecture from sm_70 on, such as \"sm_80\" or \"sm_90a\"",
        )),
    }
}
