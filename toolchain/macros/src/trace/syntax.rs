//! What can be told of an expression without its types.

use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{BinOp, Expr, Ident, Macro, Pat, Path, Token, Type, UnOp, parse_quote};

use crate::params::unwrapped;

/// Methods that give a pointer into the same array as their receiver.
pub const OFFSETS: [&str; 12] = [
    "add",
    "sub",
    "offset",
    "wrapping_add",
    "wrapping_sub",
    "wrapping_offset",
    "byte_add",
    "byte_sub",
    "byte_offset",
    "wrapping_byte_add",
    "wrapping_byte_sub",
    "wrapping_byte_offset",
];
const CASTS: [&str; 3] = ["cast", "cast_mut", "cast_const"];

/// The macros that are known to take a list of expressions.
const LIST_MACROS: [&str; 15] = [
    "addr_of",
    "addr_of_mut",
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "format",
    "panic",
    "print",
    "println",
    "unroll",
    "vec",
    "write",
];

pub type Arguments = Punctuated<Expr, Token![,]>;

pub fn change_arguments(call: &mut Macro, change: impl FnOnce(&mut Arguments)) {
    if LIST_MACROS.iter().any(|name| ends_in(&call.path, name))
        && let Ok(mut list) = call.parse_body_with(Arguments::parse_terminated)
    {
        change(&mut list);
        call.tokens = list.into_token_stream();
    }
}

pub fn ends_in(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

pub fn name_of(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) => path.path.get_ident(),
        Expr::Group(group) => name_of(&group.expr),
        _ => None,
    }
}

pub fn bound_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() => Some(&binding.ident),
        Pat::Type(typed) => bound_name(&typed.pat),
        _ => None,
    }
}

pub fn is_thin_pointer(ty: &Type) -> bool {
    matches!(unwrapped(ty), Type::Ptr(pointer) if !matches!(unwrapped(&pointer.elem), Type::Slice(_)))
}

/// The pointer that `expr` offsets or casts, if that is what it does.
pub fn derived_from(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Paren(paren) => Some(&paren.expr),
        Expr::Group(group) => Some(&group.expr),
        Expr::Cast(cast) if is_thin_pointer(&cast.ty) => Some(&cast.expr),
        Expr::MethodCall(call) if OFFSETS.iter().chain(&CASTS).any(|name| call.method == name) => Some(&call.receiver),
        Expr::Unsafe(block) => match &block.block.stmts[..] {
            [syn::Stmt::Expr(inner, None)] => Some(inner),
            _ => None,
        },
        _ => None,
    }
}

/// The place that `expr` is a field or an element of, with the index if there is one.
pub fn part_of(expr: &mut Expr) -> Option<(&mut Expr, Option<&mut Expr>)> {
    match expr {
        Expr::Paren(paren) => Some((&mut paren.expr, None)),
        Expr::Group(group) => Some((&mut group.expr, None)),
        Expr::Field(field) => Some((&mut field.base, None)),
        Expr::Index(index) => Some((&mut index.expr, Some(&mut index.index))),
        _ => None,
    }
}

/// What is left of a place without its fields and indices, and those indices, innermost first.
pub fn root_and_indices(expr: &mut Expr) -> (&mut Expr, Vec<&mut Expr>) {
    if part_of(expr).is_none() {
        return (expr, Vec::new());
    }
    let (whole, index) = part_of(expr).expect("it is a part");
    let (root, mut indices) = root_and_indices(whole);
    indices.extend(index);
    (root, indices)
}

/// The `p` of `*p`.
pub fn pointer_in(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&mut unary.expr),
        _ => None,
    }
}

/// Whether binding `expr` to a name would move or copy something that lives on.
pub fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(paren) => is_place(&paren.expr),
        Expr::Group(group) => is_place(&group.expr),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Macro(call) => {
            !["shared", "shared_array", "addr_of", "addr_of_mut"].iter().any(|name| ends_in(&call.mac.path, name))
        }
        other => matches!(other, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
    }
}

/// Whether working `expr` out twice is the same as once.
pub fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Paren(paren) => is_pure(&paren.expr),
        Expr::Group(group) => is_pure(&group.expr),
        Expr::Field(field) => is_pure(&field.base),
        Expr::Cast(cast) => is_pure(&cast.expr),
        Expr::Unary(unary) => is_pure(&unary.expr),
        Expr::Index(index) => is_pure(&index.expr) && is_pure(&index.index),
        Expr::Range(range) => range.start.iter().chain(&range.end).all(|bound| is_pure(bound)),
        Expr::Binary(binary) => !is_compound_assignment(&binary.op) && is_pure(&binary.left) && is_pure(&binary.right),
        _ => false,
    }
}

/// A pure place that can be named before the original, whose indices may be ranges that it moves.
pub fn twin(place: &Expr) -> Expr {
    let mut twin = place.clone();
    for index in root_and_indices(&mut twin).1.into_iter().filter(|index| is_place(index)) {
        *index = parse_quote!(::core::clone::Clone::clone(&#index));
    }
    twin
}

pub fn is_comparison(op: &BinOp) -> bool {
    matches!(op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_))
}

pub fn is_compound_assignment(op: &BinOp) -> bool {
    !is_comparison(op) && op.to_token_stream().to_string().ends_with('=')
}
