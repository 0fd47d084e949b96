//! Spells a kernel's parameters for people.

use std::collections::HashMap;
use std::path::Path;

use proc_macro2::{Delimiter, TokenTree};
use warpsmith_image::{Param, ParamKind, Signature};

use crate::tokens::{self, inside, is};

/// What an image's signature says. That has the sizes of Rust's types, and not their names.
pub fn from_layout(signature: &Signature) -> String {
    let spell = |param: &Param| {
        let ty = match (&*param.ty, param.size) {
            ("", 0) => "_".into(),
            ("", size) => format!("{size} B"),
            (ty, _) => ty.into(),
        };
        let ty = match param.kind {
            ParamKind::Slice => format!("&[{ty}]"),
            ParamKind::SliceMut => format!("&mut [{ty}]"),
            ParamKind::RowsMut => format!("Each2d<{ty}>"),
            ParamKind::Pointer => format!("*const {ty}"),
            ParamKind::PointerMut => format!("*mut {ty}"),
            ParamKind::SharedSlice => format!("SharedSlice<{ty}>"),
            ParamKind::Side => "usize".into(),
            ParamKind::Presence => "bool".into(),
            ParamKind::GridBarrier => "GridBarrier".into(),
            ParamKind::Layout => "Layout".into(),
            _ => ty,
        };
        if param.name.parse::<usize>().is_ok() { ty } else { format!("{}: {ty}", param.name) }
    };
    format!("({})", Vec::from_iter(signature.params.iter().map(spell)).join(", "))
}

/// The parameter lists that the source files of a package have for their kernels.
#[derive(Default)]
pub struct Declarations(HashMap<std::path::PathBuf, Vec<(String, String)>>);

impl Declarations {
    /// `None` unless the file has exactly one kernel of that name, written out.
    pub fn of(&mut self, root: &Path, signature: &Signature) -> Option<&str> {
        let kernels = self.0.entry(root.join(&*signature.file)).or_insert_with_key(|file| {
            let mut kernels = Vec::new();
            collect(&tokens::of_file(file).unwrap_or_default(), &mut kernels);
            kernels
        });
        let name = signature.name.split('<').next()?.rsplit("::").next()?;
        match Vec::from_iter(kernels.iter().filter(|(own, _)| own == name))[..] {
            [(_, list)] if !list.contains('$') => Some(list),
            _ => None,
        }
    }
}

fn collect(tokens: &[TokenTree], kernels: &mut Vec<(String, String)>) {
    let mut is_marked = false;
    for (place, token) in tokens.iter().enumerate() {
        let inner = inside(token);
        is_marked |= place > 0 && is(&tokens[place - 1], "#") && inner.iter().any(|word| is(word, "kernel"));
        if let [keyword, name, rest @ ..] = &tokens[place..]
            && is(keyword, "fn")
            && std::mem::take(&mut is_marked)
        {
            let list = rest.iter().find(|token| tokens::is_in(Delimiter::Parenthesis, token));
            kernels.extend(
                list.and_then(|list| Some((tokens::name(name), on_one_line(&list.span().source_text()?)))),
            );
        }
        collect(&inner, kernels);
    }
}

fn on_one_line(list: &str) -> String {
    let words = list.lines().flat_map(|line| line.split("//").next().unwrap_or(line).split_whitespace());
    Vec::from_iter(words).join(" ").replace("( ", "(").replace(", )", ")").replace(" )", ")")
}
