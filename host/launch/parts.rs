//! Running a reduction along an axis or over segments.

use bytemuck::Pod;
use gridstride_kernels::catalogue::UntypedKernels;
use gridstride_std::__private::tuning::{MAP, PART_BLOCKS, PARTS, columns_per_thread};
use gridstride_std::__private::{Columns, Segments};
use gridstride_std::launch::{InParts, Reduce};
use gridstride_std::warp::WARP_SIZE;

use super::patterns::{OneDimension, Rank};
use super::{Args, Launcher, Packed, Ptx, ReadyKernel};
use crate::backend::Launch;
use crate::device::Device;
use crate::memory::{Buffer, View, ViewMut};
use crate::types::{Result, cells, require};

impl<P, R: Pod, const RANK: usize> Launcher<Reduce<P, R, RANK>> {
    /// Queues the reduction along one axis of `shape`. Its arrays have that shape, in row-major order, and `results`
    /// has it without that axis. An `Index<1>` counts through the whole array.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if a length does not fit the shape, if there is no such
    /// axis, or if an `Index` has other dimensions than the shape. On the CPU device,
    /// [`Error::Kernel`](crate::Error::Kernel).
    pub fn run_axis<'a>(
        &self,
        args: impl Args<'a, P>,
        shape: &[usize],
        axis: usize,
        results: impl Into<ViewMut<'a, R>>,
    ) -> Result<()> {
        let (mut packed, name) = (Packed::of(args), self.kernel.loaded.entry.name);
        require!(RANK == 1 || RANK == shape.len(), "`{name}` takes an `Index<{RANK}>`, and the shape is {shape:?}");
        let flat = [cells(shape)?];
        packed.value(self.extent(Some(if RANK == 1 { &flat } else { shape }), &packed)?);
        self.in_parts(packed.shortened()).along_axis(shape, axis, results.into().0)
    }

    /// Queues the reduction over each segment of its arrays, as [`Device::sum_segments`] does the sum.
    ///
    /// # Errors
    /// As for that, and if the function updates an array, since bad offsets could make segments overlap.
    pub fn run_segments<'a>(
        &self,
        args: impl Args<'a, P>,
        offsets: impl Into<View<'a, u64>>,
        results: impl Into<ViewMut<'a, R>>,
    ) -> Result<()>
    where
        Rank<RANK>: OneDimension,
    {
        let (mut packed, name) = (Packed::of(args), self.kernel.loaded.entry.name);
        require!(!packed.updates_elements, "`{name}` takes a `&mut` element, so it cannot run over segments");
        require!(!packed.lens.is_empty(), "`{name}` needs a `&T` parameter, for the array that the segments divide");
        let extent = self.extent(None, &packed)?;
        packed.value(extent);
        self.in_parts(packed.shortened()).over_segments(extent.len, offsets.into(), results.into().0)
    }

    fn in_parts<'a>(&'a self, arguments: Packed<'a>) -> PartsReduction<'a> {
        let kernels = self.in_parts.expect("`#[reduce]` writes these kernels");
        PartsReduction { device: &self.device, ptx: self.kernel.ptx, kernels, arguments }
    }
}

/// A reduction with its own arguments, which the caller has checked.
pub(crate) struct PartsReduction<'a> {
    pub device: &'a Device,
    pub ptx: Ptx,
    pub kernels: &'static InParts,
    pub arguments: Packed<'a>,
}

