//! Barriers, shuffles and block reductions.

use std::io::read_to_string;

use flate2::read::GzDecoder;
use gridstride::{Launch, kernels};
use gridstride_kernels::lessons::probes;

use crate::support::*;

#[test]
fn blocks_of_any_size_reduce() {
    let count = device().load(kernels::PTX, probes::count_threads()).unwrap();
    for threads in [1, 17, 32, 33, 45, 48, 1000, 1024] {
        let mut counts = device().zeros(2).unwrap();
        // SAFETY: there are two counts.
        unsafe { count.launch(Launch::new(1, threads), (&mut counts,)).unwrap() };
        assert_eq!(device().download(&counts).unwrap(), [threads; 2]);
    }
}

#[test]
fn shuffles_keep_to_their_groups() {
    let shuffle = device().load(kernels::PTX, probes::shuffle_lanes()).unwrap();
    for (operand, width) in [(1, 32), (5, 32), (3, 8)] {
        let mut found = device().zeros::<[u32; 4]>(32).unwrap();
        // SAFETY: there is an element for each lane.
        unsafe { shuffle.launch(Launch::new(1, 32), (&mut found, operand, width)).unwrap() };
        let expected = (0..32).map(|lane: u32| {
            let place = lane % width;
            let up = if place >= operand { lane - operand } else { lane };
            let down = if place + operand < width { lane + operand } else { lane };
            [up, down, lane ^ operand, lane - place + operand]
        });
        assert_eq!(device().download(&found).unwrap(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_barrier_after_a_branch_stays_one_barrier() {
    let ptx = read_to_string(GzDecoder::new(&include_bytes!(concat!(env!("OUT_DIR"), "/lessons.ptx.gz"))[..])).unwrap();
    let kernel = ptx.split(".entry ").find(|kernel| kernel.starts_with("guarded_copy(")).unwrap();
    assert_eq!(kernel.matches("bar.sync").count() + kernel.matches("barrier.sync").count(), 1, "{kernel}");

    let xs = values::<f32>(1, 1000);
    let (x, mut y) = (upload_at(0, &xs), device().zeros(1000).unwrap());
    let copy = device().load(kernels::PTX, probes::guarded_copy()).unwrap();
    // SAFETY: the arrays have the same length.
    unsafe { copy.launch(Launch::new(2, 512), (&x, &mut y)).unwrap() };
    assert_same_bits(&device().download(&y).unwrap(), &xs);
}
