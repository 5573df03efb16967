//! A rule's read-only fields and tables, on the device.

use std::sync::Arc;

use gridstride_std::__private::general::MOST_COLUMNS;
use gridstride_std::__private::tuning::LOOPS;

use super::Layout;
use crate::device::Device;
use crate::launch::{Input, Packed};
use crate::memory::{Buffer, Rows, View, ViewMut};
use crate::types::{AnyField, Error, Result, cells, require};

/// Where a solver's field lies in the whole one, of which it may hold a slab that wraps around.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub whole: Layout,
    /// Along the first axis.
    pub first: usize,
    /// No other rank has a slab of it.
    pub is_alone: bool,
}

impl Placement {
    pub fn alone(whole: Layout) -> Self {
        Self { whole, first: 0, is_alone: true }
    }
}

/// In the order of the rule's parameters.
#[derive(Default)]
pub(super) struct Inputs(Vec<(Input, Arc<Buffer<u8>>)>);

/// Refuses what cannot be read beside a field of `shape`.
pub(super) fn check(inputs: &[Input], shape: &[usize]) -> Result<()> {
    for Input { field, is_table } in inputs {
        match &field.shape {
            None => {
                require!(!is_table, "a table needs a length, so it cannot be a uniform field");
            }
            Some(own) => {
                require!(
                    *is_table || own == shape,
                    "the field has the shape {shape:?}, and a read-only one has {own:?}"
                );
            }
        }
    }
    Ok(())
}

impl Inputs {
    /// Uploads those that are not among these already.
    pub fn with(&self, device: &Device, inputs: &[Input], layout: &Layout, placement: &Placement) -> Result<Self> {
        let mut new = Self::default();
        for input in inputs {
            let is_same = |(own, _): &&(Input, _)| own.field.is(&input.field) && own.is_table == input.is_table;
            let buffer = match self.0.iter().chain(&new.0).find(is_same) {
                Some((_, buffer)) => Arc::clone(buffer),
                // A new buffer is filled at once, even in a recording.
                None => Arc::new(upload(&device.unrecorded(), input, layout, placement)?),
            };
            new.0.push((input.clone(), buffer));
        }
        Ok(new)
    }

    /// Each is an address, and then a table's length or the mask for a field's indices.
    pub fn pack<'a>(&'a self, packed: &mut Packed<'a>) {
        for (Input { field, is_table }, buffer) in &self.0 {
            packed.pointer(View::from(&**buffer), false);
            packed.value(match (is_table, &field.shape) {
                (true, _) => buffer.len() / field.cell_bytes.max(1),
                (false, Some(_)) => usize::MAX,
                (false, None) => 0,
            });
        }
    }

    /// Overwrites the copies of `field` with a row-major array.
    pub fn update(&mut self, device: &Device, field: &AnyField, values: View<'_, u8>, layout: &Layout) -> Result<()> {
        let shape = field.shape.as_ref().ok_or_else(|| {
            Error::InvalidInput("a uniform field has no cells to update: give the stencil one with a shape".to_owned())
        })?;
        let mut copies = self.0.iter().filter(|(input, _)| input.field.is(field)).peekable();
        require!(copies.peek().is_some(), "the solver's rule does not read this field as it was given");
        let (len, given) = (cells(shape)?, values.len() / field.cell_bytes.max(1));
        require!(len == given, "a field of shape {shape:?} has {len} cells, and this array has {given}");
        copies.try_for_each(|(input, buffer)| {
            let rows = if input.is_table { Rows::one(len) } else { layout.all_rows() };
            let rows = in_bytes(rows, field);
            device.copy_rows(values, rows.packed(), ViewMut(buffer.slice(..rows.span())?), rows)
        })
    }
}

fn in_bytes(rows: Rows, field: &AnyField) -> Rows {
    Rows { len: rows.len * field.cell_bytes, pitch: rows.pitch * field.cell_bytes, ..rows }
}

fn upload(
    device: &Device,
    Input { field, is_table }: &Input,
    layout: &Layout,
    placement: &Placement,
) -> Result<Buffer<u8>> {
    let zeros = |cells: usize| device.zeros::<u8>(cells.saturating_mul(field.cell_bytes));
    let Some(shape) = &field.shape else {
        let len = if device.is_gpu() { MOST_COLUMNS } else { LOOPS.longest_line };
        let mut line = zeros(len)?;
        return field.lend(0..0, |cell| device.upload_into(&cell.repeat(len), &mut line)).map(|()| line);
    };
    if *is_table {
        let mut whole = zeros(cells(shape)?)?;
        return field.lend(0..shape[0], |cells| device.upload_into(cells, &mut whole)).map(|()| whole);
    }
    let (mut buffer, mut done) = (zeros(layout.stored_len())?, 0);
    while done < layout.shape()[0] && !buffer.is_empty() {
        let first = (placement.first + done) % shape[0];
        let count = (layout.shape()[0] - done).min(shape[0] - first);
        let (start, rows) = layout.rows_of(done..done + count);
        let (start, rows) = (start * field.cell_bytes, in_bytes(rows, field));
        field.lend(first..first + count, |cells| {
            // SAFETY: the wait keeps the cells borrowed until the copy is done.
            let copied = unsafe { device.start_upload(cells, rows, buffer.slice_mut(start..start + rows.span())?) };
            device.queue.synchronize().and(copied)
        })?;
        done += count;
    }
    Ok(buffer)
}
