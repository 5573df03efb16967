//! NumPy's `.npy` files, read and written a block at a time.

mod blocks;
mod dtype;
mod header;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::blocks::{Region, blocks, flat_index};
pub use self::dtype::{Element, Kind};
pub use self::header::{Header, header_bytes};

pub struct NpyFile {
    path: PathBuf,
    file: File,
    pub header: Header,
}

impl NpyFile {
    /// Reads the header, and checks that the file holds all that it promises.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            ensure!(!path.is_dir(), "it is a folder, and not a .npy file");
            let mut file = File::open(path)?;
            let header = Header::read(&mut file)?;
            if !file.metadata()?.is_file() {
                // A pipe cannot seek or tell its length.
                let mut copy = tempfile::tempfile()?;
                copy.seek(SeekFrom::Start(header.data_start))?;
                io::copy(&mut file.take(header.data_bytes()), &mut copy)?;
                file = copy;
            }
            let (held, needed) = (file.metadata()?.len().saturating_sub(header.data_start), header.data_bytes());
            ensure!(
                held >= needed,
                "it is truncated: its header promises {needed} bytes of data for the shape {:?}, and it holds {held}",
                header.shape
            );
            Ok(Self { path: path.to_owned(), file, header })
        };
        open().with_context(|| cannot_read(path))
    }

    fn read_run<T: Element>(&mut self, first: usize, count: usize) -> Result<Vec<T>> {
        let dtype = self.header.dtype;
        let mut bytes = vec![0; count * dtype.bytes];
        let start = SeekFrom::Start(self.header.data_start + first as u64 * dtype.bytes as u64);
        self.file
            .seek(start)
            .and_then(|_| self.file.read_exact(&mut bytes))
            .with_context(|| cannot_read(&self.path))?;
        Ok(dtype.decode(&bytes))
    }

    /// Gives `take` the part `slab` of the first axis, as regions with their values in C order.
    /// The array must have at least one axis.
    pub fn read_blocks<T: Element>(
        &mut self,
        slab: Range<usize>,
        mut take: impl FnMut(&Region, &[T]) -> Result<()>,
    ) -> Result<()> {
        let shape = self.header.shape.clone();
        let len = |region: &Region| region.iter().map(Range::len).product();
        if !self.header.fortran_order {
            return blocks(&shape, slab)
                .try_for_each(|region| take(&region, &self.read_run(flat_index(&region, &shape), len(&region))?));
        }
        // Such a file holds the transposed array in C order, so every block may hold some of the slab.
        let stored: Vec<usize> = shape.iter().rev().copied().collect();
        for block in blocks(&stored, 0..stored[0]) {
            let mut region: Region = block.iter().rev().cloned().collect();
            let (skipped, sizes) =
                (slab.start.saturating_sub(region[0].start), region.iter().map(Range::len).collect::<Vec<_>>());
            region[0] = region[0].start.max(slab.start)..region[0].end.min(slab.end);
            if !region[0].is_empty() {
                let values: Vec<T> = self.read_run(flat_index(&block, &stored), len(&block))?;
                let strides: Vec<usize> = (0..sizes.len()).map(|axis| sizes[..axis].iter().product()).collect();
                take(
                    &region,
                    &blocks::offsets(&region, &strides).map(|offset| values[skipped + offset]).collect::<Vec<_>>(),
                )?;
            }
        }
        Ok(())
    }

    /// Gives `take` the whole array in C order, as runs with the index of their first element.
    pub fn read_flat<T: Element>(&mut self, mut take: impl FnMut(usize, &[T]) -> Result<()>) -> Result<()> {
        let (shape, len) = (self.header.shape.clone(), self.header.len);
        if !self.header.fortran_order || shape.len() < 2 {
            return blocks(&[len], 0..len)
                .try_for_each(|run| take(run[0].start, &self.read_run(run[0].start, run[0].len())?));
        }
        take(0, &self.read_slab(0..shape[0])?)
    }

    /// The part `slab` of the first axis, in C order.
    pub fn read_slab<T: Element>(&mut self, slab: Range<usize>) -> Result<Vec<T>> {
        let shape = self.header.shape.clone();
        let strides: Vec<usize> = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect();
        let (start, len, mut all) = (slab.start * strides[0], slab.len() * strides[0], Vec::new());
        let order = if self.header.fortran_order { " in Fortran order" } else { "" };
        all.try_reserve_exact(len)
            .ok()
            .with_context(|| format!("out of memory: {len} elements{order} do not fit on the host"))?;
        all.resize(len, T::zeroed());
        self.read_blocks(slab, |region, values| {
            let first = flat_index(region, &shape) - start;
            blocks::offsets(region, &strides).zip(values).for_each(|(offset, &value)| all[first + offset] = value);
            Ok(())
        })?;
        Ok(all)
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
