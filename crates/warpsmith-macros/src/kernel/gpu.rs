//! A kernel's GPU side: its entry point, and its description as text for the compiler.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;
use warpsmith_image::{KernelOptions, ParamKind, Part, Signature, Sm};

use super::{Instance, Kind, Param};

/// Stands for a number that only rustc can work out.
const HOLE: u32 = u32::MAX;

pub fn entry(instance: &Instance) -> TokenStream {
    let slots = instance.passed().enumerate().flat_map(|(index, (param, kind))| {
        let element = &param.element;
        parts(param, kind).iter().map(move |part| match (part, slot(index, *part)) {
            (Part::Value, name) => quote!(#name: __warpsmith_device::Value<#element, { __warpsmith_device::is_small::<#element>() }>),
            (Part::Start, name) => quote!(#name: *mut u8),
            (Part::Width | Part::Len, name) => quote!(#name: usize),
        })
    });
    let call = instance.call(quote!(__warpsmith_device::Place), |index, param| {
        let parts = parts(param, param.signature_kind().expect("a launch passes it"));
        let [value, start, width, len] = [Part::Value, Part::Start, Part::Width, Part::Len]
            .map(|part| parts.contains(&part).then(|| slot(index, part)));
        let start = start.map_or(quote!(::core::ptr::null_mut()), |start| quote!(#start));
        let start = value.map_or(start, |value| quote!(#value.address()));
        let [width, len] = [width, len].map(|name| name.map_or(quote!(0), |name| quote!(#name)));
        quote!(__warpsmith_device::RawArg { start: #start, width: #width, len: #len })
    });

    let (name, description) = (instance.name(), description(instance));
    quote! {
        #[unsafe(export_name = concat!("warpsmith.kernel.", module_path!(), "::", #name))]
        unsafe extern "gpu-kernel" fn __warpsmith_entry(#(#slots),*) { #call }

        #description
    }
}

/// To rustc a tensor map is an address. The compiler makes it a value that stays where the launch put it.
fn parts(param: &Param, kind: ParamKind) -> &'static [Part] {
    if let Kind::TensorMap(_) = param.kind { ParamKind::Pointer.parts() } else { kind.parts() }
}

fn slot(index: usize, part: Part) -> Ident {
    format_ident!("slot_{index}_{}", part as usize, span = Span::mixed_site())
}

/// A static that holds the kernel's options and its signature. The compiler fills in the name and the symbol.
fn description(instance: &Instance) -> TokenStream {
    let (options, hole) = (&instance.kernel.options, HOLE as usize);
    let maps =
        instance.passed().enumerate().filter(|(_, (param, _))| matches!(param.kind, Kind::TensorMap(_)));
    let tensor_maps = maps.map(|(index, _)| index).collect();
    let own = KernelOptions { line: HOLE, min_blocks: HOLE, cluster: HOLE, fuses: options.fma, tensor_maps };
    let describe = |(param, kind): (&Param, _)| warpsmith_image::Param {
        name: param.name.unraw().to_string().into(),
        kind,
        size: hole,
        align: hole,
        ty: "".into(),
    };
    let signature = Signature {
        block: Some([HOLE; 3]),
        shared_bytes: hole,
        stack_bytes: hole,
        min_arch: options.min_arch.as_deref().and_then(Sm::parse),
        params: instance.passed().map(describe).collect(),
        ..Signature::untyped("-", std::iter::empty())
    };
    let template = format!("{own}{signature}").replace(&format!(" {HOLE}"), " #");
    let most_bytes = template.len() + 20 * template.matches('#').count();

    let layouts = instance.passed().map(|(param, _)| param.layout());
    let numbers = layouts.map(|layout| quote!(#layout.size(), #layout.align()));
    let [min_blocks, stack] =
        [&options.min_blocks, &options.stack].map(|n| n.as_ref().map_or(quote!(0), |n| quote!(#n)));
    let cluster = options.cluster.as_ref().map_or(quote!(1), |blocks| quote!(#blocks));
    let (name, file) = (instance.name(), quote!(concat!("file ", file!(), "\n")));
    quote! {
        const _: () = assert!(#stack <= 512usize << 10, "a thread has 512 KiB of stack at most");
        const _: () = assert!(#min_blocks <= 1024usize, "no multiprocessor has room for more than 1024 blocks");
        const _: () = assert!(matches!(#cluster, 1..=8usize), "a cluster has 1 to 8 blocks");

        #[unsafe(export_name = concat!("warpsmith.signature.", module_path!(), "::", #name))]
        static __WARPSMITH_SIGNATURE: [u8; #most_bytes + #file.len()] = __warpsmith_device::describe(#template, &[
            ::core::line!() as usize, #min_blocks, #cluster,
            __WARPSMITH_BLOCK[0], __WARPSMITH_BLOCK[1], __WARPSMITH_BLOCK[2], __WARPSMITH_SHARED_BYTES, #stack,
            #(#numbers),*
        ], #file);
    }
}
