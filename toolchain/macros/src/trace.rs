//! Rewrites a function so that the CPU device's checker sees its raw-pointer accesses.
//!
//! A macro sees no types, so it follows names: pointer parameters, shared arrays, and the `let`s
//! derived from them. `*p.add(i)` becomes `*read(p, &raw const *p.add(i))`. A pointer that goes
//! anywhere else is reported as escaped, since accesses through it may be missed.

use std::collections::HashSet;

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    BinOp, Block, Expr, FnArg, Ident, Item, ItemFn, Local, Macro, Pat, PatIdent, Result, StaticMutability, Stmt, Token,
    Type, UnOp, parse_quote, parse_quote_spanned,
};

use crate::options::Options;
use crate::params::unwrapped;
use crate::{address_space, std_path};

/// Methods that turn a pointer into another pointer to the same array.
const DERIVING: [&str; 9] =
    ["add", "sub", "offset", "wrapping_add", "wrapping_sub", "wrapping_offset", "cast", "cast_mut", "cast_const"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// Only shared statics are rewritten.
    Gpu,
    Cpu,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
    Update,
}

pub fn expand(options: Options, mut function: ItemFn) -> Result<Tokens> {
    options.take([])?;
    let mut on_host = function.clone();
    rewrite(&mut function, Target::Gpu);
    rewrite(&mut on_host, Target::Cpu);
    Ok(quote! {
        #[cfg(target_os = "cuda")] #function
        #[cfg(not(target_os = "cuda"))] #on_host
    })
}

pub fn rewrite(function: &mut ItemFn, target: Target) {
    let mut tracer = Tracer { target, pointers: HashSet::new(), statics: HashSet::new() };
    for input in &function.sig.inputs {
        if let FnArg::Typed(typed) = input
            && let (Some(name), true) = (bound_name(&typed.pat), is_thin_pointer(&typed.ty))
        {
            tracer.follow(name);
        }
    }
    tracer.visit_block_mut(&mut function.block);
    function.attrs.push(parse_quote! {
        #[allow(const_item_mutation, unused_parens, clippy::double_parens, clippy::deref_addrof)]
    });
}

struct Tracer {
    target: Target,
    pointers: HashSet<Ident>,
    statics: HashSet<Ident>,
}

fn bound_name(pattern: &Pat) -> Option<Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() => Some(binding.ident.clone()),
        Pat::Type(typed) => bound_name(&typed.pat),
        _ => None,
    }
}

fn is_thin_pointer(ty: &Type) -> bool {
    matches!(unwrapped(ty), Type::Ptr(pointer) if !matches!(unwrapped(&pointer.elem), Type::Slice(_)))
}

