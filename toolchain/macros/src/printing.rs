//! `compact_args!(crate, "…", …)`: `format_args!`, with each argument wrapped in `gridstride-std`'s `Compact`.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream as Tokens, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, LitStr, Result, Token};

use crate::trace::syntax::{Arguments, name_of};

pub fn expand(input: Tokens) -> Tokens {
    let mut tokens = input.into_iter();
    let (std, rest) = (tokens.next(), tokens.skip(1).collect::<Tokens>());
    // `format_args!` has the best messages for what is wrong.
    let arguments = (|input: ParseStream| wrapped(std.as_ref(), input)).parse2(rest.clone()).unwrap_or(rest);
    quote!(::core::format_args!(#arguments))
}

fn wrapped(std: Option<&TokenTree>, input: ParseStream) -> Result<Tokens> {
    let format: LitStr = input.parse()?;
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    let text = format.value().replace("{{", "");
    let fields: Vec<&str> = text.split('{').skip(1).filter_map(|rest| rest.split('}').next()).collect();
    if fields.iter().any(|field| field.contains('$') || field.contains(".*")) {
        return Err(input.error("a width or a precision must stay a `usize`"));
    }
    let names = fields.iter().map(|field| field.split(':').next().unwrap_or_default().trim());
    let given = Arguments::parse_terminated(input)?;
    let numbered = names.clone().filter_map(|name| name.parse::<usize>().ok()).max().map_or(0, |last| last + 1);
    if numbered.max(names.clone().filter(|name| name.is_empty()).count()) > given.len() {
        return Err(input.error("a captured variable must not stand in for a missing argument"));
    }
    let mut captured: BTreeSet<&str> = names.collect();
    let wrap = |value: Tokens| quote!(#std::__private::Compact(&(#value)));
    let mut arguments = Vec::new();
    for argument in given {
        arguments.push(match &argument {
            Expr::Assign(named) if let Some(name) = name_of(&named.left) => {
                captured.remove(&*name.unraw().to_string());
                let value = wrap(named.right.to_token_stream());
                quote!(#name = #value)
            }
            value => wrap(quote!(#value)),
        });
    }
    for name in captured.into_iter().filter(|name| syn::parse_str::<Ident>(name).is_ok() && !name.contains(['#', '/']))
    {
        // The text's span finds the variable as `format_args!` would.
        let name = Ident::new(name, format.span());
        let value = wrap(quote!(#name));
        arguments.push(quote!(#name = #value));
    }
    Ok(quote!(#format, #(#arguments),*))
}
