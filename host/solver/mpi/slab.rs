//! The solver itself: how a field is cut into slabs.

use std::ops::Range;

use ::mpi::topology::SimpleCommunicator;
use ::mpi::traits::Communicator;
use bytemuck::Pod;
use gridstride_std::__private::whole::even_part;

use super::collectives::{agree_on, all_gather};
use super::links::Link;
use crate::device::Device;
use crate::solver::{Layout, Placement, Solver, Stencil};
use crate::types::{Boundary, Result, Side, Sides, require};

/// A [`Solver`] for a field of which each rank holds a slab along the first axis.
///
/// The field has the same bits as on one device, for any number of ranks.
pub struct SlabSolver<T> {
    pub(super) world: SimpleCommunicator,
    pub(super) device: Device,
    pub(super) layout: Layout,
    pub(super) slab: Range<usize>,
    /// The slab, with `halo` more slices on each side that has a neighbour.
    pub(super) local: Solver<T>,
    /// Where the slab lies in `local`.
    pub(super) own: Range<usize>,
    halo: usize,
    /// How much of a halo each step uses up.
    pub(super) reach: usize,
    pub(super) links: Vec<Link<T>>,
    pub(super) has_ring: bool,
}

impl<T: Pod> SlabSolver<T> {
    /// Collective: a field of zeros, of the whole `shape`. It talks on a duplicate of `world`.
    ///
    /// # Errors
    /// [`Error::Rank`](crate::Error::Rank) for the errors of [`Solver::new`], and if a slab would be thinner than the
    /// rule's radius.
    pub fn new(
        world: &impl Communicator,
        device: &Device,
        stencil: &Stencil<T>,
        shape: &[usize],
        boundary: Boundary,
    ) -> Result<Self> {
        Self::with_sides(world, device, stencil, shape, boundary.into())
    }

    /// Collective: as [`SlabSolver::new`], with a condition for each side.
    ///
    /// # Errors
    /// As for that, and for those of [`Solver::with_sides`].
    pub fn with_sides(
        world: &impl Communicator,
        device: &Device,
        stencil: &Stencil<T>,
        shape: &[usize],
        sides: Sides<T>,
    ) -> Result<Self> {
        let (layout, slab) = agree_on(world, slab_of(world, stencil, shape))?;
        check(world, stencil, &layout, &sides, slab.clone())?;
        let mut solver = agree_on(world, Self::allocate(world.duplicate(), device, stencil, layout, slab, sides))?;
        solver.set_fused_steps(solver.local.fused_steps())?;
        Ok(solver)
    }

    fn allocate(
        world: SimpleCommunicator,
        device: &Device,
        stencil: &Stencil<T>,
        layout: Layout,
        slab: Range<usize>,
        sides: Sides<T>,
    ) -> Result<Self> {
        let (shape, rank, ranks, reach) =
            (layout.shape(), world.rank() as usize, world.size() as usize, reach_of(stencil));
        let has_ring = matches!(sides.of_axes(layout.rank)[0][0], Side::Periodic) && ranks > 1;
        let halo = if ranks == 1 { usize::MAX } else { (stencil.most_fused_steps() * reach).min(shape[0] / ranks) };
        let [above, below] =
            [rank > 0, rank + 1 < ranks].map(|has_neighbour| if has_neighbour || has_ring { halo } else { 0 });
        let local_shape = [&[above + slab.len() + below], &shape[1..]].concat();
        let placement =
            Placement { whole: layout, first: (slab.start + shape[0] - above) % shape[0], is_alone: ranks == 1 };
        // Whatever the sides do at a halo's outer edge spoils only the halo.
        let local = Solver::placed(device, stencil, &local_shape, sides, placement)?;
        let own = above..above + slab.len();
        Ok(Self { world, device: device.clone(), layout, slab, local, own, halo, reach, links: Vec::new(), has_ring })
    }

    /// Collective: as [`Solver::set_stencil`].
    ///
    /// # Errors
    /// [`Error::Rank`](crate::Error::Rank) for the errors of that, and for a filter that is wider than the first.
    pub fn set_stencil(&mut self, stencil: &Stencil<T>) -> Result<()> {
        agree_on(&self.world, self.check_reach(stencil))?;
        check(&self.world, stencil, &self.layout, &self.local.stepper.sides, self.slab())?;
        let prepared = agree_on(&self.world, self.local.stepper.prepare(stencil))?;
        agree_on(&self.world, self.local.adopt(prepared))
    }

    fn check_reach(&self, stencil: &Stencil<T>) -> Result<()> {
        let (own, new) = (self.reach, reach_of(stencil));
        require!(new <= own || self.world.size() == 1, "the slabs' halos are for a radius of {own}, and not of {new}");
        Ok(())
    }

