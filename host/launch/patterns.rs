//! Running maps and reductions. Their kernels are ours, so the checks here make them safe.

use bytemuck::Pod;
use gridstride_std::__private::tuning::{MAP, REDUCTION};
use gridstride_std::__private::{Extent, SCRATCH_WORDS};
use gridstride_std::launch::{Map, Reduce};
use smallvec::SmallVec;

use super::limits::MAX_BLOCK;
use super::{Args, Launcher, Packed};
use crate::backend::{Access, Launch, MAX_GRID};
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Error, Result, cells, require};

/// A pattern's number of dimensions.
pub struct Rank<const RANK: usize>;

/// Holds where the arrays' length is the whole shape.
#[diagnostic::on_unimplemented(
    message = "a pattern with an `Index` of two or three dimensions must be told its shape",
    label = "write `run_over([rows, cols], arguments)`, or `run_over_into` for `run_into`"
)]
pub trait OneDimension {}

#[diagnostic::do_not_recommend]
impl OneDimension for Rank<1> {}

impl<K> Launcher<K> {
    /// The extent of `shape`, or without one of the arrays, all of which must have that length.
    pub(super) fn extent(&self, shape: Option<&[usize]>, packed: &Packed<'_>) -> Result<Extent> {
        let name = self.kernel.loaded.entry.name;
        packed.check_shapes(name)?;
        let first = packed.lens.first().map(|(_, len)| std::slice::from_ref(len));
        let shape = shape.or(first).ok_or_else(|| {
            Error::InvalidInput(format!("`{name}` has no array to take a length from: use `run_over`"))
        })?;
        let len = cells(shape)?;
        for &(position, found) in &packed.lens {
            require!(found == len, "`{name}` runs over {len} elements, but argument {position} has {found}");
        }
        self.device.check_owns_all(&packed.accesses)?;
        Ok(Extent { len, sizes: std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1)), is_covered: 0 })
    }
}

impl<P, const RANK: usize> Launcher<Map<P, RANK>> {
    /// Queues the map over all the elements of its arrays.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if their lengths differ, and on the CPU device [`Error::Kernel`].
    pub fn run<'a>(&self, args: impl Args<'a, P>) -> Result<()>
    where
        Rank<RANK>: OneDimension,
    {
        self.map(None, &mut Packed::of(args))
    }

    /// Queues the map over every index of `shape`. Its arrays have that shape, in row-major order.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if an array has another length, and on the CPU device [`Error::Kernel`].
    pub fn run_over<'a>(&self, shape: [usize; RANK], args: impl Args<'a, P>) -> Result<()> {
        self.map(Some(&shape), &mut Packed::of(args))
    }

    fn map(&self, shape: Option<&[usize]>, packed: &mut Packed<'_>) -> Result<()> {
        let mut extent = self.extent(shape, packed)?;
        if extent.len == 0 {
            return Ok(());
        }
        let launch = match (self.device.launch, self.packet_len) {
            (Some(chosen), _) => chosen,
            (None, 1) => {
                let launch = tiles_covering(&extent.sizes[..RANK]);
                extent.is_covered = covers(launch, &extent.sizes[..RANK]).into();
                launch
            }
            (None, packet_len) => Launch::covering(extent.len.div_ceil(packet_len), MAP.threads),
        };
        packed.value(extent);
        // SAFETY: the arrays have the extent's length, and the borrows keep written ones apart.
        unsafe { self.kernel.launch(&self.device, launch, packed) }
    }
}

/// A thread for each element of a shape that is not empty, as far as a grid reaches. The last axis goes with x.
fn tiles_covering(shape: &[usize]) -> Launch {
    let (mut grid, mut block, mut threads) = ([1; 3], [1; 3], MAP.threads_singly);
    // With few rows, a tile must be wider to keep its threads.
    let width = MAP.tile_width.max(threads / shape[..shape.len() - 1].iter().product::<usize>().next_power_of_two());
    for (axis, &size) in shape.iter().rev().enumerate() {
        let most = if axis == 0 && size > threads { width } else { threads };
        let side = size.min(most).min(MAX_BLOCK[axis] as usize);
        (block[axis], grid[axis]) = (side as u32, size.div_ceil(side).min(MAX_GRID[axis] as usize) as u32);
        threads /= side;
    }
    Launch::new(grid, block)
}

