//! Owned memory, and the order in which streams may use it.

use std::alloc::{self, Layout};
use std::sync::{Arc, Mutex};

use cust::context::CurrentContext;
use cust::memory::{DeviceBuffer, LockedBuffer};

use super::{Context, Queue, lock};
use crate::driver::code;
use crate::{Error, Result};

/// Enough for a 128-bit access.
const ALIGN: usize = 16;

pub(crate) enum Memory {
    Empty,
    Host(HostMemory),
    Device(DeviceBuffer<u8>),
    Pinned(PinnedMemory),
}

pub(crate) struct HostMemory(usize, Layout);

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.0 as *mut u8, self.1) };
    }
}

pub(crate) struct PinnedMemory(usize, #[expect(dead_code, reason = "it owns the memory")] LockedBuffer<u8>);

// SAFETY: the buffer is only kept in order to be freed, which any thread may do.
unsafe impl Send for PinnedMemory {}
// SAFETY: as above.
unsafe impl Sync for PinnedMemory {}

pub(crate) struct Allocation {
    pub memory: Memory,
    pub bytes: usize,
    users: Mutex<Users>,
    pub context: Arc<Context>,
}

/// The stream that last wrote, and those that have read since.
#[derive(Default)]
struct Users {
    writer: Option<Arc<Queue>>,
    readers: Vec<Arc<Queue>>,
}

impl Allocation {
    /// Host memory starts as zeros, and a GPU's memory as it was left.
    pub fn new(context: &Arc<Context>, bytes: u128, pinned: bool) -> Result<Self> {
        let full = || Error::OutOfMemory {
            bytes,
            device: if pinned { "the host".to_owned() } else { context.info.name.clone() },
        };
        let layout = usize::try_from(bytes)
            .ok()
            .and_then(|bytes| Layout::from_size_align(bytes, ALIGN).ok())
            .ok_or_else(full)?;
        let size = layout.size();
        let memory = match context.gpu() {
            _ if size == 0 => Ok(Memory::Empty),
            // SAFETY: the bytes are written here, before anything can read them.
            Some(gpu) if pinned => gpu.call(|| unsafe {
                LockedBuffer::<u8>::uninitialized(size).map(|mut buffer| {
                    let start = buffer.as_mut_ptr();
                    start.write_bytes(0, size);
                    Memory::Pinned(PinnedMemory(start as usize, buffer))
                })
            }),
            // SAFETY: any bytes are a valid `Pod`, and the host never reads these directly.
            Some(gpu) => gpu.call(|| unsafe { DeviceBuffer::uninitialized(size) }).map(Memory::Device),
            // The system would promise memory that it does not have, and kill us when we touch it.
            None if lock(&context.usage).allocated_bytes.saturating_add(size) > context.info.memory_bytes => {
                Err(full())
            }
            // SAFETY: the size is not zero.
            None => match unsafe { alloc::alloc_zeroed(layout) } as usize {
                0 => Err(full()),
                address => Ok(Memory::Host(HostMemory(address, layout))),
            },
        };
        match memory {
            Err(Error::Driver { code: code::OUT_OF_MEMORY, .. }) => Err(full()),
            memory => Ok(Self::adopt(context, memory?, size)),
        }
    }

    pub fn adopt(context: &Arc<Context>, memory: Memory, bytes: usize) -> Self {
        let allocation = Self { memory, bytes, users: Mutex::default(), context: Arc::clone(context) };
        let mut usage = lock(&context.usage);
        usage.allocations += 1;
        usage.allocated_bytes += allocation.device_bytes();
        allocation
    }

    fn device_bytes(&self) -> usize {
        if matches!(self.memory, Memory::Pinned(_)) { 0 } else { self.bytes }
    }

    /// Never null, so that a kernel can make a slice of it.
    pub fn address(&self) -> usize {
        match &self.memory {
            Memory::Empty => ALIGN,
            Memory::Host(HostMemory(address, _)) | Memory::Pinned(PinnedMemory(address, _)) => *address,
            Memory::Device(buffer) => buffer.as_device_ptr().as_raw() as usize,
        }
    }

    /// Makes `queue` wait for the other streams whose use of this memory conflicts with its own.
    pub fn order_use(&self, queue: &Arc<Queue>, writes: bool) -> Result<()> {
        let mut users = lock(&self.users);
        let Users { writer, readers } = &mut *users;
        let is_other = |other: &&Arc<Queue>| !Arc::ptr_eq(other, queue);
        let is_writer = writer.iter().any(|writer| !is_other(&writer));
        if writes {
            writer.iter().chain(&*readers).filter(is_other).try_for_each(|other| queue.follow(other))?;
            readers.clear();
            if !is_writer {
                *writer = Some(Arc::clone(queue));
            }
        } else if !is_writer && readers.iter().all(|reader| is_other(&reader)) {
            writer.iter().try_for_each(|writer| queue.follow(writer))?;
            readers.push(Arc::clone(queue));
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let (Some(gpu), false) = (self.context.gpu(), matches!(self.memory, Memory::Empty)) {
            gpu.bind();
            // The driver does not promise that freeing waits for the work that uses the memory.
            _ = CurrentContext::synchronize();
        }
        lock(&self.context.usage).allocated_bytes -= self.device_bytes();
    }
}
