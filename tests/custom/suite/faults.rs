//! A GPU's stacks, heap and traps.

#[path = "../../gpu/harness.rs"]
mod harness;

use custom_kernels::spaces::copy_four;
use custom_kernels::stacks::{allocate, describe, nested, recurse};
use gridstride::{Device, Launch, Ptx, Result};

#[cfg(has_ptx)]
static PTX: Ptx = gridstride::include_ptx!("custom_kernels");
#[cfg(not(has_ptx))]
static PTX: Ptx = Ptx::CPU_ONLY;

fn main() {
    harness::run(harness::named![
        an_overflow_names_the_stack,
        a_larger_stack_holds_deeper_recursion,
        a_full_heap_is_named,
        a_larger_heap_holds_more,
        the_heap_serves_a_full_gpu,
        an_index_far_outside_a_slice_is_a_panic,
    ]);
}

fn recurse_to(device: &Device, depth: u64) -> Result<Vec<u64>> {
    let mut x = device.upload(&[depth])?;
    device.load(PTX, recurse())?.run((&mut x,))?;
    device.download(&x)
}

fn allocate_bytes(device: &Device, bytes: u64) -> Result<Vec<u64>> {
    let mut x = device.upload(&[bytes])?;
    device.load(PTX, allocate())?.run((&mut x,))?;
    device.download(&x)
}

fn an_overflow_names_the_stack(device: &Device) -> Result<()> {
    device.set_stack_bytes(2048)?;
    let message = recurse_to(device, 1000).unwrap_err().to_string();
    assert!(message.contains("`recurse`") && message.contains("set_stack_bytes"), "{message}");
    Ok(())
}

fn a_larger_stack_holds_deeper_recursion(device: &Device) -> Result<()> {
    device.set_stack_bytes(160 << 10)?;
    assert_eq!(recurse_to(device, 4500)?, [nested(4500)]);
    Ok(())
}

fn a_full_heap_is_named(device: &Device) -> Result<()> {
    let message = allocate_bytes(device, 1 << 29).unwrap_err().to_string();
    assert!(message.contains("`allocate`") && message.contains("set_heap_bytes"), "{message}");
    Ok(())
}

fn a_larger_heap_holds_more(device: &Device) -> Result<()> {
    device.set_heap_bytes(1 << 30)?;
    assert_eq!(allocate_bytes(device, 1 << 29)?, [(1 << 29) + 3]);
    Ok(())
}

fn the_heap_serves_a_full_gpu(device: &Device) -> Result<()> {
    let (x, mut sums) = (device.zeros(1 << 20)?, device.zeros(1 << 20)?);
    device.load(PTX, describe())?.run((&x, &mut sums))?;
    let sum = format!("{:.40} {:>12?} 0e0", 0.0, Some(0)).bytes().map(u32::from).sum();
    assert_eq!((device.min(&sums)?, device.max(&sums)?), (Some(sum), Some(sum)));
    Ok(())
}

/// If its load happened, the error would be an illegal address.
fn an_index_far_outside_a_slice_is_a_panic(device: &Device) -> Result<()> {
    let (x, mut y, copy) = (device.upload(&[1, 2, 3])?, device.zeros(4)?, device.load(PTX, copy_four())?);
    let mut copy_from = |places: [usize; 4]| {
        // SAFETY: there is room for four.
        unsafe { copy.launch(Launch::new(1, 1), (&x, places, &mut y)) }.and_then(|()| device.download(&y))
    };
    assert_eq!(copy_from([2, 0, 1, 2])?, [3, 1, 2, 3]);
    let message = copy_from([0, 1 << 40, 1, 2]).unwrap_err().to_string();
    assert!(
        message.contains("`copy_four`") && message.contains("panic") && !message.contains("illegal memory"),
        "{message}"
    );
    Ok(())
}
