//! A rank that panics drops its `Universe`, whose `MPI_Finalize` waits for ranks that are waiting for it.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Once;

use ::mpi::ffi;

/// The status of a Rust program that has panicked.
const PANICKED: c_int = 101;

/// The first thing that `MPI_Finalize` does is to delete the attributes of `MPI_COMM_SELF`. Unlike a panic hook, that
/// leaves alone the panics that are caught.
pub(super) fn arm() {
    static ARMED: Once = Once::new();
    // SAFETY: MPI is running, since the caller has a communicator. The attribute's value is never read.
    ARMED.call_once(|| unsafe {
        let mut key = 0;
        ffi::MPI_Comm_create_keyval(Some(never_copy), Some(on_finalize), &mut key, null_mut());
        ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, null_mut());
    });
}

unsafe extern "C" fn never_copy(
    _: ffi::MPI_Comm,
    _: c_int,
    _: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    is_copied: *mut c_int,
) -> c_int {
    // SAFETY: MPI gives the address of a flag.
    unsafe { is_copied.write(0) };
    0
}

unsafe extern "C" fn on_finalize(_: ffi::MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
    // SAFETY: all of MPI still works at this point.
    if std::thread::panicking() { unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, PANICKED) } } else { 0 }
}
