//! Loads and stores that name their address space and width, which LLVM would otherwise guess.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::arch::access_bytes;

/// Defines `$load` and `$store`, which move `$bytes` between memory and a local value.
macro_rules! accesses {
    ($load:ident $store:ident, $space:literal, $address:ty, $class:ident, $($pure:ident)*) => {
        #[inline(always)]
        unsafe fn $load<T>(address: $address, to: *mut u8, bytes: usize) {
            macro_rules! load {
                ($text:literal, $word:ty, $register:ident, $words:tt) => {
                    load_words!(concat!("ld.", $space, $text), address, $class, to, $word, $register, $words, $($pure)*)
                };
            }
            // SAFETY: the caller's condition.
            unsafe {
                match (bytes, align_of::<T>() >= 8) {
                    (16, true) => load!(".v2.b64 {{{}, {}}}, [{}];", u64, reg64, [a b]),
                    (16, false) => load!(".v4.b32 {{{}, {}, {}, {}}}, [{}];", u32, reg32, [a b c d]),
                    (8, true) => load!(".b64 {}, [{}];", u64, reg64, [a]),
                    (8, false) => load!(".v2.b32 {{{}, {}}}, [{}];", u32, reg32, [a b]),
                    (4, _) => load!(".b32 {}, [{}];", u32, reg32, [a]),
                    (2, _) => load!(".b16 {}, [{}];", u16, reg16, [a]),
                    _ => load!(".u8 {}, [{}];", u8, reg16, [a]),
                }
            }
        }

        #[inline(always)]
        #[allow(dead_code, reason = "constant memory has no stores")]
        unsafe fn $store<T>(address: $address, from: *const u8, bytes: usize) {
            macro_rules! store {
                ($text:literal, $word:ty, $register:ident, $words:tt) => {
                    store_words!(concat!("st.", $space, $text), address, $class, from, $word, $register, $words)
                };
            }
            // SAFETY: the caller's condition.
            unsafe {
                match (bytes, align_of::<T>() >= 8) {
                    (16, true) => store!(".v2.b64 [{}], {{{}, {}}};", u64, reg64, [a b]),
                    (16, false) => store!(".v4.b32 [{}], {{{}, {}, {}, {}}};", u32, reg32, [a b c d]),
                    (8, true) => store!(".b64 [{}], {};", u64, reg64, [a]),
                    (8, false) => store!(".v2.b32 [{}], {{{}, {}}};", u32, reg32, [a b]),
                    (4, _) => store!(".b32 [{}], {};", u32, reg32, [a]),
                    (2, _) => store!(".b16 [{}], {};", u16, reg16, [a]),
                    _ => store!(".u8 [{}], {};", u8, reg16, [a]),
                }
            }
        }
    };
}

macro_rules! load_words {
    ($text:expr, $address:ident, $class:ident, $to:ident, $word:ty, $register:ident, [$($name:ident)*], $($option:ident)*) => {{
        $(let $name: $word;)*
        asm!($text, $(out($register) $name,)* in($class) $address, options($($option),*));
        $to.cast::<[$word; _]>().write_unaligned([$($name),*]);
    }};
}

macro_rules! store_words {
    ($text:expr, $address:ident, $class:ident, $from:ident, $word:ty, $register:ident, [$($name:ident)*]) => {{
        let [$($name),*] = $from.cast::<[$word; _]>().read_unaligned();
        asm!($text, in($class) $address, $(in($register) $name),*);
    }};
}

// Pure, so that a load whose value goes unused disappears. The global window of the generic
// address space is the identity, so a pointer serves as a global address.
accesses!(load_global store_global, "global", u64, reg64, pure readonly);
accesses!(load_shared store_shared, "shared", u32, reg32, readonly);
accesses!(load_const store_const, "const", u32, reg32, pure nomem);

