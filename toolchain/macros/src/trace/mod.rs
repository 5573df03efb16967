//! Rewrites the host's copy of a function, so that the CPU device sees its pointers and atomics, and
//! its floats give a GPU's bits.
//!
//! A macro sees no types. So it puts a hook on all that might be one of those, in a form that leaves
//! any other type's meaning alone, and the types decide in `gridstride-std`'s `arch/cpu/entry`.

mod calls;
mod functions;
mod places;
pub mod syntax;

use std::collections::HashMap;
use std::mem;

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, FnArg, Ident, Item, ItemFn, Local, Macro, PatIdent, Result, Safety, Stmt, parse_quote,
};

use self::places::Use;
use self::syntax::{
    bound_name, change_arguments, ends_in, is_comparison, is_compound_assignment, is_place, is_thin_pointer,
};
use crate::options::Options;
use crate::{address_space, std_path};

pub fn expand(options: Options, function: ItemFn) -> Result<Tokens> {
    options.take([])?;
    let (on_gpu, on_cpu) = for_both_devices(function);
    Ok(quote! {
        #[cfg(target_os = "cuda")] #on_gpu
        #[cfg(not(target_os = "cuda"))] #on_cpu
    })
}

/// The function for the GPU, and for the CPU device.
pub fn for_both_devices(mut function: ItemFn) -> (ItemFn, ItemFn) {
    address_space::resolve_statics(&mut function.block);
    function
        .attrs
        .push(parse_quote!(#[allow(const_item_mutation, unused_parens, clippy::double_parens, clippy::deref_addrof)]));
    let mut on_cpu = function.clone();
    trace(&mut on_cpu);
    (function, on_cpu)
}

fn trace(function: &mut ItemFn) {
    // The hooks cannot run in a constant.
    if function.sig.constness.is_some() {
        return;
    }
    let std = std_path();
    let typed =
        function.sig.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
    let pointers = typed.filter(|typed| is_thin_pointer(&typed.ty)).filter_map(|typed| bound_name(&typed.pat));
    let mut tracer = Tracer {
        private: quote!(#std::__private),
        std,
        pointers: pointers.map(|name| (name.clone(), true)).collect(),
        is_unsafe: matches!(function.sig.safety, Safety::Unsafe(_)),
        declarations: Vec::new(),
        names: 0,
    };
    tracer.visit_block_mut(&mut function.block);
    let private = tracer.private;
    function
        .block
        .stmts
        .insert(0, parse_quote!(#[allow(unused_imports)] use #private::{ByReference as _, ByValue as _};));
    function.attrs.push(parse_quote!(#[allow(unused_parens, unused_braces)]));
}

struct Tracer {
    std: Tokens,
    private: Tokens,
    /// The names that are certainly raw pointers, and whether each is made from a parameter.
    pointers: HashMap<Ident, bool>,
    /// Only unsafe code can use a raw pointer.
    is_unsafe: bool,
    /// What the hooks in the present statement need before it.
    declarations: Vec<Stmt>,
    names: usize,
}

/// The end of a method call, whose line the checker reports. All else that we write has the macro's
/// span, which keeps the user's lints away from it.
fn located(method: &str, arguments: Tokens, span: Span) -> Tokens {
    let method = Ident::new(method, span);
    quote_spanned!(span=> #method(#arguments))
}

/// Runs `hooks` just before `expr`.
fn put_before(expr: &mut Expr, hooks: impl IntoIterator<Item = Tokens>) {
    let hooks: Tokens = hooks.into_iter().collect();
    if !hooks.is_empty() {
        *expr = parse_quote!(({ #hooks #expr }));
    }
}

impl Tracer {
    fn fresh_name(&mut self, role: &str) -> Ident {
        self.names += 1;
        format_ident!("__{role}{}", self.names, span = Span::mixed_site())
    }

    /// The left side of `=`, which may take a value apart.
    fn visit_assignee(&mut self, target: &mut Expr) -> Tokens {
        match target {
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter_mut().map(|part| self.visit_assignee(part)).collect()
            }
            place if is_place(place) => self.visit_place(place, Use::Write).unwrap_or_default(),
            _ => Tokens::new(),
        }
    }

    /// Visits an expression that is no field, element or target of a pointer.
    fn visit_other(&mut self, expr: &mut Expr) {
        let private = self.private.clone();
        let hooks = match expr {
            Expr::Assign(assign) => {
                self.visit_expr_mut(&mut assign.right);
                let (hook, value) = (self.visit_assignee(&mut assign.left), &mut assign.right);
                if !hook.is_empty() {
                    **value = parse_quote!(#private::then(#value, { #hook }));
                }
                vec![]
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.visit_expr_mut(&mut binary.right);
                if let Some(hook) = self.visit_place(&mut binary.left, Use::Update) {
                    let name = self.fresh_name("value");
                    let value = mem::replace(&mut *binary.right, parse_quote!(#name));
                    *expr = parse_quote!((match (#value,) { (#name,) => { #hook #expr } }));
                }
                vec![]
            }
            Expr::Binary(binary) if is_comparison(&binary.op) => {
                vec![self.visit_place(&mut binary.left, Use::Read), self.visit_place(&mut binary.right, Use::Read)]
            }
            Expr::Reference(borrow) => {
                let usage = match (&*borrow.expr, borrow.mutability) {
                    // All threads may hold the whole of a shared static.
                    (whole, _) if whole.to_token_stream().to_string().replace(' ', "").ends_with(".__pointer())") => {
                        Use::Nothing
                    }
                    (_, Some(_)) => Use::BorrowMutably,
                    (_, None) => Use::Borrow,
                };
                vec![self.visit_place(&mut borrow.expr, usage)]
            }
            Expr::RawAddr(address) => vec![self.visit_place(&mut address.expr, Use::Nothing)],
            Expr::Match(choice) => {
                let hook = self.visit_place(&mut choice.expr, Use::Read);
                choice.arms.iter_mut().for_each(|arm| self.scoped(|tracer| tracer.visit_arm_mut(arm)));
                vec![hook]
            }
            Expr::Let(binding) => {
                // A block cannot hold a `let` that is a condition.
                _ = self.visit_place(&mut binding.expr, Use::Read);
                self.visit_pat_mut(&mut binding.pat);
                vec![]
            }
            Expr::Struct(fields) => {
                fields.fields.iter_mut().for_each(|field| self.visit_field_value_mut(field));
                vec![fields.rest.as_mut().and_then(|rest| self.visit_place(rest, Use::Read))]
            }
            Expr::Call(call) => {
                _ = self.visit_place(&mut call.func, Use::Nothing);
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                vec![]
            }
            Expr::Unsafe(block) => {
                let outer = mem::replace(&mut self.is_unsafe, true);
                self.visit_block_mut(&mut block.block);
                self.is_unsafe = outer;
                vec![]
            }
            Expr::Closure(closure) => {
                // Hooks that were declared outside would be captured.
                let outer = mem::take(&mut self.declarations);
                self.scoped(|tracer| visit_mut::visit_expr_closure_mut(tracer, closure));
                let (own, body) = (mem::replace(&mut self.declarations, outer), &mut closure.body);
                if !own.is_empty() {
                    **body = parse_quote!({ #(#own)* #body });
                }
                vec![]
            }
            Expr::MethodCall(_) => return self.visit_method_call(expr),
            Expr::Path(path) => return self.visit_path_expr(path),
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            Expr::Const(_) => return,
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
        put_before(expr, hooks.into_iter().flatten());
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let pointers = self.pointers.clone();
        visit(self);
        self.pointers = pointers;
    }
}

impl VisitMut for Tracer {
    /// Visits an expression whose value is taken.
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let hook = self.visit_place(expr, Use::Read);
        put_before(expr, hook);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = mem::take(&mut self.declarations);
        self.scoped(|tracer| {
            for mut statement in mem::take(&mut block.stmts) {
                tracer.visit_stmt_mut(&mut statement);
                block.stmts.append(&mut tracer.declarations);
                block.stmts.push(statement);
            }
        });
        self.declarations = outer;
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        let Stmt::Expr(expr, semicolon) = statement else { return visit_mut::visit_stmt_mut(self, statement) };
        // syn gives a statement's attributes to its first operand, which a hook would carry off.
        let split = |input: ParseStream<'_>| Ok((Attribute::parse_outer(input)?, input.parse::<Expr>()?));
        if let Ok((attributes, mut bare)) = split.parse2(expr.to_token_stream())
            && !attributes.is_empty()
        {
            self.visit_expr_mut(&mut bare);
            *expr = parse_quote!(#(#attributes)* { #bare #semicolon });
            return;
        }
        self.visit_expr_mut(expr);
        // A `match` needs no semicolon, but one in parentheses would.
        if semicolon.is_none() && matches!(expr, Expr::Paren(paren) if matches!(*paren.expr, Expr::Block(_))) {
            *expr = parse_quote!({ #expr });
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let mut pointer = None;
        if let Some(init) = &mut local.init {
            pointer = self.is_parameter(&init.expr);
            let conditions = local.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let hook = self.visit_place(&mut init.expr, Use::Read);
            self.declarations.extend(hook.map(|hook| parse_quote!(#(#conditions)* { #hook })));
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        }
        self.visit_pat_mut(&mut local.pat);
        self.pointers.extend(bound_name(&local.pat).cloned().zip(pointer));
    }

    /// Any other binding of a pointer's name hides it.
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.pointers.remove(&binding.ident);
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        const MARKS: [&str; 6] = ["traced", "gpu_only", "kernel", "map", "reduce", "stencil"];
        let is_marked = |function: &ItemFn| {
            function.attrs.iter().any(|attribute| MARKS.iter().any(|mark| ends_in(attribute.path(), mark)))
        };
        if let Item::Fn(function) = item
            && !is_marked(function)
        {
            trace(function);
        }
    }

    /// These hold constants, and so do patterns' literals.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let is_any = |names: &[&str]| names.iter().any(|name| ends_in(&call.path, name));
        let usage = if is_any(&["addr_of", "addr_of_mut", "write"]) { Use::Nothing } else { Use::Read };
        let (constants, quotes_itself) = (usize::from(is_any(&["unroll"])), is_any(&["assert", "debug_assert"]));
        change_arguments(call, |list| {
            let text = list.to_token_stream().to_string();
            for argument in list.iter_mut().skip(constants) {
                match argument {
                    // `name = value` is a named argument here, and no assignment.
                    Expr::Assign(named) => _ = self.visit_place(&mut named.right, usage),
                    // Most of these macros borrow their arguments, so they must stay places.
                    _ => _ = self.visit_place(argument, usage),
                }
            }
            if quotes_itself && list.len() == 1 {
                list.extend::<[Expr; 2]>([parse_quote!("assertion failed: {}"), parse_quote!(#text)]);
            }
        });
    }
}
