//! Counts bytes with an explicit kernel, and checks the counts.

use gridstride::{Device, Launch, Ptx, Result};
use histogram_kernels::{BINS, histogram};

static PTX: Ptx = gridstride::include_ptx!("histogram_kernels");

fn count(device: &Device, bytes: &[u8]) -> Result<Vec<u32>> {
    let (bytes, mut bins) = (device.upload(bytes)?, device.zeros(BINS)?);
    // SAFETY: there are `BINS` bins.
    unsafe { device.load(PTX, histogram())?.launch(Launch::new(8, 192), (&bytes, &mut bins))? };
    device.download(&bins)
}

fn main() -> Result<()> {
    let text = "the quick brown fox jumps over the lazy dog ".repeat(1000);
    let mut expected = vec![0; BINS];
    text.bytes().for_each(|byte| expected[usize::from(byte)] += 1);
    for device in [Device::cpu_checked(), Device::auto()?] {
        let bins = count(&device, text.as_bytes())?;
        assert_eq!(bins, expected);
        println!("{} of the letter o, on {device}", bins[usize::from(b'o')]);
    }
    Ok(())
}
