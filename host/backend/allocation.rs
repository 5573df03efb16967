//! Owned memory.

use std::alloc::Layout;
use std::mem::replace;
use std::sync::{Arc, Mutex};

use cust::context::CurrentContext;
use cust::event::Event;
use cust::memory::DeviceBuffer;

use super::cpu::HostMemory;
use super::gpu::PinnedMemory;
use super::uses::Uses;
use super::{Access, Context, Queue, lock};
use crate::driver::code;
use crate::types::{Error, Result};

/// Enough for a 128-bit access.
const ALIGN: usize = 16;

pub(crate) enum Memory {
    Empty,
    Host(HostMemory),
    /// An address from a GPU's pool.
    Pooled(usize),
    /// A GPU's memory from elsewhere, which can only be freed after a wait.
    Unpooled(DeviceBuffer<u8>),
    Pinned(PinnedMemory),
    /// The address of memory that another library will free.
    Borrowed(usize),
    #[cfg(feature = "mpi")]
    Mapped(super::mapped::MappedMemory),
}

pub(crate) struct Allocation {
    memory: Memory,
    pub bytes: usize,
    pub(super) uses: Mutex<Uses<Event>>,
    /// For memory whose users no borrow keeps apart. It is held while their work is ordered and queued.
    /// Whoever needs several takes them in the order of their addresses.
    pub(super) turn: Option<Mutex<()>>,
    pub context: Arc<Context>,
}

impl Allocation {
    /// Memory for `queue`'s later work. The CPU device's starts as zeros, and a GPU's as it was left.
    pub fn on_device(queue: &Queue, bytes: u128) -> Result<Self> {
        let (context, name) = (&queue.context, &queue.context.info.name);
        let on_gpu = |size: usize| match queue.gpu() {
            // A pool would first take all that there is.
            Some(_) if size > context.info.memory_bytes => Err(Error::OutOfMemory { bytes, device: name.clone() }),
            Some((gpu, stream)) => gpu.allocate(size, stream).map(Some),
            None => Ok(None),
        };
        Self::new(context, bytes, name, on_gpu)
    }

    /// Device memory that is no pool's.
    #[cfg(feature = "mpi")]
    pub fn unpooled(context: &Arc<Context>, bytes: u128) -> Result<Self> {
        Self::new(context, bytes, &context.info.name, |size| {
            context.gpu().map(|gpu| gpu.allocate_apart(size)).transpose()
        })
    }

    /// Zeros on the host, which a GPU can copy without the host's help.
    pub fn pinned(context: &Arc<Context>, bytes: u128) -> Result<Self> {
        let on_gpu = |size: usize| context.gpu().map(|gpu| gpu.pin(size).map(Memory::Pinned)).transpose();
        Self::new(context, bytes, "the host", on_gpu)
    }

    /// `on_gpu` allocates a size that is not zero, or gives `None` on the CPU device.
    fn new(
        context: &Arc<Context>,
        bytes: u128,
        place: &str,
        on_gpu: impl FnOnce(usize) -> Result<Option<Memory>>,
    ) -> Result<Self> {
        let full = || Error::OutOfMemory { bytes, device: place.to_owned() };
        let layout = usize::try_from(bytes).ok().and_then(|bytes| Layout::from_size_align(bytes, ALIGN).ok());
        let layout = layout.ok_or_else(full)?;
        let memory = match if bytes == 0 { Ok(Some(Memory::Empty)) } else { on_gpu(layout.size()) } {
            Ok(Some(memory)) => memory,
            Ok(None) => Memory::Host(HostMemory::zeroed(context, layout.size()).ok_or_else(full)?),
            Err(Error::Driver { code: code::OUT_OF_MEMORY, .. }) => return Err(full()),
            Err(other) => return Err(other),
        };
        Ok(Self::adopt(context, memory, layout.size()))
    }

    pub fn adopt(context: &Arc<Context>, memory: Memory, bytes: usize) -> Self {
        let allocation =
            Self { memory, bytes, uses: Mutex::new(Uses::new()), turn: None, context: Arc::clone(context) };
        let mut usage = lock(&context.usage);
        usage.allocations += u64::from(!matches!(allocation.memory, Memory::Borrowed(_)));
        usage.allocated_bytes += allocation.device_bytes();
        allocation
    }

    /// Lets threads use it at once with no borrow.
    pub fn unborrowed(mut self) -> Self {
        self.turn = Some(Mutex::default());
        self
    }

    /// Has other queues wait for `queue` before they first use it.
    pub fn made_on(self, queue: &Queue) -> Result<Arc<Self>> {
        let allocation = Arc::new(self);
        queue.in_order(&[allocation.written_whole()], || Ok(()))?;
        Ok(allocation)
    }

    pub fn written_whole(self: &Arc<Self>) -> Access<'_> {
        Access { allocation: self, bytes: 0..self.bytes, writes: true }
    }

    fn device_bytes(&self) -> usize {
        if matches!(self.memory, Memory::Host(_) | Memory::Pooled(_) | Memory::Unpooled(_)) { self.bytes } else { 0 }
    }

    /// Never null, so that a kernel can make a slice of it.
    pub fn address(&self) -> usize {
        match &self.memory {
            Memory::Empty => ALIGN,
            Memory::Host(memory) => memory.address(),
            Memory::Pooled(address) | Memory::Borrowed(address) => *address,
            Memory::Unpooled(buffer) => buffer.as_device_ptr().as_raw() as usize,
            Memory::Pinned(pinned) => pinned.address,
            #[cfg(feature = "mpi")]
            Memory::Mapped(mapped) => mapped.address(),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (_visit, device_bytes) = (self.context.visit(), self.device_bytes());
        // These are dropped first, and so in the context.
        let (memory, uses) = (replace(&mut self.memory, Memory::Empty), replace(&mut *lock(&self.uses), Uses::new()));
        match (&memory, self.context.gpu()) {
            // SAFETY: no more work can be given this memory, and all that has been is on these streams.
            (&Memory::Pooled(address), Some(gpu)) => unsafe { gpu.free(address, self.bytes, &uses.streams()) },
            (Memory::Empty | Memory::Borrowed(_), _) | (_, None) => {}
            // The driver does not promise that freeing waits for the work that uses the memory.
            (_, Some(_)) => _ = CurrentContext::synchronize(),
        }
        lock(&self.context.usage).allocated_bytes -= device_bytes;
    }
}
