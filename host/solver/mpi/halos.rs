//! Stepping a slab, and the halos that ranks exchange meanwhile.

use std::ops::Range;

use ::mpi::traits::Communicator;
use bytemuck::Pod;
use gridstride_std::__private::tuning::HOST;

use super::SlabSolver;
use super::collectives::agree_on;
use super::links::{Link, Neighbour, Ways};
use crate::memory::Buffer;
use crate::solver::copies::Copies;
use crate::types::Result;

fn array_for<T>(neighbour: Neighbour, copies: &mut Copies<T>) -> &mut Buffer<T> {
    copies.earlier.as_mut().filter(|_| neighbour.is_earlier).unwrap_or(&mut copies.field)
}

impl<T: Pod> SlabSolver<T> {
    /// Collective: those for passes of `steps`.
    pub(super) fn links_for(&self, steps: usize) -> Result<Vec<Link<T>>> {
        let (rank, ranks) = (self.world.rank(), self.world.size());
        let ways = agree_on(&self.world, Ways::choose(&self.world, &self.device))?;
        let len = steps * self.reach * self.local.stepper.layout.first_stride();
        // A single step reads the earlier field only at the cells that it writes.
        let arrays = if steps > 1 && self.local.copies.earlier.is_some() { &[false, true][..] } else { &[false] };
        let sides = [(rank - 1, true), (rank + 1, false)].into_iter();
        let sides = sides.filter(|(rank, _)| self.has_ring || (0..ranks).contains(rank));
        let neighbours = sides.flat_map(|(rank, is_upper)| {
            arrays.iter().map(move |&is_earlier| Neighbour { rank: rank.rem_euclid(ranks), is_upper, is_earlier })
        });
        agree_on(&self.world, Link::to_all(&self.world, &self.device, ways, &neighbours.collect::<Vec<_>>(), len))
    }

    /// Collective: takes `steps` steps, and waits for them. Neighbours talk once for each pass.
    ///
    /// # Errors
    /// [`Error::Rank`](crate::Error::Rank). The field's values are then unspecified.
    pub fn step(&mut self, steps: usize) -> Result<()> {
        agree_on(&self.world, self.device.check_unrecorded("exchange halos"))?;
        let depth = self.fused_steps();
        let passes = steps.div_ceil(depth);
        // A rank that has failed goes on sending until the next check, so that no neighbour hangs.
        let mut outcome = if passes > 0 { self.exchange_halos() } else { Ok(()) };
        for pass in 0..passes {
            if pass + 1 == passes {
                outcome = outcome.and_then(|()| self.local.pass(self.slices_to_step(), steps - pass * depth));
                self.local.complete(steps - pass * depth);
                break;
            }
            outcome = outcome.and_then(|()| self.start_pass(depth));
            outcome = outcome.and(self.trade_edges());
            if (pass + 1) % HOST.passes_per_mpi_check == 0 {
                outcome = Ok(agree_on(&self.world, outcome)?);
            }
        }
        agree_on(&self.world, outcome.and(self.local.stepper.wind_clock()).and_then(|()| self.device.synchronize()))
    }

    /// Collective: one exchange with nothing to overlap, as at the start of `step`. For benchmarks.
    #[doc(hidden)]
    pub fn exchange_halos(&mut self) -> Result<()> {
        self.fetch_edges().and(self.trade_edges())
    }

    /// A line is a single slice, halos and all.
    fn slices_to_step(&self) -> Range<usize> {
        if self.layout.rank == 1 { 0..1 } else { self.own.clone() }
    }

    /// Steps the edges first, so that they can travel while the device steps the interior.
    fn start_pass(&mut self, depth: usize) -> Result<()> {
        if self.layout.rank == 1 {
            self.local.pass(self.slices_to_step(), depth)?;
            self.local.complete(depth);
            return self.fetch_edges();
        }
        let (Range { start, end }, width) = (self.own.clone(), depth * self.reach);
        let has = |is_upper: bool| self.links.iter().any(|link| link.neighbour.is_upper == is_upper);
        let top = if has(true) { start + width } else { start };
        let bottom = if has(false) { (end - width).max(top) } else { end };
        self.local.pass(start..top, depth)?;
        self.local.pass(bottom..end, depth)?;
        self.local.copies.swap(depth);
        self.fetch_edges()?;
        self.local.copies.swap(depth);
        self.local.pass(top..bottom, depth)?;
        self.local.complete(depth);
        Ok(())
    }

    /// Queues the copies of the slab's outermost slices.
    fn fetch_edges(&mut self) -> Result<()> {
        let (depth, stride) = (self.fused_steps() * self.reach, self.local.stepper.layout.first_stride());
        self.links.iter_mut().try_for_each(|link| {
            let first = if link.neighbour.is_upper { self.own.start } else { self.own.end - depth };
            let array = array_for(link.neighbour, &mut self.local.copies);
            link.fetch(&self.device, array.slice(first * stride..(first + depth) * stride)?)
        })
    }

    /// Swaps those copies with the neighbours, and queues theirs into the halos.
    fn trade_edges(&mut self) -> Result<()> {
        let (depth, stride) = (self.fused_steps() * self.reach, self.local.stepper.layout.first_stride());
        // An MPI library that is given device memory looks for its context.
        let _visit = self.device.context().visit();
        Link::trade_all(&self.world, &mut self.links)?;
        self.links.iter_mut().try_for_each(|link| {
            let first = if link.neighbour.is_upper { self.own.start - depth } else { self.own.end };
            let array = array_for(link.neighbour, &mut self.local.copies);
            link.deliver(&self.device, array.slice_mut(first * stride..(first + depth) * stride)?)
        })
    }
}
