use std::marker::PhantomData;

use custom_kernels::layouts::*;
use gridstride::{Launch, Result};

use crate::{PTX, assert_refused, on_both};

#[test]
fn each_declaration_has_its_own_shared_array() -> Result<()> {
    on_both(|device| {
        let mut found = device.zeros(1)?;
        // SAFETY: one thread writes one element.
        unsafe { device.load(PTX, pairs_of_arrays())?.launch(Launch::new(1, 1), (&mut found,))? };
        assert_eq!(device.download(&found)?, [[12, 12, 12, 12, 12, 22]]);
        Ok(())
    })
}

#[test]
fn parameters_statics_and_boxes_can_have_any_alignment() -> Result<()> {
    on_both(|device| {
        let (mut x, aligned) = (device.upload(&[0, 7])?, Aligned([10, 0, 0, 0, 0, 0, 0, 80]));
        device.load(PTX, awkward_layouts())?.run((3, aligned, 1000 << 100, VeryAligned(20_000), &mut x))?;
        assert_eq!(device.download(&x)?, [21_514, 21_785]);
        Ok(())
    })
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "needs the feature `ptx`")]
fn a_value_cannot_hold_a_host_address() -> Result<()> {
    on_both(|device| {
        assert_refused(device.load(PTX, through_a_reference()), &["parameter 1", "reference"]);
        assert_refused(device.load(PTX, through_a_function()), &["parameter 2", "function pointer"]);
        let mut x = device.zeros(1)?;
        device.load(PTX, with_a_marker())?.run((Marked(9, PhantomData), &mut x))?;
        assert_eq!(device.download(&x)?, [9]);
        Ok(())
    })
}

#[test]
#[cfg(has_ptx)]
fn ptx_serves_only_the_build_that_it_was_made_for() -> Result<()> {
    on_both(|device| {
        let mut x = device.upload(&[5])?;
        device.load(gridstride::include_ptx!("twin"), twin::double())?.run((&mut x,))?;
        assert_eq!(device.download(&x)?, [15], "the host's feature reaches the GPU");
        assert_refused(device.load(PTX, twin::double()), &["`double`", "not from the package"]);
        assert_refused(device.load(gridstride::include_ptx!("twin"), double()), &["not from the package"]);
        assert_refused(device.load(gridstride::include_ptx!("wide_twin"), twin::double()), &["feature `wide`"]);
        Ok(())
    })
}

#[test]
fn a_block_that_the_cpu_takes_is_not_refused_for_its_registers() -> Result<()> {
    on_both(|device| {
        for threads in [32, 700, 1024] {
            let mut x = device.upload(&(0..128 * threads).collect::<Vec<u32>>())?;
            // SAFETY: each thread has 128 elements.
            unsafe { device.load(PTX, hungry())?.launch(Launch::new(1, threads), (&mut x,))? };
            assert_eq!(device.download(&x)?, (0..128 * threads).map(|i| i ^ 127).collect::<Vec<_>>());
        }
        Ok(())
    })
}

#[test]
fn declared_shared_memory_counts_against_the_limit() -> Result<()> {
    on_both(|device| {
        let (mut x, kernel) = (device.zeros(1)?, device.load(PTX, declares_a_kilobyte())?);
        let launch = |spare: usize| Launch::new(1, 1).with_shared_bytes(device.info().max_shared_bytes - spare);
        // SAFETY: the element is an index into the array.
        unsafe {
            assert_refused(kernel.launch(launch(1023), (&mut x,)), &["shared memory", "limit"]);
            kernel.launch(launch(1024), (&mut x,))?;
        }
        assert_eq!(device.download(&x)?, [1]);
        Ok(())
    })
}
