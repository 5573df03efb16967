//! Atomic operations on global and shared memory.
//!
//! Each returns the value that it replaced. They are relaxed: to order other accesses, put a
//! [`device_fence`](crate::thread::device_fence) before or after. Integers wrap. Adding `f32`
//! in global memory flushes subnormal numbers to zero, as a GPU does.
//!
//! # Safety
//! For every function, `pointer` must point to an aligned, initialised value in global or shared
//! memory, which other threads use only atomically in the meantime.

pub use crate::compat::atomic::*;
use crate::{Pod, arch};

/// `i32`, `u32`, `i64`, `u64`, `f32` or `f64`.
pub trait Atom: Pod + sealed::Atom {}

/// `i32`, `u32`, `i64` or `u64`.
pub trait IntegerAtom: Atom + sealed::IntegerAtom {}

/// Declares a sealed trait with one method for each operation, and a function that calls it.
macro_rules! operations {
    ($bound:ident: $($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// # Safety
        /// See the module.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name<T: $bound>(pointer: *mut T, value: T) -> T {
            // SAFETY: the caller's condition.
            unsafe { pastey::paste!(T::[<atomic_ $name>]::<false>(pointer, value)) }
        }
    )*};
}

operations! { Atom:
    add "Adds `value`.";
    exchange "Stores `value`.";
}

operations! { IntegerAtom:
    min "Keeps the smaller value.";
    max "Keeps the larger value.";
    and "Keeps the bits that are also in `value`.";
    or "Sets the bits of `value`.";
    xor "Flips the bits of `value`.";
}

/// Subtracts `value`.
///
/// # Safety
/// See the module.
#[inline(always)]
#[track_caller]
pub unsafe fn sub<T: Atom>(pointer: *mut T, value: T) -> T {
    // SAFETY: the caller's condition.
    unsafe { add(pointer, value.negated()) }
}

/// Stores `value` if the bits there are those of `expected`.
///
/// # Safety
/// See the module.
#[inline(always)]
#[track_caller]
pub unsafe fn compare_exchange<T: Atom>(pointer: *mut T, expected: T, value: T) -> T {
    // SAFETY: the caller's condition.
    unsafe { arch::compare_exchange(pointer, expected, value) }
}

/// Reads the latest value.
///
/// # Safety
/// See the module.
#[inline(always)]
#[track_caller]
pub unsafe fn load<T: Atom>(pointer: *mut T) -> T {
    // SAFETY: the caller's condition.
    unsafe { arch::atomic_load(pointer) }
}

/// Stores `value`, where there may be no value yet.
///
/// # Safety
/// See the module.
#[inline(always)]
#[track_caller]
pub unsafe fn store<T: Atom>(pointer: *mut T, value: T) {
    // SAFETY: the caller's condition.
    unsafe { arch::atomic_store(pointer, value) }
}

#[allow(clippy::missing_safety_doc, reason = "private, with the module's condition")]
/// `SYSTEM` makes an operation atomic for the host and other GPUs too.
pub(crate) mod sealed {
    pub trait Atom: Sized {
        fn negated(self) -> Self;
        unsafe fn atomic_add<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
        unsafe fn atomic_exchange<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
    }

    pub trait IntegerAtom: Sized {
        unsafe fn atomic_min<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
        unsafe fn atomic_max<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
        unsafe fn atomic_and<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
        unsafe fn atomic_or<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
        unsafe fn atomic_xor<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self;
    }
}

macro_rules! scoped {
    ($instruction:expr, $($rest:tt)*) => {
        if SYSTEM { arch::atomic_op!(concat!("sys.", $instruction), $($rest)*) } else { arch::atomic_op!($instruction, $($rest)*) }
    };
}

/// Each method is a PTX instruction and the same change in Rust.
macro_rules! methods {
    ($($name:ident: $instruction:literal $kind:literal, $change:expr;)*) => {$(
        #[inline(always)]
        #[track_caller]
        unsafe fn $name<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self {
            // SAFETY: the caller's condition.
            unsafe { scoped!(concat!($instruction, ".", $kind), pointer, value, $change) }
        }
    )*};
}

macro_rules! atom {
    ($type:ty, $bits:literal, $added_as:literal, $add:expr, $negate:expr) => {
        impl Atom for $type {}
        impl sealed::Atom for $type {
            #[inline(always)]
            fn negated(self) -> Self {
                $negate(self)
            }
            #[inline(always)]
            #[track_caller]
            unsafe fn atomic_add<const SYSTEM: bool>(pointer: *mut Self, value: Self) -> Self {
                // SAFETY: the caller's condition.
                unsafe { scoped!(concat!("add.", $added_as), pointer, value, |a, b| $add(pointer, a, b)) }
            }
            methods! {
                atomic_exchange: "exch" $bits, |_: Self, new: Self| new;
            }
        }
    };
    ($type:ty, $bits:literal, $added_as:literal, $compared_as:literal) => {
        atom!($type, $bits, $added_as, |_, a: Self, b| a.wrapping_add(b), Self::wrapping_neg);
        impl IntegerAtom for $type {}
        impl sealed::IntegerAtom for $type {
            methods! {
                atomic_min: "min" $compared_as, Ord::min;
                atomic_max: "max" $compared_as, Ord::max;
                atomic_and: "and" $bits, core::ops::BitAnd::bitand;
                atomic_or: "or" $bits, core::ops::BitOr::bitor;
                atomic_xor: "xor" $bits, core::ops::BitXor::bitxor;
            }
        }
    };
}

atom!(f32, "b32", "f32", arch::add_at, core::ops::Neg::neg);
atom!(f64, "b64", "f64", |_, a: Self, b: Self| a + b, core::ops::Neg::neg);
atom!(i32, "b32", "u32", "s32");
atom!(u32, "b32", "u32", "u32");
atom!(i64, "b64", "u64", "s64");
atom!(u64, "b64", "u64", "u64");
