use proc_macro::TokenStream;

#[proc_macro_derive(Describe, attributes(describe))]
pub fn describe(_: TokenStream) -> TokenStream {
    TokenStream::new()
}
