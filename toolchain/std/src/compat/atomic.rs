//! The same operations under `cuda_std`'s names, which take a memory ordering.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering;

#[cfg(feature = "rust-cuda")]
pub use super::rest::atomic::{SystemAtomicF32, SystemAtomicF64};
use crate::arch;

/// Runs a relaxed `operation` between the fences that `ordering` asks for.
macro_rules! ordered {
    ($scope:ident, $ordering:expr, $operation:expr) => {{
        if !matches!($ordering, Ordering::Relaxed | Ordering::Acquire) {
            $scope::fence();
        }
        // SAFETY: the enclosing function's condition, or the invariant of its type.
        let result = unsafe { $operation };
        if !matches!($ordering, Ordering::Relaxed | Ordering::Release) {
            $scope::fence();
        }
        result
    }};
}

/// The relaxed operations of a scope. The device's covers the block too.
pub(super) mod device {
    #[cfg(feature = "rust-cuda")]
    pub use crate::atomic::compare_exchange;
    pub use crate::atomic::{add, and, exchange, load, max, min, or, store, sub, xor};
    pub use crate::thread::device_fence as fence;
}

macro_rules! atomic_float {
    ($name:ident, $float:ty, $bits:ty, $scope:ident, $who:literal) => {
        #[doc = concat!("An `", stringify!($float), "` that ", $who, " change atomically.")]
        #[repr(transparent)]
        pub struct $name(UnsafeCell<$float>);

        // SAFETY: every access through a shared reference is atomic.
        unsafe impl Sync for $name {}

        impl $name {
            /// Wraps a value.
            pub const fn new(value: $float) -> Self {
                Self(UnsafeCell::new(value))
            }

            /// Unwraps the value.
            pub fn into_inner(self) -> $float {
                self.0.into_inner()
            }

            /// Adds `value`, and returns the old value.
            #[inline(always)]
            #[track_caller]
            pub fn fetch_add(&self, value: $float, ordering: Ordering) -> $float {
                if let Some(old) = self.local() {
                    return self.replace_local(old + value);
                }
                ordered!($scope, ordering, $scope::add(self.0.get(), value))
            }

            /// Subtracts `value`, and returns the old value.
            #[inline(always)]
            #[track_caller]
            pub fn fetch_sub(&self, value: $float, ordering: Ordering) -> $float {
                self.fetch_add(-value, ordering)
            }

            atomic_float!(@bitwise $float, $bits, $scope: fetch_and and &, fetch_or or |, fetch_xor xor ^);

            /// Reads the value.
            #[inline(always)]
            #[track_caller]
            pub fn load(&self, ordering: Ordering) -> $float {
                if let Some(value) = self.local() {
                    return value;
                }
                ordered!($scope, ordering, $scope::load(self.0.get()))
            }

            /// Replaces the value.
            #[inline(always)]
            #[track_caller]
            pub fn store(&self, value: $float, ordering: Ordering) {
                if self.local().is_some() {
                    self.replace_local(value);
                    return;
                }
                ordered!($scope, ordering, $scope::store(self.0.get(), value))
            }

            /// The value, if it is in a GPU thread's local memory, where atomic instructions fault.
            #[inline(always)]
            fn local(&self) -> Option<$float> {
                // SAFETY: no other thread can reach local memory.
                arch::is_local(self.0.get().cast()).then(|| unsafe { self.0.get().read() })
            }

            #[inline(always)]
            fn replace_local(&self, value: $float) -> $float {
                // SAFETY: as in `local`, which the caller has asked.
                unsafe { self.0.get().replace(value) }
            }
        }
    };
    (@bitwise $float:ty, $bits:ty, $scope:ident: $($method:ident $function:ident $operator:tt),*) => {$(
        #[doc = concat!("Applies `", stringify!($operator), "` to its bits and those of `value`, and returns the old value.")]
        #[inline(always)]
        #[track_caller]
        pub fn $method(&self, value: $float, ordering: Ordering) -> $float {
            if let Some(old) = self.local() {
                return self.replace_local(<$float>::from_bits(old.to_bits() $operator value.to_bits()));
            }
            <$float>::from_bits(ordered!($scope, ordering, $scope::$function(self.0.get().cast::<$bits>(), value.to_bits())))
        }
    )*};
}

atomic_float!(AtomicF32, f32, u32, device, "threads");
atomic_float!(AtomicF64, f64, u64, device, "threads");

/// [`AtomicF32`], whose scope covers the block too.
pub type BlockAtomicF32 = AtomicF32;
/// [`AtomicF64`], whose scope covers the block too.
pub type BlockAtomicF64 = AtomicF64;

/// Calls `$declare!($($first)* name function type)` for every operation that has an instruction for the type.
macro_rules! for_each_operation {
    ($declare:ident $first:tt) => {
        for_each_operation!($declare $first [add add, sub sub, exch exchange] f32 f64 i32 u32 i64 u64);
        for_each_operation!($declare $first [min min, max max, and and, or or, xor xor] i32 u32 i64 u64);
    };
    ($declare:ident $first:tt $operations:tt $($type:ident)*) => {
        $(for_each_operation!(@ $declare $first $operations $type);)*
    };
    (@ $declare:ident $first:tt [$($name:ident $function:ident),*] $type:ident) => {
        $($declare!($first $name $function $type);)*
    };
}

/// One of `mid`'s, for the scope that is named `$scope` and served by the module `$by`.
macro_rules! mid_fetch {
    ([$scope:ident $by:ident] $name:ident $function:ident $type:ident) => { pastey::paste! {
        #[doc = concat!("[`atomic::", stringify!($function), "`](crate::atomic::", stringify!($function), "), with an ordering.")]
        ///
        /// # Safety
        /// As for that function.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_fetch_ $name _ $type _ $scope>](pointer: *mut $type, ordering: Ordering, value: $type) -> $type {
            ordered!($by, ordering, $by::$function(pointer, value))
        }
    }};
}

/// One of `intrinsics`', which is `mid`'s with the ordering in its name.
macro_rules! intrinsic_fetch {
    ([$scope:ident $order:ident $ordering:ident] $name:ident $function:ident $type:ident) => { pastey::paste! {
        #[doc = concat!("[`atomic::", stringify!($function), "`](crate::atomic::", stringify!($function), ").")]
        ///
        /// # Safety
        /// As for that function.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_fetch_ $name _ $order _ $type _ $scope>](pointer: *mut $type, value: $type) -> $type {
            // SAFETY: the caller's condition.
            unsafe { crate::atomic::mid::[<atomic_fetch_ $name _ $type _ $scope>](pointer, Ordering::$ordering, value) }
        }
    }};
}

#[cfg(feature = "rust-cuda")]
pub(super) use {atomic_float, for_each_operation, intrinsic_fetch, mid_fetch, ordered};

/// `atomic_fetch_<operation>_<type>_<scope>(pointer, ordering, value)`, and its kin.
pub mod mid {
    use super::{Ordering, device};
    #[cfg(feature = "rust-cuda")]
    pub use crate::compat::rest::atomic::mid::*;

    for_each_operation!(mid_fetch [device device]);
    for_each_operation!(mid_fetch [block device]);
}

/// `atomic_fetch_<operation>_<ordering>_<type>_<scope>(pointer, value)`, and its kin.
pub mod intrinsics {
    use super::Ordering;
    #[cfg(feature = "rust-cuda")]
    pub use crate::compat::rest::atomic::intrinsics::*;

    for_each_operation!(intrinsic_fetch [device relaxed Relaxed]);
    for_each_operation!(intrinsic_fetch [block relaxed Relaxed]);
}
