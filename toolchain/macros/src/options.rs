//! The `name = value` list in an attribute's parentheses.

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, MetaNameValue, Result, Token};

pub struct Options(Vec<MetaNameValue>);

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let list = Punctuated::<MetaNameValue, Token![,]>::parse_terminated(input)?;
        Ok(Self(list.into_iter().collect()))
    }
}

impl Options {
    /// The value given for each of `names`. Any other name is an error.
    pub fn take<const N: usize>(self, names: [&str; N]) -> Result<[Option<Expr>; N]> {
        let mut values = [const { None }; N];
        for option in self.0 {
            let Some(slot) = names.iter().position(|name| option.path.is_ident(name)) else {
                let message = format!("unknown option; this attribute takes {names:?}");
                return Err(Error::new_spanned(option.path, message));
            };
            if values[slot].replace(option.value).is_some() {
                return Err(Error::new_spanned(option.path, "this option is given twice"));
            }
        }
        Ok(values)
    }
}

pub fn required(value: Option<Expr>, name: &str) -> Result<Expr> {
    value.ok_or_else(|| Error::new(Span::call_site(), format!("the option `{name} = …` is missing")))
}
