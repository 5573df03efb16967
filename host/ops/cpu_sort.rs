//! The CPU device's sorts, on arrays of bytes. Each comes with the size of its elements, and none is empty.

use gridstride_kernels::sort::Order;
use gridstride_kernels::whole::{Gather, Sort};

use crate::backend::{Params, Work};
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::Result;

type Array<'a> = (View<'a, u8>, usize);

/// Values of 4 or 8 bytes move with their keys. Any others are fetched at the end, by their indices.
pub(super) fn sort(device: &Device, order: Order, keys: Array<'_>, values: Option<Array<'_>>) -> Result<()> {
    let Some((values, bytes)) = values.filter(|values| !matches!(values.1, 0 | 4 | 8)) else {
        return sort_pairs(device, order, keys, values, false);
    };
    let len = keys.0.len() / keys.1;
    let (indices, mut copy) = (device.allocate::<u64>(len)?, device.allocate::<u8>(values.len())?);
    let indices = View::from(&indices).as_bytes();
    device.copy(values, &mut copy)?;
    sort_pairs(device, order, keys, Some((indices, size_of::<u64>())), true)?;
    let (from, to) = (View::from(&copy), values.address() as *mut u8);
    let job = Gather { len, bytes, indices: indices.address() as _, from: from.address() as _, to };
    // SAFETY: the arrays have one length, and the sort has left each index once.
    unsafe { submit(device, job, Gather::run, &[indices, from, values]) }
}

pub(super) fn argsort(device: &Device, order: Order, (x, bytes): Array<'_>, indices: View<'_, u8>) -> Result<()> {
    let keys = device.allocate::<u8>(x.len())?;
    device.copy(x, ViewMut(View::from(&keys)))?;
    sort_pairs(device, order, (View::from(&keys), bytes), Some((indices, size_of::<u64>())), true)
}

fn sort_pairs(
    device: &Device,
    order: Order,
    keys: Array<'_>,
    values: Option<Array<'_>>,
    is_numbered: bool,
) -> Result<()> {
    let ((keys, key_bytes), (values, value_bytes)) = (keys, values.unwrap_or((keys.0.slice(..0)?, 0)));
    let spares = [device.allocate::<u8>(keys.len())?, device.allocate(values.len())?];
    let arrays = [keys, View::from(&spares[0]), values, View::from(&spares[1])];
    let pair = |first: usize| [first, first + 1].map(|nth| arrays[nth].address() as *mut u8);
    let len = keys.len() / key_bytes;
    let job = Sort { order, len, keys: pair(0), key_bytes, values: pair(2), value_bytes, is_numbered };
    // SAFETY: the job describes these arrays.
    unsafe { submit(device, job, Sort::run, &arrays) }
}

/// # Safety
/// It must be sound to `run` the job, which may use no memory but the `arrays`.
unsafe fn submit<J: Copy>(device: &Device, job: J, run: unsafe fn(J), arrays: &[View<'_, u8>]) -> Result<()> {
    unsafe fn call<J>(params: *const *const u8) {
        // SAFETY: this is the one parameter below.
        unsafe {
            let (job, run) = (*params).cast::<(J, unsafe fn(J))>().read_unaligned();
            run(job);
        }
    }
    let mut params = Params::default();
    params.push((job, run));
    let accesses = Vec::from_iter(arrays.iter().map(|array| array.access(true)));
    // SAFETY: the caller's condition.
    unsafe { device.submit(&Work::Whole { name: "sort", run: call::<J>, params: &params }, &accesses) }
}
