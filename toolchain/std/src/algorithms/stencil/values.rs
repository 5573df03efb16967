//! Warns of a rule's value that looks as if it varied from cell to cell.
//!
//! `Value::<T>::CHECKED` is the inherent constant where there is one, and else the trait's. A deprecation is the only
//! warning that a library can give.

#![allow(missing_docs, reason = "only generated code names these")]

use core::marker::PhantomData;

use super::neighbours::{Cross, Line, Square, Star};
use crate::Index;

pub struct Value<T>(PhantomData<T>);

pub trait AnyValue {
    const CHECKED: () = ();
}

impl<T> AnyValue for Value<T> {}

macro_rules! neighbourhoods {
    ($($name:ident)*) => {$(
        impl<T> Value<$name<T>> {
            #[deprecated = "this neighbourhood is a value from the host, the same for every cell. To read a second \
                            field, take it by reference, as in `&Cross<f32>`. If it holds weights, write \
                            `#[allow(deprecated)]` on the rule"]
            pub const CHECKED: () = ();
        }
    )*};
}

neighbourhoods!(Line Cross Square Star);

impl<const N: usize> Value<Index<N>> {
    #[deprecated = "this `Index` is a value from the host, the same for every cell, and not the cell's position. For \
                    that, write `#[position] at: [usize; N]`. For a fixed place, take `[usize; N]`"]
    pub const CHECKED: () = ();
}