    /// Collective: as [`Solver::set_step_number`].
    ///
    /// # Errors
    /// [`Error::Rank`](crate::Error::Rank) for the errors of that.
    pub fn set_step_number(&mut self, number: u64) -> Result<()> {
        agree_on(&self.world, self.local.set_step_number(number))
    }

    /// The whole field's shape.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The part of the first axis that this rank holds.
    pub fn slab(&self) -> Range<usize> {
        self.slab.clone()
    }

    /// The most steps in a pass, and so between two exchanges of halos.
    pub fn fused_steps(&self) -> usize {
        self.local.fused_steps()
    }

    /// Collective: as [`Solver::set_fused_steps`], and at most the thinnest slab's thickness over the radius.
    ///
    /// # Errors
    /// [`Error::Rank`](crate::Error::Rank) if there is no memory for the halos.
    pub fn set_fused_steps(&mut self, steps: usize) -> Result<()> {
        let most =
            if steps > 1 { steps.min(self.halo / self.reach).min(self.local.stepper.max_fused_steps()) } else { 1 };
        // Ranks may have unlike devices.
        let steps = all_gather(&self.world, most).into_iter().min().unwrap_or(1);
        agree_on(&self.world, self.local.make_room(steps))?;
        self.links = self.links_for(steps)?;
        self.local.set_fused_steps(steps);
        Ok(())
    }

    /// A region of the whole field, in the local solver's terms.
    fn localised(&self, region: &[Range<usize>]) -> Result<Vec<Range<usize>>> {
        self.layout.runs(region)?;
        let (slab, first) = (&self.slab, &region[0]);
        require!(
            slab.start <= first.start && first.end <= slab.end,
            "this rank holds {slab:?} of the first axis, and not {first:?}"
        );
        let shift = |index: usize| index - slab.start + self.own.start;
        Ok(std::iter::once(shift(first.start)..shift(first.end)).chain(region[1..].iter().cloned()).collect())
    }

    /// As [`Solver::write`], for a region within this rank's slab, in the whole field's coordinates.
    ///
    /// # Errors
    /// As for that, and if the region leaves the slab.
    pub fn write(&mut self, region: &[Range<usize>], values: &[T]) -> Result<()> {
        self.local.write(&self.localised(region)?, values)
    }

    /// As [`Solver::read`], for a region within this rank's slab, in the whole field's coordinates.
    ///
    /// # Errors
    /// As for that, and if the region leaves the slab.
    pub fn read(&self, region: &[Range<usize>]) -> Result<Vec<T>> {
        self.local.read(&self.localised(region)?)
    }

    /// As [`SlabSolver::write`], for the field one step earlier.
    ///
    /// # Errors
    /// As for that, and for [`Solver::write_previous`].
    pub fn write_previous(&mut self, region: &[Range<usize>], values: &[T]) -> Result<()> {
        self.local.write_previous(&self.localised(region)?, values)
    }

    /// As [`SlabSolver::read`], for the field one step earlier.
    ///
    /// # Errors
    /// As for that, and for [`Solver::read_previous`].
    pub fn read_previous(&self, region: &[Range<usize>]) -> Result<Vec<T>> {
        self.local.read_previous(&self.localised(region)?)
    }
}

fn reach_of<T: Pod>(stencil: &Stencil<T>) -> usize {
    stencil.demand().map_or(stencil.radius().max(1), |demand| demand.radius())
}

/// The whole field, and this rank's part of its first axis.
fn slab_of<T: Pod>(world: &impl Communicator, stencil: &Stencil<T>, shape: &[usize]) -> Result<(Layout, Range<usize>)> {
    let (layout, rank, ranks) = (Layout::packed(shape)?, world.rank() as usize, world.size() as usize);
    let needed = if ranks > 1 { reach_of(stencil) } else { 1 };
    let unit = if layout.rank == 1 { "cell" } else { "slice" };
    let slices = if needed == 1 { format!("a {unit}") } else { format!("{needed} {unit}s") };
    require!(
        shape[0] >= ranks * needed,
        "a field of shape {shape:?} is too small for {ranks} ranks: each needs {slices} of its first axis"
    );
    Ok((layout, even_part(shape[0], ranks, rank)))
}

/// Collective: each rank judges its own slab, and the worst cell of all decides.
fn check<T: Pod>(
    world: &impl Communicator,
    stencil: &Stencil<T>,
    whole: &Layout,
    sides: &Sides<T>,
    slab: Range<usize>,
) -> Result<()> {
    let largest = agree_on(world, stencil.largest_step(whole, sides, slab))?;
    agree_on(world, stencil.check_step(all_gather(world, largest).into_iter().fold(f64::INFINITY, f64::min)))
}

impl<T: Pod> std::fmt::Debug for SlabSolver<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SlabSolver").field("shape", &self.shape()).field("slab", &self.slab).finish_non_exhaustive()
    }
}