/// Calls `access` with the offset and size of each piece of a `[T; W]`.
#[inline(always)]
fn pieces<T, const W: usize, const PACKET: bool>(mut access: impl FnMut(usize, usize)) {
    let bytes = const { access_bytes::<T, W, PACKET>() };
    if const { size_of::<[T; W]>() <= 64 * access_bytes::<T, W, PACKET>() } {
        crate::unroll!(unrolled(size_of::<[T; W]>() / access_bytes::<T, W, PACKET>()), |piece| access(
            piece * bytes,
            bytes
        ));
    } else {
        (0..size_of::<[T; W]>()).step_by(bytes).for_each(|offset| access(offset, bytes));
    }
}

const fn unrolled(pieces: usize) -> usize {
    if pieces <= 64 { pieces } else { 0 }
}

/// Assembles a value from the pieces that `load` fetches.
#[inline(always)]
unsafe fn gather<T, const W: usize, const PACKET: bool>(load: impl Fn(usize, *mut u8, usize)) -> [T; W] {
    let mut values = MaybeUninit::<[T; W]>::uninit();
    let start = values.as_mut_ptr().cast::<u8>();
    pieces::<T, W, PACKET>(
        #[inline(always)]
        |offset, bytes| load(offset, start.wrapping_add(offset), bytes),
    );
    // SAFETY: the pieces cover the value.
    unsafe { values.assume_init() }
}

/// Reads `W` elements at `array[index]`, as one aligned packet if `PACKET`.
#[inline(always)]
pub unsafe fn load<T: Copy, const W: usize, const PACKET: bool>(array: *const T, index: usize) -> [T; W] {
    let address = array.wrapping_add(index).expose_provenance() as u64;
    // SAFETY: the caller's condition.
    unsafe {
        gather::<T, W, PACKET>(
            #[inline(always)]
            |offset, to, bytes| load_global::<T>(address + offset as u64, to, bytes),
        )
    }
}

#[inline(always)]
pub unsafe fn store<T: Copy, const W: usize, const PACKET: bool>(array: *mut T, index: usize, values: [T; W]) {
    let address = array.wrapping_add(index).expose_provenance() as u64;
    let from = values.as_ptr().cast::<u8>();
    pieces::<T, W, PACKET>(
        #[inline(always)]
        |offset, bytes| {
            // SAFETY: the caller's condition.
            unsafe { store_global::<T>(address + offset as u64, from.add(offset), bytes) }
        },
    );
}

/// Runs one instruction under a predicate. Given an `if`, ptxas may branch, and it moves no
/// instruction across a branch.
macro_rules! predicated {
    ($wanted:expr, $text:literal, $($operands:tt)*) => {
        asm!(concat!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; @p ", $text, " }}"), in(reg32) u32::from($wanted), $($operands)*)
    };
}

/// Writes a packet at `array` if it is `wanted`. Packets of whole 128-bit pieces take no branch.
#[inline(always)]
pub unsafe fn store_packet_if<T: Copy, const W: usize>(wanted: bool, array: *mut T, values: [T; W]) {
    let (address, from) = (array.expose_provenance() as u64, values.as_ptr().cast::<u8>());
    if const { access_bytes::<T, W, true>() < 16 } {
        if wanted {
            // SAFETY: the caller's condition.
            unsafe { store::<T, W, true>(array, 0, values) };
        }
        return;
    }
    pieces::<T, W, true>(
        #[inline(always)]
        // SAFETY: the caller's condition.
        |offset, _| unsafe {
            let (address, from) = (address.wrapping_add(offset as u64), from.add(offset));
            if align_of::<T>() >= 8 {
                let [a, b] = from.cast::<[u64; 2]>().read_unaligned();
                predicated!(wanted, "st.global.v2.b64 [{}], {{{}, {}}};", in(reg64) address, in(reg64) a, in(reg64) b);
            } else {
                let [a, b, c, d] = from.cast::<[u32; 4]>().read_unaligned();
                predicated!(wanted, "st.global.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) address,
                    in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d);
            }
        },
    );
}

/// Starts to bring an element into the L2 cache if it is `wanted`, and takes no register to hold it.
#[inline(always)]
pub unsafe fn prefetch_if<T>(wanted: bool, element: *const T) {
    // SAFETY: the caller's condition is that a wanted element exists.
    unsafe { predicated!(wanted, "prefetch.global.L2 [{}];", in(reg64) element, options(readonly)) };
}

