//! Finds what a method is called on: `x.__receiver().seen()` compiles for any `x`, and moves nothing.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Deref;
use core::sync::atomic::*;

use crate::atomic::{AtomicF32, AtomicF64};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Other,
    Float,
    Pointer,
    Slice,
    /// One of `core`'s.
    Atomic,
    /// One of ours, which tells the checker itself.
    FloatAtomic,
}

#[derive(Clone, Copy)]
pub struct Seen {
    pub(super) kind: Kind,
    /// An address, or a float's bits.
    pub(super) bits: u64,
    /// Of the float or the atomic, or of what is pointed to.
    pub(super) bytes: usize,
    pub(super) align: usize,
    /// Of a slice.
    pub(super) len: usize,
    pub(super) capacity: usize,
}

impl Seen {
    pub(super) const OTHER: Self = Self { kind: Kind::Other, bits: 0, bytes: 0, align: 1, len: 0, capacity: 0 };

    #[inline(always)]
    pub(super) fn at<T>(kind: Kind, pointer: *const T) -> Self {
        Self {
            kind,
            bits: pointer.expose_provenance() as u64,
            bytes: size_of::<T>(),
            align: align_of::<T>(),
            ..Self::OTHER
        }
    }
}

pub struct Receiver<T>(T);

/// Comes first in a method's look-up, and so never borrows a field of a packed struct.
pub trait ByValue: Sized {
    #[inline(always)]
    fn __receiver(self) -> Receiver<Self> {
        Receiver(self)
    }
}

pub trait ByReference {
    #[inline(always)]
    fn __receiver(&self) -> Receiver<&Self> {
        Receiver(self)
    }
}

impl<T: ?Sized> ByReference for T {}
impl<T: ?Sized> ByValue for *const T {}
impl<T: ?Sized> ByValue for *mut T {}

macro_rules! by_value {
    ($($type:ty)*) => { $(impl ByValue for $type {})* };
}

by_value!(f32 f64 u16 u32 u64 u128 usize i16 i32 i64 i128 isize char);

pub trait Known {
    fn seen(&self) -> Seen;
}

impl<T: Known> Receiver<T> {
    #[inline(always)]
    pub fn seen(&self) -> Seen {
        self.0.seen()
    }
}

pub struct Unknown;

impl Unknown {
    #[inline(always)]
    pub fn seen(&self) -> Seen {
        Seen::OTHER
    }
}

impl<T> Deref for Receiver<T> {
    type Target = Unknown;

    #[inline(always)]
    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

macro_rules! known {
    ($($generics:tt for $($type:ty),+ => |$it:ident| $seen:expr;)*) => {
        $($(known!(@ $generics $type => |$it| $seen);)+)*
    };
    (@ [$($generics:tt)*] $type:ty => |$it:ident| $seen:expr) => {
        impl<$($generics)*> Known for $type {
            #[inline(always)]
            fn seen(&self) -> Seen {
                let $it = self;
                $seen
            }
        }
    };
}

known! {
    [] for f32 => |x| Seen { kind: Kind::Float, bits: x.to_bits().into(), bytes: 4, ..Seen::OTHER };
    [] for f64 => |x| Seen { kind: Kind::Float, bits: x.to_bits(), bytes: 8, ..Seen::OTHER };
    [T] for *const T, *mut T => |pointer| Seen::at::<T>(Kind::Pointer, *pointer);
    [T] for [T] => |slice| Seen { len: slice.len(), capacity: slice.len(), ..Seen::at(Kind::Slice, slice.as_ptr()) };
    [T] for Vec<T> => |vector| Seen { capacity: vector.capacity(), ..vector[..].seen() };
    [T, const N: usize] for [T; N] => |array| array[..].seen();
    [T: Known + ?Sized] for &T, &mut T, Box<T> => |reference| T::seen(reference);
    [] for AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize => |atomic| Seen::at(Kind::Atomic, atomic);
    [] for AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize => |atomic| Seen::at(Kind::Atomic, atomic);
    [T] for AtomicPtr<T> => |atomic| Seen::at(Kind::Atomic, atomic);
    [] for AtomicF32, AtomicF64 => |atomic| Seen::at(Kind::FloatAtomic, atomic);
}
