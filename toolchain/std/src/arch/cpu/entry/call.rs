//! Hooks around a method call. `p.write(v)` becomes, with `call` declared before it:
//!
//! ```text
//! call.after(call.on(p.__receiver().seen(), Method::Write), p.write(call.before(v)))
//! ```
//!
//! Each hook passes its value through, so a method of any other type is called just as it was written.

use core::cell::Cell;
use core::mem::transmute_copy;
use core::slice::SliceIndex;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

use gridstride_cpu::{Access, AccessKind, Region, Role, Scope, thread};

use super::functions::fenced;
use super::receiver::{Kind, Seen};

/// What a method would do, if it is the one of that name that `core` gives the receiver.
#[derive(Clone, Copy)]
pub enum Method {
    /// Of a float.
    Maths,
    /// Of a pointer, like `add`.
    Offset,
    Read {
        is_aligned: bool,
    },
    Write {
        is_aligned: bool,
    },
    Replace,
    /// These take the arguments that were noted: the other pointer, and the count.
    CopyTo,
    CopyFrom,
    Swap,
    WriteBytes,
    /// Of a slice.
    AsPointer,
    GetUnchecked,
    /// The ordering was noted, or two of them.
    Atomic(AccessKind),
}

pub struct Call {
    receiver: Cell<Seen>,
    method: Cell<Method>,
    noted: Cell<[u64; 2]>,
}

