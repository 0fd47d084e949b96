//! The options in `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Expr, Ident, LitStr, Result, Token};

use crate::generics::List;

#[derive(Default)]
pub struct Options {
    /// Three constant expressions.
    pub block: Option<[TokenStream; 3]>,
    /// A constant expression.
    pub min_blocks: Option<Expr>,
    /// A constant expression.
    pub stack: Option<Expr>,
    /// A constant expression.
    pub cluster: Option<Expr>,
    pub fma: bool,
    pub overlap: bool,
    /// Whether the body is written for a team, on tiles.
    pub tiles: bool,
    /// An architecture such as `sm_80`.
    pub min_arch: Option<String>,
    pub instances: Vec<List>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = |input: ParseStream| {
            while !input.is_empty() {
                options.parse_one(input)?;
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        parser.parse2(tokens)?;
        if options.tiles {
            let number = options.min_blocks.as_ref().or(options.stack.as_ref());
            let given = options.block.clone().map(|[x, ..]| x).or(number.map(ToTokens::to_token_stream));
            let why = "the tiles decide a team's threads, so a kernel on tiles has no `block`, `min_blocks` or `stack`";
            return given.map_or(Ok(options), |own| Err(Error::new_spanned(own, why)));
        }
        if let (None, Some(count)) = (&options.block, &options.min_blocks) {
            return Err(Error::new_spanned(
                count,
                "`min_blocks` needs the size of a block: add `block = ..`",
            ));
        }
        if let Some(blocks) = &options.cluster
            && options.min_arch.as_deref().and_then(arch_number) < Some(90)
        {
            return Err(Error::new_spanned(
                blocks,
                "clusters exist from sm_90 on: add `min_arch = \"sm_90a\"`",
            ));
        }
        Ok(options)
    }

    fn parse_one(&mut self, input: ParseStream) -> Result<()> {
        if input.peek(Token![for]) {
            self.instances.push(input.parse()?);
            return Ok(());
        }
        let name: Ident = input.parse()?;
        let is_repeated = match &*name.to_string() {
            "block" => self.block.replace(parse_block(value(input)?)?).is_some(),
            "min_blocks" => self.min_blocks.replace(value(input)?).is_some(),
            "stack" => self.stack.replace(value(input)?).is_some(),
            "cluster" => self.cluster.replace(value(input)?).is_some(),
            "fma" => std::mem::replace(&mut self.fma, true),
            "overlap" => std::mem::replace(&mut self.overlap, true),
            "tiles" => std::mem::replace(&mut self.tiles, true),
            "min_arch" => self.min_arch.replace(parse_arch(value(input)?)?).is_some(),
            _ => {
                let message = "unknown option: `#[kernel]` takes `block`, `min_blocks`, `min_arch`, `cluster`, `fma`, `stack`, `overlap`, `tiles` and `for T in [..]`";
                return Err(Error::new(name.span(), message));
            }
        };
        if is_repeated { Err(Error::new(name.span(), "this is given twice")) } else { Ok(()) }
    }
}

fn value<T: Parse>(input: ParseStream) -> Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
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

fn arch_number(name: &str) -> Option<u32> {
    let rest = name.strip_prefix("sm_")?;
    rest.strip_suffix(['a', 'f']).unwrap_or(rest).parse().ok()
}

fn parse_arch(literal: LitStr) -> Result<String> {
    let name = literal.value();
    match arch_number(&name) {
        Some(70..1000) => Ok(name),
        _ => Err(Error::new(
            literal.span(),
            "write an architecture from sm_70 on, such as \"sm_80\" or \"sm_90a\"",
        )),
    }
}
