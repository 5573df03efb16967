//! `#[address_space(…)]` on a static, as rust-cuda writes it.

use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Ident, Item, ItemStatic, Macro, Result, StaticMutability, Stmt, parse_quote_spanned};

use crate::std_path;
use crate::trace::syntax::{change_arguments, name_of};

pub fn expand(space: Ident, item: ItemStatic) -> Result<Tokens> {
    match space.to_string().as_str() {
        // An ordinary static lives in global memory, and reads the same as a constant one.
        "global" | "constant" => Ok(quote!(#item)),
        "shared" => {
            let std = std_path();
            let ItemStatic { attrs, vis, ident, ty, .. } = item;
            let site = format_ident!("__SharedSite{ident}");
            let conditions = attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            // A constant has no address, so taking the stand-in's by mistake fails to compile.
            Ok(quote! {
                #(#conditions)*
                #[doc(hidden)]
                #[allow(non_camel_case_types)]
                #vis struct #site;

                #(#attrs)*
                #vis const #ident: #std::__private::SharedStatic<#ty, #site> =
                    unsafe { #std::__private::SharedStatic::new() };
            })
        }
        _ => Err(Error::new_spanned(space, "expected `shared`, `global` or `constant`")),
    }
}

fn is_shared(item: &ItemStatic) -> bool {
    item.attrs.iter().any(|attribute| {
        attribute.path().segments.last().is_some_and(|last| last.ident == "address_space")
            && attribute.parse_args::<Ident>().is_ok_and(|space| space == "shared")
    })
}

/// Turns each use of a shared static that `block` declares into the place itself, whose address can be taken.
pub fn resolve_statics(block: &mut Block) {
    Statics(Vec::new()).visit_block_mut(block);
}

struct Statics(Vec<Ident>);

impl VisitMut for Statics {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.0.len();
        for statement in &block.stmts {
            if let Stmt::Item(Item::Static(item)) = statement
                && is_shared(item)
                && matches!(item.mutability, StaticMutability::Mut(_))
            {
                self.0.push(item.ident.clone());
            }
        }
        visit_mut::visit_block_mut(self, block);
        self.0.truncate(outer);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match name_of(expr).filter(|name| self.0.contains(name)) {
            Some(name) => *expr = parse_quote_spanned!(name.span()=> (*#name.__pointer())),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if !self.0.is_empty() {
            change_arguments(call, |list| list.iter_mut().for_each(|expr| self.visit_expr_mut(expr)));
        }
    }
}