/// See [`Extent::is_covered`].
fn covers(launch: Launch, shape: &[usize]) -> bool {
    let threads = std::iter::zip(launch.grid(), launch.block()).map(|(blocks, side)| blocks.checked_mul(side));
    shape.iter().rev().zip(threads).all(|(&size, threads)| threads.is_some_and(|threads| size <= threads as usize))
}

impl<P, R: Pod, const RANK: usize> Launcher<Reduce<P, R, RANK>> {
    /// Reduces all the elements of its arrays, and waits for the result.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if their lengths differ, and on the CPU device [`Error::Kernel`].
    pub fn run<'a>(&self, args: impl Args<'a, P>) -> Result<R>
    where
        Rank<RANK>: OneDimension,
    {
        self.reduce_to_host(None, &mut Packed::of(args))
    }

    /// Like `run`, but leaves the result in the one element of `result`, and does not wait.
    ///
    /// # Errors
    /// As for `run`, and if `result` has another length.
    pub fn run_into<'a>(&self, args: impl Args<'a, P>, result: impl Into<ViewMut<'a, R>>) -> Result<()>
    where
        Rank<RANK>: OneDimension,
    {
        self.reduce_on_device(None, &mut Packed::of(args), result.into())
    }

    /// Reduces over every index of `shape`, and waits for the result.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if an array has another length, and on the CPU device [`Error::Kernel`].
    pub fn run_over<'a>(&self, shape: [usize; RANK], args: impl Args<'a, P>) -> Result<R> {
        self.reduce_to_host(Some(&shape), &mut Packed::of(args))
    }

    /// Like `run_over`, but leaves the result in the one element of `result`, and does not wait.
    ///
    /// # Errors
    /// As for `run_over`, and if `result` has another length.
    pub fn run_over_into<'a>(
        &self,
        shape: [usize; RANK],
        args: impl Args<'a, P>,
        result: impl Into<ViewMut<'a, R>>,
    ) -> Result<()> {
        self.reduce_on_device(Some(&shape), &mut Packed::of(args), result.into())
    }

    fn reduce_to_host(&self, shape: Option<&[usize]>, packed: &mut Packed<'_>) -> Result<R> {
        self.device.check_independent("download", &packed.accesses)?;
        let device = self.device.unrecorded();
        device.queue.receive(|address| self.reduce(&device, shape, packed, Target::Host(address)))
    }

    fn reduce_on_device(&self, shape: Option<&[usize]>, packed: &mut Packed<'_>, result: ViewMut<'_, R>) -> Result<()> {
        require!(result.len() == 1, "a reduction's result is one element, and this array has {}", result.len());
        self.reduce(&self.device, shape, packed, Target::Device(result.0))
    }

    fn reduce(
        &self,
        device: &Device,
        shape: Option<&[usize]>,
        packed: &mut Packed<'_>,
        to: Target<'_, R>,
    ) -> Result<()> {
        let extent = self.extent(shape, packed)?;
        let queue = device.working_queue();
        let scratch = View::<u64>::of(queue.workspace()?).slice(..SCRATCH_WORDS)?;
        // The arguments stay where they are, since copying them adds to the time of a short reduction.
        let mut accesses: SmallVec<[Access<'_>; 8]> = packed.accesses.iter().cloned().collect();
        packed.value(extent);
        packed.addresses::<u64>(scratch.addresses(), true);
        accesses.push(scratch.access(true));
        packed.params.zero_on_fault = scratch.addresses();
        accesses.extend(to.pack(packed));
        let tuned = || Launch::of_blocks(REDUCTION.blocks(extent.len, self.packet_len), REDUCTION.threads);
        // SAFETY: the arrays have the extent's length, and the workspace is that of the queue that runs it.
        unsafe { self.kernel.launch_checked(device, device.launch.unwrap_or_else(tuned), &packed.params, &accesses) }
    }
}

/// Where a kernel writes its one result.
pub(super) enum Target<'a, R> {
    Device(View<'a, R>),
    /// An address that the device can reach.
    Host(usize),
}

impl<'a, R: Pod> Target<'a, R> {
    /// Adds the parameter, and returns the access that the launch must declare.
    pub fn pack(self, packed: &mut Packed<'_>) -> Option<Access<'a>> {
        let (addresses, access) = match self {
            Self::Device(result) => (result.addresses(), Some(result.access(true))),
            Self::Host(address) => (address..address + size_of::<R>(), None),
        };
        packed.addresses::<R>(addresses, true);
        access
    }
}
