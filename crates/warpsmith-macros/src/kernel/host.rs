//! A kernel's host side: its launcher, its handle, and its entry on the CPU.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericParam, Ident, ItemFn};

use super::{Instance, Kernel};
use crate::form::{Form, joined};

/// The launcher and the handle.
pub fn launcher(kernel: &Kernel) -> [TokenStream; 2] {
    let ItemFn { attrs, vis, sig, .. } = &kernel.function;
    let (name, safety) = (&sig.ident, kernel.is_unsafe().then(|| quote!(unsafe)));
    let [on, launch] = ["on", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
    let (mut params, mut conversions, mut args) = (Vec::new(), Vec::new(), Vec::new());
    for param in &kernel.params {
        let (name, ty, index, are_values) = (&param.name, &param.ty, param.index, kernel.are_values());
        let passed = quote_spanned!(param.span=> ::warpsmith::__private::Passed);
        let passed_as =
            |ty: &dyn ToTokens, is_value| quote_spanned!(param.span=> <#ty as #passed<#is_value>>);
        let (passed, host) = match &param.form {
            Form::Shared => continue,
            Form::Value => (passed_as(ty, quote!(true)), quote!(#ty)),
            Form::View(host) => (passed_as(ty, quote!(false)), host.clone()),
            Form::Pointer { host, view } => (passed_as(view, quote!(false)), host.clone()),
            Form::Unknown => {
                let passed = passed_as(ty, quote!({ #are_values[#index] }));
                (passed.clone(), quote_spanned!(param.span=> #passed::Host))
            }
        };
        let own = quote::format_ident!("argument{index}", span = Span::mixed_site());
        params.push(quote!(#name: #host));
        let host = quote_spanned!(param.span=> #passed::Host);
        conversions.push(quote!(let mut #own: #host = #name;));
        args.push(quote_spanned!(param.span=> #passed::args(&mut #own)));
    }
    let (list, args) = (Ident::new("list", Span::mixed_site()), joined(&args));
    let attrs =
        attrs.iter().filter(|a| ["doc", "deprecated", "allow"].iter().any(|name| a.path().is_ident(name)));
    let handle_doc = format!("The kernel that [`{0}()`] launches.", kernel.name());
    let (handle, mut generics) = (handle(kernel), sig.generics.clone());
    if !generics.params.is_empty() {
        let (_, used, _) = sig.generics.split_for_impl();
        generics.make_where_clause().predicates.push(syn::parse_quote!(#name #used: ::warpsmith::Kernel));
    }
    let (declared, used, bounds) = generics.split_for_impl();
    let (given, launch) = match kernel.options.tiles {
        true => (None, quote!(::warpsmith::Launch::tiles())),
        false => (Some(quote!(#launch: ::warpsmith::Launch,)), quote!(#launch)),
    };
    [
        quote! {
            #(#attrs)*
            #[allow(clippy::too_many_arguments, clippy::used_underscore_binding, clippy::missing_errors_doc)]
            #[allow(clippy::let_unit_value)]
            #vis #safety fn #name #declared(
                #on: &impl ::warpsmith::Queue,
                #given
                #(#params),*
            ) -> ::warpsmith::Result<()> #bounds {
                #(#conversions)*
                let #list = #args;
                let #list = ::warpsmith::__private::ArgList::as_slice(&#list);
                unsafe { ::warpsmith::__private::launch::<#name #used>(#on, #launch, #list) }
            }
        },
        quote! {
            #[doc = #handle_doc]
            #handle
        },
    ]
}

/// A type that has the kernel's name and its generic parameters, and no values.
fn handle(kernel: &Kernel) -> TokenStream {
    let ItemFn { vis, sig: syn::Signature { ident: name, generics, .. }, .. } = &kernel.function;
    let params = generics.params.iter().map(|generic| match generic {
        GenericParam::Type(param) => param.ident.to_token_stream(),
        other => other.to_token_stream(),
    });
    let types = generics.type_params().map(|param| &param.ident);
    quote! {
        #[allow(non_camel_case_types, dead_code, unreachable_pub, missing_debug_implementations)]
        #vis struct #name<#(#params),*> { never: (::core::convert::Infallible, #(::core::marker::PhantomData<#types>),*) }
    }
}

/// Whether `code` names a macro that prints. The runtime also reads the kernel's GPU code, but that lacks the prints
/// which only the host compiles.
fn prints(code: TokenStream) -> bool {
    let tokens = Vec::from_iter(code);
    tokens.iter().enumerate().any(|(at, token)| match (token, tokens.get(at + 1)) {
        (TokenTree::Group(group), _) => prints(group.stream()),
        (TokenTree::Ident(name), Some(TokenTree::Punct(mark))) if mark.as_char() == '!' => {
            ["print", "println", "eprint", "eprintln", "dbg"].iter().any(|printer| name == printer)
        }
        _ => false,
    })
}

pub fn definition(instance: &Instance) -> TokenStream {
    let (handle, name, generics) =
        (&instance.kernel.function.sig.ident, instance.name(), instance.generics());
    let [args, place] = ["args", "place"].map(|name| Ident::new(name, Span::mixed_site()));
    let call = instance.call(&place, quote!(#args.as_ptr()));
    // The name of the constant is what the user reads when it is missing.
    let modules = quote_spanned!(handle.span()=> crate::PUT_WARPSMITH_INCLUDE_KERNELS_AT_THE_CRATE_ROOT);
    let home = quote_spanned!(handle.span()=> __warpsmith_host::Home::find(#modules, ::core::module_path!()));
    let (prints, is_safe) =
        (prints(instance.kernel.function.block.to_token_stream()), !instance.kernel.is_unsafe());
    // On the CPU a team is one block, whatever its cluster is on Hopper.
    let cluster = instance.kernel.options.cluster.iter().filter(|_| !instance.kernel.options.tiles);
    quote! {
        use ::warpsmith::__private as __warpsmith_host;

        struct __WarpsmithCpu;

        impl __warpsmith_host::CpuKernel for __WarpsmithCpu {
            const SITE: (&'static str, u32) = (::core::file!(), ::core::line!());
            const PRINTS: bool = #prints;
            const IS_SAFE: bool = #is_safe;
            #(const CLUSTER: usize = #cluster;)*

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn run_thread(#args: &[__warpsmith_device::RawArg], #place: __warpsmith_device::Place) {
                #call
            }
        }

        static __WARPSMITH_DEFINITION: __warpsmith_host::Definition = __warpsmith_host::Definition {
            home: #home,
            name: #name,
            file: ::core::file!(),
            line: ::core::line!(),
            block: __WARPSMITH_BLOCK,
            shared_bytes: __WARPSMITH_SHARED_BYTES,
            fields: __WARPSMITH_PARAMS,
            flat: __warpsmith_host::OnceLock::new(),
            cpu: __warpsmith_host::CpuEntry::of::<__WarpsmithCpu>(),
        };

        // Runs before `main`.
        #[used]
        #[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        static __WARPSMITH_REGISTER: extern "C" fn() = {
            extern "C" fn register() {
                __WARPSMITH_DEFINITION.register();
            }
            register
        };

        impl __warpsmith_host::Defined for #handle<#generics> {
            fn source() -> __warpsmith_host::Source {
                __warpsmith_host::Source::Rust(&__WARPSMITH_DEFINITION)
            }
        }

        impl ::warpsmith::Kernel for #handle<#generics> {}
    }
}
