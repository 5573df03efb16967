//! Running scans and selections. Their kernels are ours, so the checks here make them safe.

use bytemuck::Pod;
use gridstride_std::__private::tuning::{SCAN, selection_tile};
use gridstride_std::__private::{SCRATCH_WORDS, fresh_chain_words};
use gridstride_std::launch::{Scan, Select};

use super::patterns::Target;
use super::{Args, Launcher, Packed};
use crate::backend::{Launch, MAX_GRID};
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Result, require};

impl<K> Launcher<K> {
    /// Launches over `len` elements in tiles of `tile`, whose chain passes values of `value_bytes`.
    fn run_chain<R: Pod>(
        &self,
        device: &Device,
        mut packed: Packed<'_>,
        (len, tile, value_bytes): (usize, usize, usize),
        output: View<'_, R>,
        last: Last<'_>,
    ) -> Result<()> {
        let name = self.kernel.loaded.entry.name;
        for &(position, found) in &packed.lens {
            require!(found == len, "`{name}` has an output of {len} elements, but argument {position} has {found}");
        }
        let extent = self.extent(Some(&[len]), &packed)?;
        let tiles = len.div_ceil(tile);
        require!(tiles <= MAX_GRID[0] as usize, "`{name}` takes at most {} elements", tile * MAX_GRID[0] as usize);
        let (fresh, queue);
        let chain = match fresh_chain_words(tiles, value_bytes) {
            Some(words) => {
                fresh = device.cleared::<u64>(words)?;
                View::from(&fresh)
            }
            None => {
                queue = device.working_queue();
                View::<u64>::of(queue.workspace()?).slice(SCRATCH_WORDS..)?
            }
        };
        packed.params.zero_on_fault = chain.addresses();
        let mut packed = packed.shortened();
        packed.value(extent);
        packed.pointer(chain, true);
        packed.pointer(output, true);
        match last {
            Last::IsExclusive(is_exclusive) => packed.value(u32::from(is_exclusive)),
            Last::Count(count) => {
                let access = count.pack(&mut packed);
                packed.accesses.extend(access);
            }
        }
        // SAFETY: the arrays have the extent's length, there is a block for each tile, and the chain is ready for them.
        unsafe { self.kernel.launch(device, Launch::of_blocks(tiles, SCAN.threads), &packed) }
    }

    /// Selects from `len` elements with a kernel that stages values of `staged_bytes`. Without a `count`, it waits for
    /// that.
    pub(crate) fn select<R: Pod>(
        &self,
        packed: Packed<'_>,
        (len, staged_bytes): (usize, usize),
        output: View<'_, R>,
        count: Option<ViewMut<'_, u64>>,
    ) -> Result<usize> {
        let sizes = (len, selection_tile(staged_bytes), size_of::<u64>());
        if let Some(count) = count {
            require!(count.len() == 1, "a count is one element, and this array has {}", count.len());
            return self
                .run_chain(&self.device, packed, sizes, output, Last::Count(Target::Device(count.0)))
                .map(|()| 0);
        }
        self.device.check_independent("download", &[output.access(true)])?;
        let device = self.device.unrecorded();
        let send = |address| self.run_chain(&device, packed, sizes, output, Last::Count(Target::Host(address)));
        device.queue.receive::<u64>(send).map(|count| count as usize)
    }
}

/// A kernel's last parameter.
enum Last<'a> {
    IsExclusive(bool),
    Count(Target<'a, u64>),
}

impl<P, R: Pod> Launcher<Scan<P, R>> {
    /// Queues the scan. `output[i]` becomes the values of elements 0 to `i`, combined.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths of its arrays and `output` differ, and on the
    /// CPU device [`Error::Kernel`](crate::Error::Kernel).
    pub fn run<'a>(&self, args: impl Args<'a, P>, output: impl Into<ViewMut<'a, R>>) -> Result<()> {
        self.scan(Packed::of(args), output.into().0, false)
    }

    /// Like `run`, but leaves out element `i` itself, so `output[0]` is the identity.
    ///
    /// # Errors
    /// As for `run`.
    pub fn run_exclusive<'a>(&self, args: impl Args<'a, P>, output: impl Into<ViewMut<'a, R>>) -> Result<()> {
        self.scan(Packed::of(args), output.into().0, true)
    }

    pub(crate) fn scan(&self, packed: Packed<'_>, output: View<'_, R>, is_exclusive: bool) -> Result<()> {
        // A built-in kernel's wider accumulator takes no more room in the chain.
        let sizes = (output.len(), SCAN.threads as usize * SCAN.run(size_of::<R>()), size_of::<R>());
        self.run_chain(&self.device, packed, sizes, output, Last::IsExclusive(is_exclusive))
    }
}

impl<P, R: Pod> Launcher<Select<P, R>> {
    /// Writes what is kept to the start of `output`, which is as long as the arrays, and waits for how many that is.
    /// The rest of `output` stays as it was.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ, and on the CPU device
    /// [`Error::Kernel`](crate::Error::Kernel).
    pub fn run<'a>(&self, args: impl Args<'a, P>, output: impl Into<ViewMut<'a, R>>) -> Result<usize> {
        let output = output.into().0;
        self.select(Packed::of(args), (output.len(), size_of::<R>()), output, None)
    }

    /// Like `run`, but leaves the number in the one element of `count`, and does not wait.
    ///
    /// # Errors
    /// As for `run`, and if `count` has another length.
    pub fn run_into<'a>(
        &self,
        args: impl Args<'a, P>,
        output: impl Into<ViewMut<'a, R>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        let output = output.into().0;
        self.select(Packed::of(args), (output.len(), size_of::<R>()), output, Some(count.into())).map(drop)
    }
}
