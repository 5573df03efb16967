//! `cuda_std`'s small modules, which ask the machine itself.

/// The driver's own output, which only a GPU has. Use [`println!`](crate::println!) and the assertions.
pub mod io {
    #[cfg(target_os = "cuda")]
    unsafe extern "C" {
        /// C's `printf`, with its arguments packed in memory.
        pub fn vprintf(format: *const u8, arguments: *const core::ffi::c_void) -> i32;
        /// Prints C strings, and ends the kernel with a fault.
        pub fn __assertfail(message: *const u8, file: *const u8, line: u32, function: *const u8, char_size: usize);
    }
}

/// The heap, and the size of shared memory.
pub mod mem {
    use core::ffi::c_void;

    unsafe extern "C" {
        /// A block of the heap, or null.
        pub fn malloc(bytes: usize) -> *mut c_void;
        /// Gives back a block from [`malloc`].
        pub fn free(block: *mut c_void);
    }

    /// The bytes of shared memory that the launch asked for.
    #[inline(always)]
    pub fn dynamic_smem_size() -> u32 {
        crate::arch::machine::dynamic_shared_bytes()
    }
}

/// For debuggers and profilers.
pub mod misc {
    use crate::arch::machine;

    /// Stops in a GPU's debugger. The CPU device ignores it.
    #[inline(always)]
    pub fn breakpoint() {
        machine::breakpoint();
    }

    /// Adds one for the warp to one of a GPU profiler's counters. The CPU device has none.
    ///
    /// # Panics
    /// Unless `counter` is from 0 to 7.
    #[inline(always)]
    pub fn profiler_counter(counter: u32) {
        assert!(counter < 8, "the profiler's counters are 0 to 7");
        machine::count_event(counter);
    }

    /// A multiprocessor's count of cycles. On the CPU device, nanoseconds.
    #[inline(always)]
    pub fn clock() -> u64 {
        machine::clock()
    }
}

/// Which kind of memory a pointer is in.
pub mod ptr {
    pub use crate::arch::AddressSpace;
    use crate::arch::machine;

    /// Whether `pointer` is in `space`. On the CPU device, nothing is in the constant one.
    ///
    /// # Safety
    /// None. It is `unsafe` as rust-cuda's is.
    #[inline(always)]
    pub unsafe fn is_in_address_space<T>(pointer: *const T, space: AddressSpace) -> bool {
        machine::is_in(pointer.cast(), space)
    }

    /// The address within `space`, which only `asm!` can use.
    ///
    /// # Safety
    /// `pointer` must be in that space.
    #[inline(always)]
    pub unsafe fn convert_generic_to_specific_address_space<T>(pointer: *const T, space: AddressSpace) -> *const T {
        machine::within(pointer.cast(), space).cast()
    }

    /// The reverse.
    ///
    /// # Safety
    /// `pointer` must be an address within that space.
    #[inline(always)]
    pub unsafe fn convert_specific_address_space_to_generic<T>(pointer: *const T, space: AddressSpace) -> *const T {
        machine::generic(pointer.cast(), space).cast()
    }
}
