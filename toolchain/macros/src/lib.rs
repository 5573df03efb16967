//! The attribute macros of `gridstride-std`. Use them through that crate, which documents them.

#![allow(missing_docs, reason = "documented where gridstride-std exports them")]

mod address_space;
mod chained;
mod declared;
mod fragments;
mod generic;
mod kernel;
mod options;
mod params;
mod patterns;
mod printing;
mod reduce;
mod stamp;
mod stencil;
mod trace;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream as Tokens};
use quote::quote;
use syn::parse::Parse;

use crate::fragments::kept_together;

#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, kernel::expand)
}

#[proc_macro_attribute]
pub fn map(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, patterns::map)
}

#[proc_macro_attribute]
pub fn reduce(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, reduce::expand)
}

#[proc_macro_attribute]
pub fn scan(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, chained::scan)
}

#[proc_macro_attribute]
pub fn select(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, chained::select)
}

#[proc_macro_attribute]
pub fn stencil(options: TokenStream, item: TokenStream) -> TokenStream {
    declare(options, item, stencil::expand)
}

#[proc_macro_attribute]
pub fn traced(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, trace::expand)
}

#[proc_macro_attribute]
pub fn address_space(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, address_space::expand)
}

/// For a part of a skeleton. A GPU needs it inlined, and the host compiles faster if kernels share one copy.
#[proc_macro_attribute]
pub fn inline_on_a_gpu(_: TokenStream, item: TokenStream) -> TokenStream {
    let item = Tokens::from(item);
    quote!(#[cfg_attr(target_os = "cuda", inline(always))] #[cfg_attr(not(target_os = "cuda"), inline(never))] #item)
        .into()
}

#[proc_macro]
pub fn compact_args(input: TokenStream) -> TokenStream {
    printing::expand(kept_together(input)).into()
}

fn declare(options: TokenStream, item: TokenStream, expander: generic::Expander) -> TokenStream {
    let expanded = syn::parse2(kept_together(item)).and_then(|function: syn::ItemFn| {
        generic::expand(
            options::Options::for_generics(kept_together(options), &function.sig.generics)?,
            function,
            expander,
        )
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand<Options: Parse, Item: Parse>(
    options: TokenStream,
    item: TokenStream,
    expander: fn(Options, Item) -> syn::Result<Tokens>,
) -> TokenStream {
    let expanded = syn::parse(options).and_then(|options| expander(options, syn::parse2(kept_together(item))?));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The path of `gridstride-std`, which a manifest may have renamed to `cuda_std`.
fn std_path() -> Tokens {
    let name = match crate_name("gridstride-std") {
        Ok(FoundCrate::Name(name)) => name,
        _ => "gridstride_std".to_owned(),
    };
    let name = syn::Ident::new(&name, Span::call_site());
    quote!(::#name)
}
