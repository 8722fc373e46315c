//! Parses the module that the attribute is applied to.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Token, Visibility};

/// An inline module, `mod name { .. }`.
pub struct Module {
    /// Everything before the braces.
    pub header: TokenStream,
    /// The user's own items, which are kept.
    pub items: TokenStream,
}

impl Parse for Module {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let visibility: Visibility = input.parse()?;
        if !(input.peek(Token![mod]) && input.peek3(syn::token::Brace)) {
            return Err(input.error("expected an inline module: `mod name {}`"));
        }
        let keyword: Token![mod] = input.parse()?;
        let name: Ident = input.parse()?;
        let items;
        syn::braced!(items in input);
        let header = quote!(#(#attributes)* #visibility #keyword #name);
        Ok(Self { header, items: items.parse()? })
    }
}
