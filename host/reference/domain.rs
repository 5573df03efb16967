//! Stencils with a condition for each side, one cell at a time.

use rayon::prelude::*;

use crate::types::{Float, Result, Side, Sides, require};

/// A field's shape, sides and spacing, as a [`Solver`](crate::Solver) and its stencil are given them. Each method gives
/// the same bits as that solver, and runs on all cores.
#[derive(Clone, Copy, Debug)]
pub struct Domain<'a, T> {
    /// Outermost first.
    pub shape: &'a [usize],
    /// A condition for each.
    pub sides: Sides<T>,
    /// The time step.
    pub dt: f64,
    /// The cells' size along each axis.
    pub dx: &'a [f64],
}

/// The cell that a rule of [`Domain::step`] is asked for. An offset has a number for each axis.
#[derive(Debug)]
pub struct Cell<'a, T> {
    /// Its place in a row-major array.
    pub index: usize,
    /// Its index along each axis.
    pub position: &'a [usize],
    field: &'a [T],
    shape: &'a [usize],
    sides: &'a [[Side<T>; 2]],
}

impl<T: Copy> Cell<'_, T> {
    /// Its neighbour in the field that is stepped.
    pub fn at(&self, offset: &[isize]) -> T {
        let is_insulated = |axis: usize| {
            let to = self.position[axis].checked_add_signed(offset[axis]);
            let side = self.sides[axis][usize::from(offset[axis] > 0)];
            to.is_none_or(|to| to >= self.shape[axis])
                && matches!(side, Side::Insulated | Side::Flux(_) | Side::Convective { .. })
        };
        if (0..self.shape.len()).any(is_insulated) { self.field[self.index] } else { self.of(self.field, offset) }
    }

    /// Its neighbour in a read-only field.
    pub fn of<F: Copy>(&self, field: &[F], offset: &[isize]) -> F {
        let along =
            |axis: usize| folded(self.position[axis] as isize + offset[axis], self.shape[axis], self.sides[axis]);
        field[(0..self.shape.len()).fold(0, |index, axis| index * self.shape[axis] + along(axis))]
    }

    /// Each side's axis and condition, and how many cells lie between it and this one.
    fn sides(&self) -> impl Iterator<Item = (usize, Side<T>, usize)> {
        self.sides
            .iter()
            .zip(self.position)
            .enumerate()
            .flat_map(|(axis, (&[lower, upper], &at))| [(axis, lower, at), (axis, upper, self.shape[axis] - 1 - at)])
    }
}

/// The cell that stands for one beyond a side.
fn folded<T: Copy>(at: isize, len: usize, [lower, upper]: [Side<T>; 2]) -> usize {
    let last = len as isize - 1;
    match (lower, upper) {
        (Side::Periodic, _) => at.rem_euclid(len as isize) as usize,
        (Side::Mirrored, _) if at < 0 && last > 0 => folded(-at, len, [lower, upper]),
        (_, Side::Mirrored) if at > last && last > 0 => folded(2 * last - at, len, [lower, upper]),
        _ => at.clamp(0, last) as usize,
    }
}

fn negated<T: Float>(x: T) -> T {
    T::from_f64(-x.into())
}

fn minus<T: Float>(a: T, b: T) -> T {
    a + negated(b)
}

fn along(axis: usize, distance: isize) -> [isize; 3] {
    std::array::from_fn(|other| if other == axis { distance } else { 0 })
}

