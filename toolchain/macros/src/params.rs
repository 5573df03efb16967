//! Sorts a function's parameters by how they reach the device.

use syn::{Error, FnArg, PointerMutability, Result, Signature, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Value,
    Slice,
    Ref,
    RefMut,
    Ptr,
    PtrMut,
}

#[derive(Clone)]
pub struct Param {
    pub kind: Kind,
    /// The type of the value, or of what it points to.
    pub element: Type,
}

/// A type that a `macro_rules!` substituted arrives inside an invisible group.
pub fn unwrapped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => unwrapped(&group.elem),
        Type::Paren(paren) => unwrapped(&paren.elem),
        other => other,
    }
}

pub fn params(signature: &Signature) -> Result<Vec<Param>> {
    if let Some(generic) = signature.generics.type_params().next() {
        let message = "an entry point cannot be generic; call a generic function from it";
        return Err(Error::new_spanned(generic, message));
    }
    signature.inputs.iter().map(param).collect()
}

fn param(input: &FnArg) -> Result<Param> {
    let FnArg::Typed(typed) = input else {
        return Err(Error::new_spanned(input, "a kernel cannot take `self`"));
    };
    let (kind, element) = match unwrapped(&typed.ty) {
        Type::Reference(reference) => match (unwrapped(&reference.elem), reference.mutability) {
            (Type::Slice(_), Some(_)) => {
                let message = "every thread would hold the same `&mut [T]`: \
                               take `*mut T` in a kernel, or `&mut T` in a map";
                return Err(Error::new_spanned(reference, message));
            }
            (Type::Slice(slice), None) => (Kind::Slice, &*slice.elem),
            (element, None) => (Kind::Ref, element),
            (element, Some(_)) => (Kind::RefMut, element),
        },
        Type::Ptr(pointer) => match pointer.mutability {
            PointerMutability::Const(_) => (Kind::Ptr, &*pointer.elem),
            PointerMutability::Mut(_) => (Kind::PtrMut, &*pointer.elem),
        },
        value => (Kind::Value, value),
    };
    Ok(Param { kind, element: element.clone() })
}