impl Call {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self { receiver: Cell::new(Seen::OTHER), method: Cell::new(Method::Maths), noted: Cell::new([0; 2]) }
    }

    #[inline(always)]
    pub fn on(&self, receiver: Seen, method: Method) {
        let is_ours = match method {
            Method::Maths => matches!(receiver.kind, Kind::Float),
            Method::AsPointer | Method::GetUnchecked => matches!(receiver.kind, Kind::Slice),
            Method::Atomic(_) => matches!(receiver.kind, Kind::Atomic | Kind::FloatAtomic),
            _ => matches!(receiver.kind, Kind::Pointer),
        };
        self.receiver.set(if is_ours { receiver } else { Seen::OTHER });
        self.method.set(method);
    }

    #[inline(always)]
    fn is_ours(&self) -> bool {
        !matches!(self.receiver.get().kind, Kind::Other)
    }

    /// Keeps an argument that `core`'s method takes as a number, a thin pointer or an ordering.
    #[inline(always)]
    pub fn note<A>(&self, slot: usize, argument: A) -> A {
        if self.is_ours() {
            let mut noted = self.noted.get();
            // SAFETY: such arguments have no padding.
            noted[slot] = unsafe {
                match size_of::<A>() {
                    1 => transmute_copy::<A, u8>(&argument).into(),
                    4 => transmute_copy::<A, u32>(&argument).into(),
                    8 => transmute_copy::<A, u64>(&argument),
                    _ => 0,
                }
            };
            self.noted.set(noted);
        }
        argument
    }

    /// Takes the last thing that is worked out before the call.
    #[track_caller]
    #[inline(always)]
    pub fn before<A>(&self, argument: A) -> A {
        if self.is_ours() {
            match self.method.get() {
                Method::GetUnchecked => check_index(&argument, self.receiver.get().len),
                Method::Atomic(kind) => self.before_atomic(kind),
                _ if thread::is_checked() => self.before_access(),
                _ => {}
            }
        }
        argument
    }

    #[track_caller]
    fn before_access(&self) {
        use AccessKind::{Read, Write};
        let (Seen { bits: own, bytes, align, .. }, [other, count]) = (self.receiver.get(), self.noted.get());
        let (accesses, count, align): (&[(AccessKind, u64)], u64, usize) = match self.method.get() {
            Method::Read { is_aligned } => (&[(Read, own)], 1, if is_aligned { align } else { 1 }),
            Method::Write { is_aligned } => (&[(Write, own)], 1, if is_aligned { align } else { 1 }),
            Method::Replace => (&[(Read, own), (Write, own)], 1, align),
            Method::CopyTo => (&[(Read, own), (Write, other)], count, align),
            Method::CopyFrom => (&[(Read, other), (Write, own)], count, align),
            Method::Swap => (&[(Read, own), (Read, other), (Write, own), (Write, other)], 1, align),
            Method::WriteBytes => (&[(Write, own)], count, align),
            _ => return,
        };
        for &(kind, address) in accesses {
            touch(kind, address as usize, bytes.saturating_mul(count as usize), align);
        }
    }

    #[track_caller]
    fn before_atomic(&self, kind: AccessKind) {
        let Seen { kind: receiver, bits: address, bytes, .. } = self.receiver.get();
        if receiver == Kind::FloatAtomic {
            return thread::lent(address as usize, None);
        }
        // A failed exchange's ordering, in the second slot, can only add an acquire.
        let [ordering, on_failure] = self.noted.get().map(|bits| {
            let all = [Ordering::Release, Ordering::Acquire, Ordering::AcqRel, Ordering::SeqCst];
            all.into_iter().find(|&ordering| ordering as u64 == bits).unwrap_or(Ordering::Relaxed)
        });
        if !matches!(ordering, Ordering::Relaxed | Ordering::Acquire) && kind != AccessKind::AtomicLoad {
            fenced(Ordering::Release);
        }
        touch(kind, address as usize, bytes, bytes);
        let acquires =
            [ordering, on_failure].iter().any(|ordering| !matches!(ordering, Ordering::Relaxed | Ordering::Release));
        thread::fenced(Scope::Device, acquires && kind != AccessKind::AtomicStore, false);
        self.noted.set([self.atomic_value(), 0]);
    }

    fn atomic_value(&self) -> u64 {
        let Seen { bits, bytes, .. } = self.receiver.get();
        let pointer = core::ptr::with_exposed_provenance_mut::<u8>(bits as usize);
        // SAFETY: the receiver is an atomic of this size, which lives through the call.
        unsafe {
            match bytes {
                1 => AtomicU8::from_ptr(pointer).load(Ordering::Relaxed).into(),
                2 => AtomicU16::from_ptr(pointer.cast()).load(Ordering::Relaxed).into(),
                4 => AtomicU32::from_ptr(pointer.cast()).load(Ordering::Relaxed).into(),
                _ => AtomicU64::from_ptr(pointer.cast()).load(Ordering::Relaxed),
            }
        }
    }

    #[inline(always)]
    pub fn after<R>(&self, _on: (), result: R) -> R {
        let Seen { kind, bits, bytes, capacity, .. } = self.receiver.get();
        match (kind, self.method.get()) {
            (Kind::Atomic, _) => thread::polled(self.atomic_value() != self.noted.replace([0; 2])[0]),
            (Kind::Pointer, Method::Offset) if size_of::<R>() == 8 => {
                // SAFETY: the result is a thin pointer.
                thread::derived(bits as usize, unsafe { transmute_copy::<R, *const u8>(&result) }.addr());
            }
            (Kind::Slice, Method::AsPointer) if thread::is_checked() => {
                let addresses = bits as usize..bits as usize + capacity.wrapping_mul(bytes);
                thread::lent(bits as usize, Some(Region { addresses, element_bytes: bytes, role: Role::Slice }));
            }
            _ => {}
        }
        result
    }

    /// Like `after`, for a pointer that may go on past its slice, as one to a matrix's first row may.
    #[inline(always)]
    pub fn after_row<R>(&self, _on: (), result: R) -> R {
        if self.is_ours() {
            thread::lent(self.receiver.get().bits as usize, None);
        }
        result
    }

    /// Like `after`, for a read that may be part of a wait.
    #[inline(always)]
    pub fn after_volatile<R>(&self, _on: (), result: R) -> R {
        if self.is_ours() {
            thread::polled(false);
        }
        result
    }

    /// Like `after`, but gives the GPU's result for a float. `B` is the noted argument's type, or `()`.
    #[inline(always)]
    pub fn maths<R, B32, B64, R32, R64>(
        &self,
        _on: (),
        result: R,
        single: impl FnOnce(f32, B32) -> R32,
        double: impl FnOnce(f64, B64) -> R64,
    ) -> R {
        let (Seen { bits, bytes, .. }, [argument, _]) = (self.receiver.get(), self.noted.get());
        let narrow = argument as u32;
        // SAFETY: the method is that of a float of this size, so these are its argument's and result's types.
        unsafe {
            match (
                self.is_ours() && size_of::<R>() == if bytes == 4 { size_of::<R32>() } else { size_of::<R64>() },
                bytes,
            ) {
                (true, 4) => transmute_copy(&single(f32::from_bits(bits as u32), transmute_copy(&narrow))),
                (true, _) if size_of::<B64>() == 4 => {
                    transmute_copy(&double(f64::from_bits(bits), transmute_copy(&narrow)))
                }
                (true, _) => transmute_copy(&double(f64::from_bits(bits), transmute_copy(&argument))),
                _ => result,
            }
        }
    }
}

#[track_caller]
pub(super) fn touch(kind: AccessKind, address: usize, bytes: usize, align: usize) {
    thread::access(Access { kind, pointer: address, align, address, bytes, may_be_elsewhere: true });
}

/// Panics as indexing would, if `index` is one of the kinds that `core` has.
#[track_caller]
#[inline(always)]
fn check_index<I>(index: &I, len: usize) {
    use core::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
    #[track_caller]
    #[inline(always)]
    fn check_as<Known: SliceIndex<[()]> + Clone, I>(index: &I, len: usize) {
        if typeid::of::<I>() == typeid::of::<Known>() {
            // SAFETY: the types are one, and a slice of nothings takes no memory.
            let (index, slice) = unsafe {
                (
                    &*core::ptr::from_ref(index).cast::<Known>(),
                    core::slice::from_raw_parts(core::ptr::dangling::<()>(), len),
                )
            };
            _ = &slice[index.clone()];
        }
    }
    check_as::<usize, I>(index, len);
    check_as::<Range<usize>, I>(index, len);
    check_as::<RangeFrom<usize>, I>(index, len);
    check_as::<RangeTo<usize>, I>(index, len);
    check_as::<RangeInclusive<usize>, I>(index, len);
    check_as::<RangeToInclusive<usize>, I>(index, len);
}
