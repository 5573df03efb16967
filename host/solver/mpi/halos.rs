//! Stepping a slab, and the halos that ranks exchange meanwhile.

use std::ops::Range;

use ::mpi::traits::{Communicator, Destination, Source};
use bytemuck::Pod;
use gridstride_std::__private::tuning::HOST;

use super::SlabSolver;
use super::collectives::{MAX_MESSAGE_BYTES, agree_on};
use crate::memory::{Buffer, Pinned};
use crate::solver::copies::Copies;
use crate::types::Result;

/// What is traded with one neighbour, of the field or of the earlier one.
pub(super) struct Link<T> {
    rank: i32,
    is_upper: bool,
    is_earlier: bool,
    outgoing: Pinned<T>,
    incoming: Pinned<T>,
}

impl<T> Link<T> {
    fn array<'a>(&self, copies: &'a mut Copies<T>) -> &'a mut Buffer<T> {
        copies.earlier.as_mut().filter(|_| self.is_earlier).unwrap_or(&mut copies.field)
    }
}

impl<T: Pod> SlabSolver<T> {
    /// Those for passes of `steps`.
    pub(super) fn links_for(&self, steps: usize) -> Result<Vec<Link<T>>> {
        let (rank, ranks) = (self.world.rank(), self.world.size());
        let len = steps * self.reach * self.local.stepper.layout.slice_len();
        // A single step reads the earlier field only at the cells that it writes.
        let arrays = if steps > 1 && self.local.copies.earlier.is_some() { &[false, true][..] } else { &[false] };
        let neighbours = [(rank - 1, true), (rank + 1, false)].into_iter();
        let neighbours = neighbours.filter(|(rank, _)| self.has_ring || (0..ranks).contains(rank));
        let links = neighbours.flat_map(|neighbour| arrays.iter().map(move |&is_earlier| (neighbour, is_earlier)));
        let link = |((rank, is_upper), is_earlier): ((i32, bool), bool)| {
            let (outgoing, incoming) = (self.device.pinned(len)?, self.device.pinned(len)?);
            Ok(Link { rank: rank.rem_euclid(ranks), is_upper, is_earlier, outgoing, incoming })
        };
        links.map(link).collect()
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
                outcome = outcome.and_then(|()| self.local.pass(self.own.clone(), steps - pass * depth));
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

    /// Steps the edges first, so that they can travel while the device steps the interior.
    fn start_pass(&mut self, depth: usize) -> Result<()> {
        let (Range { start, end }, width) = (self.own.clone(), depth * self.reach);
        let has = |is_upper: bool| self.links.iter().any(|link| link.is_upper == is_upper);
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

    /// Queues the copies of the slab's outermost slices to the host.
    fn fetch_edges(&mut self) -> Result<()> {
        let (depth, slice_len) = (self.fused_steps() * self.reach, self.local.stepper.layout.slice_len());
        self.links.iter_mut().try_for_each(|link| {
            let first = if link.is_upper { self.own.start } else { self.own.end - depth };
            self.device.download_async(
                link.array(&mut self.local.copies).slice(first * slice_len..(first + depth) * slice_len)?,
                &mut link.outgoing,
            )
        })
    }

    /// Swaps those copies with the neighbours, and queues theirs into the halos. It sends and
    /// receives even if the device has failed.
    fn trade_edges(&mut self) -> Result<()> {
        let (depth, slice_len) = (self.fused_steps() * self.reach, self.local.stepper.layout.slice_len());
        let mut outcome = Ok(());
        let parts = (depth * slice_len * size_of::<T>()).div_ceil(MAX_MESSAGE_BYTES);
        ::mpi::request::multiple_scope(2 * self.links.len() * parts, |scope, requests| {
            for link in &mut self.links {
                outcome =
                    outcome.clone().and(link.outgoing.as_slice().map(drop)).and(link.incoming.as_slice().map(drop));
                // SAFETY: the copies have been waited for, or else the device is lost and makes none.
                let (outgoing, incoming) = unsafe { (&*link.outgoing.elements(), &mut *link.incoming.elements()) };
                // The tag has the direction of travel, since a ring of two has one rank on both sides.
                let (peer, tag) =
                    (self.world.process_at_rank(link.rank), i32::from(link.is_upper) + 2 * i32::from(link.is_earlier));
                for part in bytemuck::cast_slice_mut::<T, u8>(incoming).chunks_mut(MAX_MESSAGE_BYTES) {
                    requests.add(peer.immediate_receive_into_with_tag(scope, part, tag ^ 1));
                }
                for part in bytemuck::cast_slice::<T, u8>(outgoing).chunks(MAX_MESSAGE_BYTES) {
                    requests.add(peer.immediate_send_with_tag(scope, part, tag));
                }
            }
            requests.wait_all(&mut Vec::new());
        });
        outcome?;
        self.links.iter_mut().try_for_each(|link| {
            let first = if link.is_upper { self.own.start - depth } else { self.own.end };
            let halo = link.array(&mut self.local.copies).slice_mut(first * slice_len..(first + depth) * slice_len)?;
            self.device.upload_async(&mut link.incoming, halo)
        })
    }
}
