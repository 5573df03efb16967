//! Hooks for `*p`, and for its fields and elements.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::quote;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, parse_quote};

use super::syntax::{derived_from, is_place, is_pure, name_of, pointer_in, root_and_indices, twin};
use super::{Tracer, located};

/// What is done with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    Update,
    Borrow,
    BorrowMutably,
    /// It has a method called.
    Receive,
    /// Only its address is taken.
    Nothing,
}

impl Tracer {
    /// Whether `pointer` is certainly a raw pointer, and if so whether it is made from a parameter.
    pub(super) fn is_parameter(&self, pointer: &Expr) -> Option<bool> {
        match (name_of(pointer), pointer) {
            (Some(name), _) => self.pointers.get(name).copied(),
            (_, Expr::MethodCall(call)) if call.method == "__pointer" => Some(false),
            (_, Expr::Cast(_)) => derived_from(pointer).map(|from| self.is_parameter(from) == Some(true)),
            (_, Expr::Macro(call)) => super::syntax::ends_in(&call.mac.path, "shared_array").then_some(false),
            _ => self.is_parameter(derived_from(pointer)?),
        }
    }

    /// Visits an expression that must stay a place. It hooks the place from inside where it can, and
    /// else returns a statement that must run just before the place is used.
    ///
    /// Inside takes a pointer that can be passed through a hook, which a `&mut` or a `Box` that has a
    /// name cannot.
    #[must_use]
    pub(super) fn visit_place(&mut self, place: &mut Expr, mut usage: Use) -> Option<Tokens> {
        let (span, mut unchanged) = (place.span(), place.clone());
        let (root, indices) = root_and_indices(place);
        let has_pure_indices = indices.iter().all(|index| is_pure(index));
        if !self.is_unsafe || indices.iter().any(|index| matches!(index, Expr::Range(_))) {
            usage = Use::Nothing;
        }
        indices.into_iter().for_each(|index| self.visit_expr_mut(index));
        let Some(pointer) = pointer_in(root) else {
            self.visit_other(root);
            return None;
        };
        let (is_parameter, is_pure_pointer) = (self.is_parameter(pointer), is_pure(pointer));
        let can_pass_through = is_parameter.is_some() || !is_place(pointer);
        _ = self.visit_place(pointer, Use::Nothing);
        if usage == Use::Nothing {
            return None;
        }
        let hook = |pointer: &dyn quote::ToTokens, part: &Expr| {
            self.hook(pointer, part, usage, is_parameter == Some(true), span)
        };
        let name = Ident::new("__pointer", Span::mixed_site());
        let unchanged_pointer = pointer_in(root_and_indices(&mut unchanged).0).expect("the copy has the same root");

        if !can_pass_through {
            let unchanged_pointer = unchanged_pointer.clone();
            return (is_pure_pointer && has_pure_indices).then(|| hook(&unchanged_pointer, &twin(&unchanged)));
        }
        if has_pure_indices {
            *unchanged_pointer = parse_quote!(#name);
            let hook = hook(&name, &twin(&unchanged));
            *pointer = parse_quote!((match #pointer { #name => { #hook #name } }));
        } else if is_parameter.is_some() && matches!(usage, Use::Read | Use::Write | Use::Update) {
            let (hook, raw) =
                (hook(&name, &parse_quote!(*#name)), if usage == Use::Read { quote!(const) } else { quote!(mut) });
            *place = parse_quote!((*match &raw #raw #place { #name => { #hook #name } }));
        }
        None
    }

    fn hook(&self, pointer: &dyn quote::ToTokens, part: &Expr, usage: Use, is_parameter: bool, span: Span) -> Tokens {
        let private = &self.private;
        let through = if is_parameter { quote!(Parameter) } else { quote!(Anything) };
        let place = quote!(#private::Place(&raw const *#pointer, &raw const #part, #private::Through::#through));
        let call = |name: &str, arguments: Tokens| {
            let call = located(name, arguments, span);
            quote!(#place.#call;)
        };
        let [read, write, borrow] =
            [quote!(Read), quote!(Write), quote!(Borrow)].map(|kind| quote!(#private::AccessKind::#kind));
        match usage {
            Use::Read => call("touch", read),
            Use::Write => call("touch", write),
            Use::Update => [read, write].into_iter().flat_map(|kind| call("touch", kind)).collect(),
            Use::Borrow => call("borrow", quote!((#pointer).__receiver().seen(), #borrow)),
            Use::BorrowMutably => call("borrow", quote!((#pointer).__receiver().seen(), #write)),
            Use::Receive => call("receive", quote!()),
            Use::Nothing => quote!(),
        }
    }
}
