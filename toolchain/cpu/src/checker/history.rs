//! Who last touched each part of memory, in eight bytes for each access that is remembered.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::AccessKind;
use super::budget::Budget;
use super::order::Moment;
use crate::Site;
use crate::fault::Finding;

const CHUNK_BYTES: usize = 1 << 18;
/// A hash table's cost for an entry, just after it has grown.
const SPARSE_BYTES: usize = 40;

const THREAD_BITS: u32 = 10;
const SOURCE_BITS: u32 = 14;

/// A time, a thread and the number of a [`Sources`] entry. Zero stands for none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Record(u64);

impl Record {
    pub fn new(moment: Moment, source: usize) -> Self {
        Self((moment.time << THREAD_BITS | moment.thread as u64) << SOURCE_BITS | source as u64)
    }

    pub fn moment(self) -> Option<Moment> {
        let moment = self.0 >> SOURCE_BITS;
        (moment != 0).then_some(Moment { time: moment >> THREAD_BITS, thread: moment as usize % (1 << THREAD_BITS) })
    }

    pub fn source(self) -> usize {
        self.0 as usize % (1 << SOURCE_BITS)
    }
}

/// Numbers the places in the source that make accesses.
#[derive(Default)]
pub(super) struct Sources {
    numbers: FxHashMap<(usize, AccessKind), usize>,
    pub all: Vec<(Site, AccessKind)>,
}

impl Sources {
    #[inline]
    pub fn number(&mut self, site: Site, kind: AccessKind) -> usize {
        *self.numbers.entry((std::ptr::from_ref(site).addr(), kind)).or_insert_with(|| {
            // With no numbers to spare, a race is still found, though one of its lines may be wrong.
            let is_crowded = self.all.len() > (1 << SOURCE_BITS) - 16;
            self.all.iter().position(|known| is_crowded && known.1 == kind).unwrap_or_else(|| {
                self.all.push((site, kind));
                self.all.len() - 1
            })
        })
    }
}

/// The last write, and then two reads and two atomic writes that nothing has ordered since.
pub(super) type History = [Record; 5];
pub(super) const WRITE: usize = 0;
pub(super) const READS: usize = 1;
pub(super) const ATOMICS: usize = 3;

/// One of the five records, for each cell of a chunk. Most cells use only one or two.
enum Layer {
    Sparse(FxHashMap<u32, Record>),
    Dense(Box<[Record]>),
}

impl Layer {
    fn empty() -> Self {
        Self::Sparse(FxHashMap::default())
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Sparse(records) => records.len() * SPARSE_BYTES,
            Self::Dense(records) => size_of_val(&**records),
        }
    }

    #[inline]
    fn get(&self, cell: usize) -> Record {
        match self {
            Self::Sparse(records) if records.is_empty() => Record::default(),
            Self::Sparse(records) => records.get(&(cell as u32)).copied().unwrap_or_default(),
            Self::Dense(records) => records[cell],
        }
    }

    #[inline]
    fn set(&mut self, cell: usize, record: Record, cells: usize, budget: &mut Budget) -> Result<(), Finding> {
        match self {
            Self::Dense(records) => records[cell] = record,
            Self::Sparse(records) if record == Record::default() => {
                records.remove(&(cell as u32)).inspect(|_| budget.refund(SPARSE_BYTES));
            }
            Self::Sparse(records) if records.len() * SPARSE_BYTES < cells * size_of::<Record>() => {
                if records.insert(cell as u32, record).is_none() {
                    budget.spend(SPARSE_BYTES)?;
                }
            }
            Self::Sparse(records) => {
                budget.spend(cells * size_of::<Record>())?;
                budget.refund(records.len() * SPARSE_BYTES);
                let mut dense: Box<[Record]> = vec![Record::default(); cells].into();
                records.iter().for_each(|(&cell, &record)| dense[cell as usize] = record);
                dense[cell] = record;
                *self = Self::Dense(dense);
            }
        }
        Ok(())
    }

    fn into_records(self) -> Vec<(usize, Record)> {
        match self {
            Self::Sparse(records) => records.into_iter().map(|(cell, record)| (cell as usize, record)).collect(),
            Self::Dense(records) => records.into_iter().enumerate().collect(),
        }
    }
}

/// Its cells are as wide as the narrowest access to it, so that no access covers part of one.
struct Chunk {
    cell_shift: u32,
    layers: [Layer; 5],
}

impl Chunk {
    #[cold]
    fn narrow(&mut self, cell_shift: u32, budget: &mut Budget) -> Result<(), Finding> {
        let parts = 1 << (self.cell_shift - cell_shift);
        self.cell_shift = cell_shift;
        for layer in &mut self.layers {
            budget.refund(layer.bytes());
            for (cell, record) in std::mem::replace(layer, Layer::empty()).into_records() {
                (cell * parts..(cell + 1) * parts)
                    .try_for_each(|part| layer.set(part, record, CHUNK_BYTES >> cell_shift, budget))?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Histories(FxHashMap<usize, Chunk>);

impl Histories {
    pub fn clear(&mut self, budget: &mut Budget) {
        for (_, chunk) in self.0.drain() {
            budget.refund(size_of::<Chunk>() + chunk.layers.iter().map(Layer::bytes).sum::<usize>());
        }
    }

    /// Calls `change` on the history of each cell in `addresses`.
    #[inline]
    pub fn update(
        &mut self,
        addresses: Range<usize>,
        budget: &mut Budget,
        mut change: impl FnMut(&mut History) -> Result<(), Finding>,
    ) -> Result<(), Finding> {
        let cell_shift = (addresses.start | addresses.end | 8).trailing_zeros();
        let mut address = addresses.start;
        while address < addresses.end {
            if !self.0.contains_key(&(address / CHUNK_BYTES)) {
                budget.grow(self.0.try_reserve(1), size_of::<Chunk>())?;
            }
            let fresh = || Chunk { cell_shift, layers: std::array::from_fn(|_| Layer::empty()) };
            let chunk = self.0.entry(address / CHUNK_BYTES).or_insert_with(fresh);
            if cell_shift < chunk.cell_shift {
                chunk.narrow(cell_shift, budget)?;
            }
            let (cell, cells) = ((address % CHUNK_BYTES) >> chunk.cell_shift, CHUNK_BYTES >> chunk.cell_shift);
            let before: History = std::array::from_fn(|slot| chunk.layers[slot].get(cell));
            let mut after = before;
            change(&mut after)?;
            for slot in (0..after.len()).filter(|&slot| after[slot] != before[slot]) {
                chunk.layers[slot].set(cell, after[slot], cells, budget)?;
            }
            address += 1 << chunk.cell_shift;
        }
        Ok(())
    }
}
