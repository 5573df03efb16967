use custom_kernels::spaces::*;
use gridstride::{Device, Launch, Result};

use crate::{PTX, accesses_of, device, on_both};

fn block() -> Launch {
    Launch::new(1, 64)
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "it reads the PTX")]
fn accesses_name_their_space() {
    for kernel in ["scan_and_count", "through_a_value"] {
        let accesses = accesses_of(kernel);
        let has_space = |name: &&str| [".global", ".shared", ".param"].iter().any(|space| name.contains(space));
        assert!(accesses.len() > 2 && accesses.iter().all(has_space), "{kernel}: {accesses:?}");
    }
}

#[test]
fn shared_pointers_may_change_places() -> Result<()> {
    let x: Vec<u32> = (0..64).map(|i| i * i % 11).collect();
    let totals: Vec<u32> = (1..=64).map(|len| x[..len].iter().sum()).collect();
    let expected: Vec<u32> = (0..64).map(|t| totals.iter().filter(|&total| total % 64 <= t).count() as u32).collect();
    on_both(|device| {
        let mut y = device.zeros(64)?;
        // SAFETY: there is an element for each thread.
        unsafe { device.load(PTX, scan_and_count())?.launch(block(), (&device.upload(&x)?, &mut y))? };
        assert_eq!(device.download(&y)?, expected);
        Ok(())
    })
}

#[test]
fn a_pointer_may_lead_to_any_space() -> Result<()> {
    for device in [Device::cpu(), device()?] {
        let ways: Vec<u32> = (0..64).map(|t| t * 7 / 3 % 4).collect();
        let mut y = device.zeros(64)?;
        // SAFETY: there is an element for each thread.
        unsafe { device.load(PTX, either_space())?.launch(block(), (&device.upload(&ways)?, &mut y))? };
        assert_eq!(device.download(&y)?, Vec::from_iter(ways.iter().zip(0..).map(|(way, t)| 1000 * way + t)));
        // SAFETY: as above.
        unsafe { device.load(PTX, by_distance())?.launch(block(), (&mut y,))? };
        assert_eq!(device.download(&y)?, Vec::from_iter(0..64));
    }
    Ok(())
}
