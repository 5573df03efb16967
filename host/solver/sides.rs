//! Turns a field's sides into what the kernels take, and sets the cells that are fixed at a value.

use bytemuck::Pod;
use gridstride_std::__private::Edge;
use gridstride_std::__private::general::{Axis, Beyond, Condition, Cut, End};

use super::floats::Floats;
use super::{Layout, Stencil};
use crate::device::Device;
use crate::memory::{Buffer, Rows};
use crate::types::{Result, Side, Sides, require};

/// The boundary that all the sides amount to, if there is one.
pub(super) fn common_edge<T: Pod>(sides: &Sides<T>, rank: usize) -> Option<Edge> {
    let mut edges = sides.of_axes(rank).into_iter().flatten().map(|side| match side {
        Side::Fixed | Side::FixedAt(_) => Some(Edge::Fixed),
        Side::Insulated => Some(Edge::Insulated),
        Side::Periodic => Some(Edge::Periodic),
        _ => None,
    });
    let first = edges.next()??;
    edges.all(|edge| edge == Some(first)).then_some(first)
}

/// The slices, rows and columns of a field, uncut.
pub(super) fn axes<T: Pod>(sides: &Sides<T>, stencil: &Stencil<T>, layout: &Layout) -> Result<[Axis<T>; 3]> {
    sides.check_pairs(layout.rank)?;
    let axis = |len: usize, stride, pair: [Side<T>; 2], names: [&str; 2], dx: f64| -> Result<Axis<T>> {
        let end = |end: usize| -> Result<End<T>> {
            let (lower, upper) = (|nth: usize| -1 - nth as isize, |nth: usize| (len + nth) as isize);
            let beyond = std::array::from_fn(|nth| inside(if end == 0 { lower(nth) } else { upper(nth) }, len, pair));
            end_of(pair[end], names[end], Beyond::new(beyond), |amount| stencil.dt * amount / dx)
        };
        Ok(Axis { len, stride, cut: Cut::untiled(0..len), ends: [end(0)?, end(1)?] })
    };
    let mut axes = [axis(1, 0, [Side::Periodic; 2], [""; 2], 1.0)?; 3];
    let (pairs, names) = (sides.of_axes(layout.rank), Sides::<T>::names(layout.rank));
    for (nth, &index) in layout.axes().iter().enumerate() {
        axes[index] = axis(layout.sizes()[index], layout.strides()[index], pairs[nth], names[nth], stencil.dx[nth])?;
    }
    Ok(axes)
}

/// The cell that stands for `index`. A short axis is wrapped or mirrored more than once.
fn inside<T>(mut index: isize, len: usize, pair: [Side<T>; 2]) -> usize {
    let last = len.max(1) as isize - 1;
    while !(0..=last).contains(&index) {
        let outermost = index.clamp(0, last);
        index = match pair[usize::from(index > 0)] {
            Side::Periodic => index.rem_euclid(last + 1),
            Side::Mirrored if last > 0 => 2 * outermost - index,
            _ => outermost,
        };
    }
    index as usize
}

/// `in_a_step` turns a flux into what a cell gains from it.
fn end_of<T: Pod>(side: Side<T>, name: &str, beyond: Beyond, in_a_step: impl Fn(f64) -> f64) -> Result<End<T>> {
    let plain = |condition| End { beyond, condition, rate: T::zeroed(), ambient: T::zeroed(), flux: T::zeroed() };
    let checked = |cell: T, what: &str, least: f64, scale: &dyn Fn(f64) -> f64| -> Result<T> {
        let (floats, mut wrong) = (Floats::of::<T>(&format!("the {name} side's {what}"))?, None);
        floats.map(cell, |value| *if value.is_finite() && value >= least { &value } else { wrong.insert(value) });
        let bound = if least == 0.0 { " and not negative" } else { "" };
        require!(wrong.is_none(), "the {name} side's {what} must be finite{bound}, and is {}", wrong.unwrap_or(0.0));
        Ok(floats.map(cell, scale))
    };
    Ok(match side {
        Side::Fixed | Side::FixedAt(_) => plain(Condition::Held),
        Side::Insulated => plain(Condition::Insulated),
        Side::Mirrored => plain(Condition::Mirrored),
        Side::Periodic => plain(Condition::Periodic),
        Side::Flux(flux) => End { flux: checked(flux, "flux", f64::MIN, &in_a_step)?, ..plain(Condition::Gaining) },
        Side::Convective { coefficient, ambient } => End {
            rate: checked(coefficient, "coefficient", 0.0, &in_a_step)?,
            ambient: checked(ambient, "ambient value", f64::MIN, &|value| value)?,
            ..plain(Condition::Gaining)
        },
    })
}

/// Sets the cells within `radius` of each side that is fixed at a value. Where two meet, the later axis wins.
pub(super) fn impose<T: Pod>(
    device: &Device,
    sides: &Sides<T>,
    layout: &Layout,
    radius: usize,
    field: &mut Buffer<T>,
) -> Result<()> {
    for (pair, &axis) in sides.of_axes(layout.rank).into_iter().zip(layout.axes()) {
        let (len, stride) = (layout.sizes()[axis], layout.strides()[axis]);
        let depth = radius.min(len);
        for (side, first) in pair.into_iter().zip([0, len - depth]) {
            let Side::FixedAt(value) = side else { continue };
            if field.is_empty() {
                continue;
            }
            // The cells are a run in each row, or in each slice, or one run.
            let pitch = [field.len(), layout.slice_len(), layout.pitch][axis];
            let runs = Rows { count: field.len() / pitch, len: depth * stride, pitch };
            let mut values = device.allocate(runs.count * runs.len)?;
            device.fill(value, &mut values)?;
            let cells = field.slice_mut(first * stride..first * stride + runs.span())?;
            device.copy_rows((&values).into(), runs.packed(), cells, runs)?;
        }
    }
    Ok(())
}
