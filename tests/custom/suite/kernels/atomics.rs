use custom_kernels::atomics::*;
use gridstride::{Device, Launch, Result};

use crate::{PTX, PTX_TEXT, body_of, device, on_both};

#[test]
fn locks_of_cores_atomics_lose_no_increment() -> Result<()> {
    on_both(|device| {
        for way in 0..5 {
            let mut words = device.zeros(2)?;
            // SAFETY: there are two words.
            unsafe { device.load(PTX, count_under_lock())?.launch(Launch::new(64, 1), (&mut words, 100, way))? };
            assert_eq!(device.download(&words)?, [0, 6400], "way {way}");
        }
        Ok(())
    })
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "needs the feature `ptx`")]
fn orderings_reach_the_ptx_and_relaxed_stays_relaxed() {
    let has = |kernel: &str, text: &str| body_of(PTX_TEXT, kernel).any(|line| line.contains(text));
    for atom in ["atom.acq_rel.global.or.b32", "atom.release.global.add.u32", "fence.sc", "atom.global.max.u32"] {
        assert!(has("count_under_lock", atom), "{atom}");
    }
    assert!(has("count_relaxed", "atom.global.add.u32") && !has("count_relaxed", "fence"));
}

#[test]
fn atomics_work_in_variables_and_on_the_heap() -> Result<()> {
    on_both(|device| {
        let (x, mut found) = (device.upload(&[3, 20])?, device.zeros(2)?);
        device.load(PTX, atomics_of_its_own())?.run((&x, &mut found))?;
        assert_eq!(device.download(&found)?, [[1, -5i32 as u32, 254, 5, 6, 3], [1, -5i32 as u32, 254, 22, 6, 3]]);
        Ok(())
    })
}

#[test]
fn atomics_work_on_statics() -> Result<()> {
    on_both(|device| {
        let mut tickets = device.zeros(100)?;
        // SAFETY: there is an element for each thread.
        unsafe { device.load(PTX, take_tickets())?.launch(Launch::new(2, 50), (&mut tickets,))? };
        for counter in 0..2 {
            let mut taken: Vec<u32> = device.download(&tickets)?.iter().map(|pair| pair[counter] % 100).collect();
            taken.sort_unstable();
            assert_eq!(taken, (0..100).collect::<Vec<_>>());
        }
        Ok(())
    })
}

#[test]
fn a_thread_can_wait_for_a_later_one_of_its_block() -> Result<()> {
    // A volatile read races with the store, and only Linux can interrupt a loop that is not seen.
    for (device, ways) in [(Device::cpu_checked(), 0..4), (device()?, 0..5)] {
        for way in ways.filter(|&way| way != 3 || cfg!(target_os = "linux")) {
            let mut words = device.zeros(2)?;
            // SAFETY: there are two words.
            unsafe { device.load(PTX, wait_for_the_last())?.launch(Launch::new(1, 33), (&mut words, way))? };
            assert_eq!(device.download(&words)?[1], 5, "way {way}");
        }
    }
    Ok(())
}
