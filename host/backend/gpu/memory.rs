//! A GPU's memory, and the host's that it can reach.

use cust::context::CurrentContext;
use cust::memory::{DeviceBuffer, LockedBuffer};
use cust::stream::Stream;

use super::Gpu;
use crate::backend::uses::StreamId;
use crate::backend::{Memory, lock};
use crate::driver::{self, Outcome, code};
use crate::types::{Error, Result, require};

/// Room for the largest result of a reduction, an `ExactSum`.
const MAILBOX_BYTES: usize = 1 << 10;

/// Page-locked host memory, which has the same address on the GPU.
pub(crate) struct PinnedMemory {
    pub address: usize,
    _owner: LockedBuffer<u8>,
}

// SAFETY: the buffer is only kept in order to be freed, which any thread may do.
unsafe impl Send for PinnedMemory {}
// SAFETY: as above.
unsafe impl Sync for PinnedMemory {}

impl Gpu {
    /// Memory for `stream`'s later work, as it was left.
    pub fn allocate(&self, bytes: usize, stream: &Stream) -> Result<Memory> {
        let unpooled = || self.allocate_apart(bytes);
        let Some(pool) = &self.pool else { return unpooled() };
        let pooled = || self.call(|| pool.allocate(bytes, stream)).map(Memory::Pooled);
        let retry = |outcome: Result<Memory>, attempt: &dyn Fn() -> Result<Memory>| match outcome {
            Err(Error::Driver { code: code::OUT_OF_MEMORY, .. }) => self.give_back_memory().and_then(|()| attempt()),
            other => other,
        };
        // A pool grows in large steps, and needs address space that the process may be refused.
        retry(retry(pooled(), &pooled), &unpooled)
    }

    /// The same from outside the pool.
    pub fn allocate_apart(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: any bytes are a valid `Pod`, and the host never reads these directly.
        self.call(|| unsafe { DeviceBuffer::uninitialized(bytes) }).map(Memory::Unpooled)
    }

    /// Refuses addresses that are not all this GPU's.
    pub fn check_holds(&self, address: usize, bytes: usize) -> Result<()> {
        let own = self.ordinal;
        let (ordinal, reserved) = self.call(|| driver::gpu_memory_at(address)).map_err(|error| match error {
            Error::Driver { code: code::INVALID_VALUE, .. } => {
                Error::InvalidInput(format!("the address {address:#x} is not in the memory of gpu:{own}"))
            }
            other => other,
        })?;
        require!(ordinal == own, "the address {address:#x} is in the memory of gpu:{ordinal}, and not of gpu:{own}");
        let room = reserved.end.saturating_sub(address);
        require!(bytes <= room, "the memory at {address:#x} ends after {room} bytes, and not {bytes}");
        Ok(())
    }

    /// Gives memory back to the pool, for when the work that is queued on `users` is done.
    ///
    /// # Safety
    /// It must be from [`Gpu::allocate`], and no other work may use it.
    pub unsafe fn free(&self, address: usize, bytes: usize, users: &[StreamId]) {
        let Some(pool) = &self.pool else { return };
        // If this fails the memory is lost, which is safe.
        _ = self.call(|| -> Outcome {
            let stream = self.streams.one_after(users)?;
            // SAFETY: the caller's condition.
            unsafe { pool.free(address, bytes, &stream) }
        });
    }

    /// Waits for every stream, and returns to the driver all that the pool holds in reserve.
    pub fn give_back_memory(&self) -> Result<()> {
        self.call(CurrentContext::synchronize)?;
        self.pool.iter().try_for_each(|pool| self.call(|| pool.trim()))
    }

    /// Zeros.
    pub fn pin(&self, bytes: usize) -> Result<PinnedMemory> {
        // SAFETY: the bytes are written here, before anything can read them.
        self.call(|| unsafe {
            LockedBuffer::<u8>::uninitialized(bytes).map(|mut owner| {
                owner.as_mut_ptr().write_bytes(0, bytes);
                PinnedMemory { address: owner.as_mut_ptr() as usize, _owner: owner }
            })
        })
    }

    /// Lends `bytes` of pinned memory by their address. A kernel that writes its result there saves a copy.
    pub fn with_mailbox<R>(&self, bytes: usize, borrower: impl FnOnce(usize) -> Result<R>) -> Result<R> {
        assert!(bytes <= MAILBOX_BYTES, "a result must fit a mailbox");
        let spare = lock(&self.mailboxes).pop();
        let mailbox = spare.map_or_else(|| self.pin(MAILBOX_BYTES), Ok)?;
        let outcome = borrower(mailbox.address);
        lock(&self.mailboxes).push(mailbox);
        outcome
    }
}
