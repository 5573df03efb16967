//! Which array a pointer belongs to, even once it has strayed outside.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::budget::Budget;
use crate::fault::Finding;
use crate::shared::SharedMemory;

/// What kind of array a [`Region`] is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An argument.
    Argument {
        /// Its place among the kernel's, from 1.
        position: usize,
        /// It was passed as `*mut`.
        is_writable: bool,
    },
    /// An array in shared memory.
    Shared,
    /// A slice that a pointer was taken from, wherever it lies.
    Slice,
}

/// An array that a kernel may use.
#[derive(Clone)]
pub struct Region {
    /// Its addresses.
    pub addresses: Range<usize>,
    /// The size of an element.
    pub element_bytes: usize,
    /// What it is.
    pub role: Role,
}

impl Region {
    pub(super) fn holds(&self, addresses: &Range<usize>) -> bool {
        self.addresses.start <= addresses.start && addresses.end <= self.addresses.end
    }

    pub(super) fn describe(&self, address: usize) -> String {
        let size = self.element_bytes.max(1);
        let index = (address.wrapping_sub(self.addresses.start) as isize).div_euclid(size as isize);
        let len = self.addresses.len() / size;
        match self.role {
            Role::Argument { position, .. } => format!("element {index} of argument {position} (length {len})"),
            Role::Shared => format!("byte {index} of a shared array of {len} bytes"),
            Role::Slice => format!("element {index} of a slice of {len}"),
        }
    }
}

pub(super) struct Arrays {
    arguments: Vec<Region>,
    /// The running thread's.
    pub stack: Range<usize>,
    /// The pointer that the running thread made last, and the array that it must stay in.
    latest: Option<(usize, Region)>,
    /// This block's pointers that are in no array: where each strayed from, or `None` if it is to the heap.
    outsiders: FxHashMap<usize, Option<Region>>,
}

/// Roughly, with a hash table's slack.
const OUTSIDER_BYTES: usize = 128;

impl Arrays {
    pub fn new(arguments: &[Region]) -> Self {
        Self { arguments: arguments.to_vec(), stack: 0..0, latest: None, outsiders: FxHashMap::default() }
    }

    pub fn start_block(&mut self, budget: &mut Budget) {
        budget.refund(self.outsiders.len() * OUTSIDER_BYTES);
        self.outsiders.clear();
    }

    pub fn switch_to(&mut self, stack: Range<usize>) {
        (self.stack, self.latest) = (stack, None);
    }

    /// The argument or shared array that `pointer` is in, or just past. Views of one buffer may
    /// overlap, so one that also holds `wanted` is preferred.
    #[inline]
    pub fn around(&self, shared: &SharedMemory, pointer: usize, wanted: &Range<usize>) -> Option<Region> {
        let shared =
            shared.0.iter().map(|array| Region { addresses: array.addresses(), element_bytes: 1, role: Role::Shared });
        (self.arguments.iter().cloned().chain(shared))
            .filter(|array| (array.addresses.start..=array.addresses.end).contains(&pointer))
            .max_by_key(|array| (array.holds(wanted), array.addresses.contains(&pointer)))
    }

    /// The array that `pointer` was made from, if it has left it or that was a slice.
    #[inline]
    pub fn take_source(&mut self, pointer: usize) -> Option<Region> {
        match self.latest.take() {
            Some((latest, array)) if latest == pointer => Some(array),
            _ if self.outsiders.is_empty() => None,
            _ => self.outsiders.get(&pointer).cloned().flatten(),
        }
    }

    pub fn is_on_heap(&self, pointer: usize) -> bool {
        matches!(self.outsiders.get(&pointer), Some(None))
    }

    /// `result` is `base` with an offset.
    #[inline]
    pub fn derive(
        &mut self,
        shared: &SharedMemory,
        base: usize,
        result: usize,
        budget: &mut Budget,
    ) -> Result<(), Finding> {
        let first_byte = result..result.saturating_add(1);
        let source = self.take_source(base).or_else(|| self.around(shared, base, &first_byte));
        let has_strayed = source.as_ref().is_some_and(|array| !array.holds(&first_byte));
        self.latest =
            source.clone().filter(|array| has_strayed || array.role == Role::Slice).map(|array| (result, array));
        if has_strayed {
            // One slice's neighbour on the heap may be another's own memory.
            return match source.filter(|array| array.role != Role::Slice) {
                Some(array) => self.add_outsider(shared, result, Some(array), budget),
                None => Ok(()),
            };
        }
        if self.is_on_heap(base) { self.add_outsider(shared, result, None, budget) } else { Ok(()) }
    }

    /// A pointer was taken from a reference, which is `slice` if that is all that it may reach.
    pub fn lend(
        &mut self,
        shared: &SharedMemory,
        pointer: usize,
        slice: Option<Region>,
        budget: &mut Budget,
    ) -> Result<(), Finding> {
        let is_whole = |slice: &Region| self.arguments.iter().any(|argument| argument.addresses == slice.addresses);
        self.latest = slice.filter(|slice| !is_whole(slice)).map(|slice| (pointer, slice));
        self.add_outsider(shared, pointer, None, budget)
    }

    fn add_outsider(
        &mut self,
        shared: &SharedMemory,
        pointer: usize,
        source: Option<Region>,
        budget: &mut Budget,
    ) -> Result<(), Finding> {
        let first_byte = pointer..pointer.saturating_add(1);
        let is_inside = self.around(shared, pointer, &first_byte).is_some_and(|array| array.holds(&first_byte));
        if !is_inside && !self.stack.contains(&pointer) {
            budget.grow(self.outsiders.try_reserve(1), 0)?;
            if self.outsiders.insert(pointer, source).is_none() {
                budget.spend(OUTSIDER_BYTES)?;
            }
        }
        Ok(())
    }
}

/// Whether `address` is part of the program itself, as a static is.
pub(super) fn is_static(address: usize) -> bool {
    #[cfg(unix)]
    // SAFETY: it only fills in the description, for which zeros are valid.
    return unsafe { libc::dladdr(address as *const _, &mut std::mem::zeroed()) } != 0;
    // Without a way to ask, anything near a static of our own counts.
    #[cfg(not(unix))]
    return address.abs_diff(crate::thread::OUTSIDE_KERNEL.as_ptr().addr()) < 64 << 20;
}
