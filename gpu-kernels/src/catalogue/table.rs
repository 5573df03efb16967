//! Turns one list of kernels into a struct, its value for each element type, and a way to go through it.

use alloc::vec;
use alloc::vec::Vec;

use cuda_std::launch::{Entry, InParts, Kernel, Map, Reduce, Rule, Scan, Select};

use super::Multiplier;

/// Each line is `name: type = handle;`, where the handle is found in each of the modules in turn.
macro_rules! table {
    ($(#[$doc:meta])* $table:ident<$($param:ident),*> for [$($(#[$condition:meta])? <$($type:ty),*> in $module:ident),*] $kernels:tt) => {
        table!(@declare $(#[$doc])* $table<$($param),*> $kernels);
        $($(#[$condition])? table!(@fill $table<$($type),*> $module $kernels);)*
    };
    (@declare $(#[$doc:meta])* $table:ident<$($param:ident),*> { $($name:ident: $type:ty = $handle:expr;)* }) => {
        $(#[$doc])*
        #[allow(missing_docs, clippy::type_complexity, reason = "each is a kernel, which has its own")]
        pub struct $table<$($param: 'static),*> {
            $(pub $name: $type,)*
        }

        impl<$($param),*> $table<$($param),*> {
            /// Every entry point.
            pub fn entries(self) -> impl Iterator<Item = Entry> {
                [$(table::Handle::entries(self.$name)),*].into_iter().flatten()
            }
        }
    };
    (@fill $table:ident<$($element:ty),*> $module:ident { $($name:ident: $type:ty = $handle:expr;)* }) => {
        impl $table<$($element),*> {
            /// The kernels.
            pub const ALL: Self = {
                use crate::$module::*;
                Self { $($name: $handle,)* }
            };
        }
    };
}
pub(super) use table;

/// What an attribute macro gives the host, or an array of such things.
pub(super) trait Handle {
    fn entries(self) -> Vec<Entry>;
}

impl<P> Handle for Kernel<P> {
    fn entries(self) -> Vec<Entry> {
        vec![self.entry()]
    }
}

impl<P, const RANK: usize> Handle for Map<P, RANK> {
    fn entries(self) -> Vec<Entry> {
        vec![self.into_parts().0]
    }
}

impl<P, R, const RANK: usize> Handle for Reduce<P, R, RANK> {
    fn entries(self) -> Vec<Entry> {
        let (entry, _, in_parts) = self.into_parts();
        in_parts.into_iter().flat_map(Handle::entries).chain([entry]).collect()
    }
}

impl Handle for &InParts {
    fn entries(self) -> Vec<Entry> {
        vec![self.segments, self.columns]
    }
}

impl<P, R> Handle for Scan<P, R> {
    fn entries(self) -> Vec<Entry> {
        vec![self.entry()]
    }
}

impl<P, R> Handle for Select<P, R> {
    fn entries(self) -> Vec<Entry> {
        vec![self.entry()]
    }
}

impl<T, P> Handle for Rule<T, P> {
    fn entries(self) -> Vec<Entry> {
        self.kernels().entries().map(|entry| *entry).collect()
    }
}

impl<T> Handle for &[Multiplier<T>] {
    fn entries(self) -> Vec<Entry> {
        self.iter().map(|multiplier| (multiplier.kernel)().entry()).collect()
    }
}

impl<H: Handle, const N: usize> Handle for [H; N] {
    fn entries(self) -> Vec<Entry> {
        self.into_iter().flat_map(H::entries).collect()
    }
}