impl PartsReduction<'_> {
    pub fn along_axis<R: Pod>(&self, shape: &[usize], axis: usize, results: View<'_, R>) -> Result<()> {
        require!(axis < shape.len(), "the shape {shape:?} has no axis {axis}: they count from 0");
        let (count, rows, width) = (cells(&shape[..axis])?, shape[axis], cells(&shape[axis + 1..])?);
        let (wanted, found) = (count * width, results.len());
        require!(found == wanted, "axis {axis} of {shape:?} leaves {wanted} results, and their array has {found}");
        match width {
            1 => self.segments(Segments { row_len: rows, ..self.job(count * rows, count) }, None, results),
            _ => self.columns(Columns { count, rows, width, strands: 1, first_rows: rows, per_thread: 1 }, results),
        }
    }

    pub fn over_segments<R: Pod>(&self, len: usize, offsets: View<'_, u64>, results: View<'_, R>) -> Result<()> {
        let (count, found) = (results.len(), offsets.len());
        require!(found == count + 1, "{count} segments need {} offsets, and there are {found}", count + 1);
        self.device.check_owns(offsets.allocation)?;
        self.segments(self.job(len, count), Some(offsets), results)
    }

    fn job(&self, len: usize, count: usize) -> Segments {
        Segments { len, count, row_len: 0, chunk: PARTS.packets_per_chunk * self.kernels.packet_len, is_joining: 0 }
    }

    fn accumulators(&self, count: usize) -> Result<Buffer<u8>> {
        self.device.allocate(count * self.kernels.accumulator_bytes)
    }

    fn segments<R: Pod>(&self, job: Segments, offsets: Option<View<'_, u64>>, results: View<'_, R>) -> Result<()> {
        let device = self.device;
        if results.is_empty() {
            return device.check_owns(results.allocation);
        }
        let kernel = ReadyKernel::new(device, self.ptx, &self.kernels.segments)?;
        let has_chunks = if offsets.is_some() { job.len } else { job.row_len } > job.chunk;
        let partials = has_chunks.then(|| self.accumulators(2 * job.cells())).transpose()?;
        let plan = offsets.map(|offsets| plan(device, job, offsets)).transpose()?;
        for is_joining in 0..=usize::from(has_chunks) {
            let mut packed = self.arguments.clone().shortened();
            packed.value(Segments { is_joining, ..job });
            packed.optional_pointer(offsets, false);
            packed.optional_pointer(plan.as_ref().map(View::from), false);
            packed.optional_pointer(partials.as_ref().map(View::from), true);
            packed.pointer(results, true);
            let launch = Launch::covering(job.cells() * [WARP_SIZE as usize, 1][is_joining], PART_BLOCKS.threads);
            // SAFETY: there are the threads for each cell, and every array has the size that the job gives it.
            unsafe { kernel.launch(device, launch, &packed)? };
        }
        Ok(())
    }

    fn columns<R: Pod>(&self, mut job: Columns, results: View<'_, R>) -> Result<()> {
        let (device, InParts { columns, packet_len, element_bytes, accumulator_bytes, .. }) =
            (self.device, *self.kernels);
        if results.is_empty() {
            return device.check_owns(results.allocation);
        }
        let kernel = ReadyKernel::new(device, self.ptx, &columns)?;
        let are_aligned = self.arguments.params.regions.iter().all(|array| array.addresses.start.is_multiple_of(16));
        // All are allocated first, so that a function that updates its arrays is not cut short.
        let mut launches: Vec<(Columns, Option<Buffer<u8>>)> = Vec::new();
        loop {
            let row_bytes = if launches.is_empty() { element_bytes.max(1) } else { accumulator_bytes };
            let least_rows = PARTS.shrinkage * accumulator_bytes.div_ceil(row_bytes);
            job.strands = PARTS.strands_for(job.count * job.width, job.rows, least_rows);
            let most = columns_per_thread(packet_len, accumulator_bytes);
            let fits_packets = [job.strands, job.rows].iter().all(|rows| (rows * job.width).is_multiple_of(most));
            job.per_thread = if launches.is_empty() && fits_packets && are_aligned { most } else { 1 };
            let partials = (job.strands > 1).then(|| self.accumulators(job.strands * results.len()));
            launches.push((job, partials.transpose()?));
            if job.strands == 1 {
                break;
            }
            job.rows = job.strands;
        }
        let mut earlier = None;
        for (job, partials) in &launches {
            let mut packed = self.arguments.clone().shortened();
            packed.value(*job);
            packed.optional_pointer(earlier, false);
            packed.optional_pointer(partials.as_ref().map(View::from), true);
            packed.pointer(results, true);
            let launch = Launch::covering(job.strands * results.len() / job.per_thread, PART_BLOCKS.threads);
            // SAFETY: every array has the size that the job gives it, and the threads cover it.
            unsafe { kernel.launch(device, launch, &packed)? };
            earlier = partials.as_ref().map(View::from);
        }
        Ok(())
    }
}

fn plan(device: &Device, job: Segments, offsets: View<'_, u64>) -> Result<Buffer<u64>> {
    let mut plan = device.allocate(job.cells() + 1)?;
    let launch = Launch::covering(plan.len(), MAP.threads_singly as u32);
    // SAFETY: the offsets are the job's, and the plan has a place for each cell and one more.
    unsafe {
        device.load(Ptx::BUILT_IN, UntypedKernels::ALL.plan_segments)?.launch(launch, (job, offsets, &mut plan))?
    };
    Ok(plan)
}
