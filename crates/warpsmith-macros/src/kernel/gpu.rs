//! A kernel's GPU side: its entry point, and its description as text for the compiler.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;
use warpsmith_image::{KernelOptions, Signature, Sm, TILE_ARCHS, Team};

use super::Instance;

/// Stands for a number that only rustc can work out.
const HOLE: u32 = u32::MAX;
/// The rings of a plan in the device library.
const MOST_TILE_INPUTS: usize = 8;

/// The entry point takes the address of the raw arguments. The compiler replaces that by the signature's parameters.
pub fn entry(instance: &Instance) -> TokenStream {
    let args = Ident::new("args", Span::mixed_site());
    let call = instance.call(quote!(__warpsmith_device::Place), &args);
    let (name, description) = (instance.name(), description(instance));
    quote! {
        #[unsafe(export_name = concat!("warpsmith.kernel.", module_path!(), "::", #name))]
        #[allow(unused_unsafe)]
        unsafe extern "gpu-kernel" fn __warpsmith_entry(#args: *const __warpsmith_device::RawArg) { #call }

        #description
    }
}

/// A static that holds the kernel's options and its signature. The compiler fills in the name and the symbol.
fn description(instance: &Instance) -> TokenStream {
    let (options, hole) = (&instance.kernel.options, HOLE as usize);
    let own = KernelOptions {
        line: HOLE,
        min_blocks: HOLE,
        cluster: HOLE,
        fuses: options.fma,
        tensor_maps: Vec::new(),
    };
    let (paths, inputs) = if options.tiles { (TILE_ARCHS.len() + 1, MOST_TILE_INPUTS) } else { (0, 0) };
    let signature = Signature {
        block: Some([HOLE; 3]),
        shared_bytes: hole,
        stack_bytes: hole,
        min_arch: options.min_arch.as_deref().and_then(Sm::parse),
        overlaps: options.overlap || options.tiles,
        teams: vec![Team { blocks: HOLE, threads: HOLE, shared_bytes: HOLE }; paths],
        request_rows: vec![HOLE; inputs],
        ..Signature::untyped("-", std::iter::empty())
    };
    let [own, head] = [own.to_string(), signature.to_string()]
        .map(|line| line.trim_end().replace(&format!(" {HOLE}"), " #"));

    let [min_blocks, stack] =
        [&options.min_blocks, &options.stack].map(|n| n.as_ref().map_or(quote!(0), |n| quote!(#n)));
    let cluster = options.cluster.as_ref().map_or(quote!(1), |blocks| quote!(#blocks));
    let teams = (0..paths).map(|path| {
        quote!(__WARPSMITH_PLANS[#path].blocks, __WARPSMITH_PLANS[#path].threads(), __WARPSMITH_PLANS[#path].shared_bytes)
    });
    let requests = (0..inputs).map(|input| quote!(__WARPSMITH_PLANS[0].rings[#input].request_rows));
    let name = instance.name();
    quote! {
        const _: () = assert!(#stack <= 512usize << 10, "a thread has 512 KiB of stack at most");
        const _: () = assert!(#min_blocks <= 1024usize, "no multiprocessor has room for more than 1024 blocks");
        const _: () = assert!(matches!(#cluster, 1..=8usize), "a cluster has 1 to 8 blocks");

        const __WARPSMITH_DESCRIPTION: __warpsmith_device::Description = __warpsmith_device::Description {
            options: #own,
            head: #head,
            numbers: &[
                ::core::line!() as usize, #min_blocks, #cluster,
                __WARPSMITH_BLOCK[0], __WARPSMITH_BLOCK[1], __WARPSMITH_BLOCK[2], __WARPSMITH_SHARED_BYTES, #stack,
                #(#teams,)* #(#requests,)*
            ],
            params: __WARPSMITH_PARAMS,
            file: ::core::file!(),
        };

        #[unsafe(export_name = concat!("warpsmith.signature.", module_path!(), "::", #name))]
        static __WARPSMITH_SIGNATURE: [u8; __WARPSMITH_DESCRIPTION.text_len()] = __WARPSMITH_DESCRIPTION.text();
    }
}
