//! The read-only arrays that a stencil's rule can take.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Error, Result, cells, require};

/// A read-only field or table for a [`Stencil`](crate::Stencil), such as a conductivity or a source.
///
/// It says where the cells come from. Each solver copies what it needs to its device once, when it is given the
/// stencil, so under MPI a rank asks only for its own part. A clone is the same field, and costs nothing.
///
/// ```
/// use gridstride::Field;
///
/// let layers = Field::from_fn([100, 200], |[row, _]| if row < 40 { 1.0f32 } else { 3.0 })?;
/// assert_eq!(layers.shape(), Some(&[100, 200][..]));
/// # Ok::<(), gridstride::Error>(())
/// ```
#[derive(Clone)]
pub struct Field<T>(pub(crate) AnyField, PhantomData<T>);

/// Lends the bytes of a range of the first axis to a visitor.
type Lender = dyn Fn(Range<usize>, &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> + Send + Sync;

/// A field without its type.
#[derive(Clone)]
pub(crate) struct AnyField {
    /// `None` where one value stands for every cell, whatever the range.
    pub shape: Option<Vec<usize>>,
    pub cell_bytes: usize,
    lend: Arc<AssertUnwindSafe<Box<Lender>>>,
}

impl AnyField {
    pub fn lend(&self, range: Range<usize>, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        (self.lend.0)(range, &mut visit)
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.lend, &other.lend)
    }
}

/// `vec![0; len]`, with an error where that would abort.
pub(crate) fn host_zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let full = |_| Error::OutOfMemory { bytes: len as u128 * size_of::<T>() as u128, device: "the host".to_owned() };
    values.try_reserve_exact(len).map_err(full)?;
    values.resize(len, T::zeroed());
    Ok(values)
}

/// The cells for each index of the first axis.
fn cells_in_each(shape: &[usize]) -> Result<usize> {
    require!((1..=3).contains(&shape.len()), "a field has 1, 2 or 3 dimensions, and not the shape {shape:?}");
    cells(shape).and(cells(&shape[1..]))
}

impl<T: Pod + Send + Sync> Field<T> {
    fn lending(shape: Option<&[usize]>, lend: Box<Lender>) -> Self {
        let (shape, lend) = (shape.map(<[usize]>::to_vec), Arc::new(AssertUnwindSafe(lend)));
        Self(AnyField { shape, cell_bytes: size_of::<T>(), lend }, PhantomData)
    }

    /// The field of `shape` that has these `values`, in row-major order.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless they fill a shape of 1 to 3 dimensions.
    pub fn new(shape: &[usize], values: Vec<T>) -> Result<Self> {
        let (each, given) = (cells_in_each(shape)?, values.len());
        require!(given == each * shape[0], "the shape {shape:?} has {} cells, and {given} were given", each * shape[0]);
        let lend: Box<Lender> =
            Box::new(move |range, visit| visit(bytemuck::cast_slice(&values[range.start * each..range.end * each])));
        Ok(Self::lending(Some(shape), lend))
    }

    /// A field of any shape with one value everywhere. It takes no memory.
    pub fn uniform(value: T) -> Self {
        Self::lending(None, Box::new(move |_, visit| visit(bytemuck::bytes_of(&value))))
    }

    /// The field of `shape` whose cells `cell` gives by their indices.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless the shape has 1 to 3 dimensions.
    pub fn from_fn<const N: usize>(
        shape: [usize; N],
        cell: impl Fn([usize; N]) -> T + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::from_parts(&shape, move |range| {
            let (mut values, mut at) = (host_zeros(range.len() * cells(&shape[1..])?)?, [0; N]);
            at[0] = range.start;
            for value in &mut values {
                *value = cell(at);
                let moving = (1..N).rfind(|&axis| at[axis] + 1 < shape[axis]).unwrap_or(0);
                at[moving] += 1;
                at[moving + 1..].fill(0);
            }
            Ok(values)
        })
    }

    /// The field of `shape` that `read` fetches as needed, as from a file. It is given a range of the first axis, and
    /// returns those cells in row-major order. Its errors come from the call that gives a solver the stencil.
    ///
    /// # Errors
    /// As for [`Field::from_fn`].
    pub fn from_parts(
        shape: &[usize],
        read: impl Fn(Range<usize>) -> Result<Vec<T>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let each = cells_in_each(shape)?;
        let lend: Box<Lender> = Box::new(move |range, visit| {
            let (values, wanted) = (read(range.clone())?, range.len() * each);
            require!(
                values.len() == wanted,
                "a field's part {range:?} has {wanted} cells, and {} were read",
                values.len()
            );
            visit(bytemuck::cast_slice(&values))
        });
        Ok(Self::lending(Some(shape), lend))
    }

    /// Its shape, or `None` if it is uniform.
    pub fn shape(&self) -> Option<&[usize]> {
        self.0.shape.as_deref()
    }

    /// Shows `visit` a range of the first axis, or a uniform field's one value.
    pub(crate) fn lend(&self, range: Range<usize>, mut visit: impl FnMut(&[T]) -> Result<()>) -> Result<()> {
        self.0.lend(range, |bytes| visit(bytemuck::cast_slice(bytes)))
    }

    pub(crate) fn map(&self, change: impl Fn(T) -> T + Send + Sync + 'static) -> Self {
        let field = self.clone();
        let lend: Box<Lender> = Box::new(move |range, visit| {
            field.lend(range, |values| {
                let mut changed: Vec<T> = host_zeros(values.len())?;
                changed.iter_mut().zip(values).for_each(|(changed, &value)| *changed = change(value));
                visit(bytemuck::cast_slice(&changed))
            })
        });
        Self::lending(self.shape(), lend)
    }
}

impl<T> fmt::Debug for Field<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field").field("shape", &self.0.shape).finish_non_exhaustive()
    }
}
