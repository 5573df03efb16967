//! The library's one error type.

use gridstride_cpu::Fault;

/// The result of any operation that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. `Debug` prints the message, so `?` in `main` and `unwrap` read well.
///
/// Any operation on a device can give [`Error::Driver`] or [`Error::DeviceLost`]. An operation's own
/// documentation lists its other errors. One that refuses its input has changed nothing.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no driver, or it finds no GPU.
    #[error("no GPU: {reason}")]
    #[non_exhaustive]
    NoGpu {
        /// What is missing.
        reason: String,
    },
    /// An argument is wrong. The message names the values at fault.
    #[error("{0}")]
    InvalidInput(String),
    /// A launch is beyond a limit of the device or the kernel. The message names the limit.
    #[error("{0}")]
    InvalidLaunch(String),
    /// A heat step would grow without bound.
    #[error("r = {r} is not a stable step: it must be from 0 to {largest}")]
    #[non_exhaustive]
    Unstable {
        /// The step that was asked for.
        r: f64,
        /// The largest stable one.
        largest: f64,
    },
    /// A time step of conduction or of a wave would grow without bound. Its kind is [`ErrorKind::Unstable`].
    #[error("dt = {dt} is not a stable step: the largest that is stable at every cell is {largest}")]
    #[non_exhaustive]
    UnstableStep {
        /// The step that was asked for.
        dt: f64,
        /// The largest stable one.
        largest: f64,
    },
    /// A field that was being stepped until it converged holds a NaN, or an infinity that stays.
    #[error("the field has diverged: after step {steps} it holds a NaN or an infinity")]
    #[non_exhaustive]
    Diverged {
        /// The steps that had been taken when it was found.
        steps: usize,
    },
    /// An allocation did not fit. The device still works.
    #[error("out of memory: {bytes} bytes do not fit on {device}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size that was asked for.
        bytes: u128,
        /// The device's name.
        device: String,
    },
    /// The PTX does not hold the kernel, or the driver refused it. The message has the driver's log.
    #[error("{0}")]
    Ptx(String),
    /// The CPU device found a bug in a kernel. The device still works.
    #[error(transparent)]
    Kernel(Box<Fault>),
    /// A kernel faulted or timed out on the GPU, or the GPU itself failed. This process cannot use it again.
    #[error("{0}")]
    DeviceLost(String),
    /// Any other failure of the driver.
    #[error("the CUDA driver failed: {message}")]
    #[non_exhaustive]
    Driver {
        /// The driver's `CUresult`.
        code: u32,
        /// Its meaning.
        message: String,
    },
    /// Two devices gave results that differ by more than the tolerance.
    #[error("element {index} is {found:e} on this device and {expected:e} on the CPU device")]
    #[non_exhaustive]
    Mismatch {
        /// The first element that differs.
        index: usize,
        /// Its value on the device under test.
        found: f64,
        /// Its value on the CPU device.
        expected: f64,
    },
    /// A collective operation failed on one rank of an MPI job. Every rank gets the same error.
    #[error("rank {rank}: {message}")]
    #[non_exhaustive]
    Rank {
        /// The lowest rank that failed.
        rank: usize,
        /// Its error.
        message: String,
        /// That error's kind.
        kind: ErrorKind,
    },
}

/// The cause of an [`Error`] without its details, to match or compare. Each has the name of its variant.
///
/// ```
/// use gridstride::{Device, ErrorKind};
///
/// let error = Device::auto()?.zeros::<f64>(1 << 50).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::OutOfMemory);
/// # Ok::<(), gridstride::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
#[allow(missing_docs)]
pub enum ErrorKind {
    NoGpu,
    InvalidInput,
    InvalidLaunch,
    Unstable,
    OutOfMemory,
    Ptx,
    Kernel,
    DeviceLost,
    Driver,
    Mismatch,
    /// An error that a rank passed to `mpi::agree`.
    Other,
    Diverged,
}

impl Error {
    /// What kind of failure this is. For [`Error::Rank`] it is that of the rank that failed.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NoGpu { .. } => ErrorKind::NoGpu,
            Self::InvalidInput(_) => ErrorKind::InvalidInput,
            Self::InvalidLaunch(_) => ErrorKind::InvalidLaunch,
            Self::Unstable { .. } | Self::UnstableStep { .. } => ErrorKind::Unstable,
            Self::Diverged { .. } => ErrorKind::Diverged,
            Self::OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Self::Ptx(_) => ErrorKind::Ptx,
            Self::Kernel(_) => ErrorKind::Kernel,
            Self::DeviceLost(_) => ErrorKind::DeviceLost,
            Self::Driver { .. } => ErrorKind::Driver,
            Self::Mismatch { .. } => ErrorKind::Mismatch,
            Self::Rank { kind, .. } => *kind,
        }
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

/// Returns [`Error::InvalidInput`] with the message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::types::Error::InvalidInput(format!($($message)*)));
        }
    };
}
pub(crate) use require;