fn ends_in(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// The pointer that `expr` offsets or casts, if that is what it does.
fn derived_from(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Paren(paren) => Some(&mut paren.expr),
        Expr::Group(group) => Some(&mut group.expr),
        Expr::Cast(cast) if is_thin_pointer(&cast.ty) => Some(&mut cast.expr),
        Expr::MethodCall(call) if DERIVING.iter().any(|name| call.method == name) => Some(&mut call.receiver),
        Expr::Unsafe(block) => match &mut block.block.stmts[..] {
            [Stmt::Expr(inner, None)] => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

/// The place that `expr` is a field or an element of, if it is one.
fn part_of(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Paren(paren) => Some(&mut paren.expr),
        Expr::Field(field) => Some(&mut field.base),
        Expr::Index(index) if !matches!(*index.index, Expr::Range(_)) => Some(&mut index.expr),
        _ => None,
    }
}

fn named_in(expr: &Expr, names: &HashSet<Ident>) -> Option<Ident> {
    let Expr::Path(path) = expr else { return None };
    path.path.get_ident().filter(|name| names.contains(name)).cloned()
}

impl Tracer {
    fn follow(&mut self, name: Ident) {
        if self.target == Target::Cpu {
            self.pointers.insert(name);
        }
    }

    /// The followed name that the pointer `expr` starts from.
    fn pointer_root(&self, expr: &mut Expr) -> Option<Ident> {
        named_in(expr, &self.pointers).or_else(|| self.pointer_root(derived_from(expr)?))
    }

    fn is_new_shared_array(expr: &mut Expr) -> bool {
        match expr {
            Expr::Macro(call) => ends_in(&call.mac.path, "shared_array"),
            Expr::Call(call) => {
                matches!(&*call.func, Expr::Path(func) if ends_in(&func.path, "dynamic_shared_mem"))
            }
            _ => derived_from(expr).is_some_and(Self::is_new_shared_array),
        }
    }

    /// A pointer into the array that holds the place `expr`.
    fn place_origin(&self, expr: &mut Expr) -> Option<Expr> {
        if let Some(name) = named_in(expr, &self.statics).filter(|_| self.target == Target::Cpu) {
            return Some(parse_quote!(#name.pointer()));
        }
        match expr {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.pointer_root(&mut unary.expr).map(|root| parse_quote!(#root))
            }
            _ => self.place_origin(part_of(expr)?),
        }
    }

    /// Visits the offsets in a pointer or a place that is itself accounted for.
    fn visit_offsets(&mut self, expr: &mut Expr) {
        if let Some(name) = named_in(expr, &self.statics) {
            *expr = parse_quote_spanned!(name.span()=> (*#name.pointer()));
            return;
        }
        match expr {
            Expr::MethodCall(call) => call.args.iter_mut().for_each(|arg| self.visit_expr_mut(arg)),
            Expr::Index(index) => self.visit_expr_mut(&mut index.index),
            Expr::Unary(unary) => return self.visit_offsets(&mut unary.expr),
            _ => {}
        }
        if let Some(inner) = derived_from(expr) {
            self.visit_offsets(inner);
        } else if let Some(whole) = part_of(expr) {
            self.visit_offsets(whole);
        }
    }

    /// Visits a place that is used as `access`, or in an unknown way.
    fn visit_place(&mut self, place: &mut Expr, access: Option<Access>) {
        let Some(origin) = self.place_origin(place) else {
            if named_in(place, &self.pointers).is_none() {
                self.visit_expr_mut(place);
            }
            return;
        };
        let span = place.span();
        let std = std_path(span);
        self.visit_offsets(place);
        *place = match access {
            Some(Access::Read) => parse_quote_spanned!(span=> (*#std::__private::read(#origin, &raw const #place))),
            Some(Access::Write) => parse_quote_spanned!(span=> (*#std::__private::write(#origin, &raw mut #place))),
            Some(Access::Update) => parse_quote_spanned!(span=> (*#std::__private::update(#origin, &raw mut #place))),
            None => {
                self.mark_escape(place);
                return;
            }
        };
    }

    /// Leaves `place` a place of the same mutability, whose array is reported as escaped.
    fn mark_escape(&self, place: &mut Expr) {
        match place {
            Expr::Unary(unary) => {
                let (std, pointer) = (std_path(unary.span()), &unary.expr);
                *unary.expr = parse_quote_spanned!(pointer.span()=> #std::__private::escape(#pointer));
            }
            _ => part_of(place).into_iter().for_each(|whole| self.mark_escape(whole)),
        }
    }

    fn visit_method_call(&mut self, call: &mut syn::ExprMethodCall) {
        let access = match call.method.to_string().as_str() {
            "read" | "read_volatile" | "read_unaligned" | "assume_init" => Some(Access::Read),
            "write" | "write_volatile" | "write_unaligned" => Some(Access::Write),
            _ => None,
        };
        let receiver = &mut *call.receiver;
        match (self.pointer_root(receiver), access) {
            (Some(root), Some(access)) => {
                let (span, std) = (receiver.span(), std_path(receiver.span()));
                self.visit_offsets(receiver);
                *receiver = match access {
                    Access::Read => parse_quote_spanned!(span=> #std::__private::read(#root, #receiver)),
                    _ => parse_quote_spanned!(span=> #std::__private::write(#root, #receiver)),
                };
            }
            (Some(_), None) => self.visit_expr_mut(receiver),
            (None, access) => self.visit_place(receiver, access),
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
    }
}

fn is_compound_assignment(op: &BinOp) -> bool {
    let text = op.to_token_stream().to_string();
    text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&text.as_str())
}

impl VisitMut for Tracer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if self.pointer_root(expr).is_some() {
            let std = std_path(expr.span());
            self.visit_offsets(expr);
            *expr = parse_quote_spanned!(expr.span()=> #std::__private::escape(#expr));
            return;
        }
        if named_in(expr, &self.statics).is_some() {
            self.visit_offsets(expr);
            if self.target == Target::Cpu {
                self.mark_escape(expr);
            }
            return;
        }
        if self.place_origin(expr).is_some() {
            return self.visit_place(expr, Some(Access::Read));
        }
        match expr {
            Expr::Assign(assign) => {
                self.visit_place(&mut assign.left, Some(Access::Write));
                self.visit_expr_mut(&mut assign.right);
            }
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.visit_place(&mut binary.left, Some(Access::Update));
                self.visit_expr_mut(&mut binary.right);
            }
            Expr::Reference(borrow) => {
                // A borrow of a whole shared array is no access to all of it.
                let is_whole = named_in(&borrow.expr, &self.statics).is_some();
                let access = borrow.mutability.filter(|_| !is_whole).map(|_| Access::Write);
                self.visit_place(&mut borrow.expr, access);
            }
            Expr::RawAddr(address) => self.visit_place(&mut address.expr, None),
            Expr::Index(index) => {
                self.visit_place(&mut index.expr, None);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::MethodCall(call) => self.visit_method_call(call),
            // Atomics report their own accesses.
            Expr::Call(call) if call.func.to_token_stream().to_string().contains("atomic") => {
                for argument in &mut call.args {
                    match self.pointer_root(argument) {
                        Some(_) => self.visit_offsets(argument),
                        None => self.visit_expr_mut(argument),
                    }
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let mut is_pointer = false;
        if let Some(init) = &mut local.init {
            let is_derived = self.pointer_root(&mut init.expr).is_some();
            is_pointer = is_derived || Self::is_new_shared_array(&mut init.expr);
            match is_derived {
                true => self.visit_offsets(&mut init.expr),
                false => self.visit_local_init_mut(init),
            }
        }
        self.visit_pat_mut(&mut local.pat);
        if let Some(name) = bound_name(&local.pat).filter(|_| is_pointer) {
            self.follow(name);
        }
    }

    /// Any other binding of a followed name hides the pointer.
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.pointers.remove(&binding.ident);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let (pointers, statics) = (self.pointers.clone(), self.statics.clone());
        for statement in &block.stmts {
            if let Stmt::Item(Item::Static(item)) = statement
                && address_space::is_shared(item)
                && matches!(item.mutability, StaticMutability::Mut(_))
            {
                self.statics.insert(item.ident.clone());
            }
        }
        visit_mut::visit_block_mut(self, block);
        (self.pointers, self.statics) = (pointers, statics);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    /// Looks inside the macros that are known to take a list of expressions.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let is_any = |names: &[&str]| names.iter().any(|name| ends_in(&call.path, name));
        let takes_place = is_any(&["addr_of", "addr_of_mut"]);
        let takes_values = is_any(&["unroll", "assert", "assert_eq", "assert_ne", "print", "println"]);
        if (takes_place || takes_values)
            && let Ok(mut list) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            for expr in &mut list {
                match takes_place {
                    true => self.visit_place(expr, None),
                    false => self.visit_expr_mut(expr),
                }
            }
            call.tokens = list.into_token_stream();
        }
    }
}
