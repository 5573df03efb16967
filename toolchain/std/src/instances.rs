//! How the handle of a generic kernel finds the compiled instance that its caller asks for.

use alloc::format;
use alloc::string::String;

use crate::launch::{Entry, Kernel, Map, Reduce, Rule, SafeKernel, Scan, Select};

/// # Safety
/// The type must have the layout of its entries, whatever its parameters are.
pub unsafe trait Handle {
    /// Its kernels.
    fn entries(&mut self) -> impl Iterator<Item = &mut Entry>;
}

macro_rules! handles {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: it is `repr(C)`, and its parameters are only in a `PhantomData`.
        unsafe impl<$($generics)*> Handle for $type {
            fn entries(&mut self) -> impl Iterator<Item = &mut Entry> {
                [&mut self.0].into_iter()
            }
        }
    )*};
}

handles! {
    [P] Kernel<P>;
    [P] SafeKernel<P>;
    [P, const RANK: usize] Map<P, RANK>;
    [P, R, const RANK: usize] Reduce<P, R, RANK>;
    [P, R] Scan<P, R>;
    [P, R] Select<P, R>;
}

// SAFETY: as for the others.
unsafe impl<T, P> Handle for Rule<T, P> {
    fn entries(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.0.entries()
    }
}

/// Whether these are one generic function with the same arguments.
pub fn is_same_instance<A, B>(_: A, _: B) -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// `instance` under the caller's type. With `unlisted`, it is only a stand-in, and loading it fails with that message.
///
/// # Safety
/// `A` and `B` must be the same kind of handle, and without `unlisted` the same type.
pub unsafe fn as_asked<A: Handle, B: Handle>(mut instance: A, unlisted: Option<fn() -> String>) -> B {
    instance.entries().for_each(|entry| entry.unlisted = unlisted);
    // SAFETY: the caller's condition.
    unsafe { core::mem::transmute_copy(&instance) }
}

/// The message for a kernel that was asked for with the generic arguments of the function `key`.
pub fn unlisted<Key>(name: &str, lists: &str, _key: Key) -> String {
    let asked = core::any::type_name::<Key>().rsplit("__key").next().unwrap_or_default();
    format!("`{name}::{asked}` was not compiled. Add it to the lists in the kernel's attribute, which are `{lists}`")
}
