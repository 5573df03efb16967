//! The one module that knows the CUDA driver: its errors, and the calls that cust lacks.

mod context;
mod copy;
mod forward;
mod functions;
mod graph;
mod pool;
mod stream;

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use cust::error::CudaError;
use cust::function::Function;
use cust::stream::Stream;
use cust::sys::{self, CUresult};

pub(crate) use self::context::{Visit, gpu_memory_at};
pub(crate) use self::copy::{Place, Transfer, copy};
pub(crate) use self::graph::{Chain, Graph};
pub(crate) use self::pool::MemoryPool;
pub(crate) use self::stream::AnyStream;
use crate::types::Error;

pub(crate) mod code {
    pub const INVALID_VALUE: u32 = 1;
    pub const OUT_OF_MEMORY: u32 = 2;
    pub const STUB_LIBRARY: u32 = 34;
    pub const NO_DEVICE: u32 = 100;
    pub const NOT_SUPPORTED: u32 = 801;
    pub const UNKNOWN: u32 = 999;
}

/// A failed call, by the driver's own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Failure(pub u32);

/// What has ended a GPU's context.
pub(crate) enum Loss {
    Fault,
    TimeOut,
    /// No kernel is to blame for this.
    Outside(&'static str),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    fn last() -> Self {
        Self(forward::LAST_FAILURE.get())
    }

    /// Why the process can no longer use this GPU, if so.
    pub fn loss(self) -> Option<Loss> {
        Some(match self.0 {
            700 | 710 | 714..=719 | 721 => Loss::Fault,
            702 => Loss::TimeOut,
            214 => Loss::Outside("the GPU's memory had an error that ECC could not correct"),
            220 => Loss::Outside("an NVLink had an error that could not be corrected"),
            226 => Loss::Outside("the GPU contained an error of the hardware, or of an access to a peer's memory"),
            810 => Loss::Outside("the MPS server ended this client"),
            911 => Loss::Outside("a device outside CUDA failed while the GPU waited for it"),
            _ => return None,
        })
    }

