//! The longest step that a built-in stencil can take on a field.

use std::any::type_name;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rayon::prelude::*;

use crate::types::{Error, Field, Float, Result, Side, Sides};

/// The cells to judge: a range of the first axis of a field that is not empty.
pub(super) struct Part<'a, T> {
    pub shape: &'a [usize],
    pub sides: &'a Sides<T>,
    pub range: Range<usize>,
    /// Each axis's `dt / dx`, as the sides take it.
    pub scales: [f64; 3],
}

type Judge<T> = dyn Fn(&Part<T>) -> Result<f64> + Send + Sync;

/// A stencil's step, and the way to find the largest that is stable.
#[derive(Clone)]
pub(super) struct Limit<T> {
    step: f64,
    refusal: fn(f64, f64) -> Error,
    /// How far rounding alone may take a step past the limit.
    slack: f64,
    pub largest: Arc<AssertUnwindSafe<Box<Judge<T>>>>,
}

impl<T> Limit<T> {
    /// Refuses the step if it is longer than `largest`.
    pub fn check(&self, largest: f64) -> Result<()> {
        if self.step > largest * (1.0 + self.slack) { Err((self.refusal)(self.step, largest)) } else { Ok(()) }
    }
}

impl<T: Float> Limit<T> {
    pub fn of_dt(step: f64, largest: impl Fn(&Part<T>) -> Result<f64> + Send + Sync + 'static) -> Self {
        let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        let largest = Arc::new(AssertUnwindSafe(Box::new(largest) as Box<Judge<T>>));
        Self { step, refusal: |dt, largest| Error::UnstableStep { dt, largest }, slack: 4.0 * epsilon, largest }
    }

    /// For `Stencil::heat`, whose `r` only a convective side can make too large.
    pub fn of_r(r: f64) -> Self {
        let largest = |part: &Part<T>| {
            if !part
                .sides
                .of_axes(part.shape.len())
                .iter()
                .flatten()
                .any(|side| matches!(side, Side::Convective { .. }))
            {
                return Ok(f64::INFINITY);
            }
            let cells = Grid::few_like(part).cells(|_, _| 1.0, &[1.0; 3], &part.scales);
            Ok(cells.map(|(faces, cooling)| ((1.0 - cooling) / faces).max(0.0)).reduce(|| f64::INFINITY, f64::min))
        };
        Self { refusal: |r, largest| Error::Unstable { r, largest }, ..Self::of_dt(r, largest) }
    }
}

/// The largest of a field's values, all of which must be finite and at least `least`.
pub(super) fn check_values<T: Float>(field: &Field<T>, part: &Part<T>, name: &str, least: f64) -> Result<f64> {
    let mut largest = 0.0;
    field.lend(part.range.clone(), |values| {
        let Some(index) = values.par_iter().position_first(|&value| !(least..=f64::MAX).contains(&value.into())) else {
            largest = values.par_iter().map(|&value| value.into()).reduce(|| 0.0, f64::max);
            return Ok(());
        };
        let mut rest = part.range.start * part.shape[1..].iter().product::<usize>() + index;
        let mut cell = part.shape.to_vec();
        cell.iter_mut().rev().for_each(|len| (*len, rest) = (rest % *len, rest / *len));
        let place = if field.shape().is_some() { format!(" at {cell:?}") } else { String::new() };
        let bound = if least == 0.0 { " and not negative" } else { "" };
        // It may have been finite in a wider type.
        let value = values[index];
        let kind = if f64::is_infinite(value.into()) { format!(" as {}", type_name::<T>()) } else { String::new() };
        Err(Error::InvalidInput(format!("the {name}{place} is {value}{kind}, and must be finite{bound}")))
    })?;
    Ok(largest)
}