impl<T: Float> Domain<'_, T> {
    /// One step of any `rule` that reaches `radius` cells, with all that the sides do.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) unless the shape is the field's, of 1 to 3 dimensions, with
    /// a `dx` for each. Also for half a periodic pair.
    pub fn step(&self, field: &[T], radius: usize, rule: impl Fn(&Cell<'_, T>) -> T + Sync) -> Result<Vec<T>> {
        let field = self.with_fixed_values(field, radius)?;
        self.map(&field, |cell| {
            let (old, mut new) = (field[cell.index], rule(cell));
            for (axis, side, distance) in cell.sides() {
                let scaled = |amount: T| T::from_f64(self.dt * amount.into() / self.dx[axis]);
                match side {
                    Side::Fixed | Side::FixedAt(_) if distance < radius => return old,
                    Side::Flux(flux) if distance == 0 => {
                        new = new + T::zeroed().fused_multiply_add(minus(T::zeroed(), old), scaled(flux));
                    }
                    Side::Convective { coefficient, ambient } if distance == 0 => {
                        new = new + scaled(coefficient).fused_multiply_add(minus(ambient, old), T::zeroed());
                    }
                    _ => {}
                }
            }
            new
        })
    }

    /// `steps` steps of [`Stencil::conduction`](crate::Stencil::conduction).
    ///
    /// # Errors
    /// As for [`Domain::step`], for each of the arrays.
    pub fn conduction(&self, field: &[T], conductivity: &[T], source: &[T], steps: usize) -> Result<Vec<T>> {
        self.check(conductivity).and(self.check(source))?;
        let resistivity: Vec<T> = conductivity.iter().map(|&k| T::from_f64(1.0 / f64::abs(k.into()))).collect();
        let rule = |cell: &Cell<'_, T>| {
            let (u, mut change) = (cell.field[cell.index], T::from_f64(self.dt) * source[cell.index]);
            for (axis, dx) in self.dx.iter().enumerate() {
                let [lower, upper] = [along(axis, -1), along(axis, 1)];
                let conductance = |offset: &[isize]| {
                    let in_series = resistivity[cell.index] + cell.of(&resistivity, offset);
                    // An f64 has the digits for this to round as a division of f32s does.
                    T::from_f64(T::from_f64(2.0 * self.dt / (dx * dx)).into() / in_series.into())
                };
                change = conductance(&lower).fused_multiply_add(negated(minus(u, cell.at(&lower))), change);
                change = conductance(&upper).fused_multiply_add(minus(cell.at(&upper), u), change);
            }
            u + change
        };
        (0..steps).try_fold(self.with_fixed_values(field, 1)?, |field, _| self.step(&field, 1, rule))
    }

    /// `steps` steps of [`Stencil::wave`](crate::Stencil::wave). It takes and returns the earlier field and the field.
    ///
    /// # Errors
    /// As for [`Domain::step`], for each of the arrays, and unless the order is 2, 4 or 8.
    pub fn wave(&self, order: usize, [earlier, field]: [&[T]; 2], speed: &[T], steps: usize) -> Result<[Vec<T>; 2]> {
        self.check(earlier).and(self.check(speed))?;
        require!(matches!(order, 2 | 4 | 8), "a wave's order is 2, 4 or 8, and not {order}");
        let (weights, divisor): (&[f64], f64) = match order {
            2 => (&[-2.0, 1.0], 1.0),
            4 => (&[-30.0, 16.0, -1.0], 12.0),
            _ => (&[-14350.0, 8064.0, -1008.0, 128.0, -9.0], 5040.0),
        };
        let square = |x: f64| x * x;
        let rule = |cell: &Cell<'_, T>, before: T| {
            let u = cell.field[cell.index];
            let difference = |axis: usize| {
                (1..).zip(&weights[1..]).fold(T::from_f64(weights[0]) * u, |sum, (distance, &weight)| {
                    let pair = cell.at(&along(axis, -distance)) + cell.at(&along(axis, distance));
                    T::from_f64(weight).fused_multiply_add(pair, sum)
                })
            };
            let curvature = (1..self.dx.len()).fold(difference(0), |sum, axis| {
                T::from_f64(square(self.dx[0] / self.dx[axis])).fused_multiply_add(difference(axis), sum)
            });
            let stiffness = T::from_f64(square(speed[cell.index].into() * self.dt / self.dx[0]) / divisor);
            stiffness.fused_multiply_add(curvature, T::from_f64(2.0).fused_multiply_add(u, negated(before)))
        };
        (0..steps).try_fold([earlier.to_vec(), self.with_fixed_values(field, order / 2)?], |[earlier, field], _| {
            let later = self.step(&field, order / 2, |cell| rule(cell, earlier[cell.index]))?;
            Ok([field, later])
        })
    }

    fn check(&self, array: &[T]) -> Result<()> {
        let (shape, cells) = (self.shape, self.shape.iter().try_fold(1usize, |cells, &len| cells.checked_mul(len)));
        require!(
            (1..=3).contains(&shape.len()) && cells == Some(array.len()),
            "{shape:?} is not a shape of 1 to 3 dimensions for a field of {} cells",
            array.len()
        );
        require!(self.dx.len() == shape.len(), "the shape {shape:?} needs a `dx` for each axis, and not {:?}", self.dx);
        self.sides.check_pairs(shape.len())
    }

    fn with_fixed_values(&self, field: &[T], radius: usize) -> Result<Vec<T>> {
        self.map(field, |cell| {
            cell.sides().fold(field[cell.index], |value, (_, side, distance)| match side {
                Side::FixedAt(fixed) if distance < radius => fixed,
                _ => value,
            })
        })
    }

    fn map(&self, field: &[T], value: impl Fn(&Cell<'_, T>) -> T + Sync) -> Result<Vec<T>> {
        self.check(field)?;
        let (shape, sides) = (self.shape, &self.sides.of_axes(self.shape.len()));
        let values = (0..field.len()).into_par_iter().with_min_len(4096).map(|index| {
            let (mut position, mut rest) = ([0; 3], index);
            for (axis, len) in shape.iter().enumerate().rev() {
                (position[axis], rest) = (rest % len, rest / len);
            }
            value(&Cell { index, position: &position[..shape.len()], field, shape, sides })
        });
        Ok(values.collect())
    }
}
