//! The rest of `cuda_std::atomic`: the system's scope, and every operation in every ordering.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering;

use crate::arch;
use crate::compat::atomic::{atomic_float, device, for_each_operation, intrinsic_fetch, mid_fetch, ordered};

/// The relaxed operations that the host and other GPUs see as atomic too.
mod system {
    pub use crate::arch::{system_compare_exchange as compare_exchange, system_load as load};
    use crate::atomic::{Atom, IntegerAtom};
    pub use crate::thread::system_fence as fence;

    macro_rules! operations {
        ($bound:ident: $($name:ident)*) => {$(
            #[inline(always)]
            #[track_caller]
            pub unsafe fn $name<T: $bound>(pointer: *mut T, value: T) -> T {
                // SAFETY: the caller's condition.
                unsafe { pastey::paste!(T::[<atomic_ $name>]::<true>(pointer, value)) }
            }
        )*};
    }
    operations!(Atom: add exchange);
    operations!(IntegerAtom: min max and or xor);

    #[inline(always)]
    #[track_caller]
    pub unsafe fn sub<T: Atom>(pointer: *mut T, value: T) -> T {
        // SAFETY: the caller's condition.
        unsafe { add(pointer, value.negated()) }
    }

    /// The CPU device must know that it reads nothing.
    #[cfg(not(target_os = "cuda"))]
    pub use crate::atomic::store;

    #[cfg(target_os = "cuda")]
    #[inline(always)]
    pub unsafe fn store<T: Atom>(pointer: *mut T, value: T) {
        // SAFETY: the caller's condition.
        unsafe { exchange(pointer, value) };
    }
}

atomic_float!(SystemAtomicF32, f32, u32, system, "threads, the host and other GPUs");
atomic_float!(SystemAtomicF64, f64, u64, system, "threads, the host and other GPUs");

/// Declares an `unsafe fn` that stands for one of ours.
macro_rules! like {
    ($function:ident: $name:ident $($rest:tt)*) => {
        #[doc = concat!("As [`atomic::", stringify!($function), "`](crate::atomic::", stringify!($function), ").")]
        ///
        /// # Safety
        /// As for that function.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name $($rest)*
    };
}

pub mod mid {
    use super::*;

    macro_rules! in_scope {
        ($scope:ident $by:ident) => { pastey::paste! {
            /// A fence, unless the ordering is relaxed.
            #[inline(always)]
            pub fn [<$scope _thread_fence>](ordering: Ordering) {
                if !matches!(ordering, Ordering::Relaxed) {
                    crate::thread::[<$scope _fence>]();
                }
            }

            in_scope!(@words $scope $by: 32 u32 f32, 64 u64 f64);
            in_scope!(@swaps $scope $by: f32 f64 i32 u32 i64 u64);
        }};
        (@words $scope:ident $by:ident: $($width:literal $word:ident $float:ident),*) => { pastey::paste! {$(
            like!(load: [<atomic_load_ $width _ $scope>](pointer: *mut $word, ordering: Ordering) -> $word {
                ordered!($by, ordering, $by::load(pointer))
            });
            like!(store: [<atomic_store_ $width _ $scope>](pointer: *mut $word, ordering: Ordering, value: $word) {
                ordered!($by, ordering, $by::store(pointer, value))
            });
            in_scope!(@bitwise $scope $by $word $float: and or xor);
        )*}};
        (@bitwise $scope:ident $by:ident $word:ident $float:ident: $($name:ident)*) => { pastey::paste! {$(
            like!($name: [<atomic_fetch_ $name _ $float _ $scope>](pointer: *mut $float, ordering: Ordering, value: $float) -> $float {
                $float::from_bits(ordered!($by, ordering, $by::$name(pointer.cast::<$word>(), value.to_bits())))
            });
        )*}};
        (@swaps $scope:ident $by:ident: $($type:ident)*) => { pastey::paste! {$(
            like!(compare_exchange: [<atomic_compare_and_swap_ $type _ $scope>](
                pointer: *mut $type,
                expected: $type,
                value: $type,
                ordering: Ordering,
            ) -> $type {
                ordered!($by, ordering, $by::compare_exchange(pointer, expected, value))
            });
        )*}};
    }

