//! A barrier, a shuffle or a vote stays one instruction. No kernel is launched until that is known.

use gridstride::{Launch, Result};
use meetings::*;

use crate::{body_of, on_both};

crate::ptx_of!("meetings", with its text);

const MEETINGS: [&str; 5] = ["barrier.sync", "barrier.red", "bar.warp.sync", "shfl.sync", "vote.sync"];

/// How often `name` holds one of `instructions`, with each call expanded. A call through a pointer counts as one.
fn count(name: &str, instructions: &[&str]) -> usize {
    let in_line = |line: &str| match line.split([' ', ',']).find(|word| word.starts_with(['_', '%'])) {
        Some(callee) if line.starts_with("call") && callee.starts_with('_') => count(callee, instructions),
        _ => usize::from(line.starts_with("call") || instructions.iter().any(|name| line.starts_with(name))),
    };
    body_of(PTX_TEXT, name).map(in_line).sum()
}

fn miscounted() -> Vec<(&'static str, usize)> {
    family()
        .iter()
        .map(|kernel| (kernel.name(), count(kernel.name(), &MEETINGS)))
        .filter(|found| found.1 != 1)
        .collect()
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "needs the feature `ptx`")]
fn no_meeting_is_copied() {
    assert_eq!((family().len(), miscounted()), (90, vec![]));
}

#[test]
fn every_thread_meets_the_others() -> Result<()> {
    assert!(!cfg!(has_ptx) || miscounted().is_empty());
    let xs: Vec<u32> = (0..100).map(|i| i * i % 17).collect();
    let at = |i: usize| xs.get(i).copied().unwrap_or(0);
    let odd_among = |i: usize, group: usize| (i / group * group..).take(group).map(|i| at(i) % 2).sum::<u32>();
    on_both(|device| {
        let x = device.upload(&xs)?;
        for kernel in family() {
            let (name, mut y) = (kernel.name(), device.zeros(xs.len())?);
            // SAFETY: `y` is as long as `x`, and the block is the family's.
            unsafe { device.load(PTX, kernel)?.launch(Launch::new(2, THREADS as u32), (&x, &mut y, 1))? };
            let expected = (0..xs.len()).map(|i| match name.split('_').next() {
                Some("barrier") => at(i ^ 33),
                Some("count") => at(i) + odd_among(i, THREADS),
                Some("lanes") => at(i) + 1,
                Some("shuffle") => at(i ^ 1),
                _ => at(i) + odd_among(i, 32),
            });
            assert_eq!(device.download(&y)?, expected.collect::<Vec<_>>(), "{name}");
        }
        Ok(())
    })
}

#[test]
fn a_function_with_three_barriers_gives_each_element_its_blocks_total() -> Result<()> {
    assert!(!cfg!(has_ptx) || count("block_totals", &MEETINGS[..2]) == 3);
    on_both(|device| {
        let (x, mut y) = (device.upload(&[1; 1000])?, device.zeros(1000)?);
        // SAFETY: `y` is as long as `x`.
        unsafe { device.load(PTX, block_totals())?.launch(Launch::new(4, 256), (&x, &mut y))? };
        assert_eq!(device.download(&y)?, [vec![256; 768], vec![232; 232]].concat());
        Ok(())
    })
}

#[test]
fn a_helpers_barrier_can_be_reached_from_both_arms_of_a_branch() -> Result<()> {
    assert_eq!(count("from_both_arms", &["bar.sync", "barrier.sync.aligned"]), 0);
    on_both(|device| {
        let mut y = device.zeros(THREADS)?;
        // SAFETY: there is an element for each thread.
        unsafe { device.load(PTX, from_both_arms())?.launch(Launch::new(1, THREADS as u32), (&mut y,))? };
        let offered = |i: u32| if i.is_multiple_of(3) { i } else { 100 + i };
        let expected =
            (0..64).map(|i: u32| if i.is_multiple_of(3) { 7 + offered(i ^ 33) } else { 2 * offered(i ^ 33) });
        assert_eq!(device.download(&y)?, expected.collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
#[cfg(has_ptx)]
fn copy_to_makes_a_copy() {
    assert_eq!(PTX_TEXT, include_str!(concat!(env!("OUT_DIR"), "/copy_of_meetings.ptx")));
}
