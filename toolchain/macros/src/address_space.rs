//! `#[address_space(…)]` on a static, as rust-cuda writes it.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::quote;
use syn::{Error, Ident, ItemStatic, Result};

use crate::std_path;

pub fn expand(space: Ident, item: ItemStatic) -> Result<Tokens> {
    match space.to_string().as_str() {
        // An ordinary static lives in global memory, and reads the same as a constant one.
        "global" | "constant" => Ok(quote!(#item)),
        "shared" => {
            let std = std_path(Span::call_site());
            let ItemStatic { attrs, vis, ident, ty, .. } = item;
            // A constant has no address, so taking the stand-in's by mistake fails to compile.
            Ok(quote! {
                #(#attrs)*
                #vis const #ident: #std::__private::SharedStatic<#ty, { #std::__site_id!(#ident) }> =
                    unsafe { #std::__private::SharedStatic::new() };
            })
        }
        _ => Err(Error::new_spanned(space, "expected `shared`, `global` or `constant`")),
    }
}

pub fn is_shared(item: &ItemStatic) -> bool {
    item.attrs.iter().any(|attribute| {
        attribute.path().segments.last().is_some_and(|last| last.ident == "address_space")
            && attribute.parse_args::<Ident>().is_ok_and(|space| space == "shared")
    })
}
