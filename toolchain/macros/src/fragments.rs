//! Keeps a `macro_rules!` fragment together. rustc forgets the invisible brackets around one when it has been through a
//! procedural macro, so `$e * 2` with `a + b` would become `a + b * 2`.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream as Tokens, TokenTree};
use syn::Expr;

pub fn kept_together(tokens: impl Into<Tokens>) -> Tokens {
    let (mut tokens, mut kept) = (tokens.into().into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        kept.push(match token {
            TokenTree::Group(group) if needs_parentheses(&group, tokens.peek()) => {
                // No lint calls parentheses needless if a macro wrote them.
                regrouped(&group, Delimiter::Parenthesis, Span::call_site().located_at(group.span()))
            }
            // A new group has one span for both its brackets, which would blur the compiler's messages.
            TokenTree::Group(group) if has_fragments(&group) => regrouped(&group, group.delimiter(), group.span()),
            other => other,
        });
    }
    kept.into_iter().collect()
}

fn regrouped(old: &Group, delimiter: Delimiter, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, kept_together(old.stream()));
    group.set_span(span);
    group.into()
}

fn has_fragments(group: &Group) -> bool {
    let has_one = |token| matches!(&token, TokenTree::Group(inner) if inner.delimiter() == Delimiter::None || has_fragments(inner));
    group.stream().into_iter().any(has_one)
}

fn needs_parentheses(group: &Group, next: Option<&TokenTree>) -> bool {
    if group.delimiter() != Delimiter::None {
        return false;
    }
    match syn::parse2(group.stream()) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Closure(_) | Expr::Range(_)) => true,
        // These may be types or the ends of a pattern's range, and only what follows can bind more tightly.
        Ok(Expr::Unary(_) | Expr::Reference(_) | Expr::RawAddr(_)) => match next {
            Some(TokenTree::Punct(mark)) => {
                mark.as_char() == '?' || mark.as_char() == '.' && mark.spacing() == Spacing::Alone
            }
            Some(TokenTree::Group(next)) => matches!(next.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket),
            _ => false,
        },
        // A fragment that was passed on from one macro to another.
        Ok(Expr::Group(_)) => {
            matches!(group.stream().into_iter().next(), Some(TokenTree::Group(inner)) if needs_parentheses(&inner, next))
        }
        _ => false,
    }
}
