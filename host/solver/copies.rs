//! The copies of a field that a solver steps between.

use std::mem::swap;
use std::sync::Arc;

use bytemuck::Pod;

use crate::device::Device;
use crate::memory::{Buffer, View, ViewMut};
use crate::types::Result;

/// What one pass reads and writes. The kernels' `Arrays` says which may be the same.
pub(super) struct Arrays<'a, T> {
    pub input: View<'a, T>,
    pub output: ViewMut<'a, T>,
    /// The earlier field before the pass and after it, if the rule has one.
    pub earlier: Option<(View<'a, T>, Option<ViewMut<'a, T>>)>,
}

pub(super) struct Copies<T> {
    pub field: Buffer<T>,
    /// The field one step earlier, if the rule reads it. A single step overwrites it with the new field.
    pub earlier: Option<Buffer<T>>,
    /// What the other passes write. With an earlier field, they are made when they are first needed.
    spares: Vec<Buffer<T>>,
}

/// The addresses of the field and of the earlier one.
pub(super) struct Home(usize, Option<usize>);

fn address<T: Pod>(buffer: &Buffer<T>) -> usize {
    View::from(buffer).address()
}

impl<T: Pod> Copies<T> {
    pub fn new(device: &Device, len: usize, has_earlier: bool) -> Result<Self> {
        let (field, other) = (device.zeros(len)?, device.zeros(len)?);
        let (earlier, spares) = if has_earlier { (Some(other), Vec::new()) } else { (None, vec![other]) };
        Ok(Self { field, earlier, spares })
    }

    fn ensure_spares(&mut self, device: &Device, count: usize) -> Result<()> {
        let more: Result<Vec<_>> = (self.spares.len()..count).map(|_| device.zeros(self.field.len())).collect();
        more.map(|more| self.spares.extend(more))
    }

    /// Makes room for a pass of `steps`.
    pub fn prepare(&mut self, device: &Device, steps: usize) -> Result<()> {
        if self.earlier.is_some() && steps > 1 { self.ensure_spares(device, 2) } else { Ok(()) }
    }

    /// Frees what single steps do not need.
    pub fn trim(&mut self) {
        self.spares.truncate(usize::from(self.earlier.is_none()));
    }

    /// The field, and an array as long to use as scratch.
    pub fn with_scratch(&mut self, device: &Device) -> Result<(&mut Buffer<T>, &mut Buffer<T>)> {
        self.ensure_spares(device, 1)?;
        Ok((&mut self.field, &mut self.spares[0]))
    }

    /// For a pass of `steps` that has been prepared.
    pub fn arrays(&mut self, steps: usize) -> Arrays<'_, T> {
        let (input, spare) = (View::from(&self.field), |nth: usize| ViewMut(View::from(&self.spares[nth])));
        match self.earlier.as_ref().map(View::from) {
            None => Arrays { input, output: spare(0), earlier: None },
            Some(earlier) if steps == 1 => Arrays { input, output: ViewMut(earlier), earlier: Some((earlier, None)) },
            Some(earlier) => Arrays { input, output: spare(0), earlier: Some((earlier, Some(spare(1)))) },
        }
    }

    /// Makes what such a pass wrote the field. Doing it again undoes it.
    pub fn swap(&mut self, steps: usize) {
        match &mut self.earlier {
            None => swap(&mut self.field, &mut self.spares[0]),
            Some(earlier) if steps == 1 => swap(&mut self.field, earlier),
            Some(earlier) => {
                swap(&mut self.field, &mut self.spares[0]);
                swap(earlier, &mut self.spares[1]);
            }
        }
    }

    /// Right after a single step, the field before it.
    pub fn before_step(&self) -> &Buffer<T> {
        self.earlier.as_ref().unwrap_or_else(|| &self.spares[0])
    }

    /// A graph knows the fields by their addresses. So while there is one, they must end each call where they began it.
    pub fn home(&mut self, device: &Device) -> Result<Option<Home>> {
        let is_held = |buffer: &Buffer<T>| Arc::strong_count(&buffer.allocation) > 1;
        if device.recorder().is_none() && !is_held(&self.field) && !self.earlier.as_ref().is_some_and(is_held) {
            return Ok(None);
        }
        self.ensure_spares(device, 1)?;
        Ok(Some(Home(address(&self.field), self.earlier.as_ref().map(address))))
    }

    pub fn return_to(&mut self, device: &Device, Home(of_field, of_earlier): Home) -> Result<()> {
        let (spares, mut outcome) = (&mut self.spares, Ok(()));
        // To the spare that has the address, or else to any.
        let mut relocate = |buffer: &mut Buffer<T>, to: usize| {
            if address(buffer) != to {
                let spare = spares.iter().position(|spare| address(spare) == to).unwrap_or(0);
                outcome = outcome.clone().and(device.copy(&*buffer, &mut spares[spare]));
                swap(buffer, &mut spares[spare]);
            }
        };
        let mut earlier = self.earlier.as_mut().zip(of_earlier);
        earlier
            .iter_mut()
            .filter(|(earlier, _)| address(earlier) == of_field)
            .for_each(|(earlier, to)| relocate(earlier, *to));
        relocate(&mut self.field, of_field);
        earlier.into_iter().for_each(|(earlier, to)| relocate(earlier, to));
        outcome
    }
}