    in_scope!(block device);
    in_scope!(device device);
    in_scope!(system system);
    for_each_operation!(mid_fetch [system system]);
}

pub mod intrinsics {
    use super::*;
    use crate::atomic::mid;

    macro_rules! in_scope {
        ($scope:ident) => {
            in_scope!(@fences $scope: membar fence_sc fence_acqrel);
            in_scope!(@loads $scope: relaxed Relaxed, volatile Relaxed, acquire Acquire);
            in_scope!(@stores $scope: relaxed Relaxed, volatile Relaxed, release Release);
            in_order!([$scope relaxed Relaxed]);
            in_scope!(@updates $scope: volatile Relaxed, acquire Acquire, release Release, acqrel AcqRel);
        };
        (@fences $scope:ident: $($name:ident)*) => { pastey::paste! {$(
            /// A fence for that scope.
            ///
            /// # Safety
            /// None. It is `unsafe` as rust-cuda's is.
            #[inline(always)]
            pub unsafe fn [<$name _ $scope>]() {
                crate::thread::[<$scope _fence>]();
            }
        )*}};
        (@loads $scope:ident: $($order:ident $ordering:ident),*) => {$(
            in_scope!(@load $scope $order $ordering: 32 u32, 64 u64);
        )*};
        (@load $scope:ident $order:ident $ordering:ident: $($width:literal $word:ident),*) => { pastey::paste! {$(
            like!(load: [<atomic_load_ $order _ $width _ $scope>](pointer: *const $word) -> $word {
                // SAFETY: the caller's condition.
                unsafe { mid::[<atomic_load_ $width _ $scope>](pointer.cast_mut(), Ordering::$ordering) }
            });
        )*}};
        (@stores $scope:ident: $($order:ident $ordering:ident),*) => {$(
            in_scope!(@store $scope $order $ordering: 32 u32, 64 u64);
        )*};
        (@store $scope:ident $order:ident $ordering:ident: $($width:literal $word:ident),*) => { pastey::paste! {$(
            like!(store: [<atomic_store_ $order _ $width _ $scope>](pointer: *mut $word, value: $word) {
                // SAFETY: the caller's condition.
                unsafe { mid::[<atomic_store_ $width _ $scope>](pointer, Ordering::$ordering, value) }
            });
        )*}};
        (@updates $scope:ident: $($order:ident $ordering:ident),*) => {$(
            for_each_operation!(intrinsic_fetch [$scope $order $ordering]);
            in_order!([$scope $order $ordering]);
        )*};
    }

    /// The updates that are not there without the feature, in any ordering.
    macro_rules! in_order {
        ($first:tt) => {
            for_each_operation!(intrinsic_fetch $first [and and, or or, xor xor] f32 f64);
            for_each_operation!(counting $first [inc add, dec sub] i32 u32 i64 u64);
            for_each_operation!(swapping $first [cas compare_exchange] f32 f64 i32 u32 i64 u64);
        };
    }

    macro_rules! counting {
        ([$scope:ident $order:ident $ordering:ident] $name:ident $function:ident $type:ident) => {
            pastey::paste! {
                like!($function: [<atomic_fetch_ $name _ $order _ $type _ $scope>](pointer: *mut $type) -> $type {
                    // SAFETY: the caller's condition.
                    unsafe { mid::[<atomic_fetch_ $function _ $type _ $scope>](pointer, Ordering::$ordering, 1) }
                });
            }
        };
    }

    macro_rules! swapping {
        ([$scope:ident $order:ident $ordering:ident] $name:ident $function:ident $type:ident) => { pastey::paste! {
            like!($function: [<atomic_fetch_ $name _ $order _ $type _ $scope>](pointer: *mut $type, expected: $type, value: $type) -> $type {
                // SAFETY: the caller's condition.
                unsafe { mid::[<atomic_compare_and_swap_ $type _ $scope>](pointer, expected, value, Ordering::$ordering) }
            });
        }};
    }

    in_scope!(block);
    in_scope!(device);
    in_scope!(system);
    for_each_operation!(intrinsic_fetch [system relaxed Relaxed]);
}