/// At each cell that is not held, `dt` times the sum of `k / dx²` over the faces and of `H / dx` is at most 1.
pub(super) fn of_conduction<T: Float>(conductivity: &Field<T>, dx: &[f64], part: &Part<T>) -> Result<f64> {
    let (squares, sizes): (Vec<f64>, Vec<f64>) = dx.iter().map(|dx| (1.0 / (dx * dx), 1.0 / dx)).unzip();
    let worst = |grid: Grid<T>, face: &(dyn Fn(usize, usize) -> f64 + Sync)| {
        grid.cells(face, &squares, &sizes).map(|(faces, cooling)| faces + cooling).reduce(|| 0.0, f64::max)
    };
    let (len, each) = (part.shape[0], part.shape[1..].iter().product::<usize>());
    let (near, mut rate) = (part.range.start.saturating_sub(1)..len.min(part.range.end + 1), 0.0);
    if conductivity.shape().is_none() {
        conductivity.lend(near, |k| {
            rate = worst(Grid::few_like(part), &|_, _| k[0].into());
            Ok(())
        })?;
        return Ok(1.0 / rate);
    }
    // Across a periodic side, the far end of the first axis is near too.
    let mut far = Vec::new();
    if matches!(part.sides.of_axes(part.shape.len())[0][0], Side::Periodic) && near.len() < len {
        let slice = if near.start == 0 { len - 1 } else { 0 };
        conductivity.lend(slice..slice + 1, |k| {
            far = k.to_vec();
            Ok(())
        })?;
    }
    conductivity.lend(near.clone(), |k| {
        let at =
            |cell: usize| (*k.get(cell.wrapping_sub(near.start * each)).unwrap_or_else(|| &far[cell % each])).into();
        let harmonic_mean = |a: f64, b: f64| if a == b { a } else { 2.0 / (1.0 / a.abs() + 1.0 / b.abs()) };
        let grid = Grid { shape: part.shape.to_vec(), sides: part.sides.of_axes(dx.len()), range: part.range.clone() };
        rate = worst(grid, &|cell, neighbour| harmonic_mean(at(cell), at(neighbour)));
        Ok(())
    })?;
    Ok(1.0 / rate)
}

struct Grid<T> {
    shape: Vec<usize>,
    sides: Vec<[Side<T>; 2]>,
    range: Range<usize>,
}

impl<T: Float> Grid<T> {
    /// In a uniform material, three cells along each axis have every kind of cell that there is.
    fn few_like(part: &Part<T>) -> Self {
        let shape: Vec<usize> = part.shape.iter().map(|&len| len.min(3)).collect();
        Self { sides: part.sides.of_axes(shape.len()), range: 0..shape[0], shape }
    }

    /// For each cell that is not held, the weighted sums of its faces' conductivities and of its sides' coefficients.
    /// Cells are numbered in row-major order.
    fn cells(
        self,
        face: impl Fn(usize, usize) -> f64 + Send + Sync,
        face_weights: &[f64],
        side_weights: &[f64],
    ) -> impl ParallelIterator<Item = (f64, f64)> {
        let each: usize = self.shape[1..].iter().product();
        (self.range.start * each..self.range.end * each).into_par_iter().filter_map(move |cell| {
            let (mut faces, mut cooling, mut stride) = (0.0, 0.0, 1);
            for (axis, &len) in self.shape.iter().enumerate().rev() {
                let index = cell / stride % len;
                for (end, side) in self.sides[axis].iter().enumerate() {
                    let [outwards, inwards] =
                        [end, 1 - end].map(|end| index.checked_add_signed(2 * end as isize - 1).filter(|&to| to < len));
                    let neighbour = match (outwards, side) {
                        (Some(_), _) => outwards,
                        (_, Side::Fixed | Side::FixedAt(_)) => return None,
                        (_, Side::Periodic) => Some(len - 1 - index).filter(|_| len > 1),
                        (_, Side::Mirrored) => inwards,
                        (_, Side::Convective { coefficient, .. }) => {
                            cooling += side_weights[axis] * (*coefficient).into();
                            None
                        }
                        (_, Side::Insulated | Side::Flux(_)) => None,
                    };
                    faces += neighbour
                        .map_or(0.0, |to| face_weights[axis] * face(cell, cell - index * stride + to * stride));
                }
                stride *= len;
            }
            Some((faces, cooling))
        })
    }
}
