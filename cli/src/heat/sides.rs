//! The flags of the six sides. An array of them is in the order of `NAMES`, so it starts with the last axis.

use std::any::type_name;

use anyhow::{Result, ensure};
use gridstride::{Float, Side, Sides};

use crate::args::{Boundary, HeatArgs};
use crate::output::shortest;

const NAMES: [&str; 6] = ["west", "east", "north", "south", "front", "back"];

pub fn of(args: &HeatArgs, dimensions: usize) -> Result<[Side<f64>; 6]> {
    let named = [args.west, args.east, args.north, args.south, args.front, args.back];
    for (name, side) in NAMES.iter().zip(named).skip(2 * dimensions) {
        let own = NAMES[..2 * dimensions].join(", ");
        ensure!(side.is_none(), "a {dimensions}D field has no --{name} side: its sides are {own}");
    }
    let usual = match args.boundary {
        Boundary::Fixed => Side::Fixed,
        Boundary::Insulated => Side::Insulated,
        Boundary::Periodic => Side::Periodic,
    };
    Ok(named.map(|side| side.unwrap_or(usual)))
}

pub fn in_type<T: Float>(sides: &[Side<f64>; 6]) -> Result<Sides<T>> {
    let side = |nth: usize| -> Result<Side<T>> {
        let number = |value: f64| {
            let (name, fits) = (NAMES[nth], f64::is_finite(T::from_f64(value).into()));
            ensure!(fits, "--{name} has {}, which is too large for {}", shortest(value), type_name::<T>());
            Ok(T::from_f64(value))
        };
        Ok(match sides[nth] {
            Side::FixedAt(value) => Side::FixedAt(number(value)?),
            Side::Flux(flux) => Side::Flux(number(flux)?),
            Side::Convective { coefficient, ambient } => {
                Side::Convective { coefficient: number(coefficient)?, ambient: number(ambient)? }
            }
            Side::Insulated => Side::Insulated,
            Side::Periodic => Side::Periodic,
            _ => Side::Fixed,
        })
    };
    Ok(Sides { west: side(0)?, east: side(1)?, north: side(2)?, south: side(3)?, front: side(4)?, back: side(5)? })
}

/// Whether some axis has no cell but those on its fixed sides.
pub fn hold_all(sides: &[Side<f64>; 6], shape: &[usize]) -> bool {
    let held = |pair: &[Side<f64>]| pair.iter().filter(|side| matches!(side, Side::Fixed | Side::FixedAt(_))).count();
    sides.chunks(2).zip(shape.iter().rev()).any(|(pair, &len)| held(pair) >= len)
}