/// `pointer`, so many elements on. Ahead of a loop, LLVM would widen the count, which then takes two registers.
#[inline(always)]
pub fn advanced<T>(pointer: *const T, elements: i32) -> *const T {
    let moved;
    // SAFETY: it only works out an address.
    unsafe {
        asm!("mad.wide.s32 {}, {}, {}, {};", out(reg64) moved, in(reg32) elements, const size_of::<T>(),
            in(reg64) pointer.expose_provenance(), options(pure, nomem));
    }
    moved
}

/// An address in the block's shared window.
#[derive(Clone, Copy)]
pub struct SharedAddress(u32);

impl SharedAddress {
    #[inline(always)]
    pub fn declared<T, Site>() -> Self {
        /// Its symbol names the array. LLVM has no other name for a type.
        fn name<Site>() {}
        let address;
        // SAFETY: the builder turns it into an instruction that only takes an address.
        unsafe {
            asm!(
                "// gridstride shared {bytes} {site} {address}",
                address = out(reg32) address,
                site = sym name::<Site>,
                bytes = const if size_of::<T>() == 0 { 1 } else { size_of::<T>() },
                options(pure, nomem),
            );
        }
        Self(address)
    }

    #[inline(always)]
    pub fn dynamic() -> Self {
        let address;
        // SAFETY: it only takes an address.
        unsafe {
            asm!(
                "// gridstride declare .extern .shared .align 16 .b8 shared_dynamic[];",
                "mov.u32 {}, shared_dynamic;",
                out(reg32) address,
                options(pure, nomem),
            );
        }
        Self(address)
    }

    #[inline(always)]
    pub fn pointer(self) -> *mut u8 {
        let pointer;
        // SAFETY: it only converts an address.
        unsafe {
            asm!("cvta.shared.u64 {}, {};", out(reg64) pointer, in(reg64) u64::from(self.0), options(pure, nomem))
        };
        pointer
    }

    #[inline(always)]
    pub(super) fn at<T>(self, index: usize, offset: usize) -> u32 {
        self.0 + index as u32 * size_of::<T>() as u32 + offset as u32
    }

    #[inline(always)]
    pub unsafe fn load<T: Copy, const W: usize, const PACKET: bool>(self, index: usize) -> [T; W] {
        // SAFETY: the caller's condition.
        unsafe {
            gather::<T, W, PACKET>(
                #[inline(always)]
                |offset, to, bytes| load_shared::<T>(self.at::<T>(index, offset), to, bytes),
            )
        }
    }

    #[inline(always)]
    pub unsafe fn store<T: Copy, const W: usize, const PACKET: bool>(self, index: usize, values: [T; W]) {
        let from = values.as_ptr().cast::<u8>();
        pieces::<T, W, PACKET>(
            #[inline(always)]
            |offset, bytes| {
                // SAFETY: the caller's condition.
                unsafe { store_shared::<T>(self.at::<T>(index, offset), from.add(offset), bytes) }
            },
        );
    }

    #[inline(always)]
    pub unsafe fn atomic_add(self, index: usize, value: u32) -> u32 {
        let address = self.at::<u32>(index, 0);
        let old;
        // SAFETY: the caller's condition.
        unsafe { asm!("atom.shared.add.u32 {}, [{}], {};", out(reg32) old, in(reg32) address, in(reg32) value) };
        old
    }
}

#[inline(always)]
pub fn load_constant<T: crate::Pod, const N: usize, const ID: u64>(index: usize) -> T {
    assert!(index < N);
    let start: u32;
    // SAFETY: the index is inside the array that is declared here.
    unsafe {
        asm!(
            "// gridstride declare .visible .const .align 16 .b8 constant_{id}[{bytes}];",
            "mov.u32 {start}, constant_{id};",
            start = out(reg32) start,
            id = const ID,
            bytes = const size_of::<[T; N]>(),
            options(pure, nomem),
        );
        let address = start + (index * size_of::<T>()) as u32;
        gather::<T, 1, false>(
            #[inline(always)]
            |offset, to, bytes| load_const::<T>(address + offset as u32, to, bytes),
        )[0]
    }
}
