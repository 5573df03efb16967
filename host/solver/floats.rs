//! Cells that a solver can do arithmetic on: floats, and arrays of them.

use std::any::{TypeId, type_name};

use bytemuck::Pod;

use crate::types::{Error, Result};

/// The type of the numbers in a cell.
#[derive(Clone, Copy)]
pub(super) enum Floats {
    Single,
    Double,
}

impl Floats {
    /// `purpose` is what needs them.
    pub fn of<T: Pod>(purpose: &str) -> Result<Self> {
        macro_rules! is_made_of {
            ($float:ty: $($len:literal)*) => {
                [TypeId::of::<$float>(), $(TypeId::of::<[$float; $len]>()),*].contains(&TypeId::of::<T>())
            };
        }
        match (is_made_of!(f32: 1 2 3 4 5 6 7 8), is_made_of!(f64: 1 2 3 4)) {
            (true, _) => Ok(Self::Single),
            (_, true) => Ok(Self::Double),
            _ => Err(Error::InvalidInput(format!(
                "{purpose} needs cells of `f32`, `f64` or an array of either, and these are `{}`",
                type_name::<T>()
            ))),
        }
    }

    /// Applies `change` to each number of a cell of this kind.
    pub fn map<T: Pod>(self, mut cell: T, mut change: impl FnMut(f64) -> f64) -> T {
        let bytes = bytemuck::bytes_of_mut(&mut cell);
        match self {
            Self::Single => {
                bytemuck::cast_slice_mut(bytes).iter_mut().for_each(|x: &mut f32| *x = change((*x).into()) as f32)
            }
            Self::Double => bytemuck::cast_slice_mut(bytes).iter_mut().for_each(|x: &mut f64| *x = change(*x)),
        }
        cell
    }
}
