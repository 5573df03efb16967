//! Hooks for `*pointer`, and for its fields and elements.

use core::ops::Deref;

use gridstride_cpu::{Access, AccessKind, thread};

use super::receiver::{Kind, Seen};

/// `value`, once `_hook` has run.
#[inline(always)]
pub fn then<T>(value: T, _hook: ()) -> T {
    value
}

/// What the macro can tell of a pointer.
#[derive(Clone, Copy)]
pub enum Through {
    /// A parameter of the function, with offsets.
    Parameter,
    /// Any other pointer or reference.
    Anything,
}

/// What a pointer points to, and the part of that which is used.
pub struct Place<Whole: ?Sized, Part: ?Sized>(pub *const Whole, pub *const Part, pub Through);

fn is_number<T>() -> bool {
    macro_rules! any_of {
        ($($number:ty)*) => { [$(typeid::of::<$number>()),*].contains(&typeid::of::<T>()) };
    }
    any_of!(f32 f64 u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize)
}

impl<Whole, Part> Place<Whole, Part> {
    #[track_caller]
    #[inline(always)]
    pub fn touch(&self, kind: AccessKind) {
        // A pointer to an array may be cast from one to its first few elements.
        let bytes = if matches!(kind, AccessKind::Borrow) { size_of::<Part>().min(1) } else { size_of::<Part>() };
        let (pointer, address, may_be_elsewhere) = (self.0.addr(), self.1.addr(), matches!(self.2, Through::Anything));
        thread::access(Access { kind, pointer, align: align_of::<Whole>(), address, bytes, may_be_elsewhere });
    }

    /// A method of a number reads it. Any other may be atomic.
    #[track_caller]
    #[inline(always)]
    pub fn receive(&self) {
        if thread::is_checked() {
            self.touch(if is_number::<Part>() { AccessKind::Read } else { AccessKind::Borrow });
        }
    }

    /// `&mut *pointer` counts as a write. `&mut *reference` is no access, and may become a pointer to the heap.
    #[track_caller]
    #[inline(always)]
    pub fn borrow(&self, through: Seen, kind: AccessKind) {
        match through.kind {
            Kind::Pointer => self.touch(kind),
            _ => thread::lent(self.1.addr(), None),
        }
    }
}

/// The hooks for a slice or a `str`.
pub struct Unsized;

impl Unsized {
    pub fn touch(&self, _: AccessKind) {}
    pub fn receive(&self) {}
    pub fn borrow(&self, _: Seen, _: AccessKind) {}
}

impl<Whole: ?Sized, Part: ?Sized> Deref for Place<Whole, Part> {
    type Target = Unsized;

    fn deref(&self) -> &Unsized {
        &Unsized
    }
}
