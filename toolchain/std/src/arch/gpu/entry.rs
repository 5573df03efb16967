//! What `#[kernel]` expands to calls these.

use core::marker::PhantomData;

/// Asks the builder to put launch bounds on the enclosing kernel.
#[inline(always)]
pub fn launch_bounds<const THREADS: u32, const BLOCKS: u32>() {
    // SAFETY: it is a comment.
    unsafe { core::arch::asm!("// gridstride bounds {} {}", const THREADS, const BLOCKS, options(nomem)) };
}

/// Uses the unstable ABI on the user's behalf, so that their crate needs no feature attribute.
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __ptx_entry {
    ([$($outside:tt)*] $name:ident $params:tt $body:block) => {
        #[unsafe(no_mangle)]
        $($outside)* unsafe extern "ptx-kernel" fn $name $params $body
    };
}

/// Leaves a word for the host in the enclosing kernel's note, with a number if one is given.
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __stamp {
    ($word:literal $(, $number:expr)?) => {
        unsafe { ::core::arch::asm!(::core::concat!("// gridstride stamp ", $word), $(const $number,)? options(nomem)) }
    };
}

/// How a value crosses into a kernel. rustc dies on a parameter that is aligned to more than 16 bytes.
pub struct Passing<const IS_OVERALIGNED: bool>;

/// See [`Passing`].
pub trait Passes<T> {
    /// The parameter's type.
    type As;
    /// The value in it.
    fn value(parameter: Self::As) -> T;
}

/// A `T` with less alignment.
#[repr(C, packed(16))]
pub struct Packed<T>(T);

impl<T> Passes<T> for Passing<false> {
    type As = T;
    #[inline(always)]
    fn value(parameter: T) -> T {
        parameter
    }
}

impl<T> Passes<T> for Passing<true> {
    type As = Packed<T>;
    #[inline(always)]
    fn value(parameter: Packed<T>) -> T {
        parameter.0
    }
}

/// Holds no address that safe code could follow. The host's addresses mean nothing on a GPU.
pub auto trait SelfContained {}

impl<T: ?Sized> !SelfContained for &T {}
impl<T: ?Sized> !SelfContained for &mut T {}
impl<T: ?Sized> SelfContained for *const T {}
impl<T: ?Sized> SelfContained for *mut T {}
impl<T: ?Sized> SelfContained for PhantomData<T> {}

/// One negative impl also rules out the pointers of its arity that borrow.
macro_rules! function_pointers {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R, $($first, $($rest),*)?> !SelfContained for fn($($first, $($rest),*)?) -> R {}
        impl<R, $($first, $($rest),*)?> !SelfContained for extern "C" fn($($first, $($rest),*)?) -> R {}
        impl<R, $($first, $($rest),*)?> !SelfContained for unsafe fn($($first, $($rest),*)?) -> R {}
        impl<R, $($first, $($rest),*)?> !SelfContained for unsafe extern "C" fn($($first, $($rest),*)?) -> R {}
        $(function_pointers!($($rest)*);)?
    };
}

function_pointers!(A B C D E F G H I J K L M N O P);

/// `Contents::<T>::HAS_REFERENCE` is the inherent constant where there is one, and else the trait's.
pub struct Contents<T>(PhantomData<T>);

impl<T: SelfContained> Contents<T> {
    /// See the type.
    pub const HAS_REFERENCE: bool = false;
}

/// See [`Contents`].
pub trait AnyContents {
    /// See [`Contents`].
    const HAS_REFERENCE: bool = true;
}

impl<T> AnyContents for Contents<T> {}
