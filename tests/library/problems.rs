//! Random shapes and sides for a solver, and one way to step them at every depth.

use gridstride::reference::Domain;
use gridstride::{Device, Field, Float, Side, Sides, Solver, Stencil, reference};
use proptest::prelude::*;

use crate::support::*;

#[derive(Clone, Debug)]
pub struct Problem {
    pub shape: Vec<usize>,
    /// From west to back.
    pub sides: [Side<f64>; 6],
    pub steps: usize,
    pub fused: usize,
}

/// Smaller than a halo, than a tile, and several tiles, with rows that are and are not aligned.
pub fn shapes(rank: usize) -> BoxedStrategy<Vec<usize>> {
    let len =
        |most: usize| prop_oneof![1 => 1..12usize, 3 => 1..most, 2 => (1..most / 4).prop_map(|packets| 4 * packets)];
    match rank {
        1 => vec![len(2000).boxed()].boxed(),
        2 => vec![len(200), len(280)].boxed(),
        _ => vec![len(36), len(36), len(60)].boxed(),
    }
}

pub fn problems(shapes: impl Strategy<Value = Vec<usize>>) -> impl Strategy<Value = Problem> {
    let side = || {
        prop_oneof![
            Just(Side::Fixed),
            (-1.0..1.0).prop_map(Side::FixedAt),
            Just(Side::Insulated),
            (-1.0..1.0).prop_map(Side::Flux),
            (0.0..1.0, -1.0..1.0).prop_map(|(coefficient, ambient)| Side::Convective { coefficient, ambient }),
            Just(Side::Mirrored),
        ]
    };
    let pair = || prop_oneof![1 => Just([Side::Periodic; 2]), 3 => [side(), side()]];
    (shapes, [pair(), pair(), pair()], 1..12usize, 2..5usize).prop_map(|(shape, pairs, steps, fused)| {
        let steps = if shape.len() == 3 { steps.div_ceil(2) } else { steps };
        Problem { shape, sides: std::array::from_fn(|side| pairs[side / 2][side % 2]), steps, fused }
    })
}

/// Numbers in [0, 1).
pub fn magnitudes<T: Float>(seed: u64, len: usize) -> Vec<T> {
    (0..len).map(|index| reference::random(seed, index)).collect()
}

impl Problem {
    pub fn cells(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn field<T: Float>(&self, values: &[T]) -> Field<T> {
        Field::new(&self.shape, values.to_vec()).unwrap()
    }

    pub fn domain<T: Float>(&self, dt: f64) -> Domain<'_, T> {
        let [west, east, north, south, front, back] = self.sides.map(|side| match side {
            Side::Fixed => Side::Fixed,
            Side::FixedAt(value) => Side::FixedAt(T::from_f64(value)),
            Side::Insulated => Side::Insulated,
            Side::Flux(flux) => Side::Flux(T::from_f64(flux)),
            Side::Convective { coefficient, ambient } => {
                Side::Convective { coefficient: T::from_f64(coefficient), ambient: T::from_f64(ambient) }
            }
            Side::Mirrored => Side::Mirrored,
            _ => Side::Periodic,
        });
        let sides = Sides { west, east, north, south, front, back };
        Domain { shape: &self.shape, sides, dt, dx: &[0.7, 1.1, 0.9][..self.shape.len()] }
    }

    /// With no fusing, with some and with the most. The last of each list is the field, after any earlier one.
    pub fn assert_steps_to<T: Float>(&self, on: &Device, stencil: &Stencil<T>, start: &[&[T]], expected: &[Vec<T>]) {
        let whole: Vec<_> = self.shape.iter().map(|&len| 0..len).collect();
        let mut solver = Solver::with_sides(on, stencil, &self.shape, self.domain(0.0).sides).unwrap();
        for fused in [1, self.fused, usize::MAX] {
            solver.set_fused_steps(fused);
            if let [earlier, _] = start {
                solver.write_previous(&whole, earlier).unwrap();
            }
            solver.write_all(start[start.len() - 1]).unwrap();
            solver.step(self.steps).unwrap();
            assert_same_bits(&solver.read_all().unwrap(), &expected[expected.len() - 1]);
            if let [earlier, _] = expected {
                assert_same_bits(&solver.read_previous(&whole).unwrap(), earlier);
            }
        }
    }
}
