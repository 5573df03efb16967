//! Shared memory: fast, private to a block, and unwritten when the block starts.

use core::marker::PhantomData;

use crate::Pod;
use crate::arch::SharedAddress;
pub use crate::compat::shared::dynamic_shared_mem;

/// Declares a shared array, `shared![f32; 256]`, and gives a [`Shared`](crate::shared::Shared).
///
/// Each place in the source declares one array, however often it runs. Each use of a macro counts
/// as a place, and a generic function has an array for each set of types that it is used with.
#[macro_export]
macro_rules! shared {
    ($element:ty; $len:expr) => {
        // Nothing else has this closure's type.
        $crate::shared::Shared::<$element>::__declared::<[$element; $len], _>(|| ())
    };
}

/// A shared array, whose accesses compile to the GPU's shared-memory instructions.
///
/// For every method, the elements must be inside the array, must have been written before they are
/// read, and must not be written while another thread uses them. The CPU device checks this.
pub struct Shared<T>(pub(crate) SharedAddress, PhantomData<*mut T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Shared<T> {}

impl<T> Shared<T> {
    const ALIGNED: () = assert!(align_of::<T>() <= 16, "shared memory is aligned to 16 bytes");

    #[doc(hidden)]
    #[inline(always)]
    pub fn __declared<Array, Site>(_: Site) -> Self {
        let () = Self::ALIGNED;
        Self(SharedAddress::declared::<Array, Site>(), PhantomData)
    }

    /// The shared memory that the launch asked for. It can be larger than the 48 kB that a kernel
    /// may declare.
    #[inline(always)]
    pub fn dynamic() -> Self {
        let () = Self::ALIGNED;
        Self(SharedAddress::dynamic(), PhantomData)
    }

    /// A pointer to the first element.
    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.0.pointer().cast()
    }
}

impl<T: Pod> Shared<T> {
    /// Reads one element.
    ///
    /// # Safety
    /// See the type.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: the caller's condition.
        unsafe { self.0.load::<T, 1, false>(index)[0] }
    }

    /// Writes one element.
    ///
    /// # Safety
    /// See the type.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, index: usize, value: T) {
        // SAFETY: the caller's condition.
        unsafe { self.0.store::<T, 1, false>(index, [value]) }
    }

    /// Reads `W` elements, up to 128 bits at a time.
    ///
    /// # Safety
    /// See the type. `index` must be a multiple of `W`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read_packet<const W: usize>(self, index: usize) -> [T; W] {
        // SAFETY: the caller's condition.
        unsafe { self.0.load::<T, W, true>(index) }
    }

    /// Writes `W` elements, up to 128 bits at a time.
    ///
    /// # Safety
    /// See the type. `index` must be a multiple of `W`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write_packet<const W: usize>(self, index: usize, values: [T; W]) {
        // SAFETY: the caller's condition.
        unsafe { self.0.store::<T, W, true>(index, values) }
    }
}

impl Shared<u32> {
    /// Adds to one element atomically, wrapping, and returns what it held.
    ///
    /// # Safety
    /// See the type. Other threads may use the element at the same time if they do so atomically.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn atomic_add(self, index: usize, value: u32) -> u32 {
        // SAFETY: the caller's condition.
        unsafe { self.0.atomic_add(index, value) }
    }
}
