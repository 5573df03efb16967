//! The matrix product.

use gridstride_kernels::catalogue::Multiplier;
use gridstride_kernels::matmul::{Shape, Strides};
use gridstride_std::__private::tuning::MATMUL;

use super::kernels::PTX;
use crate::backend::Launch;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Float, Result, require};

/// How a matrix lies in an array, with what BLAS calls its leading dimension.
///
/// The transpose of a matrix that is `RowMajor(n)` is the same array, `ColumnMajor(n)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixLayout {
    /// Row `i` starts at this many times `i`.
    RowMajor(usize),
    /// Column `j` starts at this many times `j`.
    ColumnMajor(usize),
}

impl MatrixLayout {
    /// From one row to the next, and from one column to the next.
    fn strides(self, name: &str, [rows, cols]: [usize; 2], len: usize) -> Result<[usize; 2]> {
        let (pitch, [count, run], runs, strides) = match self {
            Self::RowMajor(pitch) => (pitch, [rows, cols], "rows", [pitch, 1]),
            Self::ColumnMajor(pitch) => (pitch, [cols, rows], "columns", [1, pitch]),
        };
        require!(pitch >= run, "`{name}` is {rows} × {cols}, so its {runs} cannot start {pitch} elements apart");
        let needed = if rows == 0 || cols == 0 { 0 } else { (count as u128 - 1) * pitch as u128 + run as u128 };
        require!(len as u128 >= needed, "`{name}` has {len} elements, and {rows} × {cols} as {self:?} needs {needed}");
        // A distance that is never gone may be any size.
        Ok(strides.map(|stride| stride.min(len.max(1))))
    }
}

impl Device {
    /// `c = alpha * a * b + beta * c`, for row-major `a` of `m` × `k`, `b` of `k` × `n` and `c` of
    /// `m` × `n`. If `beta` is zero, `c` is not read.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (a, b) = (device.upload(&[1.0, 2.0])?, device.upload(&[3.0, 4.0, 5.0, 6.0])?);
    /// let mut c = device.zeros::<f64>(2)?;
    /// device.matmul([1, 2, 2], 1.0, &a, &b, 0.0, &mut c)?;
    /// assert_eq!(device.download(&c)?, [13.0, 16.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if an array's length is not its matrix's.
    pub fn matmul<'a, T: Float>(
        &self,
        [m, n, k]: [usize; 3],
        alpha: T,
        a: impl Into<View<'a, T>>,
        b: impl Into<View<'a, T>>,
        beta: T,
        c: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (a, b, c) = (a.into(), b.into(), c.into());
        for (name, len, rows, cols) in [("a", a.len(), m, k), ("b", b.len(), k, n), ("c", c.len(), m, n)] {
            require!(rows.checked_mul(cols) == Some(len), "`{name}` has {len} elements, and should be {rows} × {cols}");
        }
        let (of_k, of_n) = (MatrixLayout::RowMajor(k), MatrixLayout::RowMajor(n));
        self.matmul_with([m, n, k], alpha, (a, of_k), (b, of_n), beta, (c, of_n))
    }

    /// [`Device::matmul`], with the same bits, for matrices that are transposed or are parts of larger ones. An array
    /// starts at its matrix's first element, and may go on past the last. Only `c`'s matrix is written.
    ///
    /// ```
    /// use gridstride::MatrixLayout::{ColumnMajor, RowMajor};
    ///
    /// # let device = gridstride::Device::auto()?;
    /// // XᵀX, where X is the last two columns of a table of 2 × 3.
    /// let (table, mut c) = (device.upload(&[9.0, 1.0, 2.0, 9.0, 3.0, 4.0])?, device.zeros::<f64>(4)?);
    /// let x = table.slice(1..)?;
    /// device.matmul_with([2, 2, 2], 1.0, (x, ColumnMajor(3)), (x, RowMajor(3)), 0.0, (&mut c, RowMajor(2)))?;
    /// assert_eq!(device.download(&c)?, [10.0, 14.0, 14.0, 20.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if an array is too short, or its rows or columns overlap.
    pub fn matmul_with<'a, T: Float>(
        &self,
        [m, n, k]: [usize; 3],
        alpha: T,
        (a, a_layout): (impl Into<View<'a, T>>, MatrixLayout),
        (b, b_layout): (impl Into<View<'a, T>>, MatrixLayout),
        beta: T,
        (c, c_layout): (impl Into<ViewMut<'a, T>>, MatrixLayout),
    ) -> Result<()> {
        let (mut operands, c) = ([a.into(), b.into()], c.into());
        let [a_rows, a_cols] = a_layout.strides("a", [m, k], operands[0].len())?;
        let [b_rows, b_cols] = b_layout.strides("b", [k, n], operands[1].len())?;
        let [c_rows, c_cols] = c_layout.strides("c", [m, n], c.len())?;
        if m == 0 || n == 0 {
            return Ok(());
        }
        let strides = [Strides { line: a_rows, k: a_cols }, Strides { line: b_cols, k: b_rows }];
        let mut shape = Shape { lines: [m, n], k, strides, c_pitch: c_rows };
        // Cᵀ is row-major, and is BᵀAᵀ.
        if let MatrixLayout::ColumnMajor(_) = c_layout {
            shape = Shape { lines: [n, m], k, strides: [strides[1], strides[0]], c_pitch: c_cols };
            operands.reverse();
        }
        let Multiplier { kernel, sizes, stages, .. } = self.multiplier(&shape, operands);
        let launch = Launch::of_blocks(sizes.tiles(&shape).iter().product(), sizes.threads as u32);
        let launch = self.launch.unwrap_or(launch.with_shared_bytes(stages * sizes.stage_len() * size_of::<T>()));
        // SAFETY: the sizes were checked, the kernel takes them, and the borrows keep `c` apart.
        unsafe { self.load(PTX, kernel())?.launch(launch, (shape, alpha, operands[0], operands[1], beta, c)) }
    }

    /// Newer GPUs could, but the order of a tensor core's sums is not documented, and has been checked only on Hopper.
    /// The CPU device does where it imitates threads, so that tests reach them.
    pub(super) fn runs_hopper_kernels(&self) -> bool {
        self.info().compute_capability.map_or(!self.runs_whole(), |(major, _)| major == 9)
    }

    /// The kernel that should finish first, of those that can take this product.
    fn multiplier<T: Float>(&self, shape: &Shape, operands: [View<'_, T>; 2]) -> &'static Multiplier<T> {
        let multiprocessors =
            if self.is_gpu() { self.info().multiprocessors } else { MATMUL.multiprocessors_on_the_cpu };
        // A staged kernel needs a launch of its own.
        let staged =
            if self.runs_hopper_kernels() && self.launch.is_none() { T::KERNELS.matmul_for_hopper } else { &[] };
        let is_usable =
            |multiplier: &&Multiplier<T>| multiplier.takes(shape, operands.map(|operand| operand.address()));
        let time = |multiplier: &&Multiplier<T>| {
            let waves = multiplier.sizes.tiles(shape).iter().product::<usize>().div_ceil(multiprocessors);
            waves.saturating_mul(multiplier.sizes.tile.iter().product::<usize>() * 1000 / multiplier.speed)
        };
        T::KERNELS
            .matmul
            .iter()
            .chain(staged)
            .filter(is_usable)
            .min_by_key(time)
            .expect("the smallest takes any product")
    }
}