    pub fn describe(self) -> String {
        // The code may be one that `CUresult` cannot hold, so these are called by another type.
        let ask = |function: &str| {
            type Lookup = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
            let mut text = std::ptr::null();
            // SAFETY: both functions have this signature, and give a static string if they succeed.
            unsafe {
                let function = forward::LIBRARY.as_ref().ok()?.get::<Lookup>(function).ok()?;
                (function(self.0, &mut text) == 0 && !text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match (ask("cuGetErrorString"), ask("cuGetErrorName")) {
            (Some(text), Some(name)) => format!("{text} ({name}, {})", self.0),
            _ => format!("error {}", self.0),
        }
    }
}

impl From<CudaError> for Failure {
    fn from(error: CudaError) -> Self {
        // cust makes this one up itself, for a size that overflows.
        if error == CudaError::InvalidMemoryAllocation { Self(code::OUT_OF_MEMORY) } else { Self::last() }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Driver { code: failure.0, message: failure.describe() }
    }
}

fn check(result: CUresult) -> Outcome {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(Failure::last()) }
}

/// Starts the driver and counts the GPUs. [`Error::NoGpu`] means absent, and any other error broken.
pub(crate) fn start() -> Result<usize, Error> {
    let absent = |reason: String| Err(Error::NoGpu { reason });
    if let Err(error) = &*forward::LIBRARY {
        let (name, cause) =
            (forward::LIBRARY_NAME, error.source().map_or_else(|| error.to_string(), ToString::to_string));
        // The loader names the file at fault by its path if it found one, and else as it was asked.
        return match !cfg!(target_os = "linux") || cause.starts_with(name) || cause.contains(&format!("library {name}"))
        {
            true => absent(format!("the NVIDIA driver ({name}) is not installed")),
            false => Err(Error::Driver { code: code::UNKNOWN, message: format!("{name} does not load: {cause}") }),
        };
    }
    let count = cust::init(cust::CudaFlags::empty()).and_then(|()| cust::device::Device::num_devices());
    match count.map_err(Failure::from) {
        Ok(0) | Err(Failure(code::NO_DEVICE)) => absent("the NVIDIA driver finds no GPU".to_owned()),
        Err(Failure(code::STUB_LIBRARY)) => absent(format!(
            "the {} that was found is the CUDA toolkit's stub, and not the NVIDIA driver",
            forward::LIBRARY_NAME
        )),
        other => Ok(other? as usize),
    }
}

/// The most shared memory that a block can ask for.
pub(crate) fn max_shared_bytes(device: cust::device::Device) -> Outcome<usize> {
    attribute_of(device, sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
}

pub(crate) fn can_cooperate(device: cust::device::Device) -> Outcome<bool> {
    attribute_of(device, sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH).map(|answer| answer != 0)
}

fn attribute_of(device: cust::device::Device, attribute: sys::CUdevice_attribute) -> Outcome<usize> {
    let mut value = 0;
    // SAFETY: it writes one integer.
    check(unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, device.as_raw()) })?;
    Ok(value as usize)
}

/// Starts no block until all of them can run.
///
/// # Safety
/// As for any launch. `params` must point to each of the function's parameters.
pub(crate) unsafe fn launch_cooperatively(
    stream: &Stream,
    function: &Function<'_>,
    [[x, y, z], [width, height, depth]]: [[u32; 3]; 2],
    shared_bytes: usize,
    params: &mut [*mut c_void],
) -> Outcome {
    let (function, shared, stream, params) =
        (function.to_raw(), shared_bytes as u32, stream.as_inner(), params.as_mut_ptr());
    // SAFETY: the caller's condition.
    check(unsafe { sys::cuLaunchCooperativeKernel(function, x, y, z, width, height, depth, shared, stream, params) })
}

/// Lets launches of `function` ask for more than 48 kB.
pub(crate) fn allow_dynamic_shared(function: &Function<'_>, bytes: usize) -> Outcome {
    let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    // SAFETY: the function's module is loaded.
    check(unsafe { sys::cuFuncSetAttribute(function.to_raw(), attribute, bytes as i32) })
}

/// Compiles `ptx` again, to learn why the driver refused it.
pub(crate) fn compile_log(ptx: &CStr) -> String {
    let mut log = vec![0u8; 16 << 10];
    let mut options =
        [sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER, sys::CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), std::ptr::without_provenance_mut(log.len() - 1)];
    let mut module = null_mut();
    // SAFETY: each option has its value, and the log is as long as it is said to be.
    unsafe {
        let loaded =
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr());
        if check(loaded).is_ok() {
            sys::cuModuleUnload(module);
        }
    }
    CStr::from_bytes_until_nul(&log).map(|log| log.to_string_lossy().trim().to_owned()).unwrap_or_default()
}

/// Makes `stream` wait for `event`. cust's version consumes the event.
pub(crate) fn wait_for_event(stream: &Stream, event: &cust::event::Event) -> Outcome {
    // SAFETY: an `Event` is its handle and nothing else, which `transmute_copy` relies on.
    unsafe {
        const { assert!(size_of::<cust::event::Event>() == size_of::<sys::CUevent>()) };
        check(sys::cuStreamWaitEvent(stream.as_inner(), std::mem::transmute_copy(event), 0))
    }
}

/// Whether the stream has finished all its work.
pub(crate) fn is_idle(stream: &Stream) -> bool {
    // SAFETY: the stream is alive.
    check(unsafe { sys::cuStreamQuery(stream.as_inner()) }).is_ok()
}

/// The address and size of a module's variable. cust's version panics on an unexpected size.
pub(crate) fn find_global(module: &cust::module::Module, name: &CStr) -> Outcome<(usize, usize)> {
    let (mut address, mut bytes) = (0, 0);
    // SAFETY: a `Module` is its handle and nothing else, which `transmute_copy` relies on.
    unsafe {
        const { assert!(size_of::<cust::module::Module>() == size_of::<sys::CUmodule>()) };
        check(sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, std::mem::transmute_copy(module), name.as_ptr()))?;
    }
    Ok((address as usize, bytes))
}

/// Page-locks host memory.
///
/// # Safety
/// It must stay mapped until [`unpin`].
#[cfg(feature = "mpi")]
pub(crate) unsafe fn pin(address: usize, bytes: usize) -> Outcome {
    // SAFETY: the caller's condition.
    check(unsafe { sys::cuMemHostRegister_v2(address as *mut c_void, bytes, 0) })
}

/// # Safety
/// No copy may be using it.
#[cfg(feature = "mpi")]
pub(crate) unsafe fn unpin(address: usize) -> Outcome {
    // SAFETY: the caller's condition.
    check(unsafe { sys::cuMemHostUnregister(address as *mut c_void) })
}
