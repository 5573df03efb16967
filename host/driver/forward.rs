//! Defines cust's driver functions as forwarders that load the driver on first use. One binary then starts with or
//! without a driver.

use std::cell::Cell;
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

use super::code;

pub(super) const LIBRARY_NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

pub(super) static LIBRARY: LazyLock<Result<Library, libloading::Error>> =
    // SAFETY: this is NVIDIA's driver, whose initialisers ask nothing of us.
    LazyLock::new(|| unsafe { Library::new(LIBRARY_NAME) });

thread_local! {
    /// The driver's own code for this thread's last failed call, which cust may not know.
    pub(super) static LAST_FAILURE: Cell<u32> = const { Cell::new(0) };
}

/// `CUresult` lists CUDA 11.4's codes, and holding any other in it is undefined behaviour.
pub(super) fn narrowed(result: u32) -> u32 {
    if result != 0 {
        LAST_FAILURE.set(result);
    }
    match result {
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600 => result,
        700..=705 | 708..=720 | 800..=809 | 900..=911 => result,
        _ => code::UNKNOWN,
    }
}

type Address = unsafe extern "C" fn();

/// One of the driver's own functions.
pub(super) struct Original {
    name: &'static str,
    address: OnceLock<Result<Address, u32>>,
}

impl Original {
    pub const fn named(name: &'static str) -> Self {
        Self { name, address: OnceLock::new() }
    }

    pub fn find(&self) -> Result<Address, u32> {
        *self.address.get_or_init(|| {
            let library = LIBRARY.as_ref().map_err(|_| code::NO_DEVICE)?;
            // SAFETY: it is given its true type before it is called.
            unsafe { library.get::<Address>(self.name) }.map(|symbol| *symbol).map_err(|_| code::NOT_SUPPORTED)
        })
    }
}

/// Rust would export a `#[no_mangle]` function from a `cdylib`, where it could take the driver's place for other
/// libraries. So each C name is a label in assembly, which is hidden, and jumps to its forwarder.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(
            #[allow(non_snake_case)]
            #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), unsafe(no_mangle))]
            unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
                use $crate::driver::forward::{Original, narrowed};
                type Function = unsafe extern "C" fn($($type),*) -> u32;
                const _: unsafe extern "C" fn($($type),*) -> CUresult = cust::sys::$name;
                static ORIGINAL: Original = Original::named(stringify!($name));
                narrowed(match ORIGINAL.find() {
                    // SAFETY: the constant proves the signature, and the caller owes the driver the rest.
                    Ok(address) => unsafe { std::mem::transmute::<unsafe extern "C" fn(), Function>(address)($($argument),*) },
                    Err(code) => code,
                })
            }

            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            std::arch::global_asm!(
                ".text",
                ".p2align 2",
                ".globl {label}",
                #[cfg(target_vendor = "apple")]
                ".private_extern {label}",
                #[cfg(not(any(target_vendor = "apple", windows)))]
                ".hidden {label}",
                #[cfg(not(any(target_vendor = "apple", windows)))]
                ".type {label}, %function",
                "{label}:",
                #[cfg(target_arch = "x86_64")]
                "jmp {forwarder}",
                #[cfg(target_arch = "aarch64")]
                "b {forwarder}",
                label = sym cust::sys::$name,
                forwarder = sym $name,
            );
        )*

        /// A linker that reads each archive once must take the labels before it comes to cust.
        #[used]
        static ANCHOR: unsafe extern "C" fn(c_uint) -> CUresult = cust::sys::cuInit;
    };
}
pub(super) use forward;
