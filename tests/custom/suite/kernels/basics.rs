//! The everyday features.

use custom_kernels::basics::*;
use gridstride::{Boundary, Launch, Result, Solver, Stencil};

use crate::{PTX, device, on_both};

#[test]
fn structs_generics_and_other_crates() -> Result<()> {
    on_both(|device| {
        let (x, mut y) = (device.upload(&[0.0, 1.0, 2.0, 3.0, 4.0])?, device.zeros(5)?);
        device.load(PTX, transform())?.run((Affine { negate: true, scale: 2.0, shift: -3 }, &x, &mut y))?;
        assert_eq!(device.download(&y)?, [5.0, 3.0, -3.0, -13.0, -27.0]);
        Ok(())
    })
}

#[test]
fn loops_over_index_ranges() -> Result<()> {
    on_both(|device| {
        let (tags, mut cells) = (device.upload(&[100; 105])?, device.zeros(105)?);
        let number = device.load(PTX, number_cells())?;
        number.run_over([5, 7, 3], (&tags, &mut cells))?;
        assert_eq!(device.download(&cells)?, (0..105).map(|i| [i / 21, i / 3 % 7, 100 + i % 3]).collect::<Vec<_>>());
        assert!(number.run_over([5, 7, 4], (&tags, &mut cells)).unwrap_err().to_string().contains("140"));

        let matrix = device.upload(&(0..101 * 101).collect::<Vec<u32>>())?;
        assert_eq!(device.load(PTX, trace())?.run_over([101; 2], (&matrix, 101))?, 102 * 5050);
        Ok(())
    })
}

#[test]
fn a_reduction_can_update_its_arrays() -> Result<()> {
    on_both(|device| {
        let mut x = device.upload(&[vec![2.0; 20_000], vec![-6.0]].concat())?;
        assert_eq!(device.load(PTX, relax())?.run((&mut x,))?, 3.0);
        assert_eq!(device.sum(&x)?, 19_997.0);
        Ok(())
    })
}

#[test]
#[allow(clippy::single_range_in_vec_init, reason = "a 1D region is one range")]
fn stencils_over_integers() -> Result<()> {
    on_both(|device| {
        // Rule 90 sends a cell out to both sides, and after 64 steps nothing is left between.
        let mut line = Solver::new(device, &Stencil::custom(PTX, automaton(), (90,)), &[1000], Boundary::Periodic)?;
        line.set_fused_steps(32);
        line.write(&[10..11], &[1])?;
        line.step(64)?;
        assert_eq!(line.read_all()?, (0..1000).map(|i| u8::from(i == 74 || i == 946)).collect::<Vec<_>>());

        let mut block = Solver::new(device, &Stencil::custom(PTX, drift(), ()), &[9, 2, 3], Boundary::Periodic)?;
        block.set_fused_steps(3);
        block.write_all(&(0..54).collect::<Vec<_>>())?;
        block.step(4)?;
        assert_eq!(block.read_all()?, (0..54).map(|i| (i + 30) % 54).collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn dynamic_shared_memory_above_48_kb_and_launch_bounds() -> Result<()> {
    on_both(|device| {
        let len = 15_000;
        let (mut data, reverse) = (device.upload(&(0..len as u32).collect::<Vec<_>>())?, device.load(PTX, reverse())?);
        let launch = |threads: u32| Launch::new(1, threads).with_shared_bytes(4 * len);
        // SAFETY: the buffer and the shared memory both hold `len` elements.
        unsafe {
            assert!(reverse.launch(launch(129), (&mut data, len)).unwrap_err().to_string().contains("128"));
            reverse.launch(launch(128), (&mut data, len))?;
        }
        assert_eq!(device.download(&data)?, (0..len as u32).rev().collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn constant_memory() -> Result<()> {
    on_both(|device| {
        let (mut y, look_up) = (device.zeros(7)?, device.load(PTX, look_up())?);
        look_up.run((y.slice_mut(5..)?,))?;
        device.set_constant(PTX, &TABLE, &[1.0, 2.0, 3.0, 4.0, 5.0])?;
        look_up.run((y.slice_mut(..5)?,))?;
        assert_eq!(device.download(&y)?, [1.0, 2.0, 3.0, 4.0, 5.0, 0.0, 0.0]);
        Ok(())
    })
}

#[test]
fn warps_and_blocks_vote() -> Result<()> {
    on_both(|device| {
        let mut found = device.zeros(64)?;
        // SAFETY: there is an element for each thread.
        unsafe { device.load(PTX, votes())?.launch(Launch::new(1, 64), (&mut found,))? };
        assert_eq!(
            device.download(&found)?,
            [[[0x4924_9249, 0, 1, 0, 1]; 32], [[0x9249_2492, 1, 0, 0, 1]; 32]].concat()
        );
        Ok(())
    })
}

#[test]
fn integer_and_float_atomics() -> Result<()> {
    on_both(|device| {
        let (mut integers, mut wide, mut single, mut double) =
            (device.zeros(7)?, device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
        // SAFETY: the arrays have the lengths that the kernel asks for.
        unsafe {
            device
                .load(PTX, atomics())?
                .launch(Launch::new(4, 50), (&mut integers, &mut wide, &mut single, &mut double))?
        };
        assert_eq!(device.download(&integers)?, [-19_900, -194, 199, 127, 200, 400, 9]);
        assert_eq!((device.sum(&wide)?, device.sum(&single)?, device.sum(&double)?), (200 << 33, 100.0, 50.0));
        Ok(())
    })
}

#[test]
fn maths_is_accurate_and_the_same_on_both_devices() -> Result<()> {
    let xs: Vec<f64> = (1..500).map(|i| f64::from(i) / 37.0).collect();
    device()?.compare_with_cpu(0.0, |device| {
        let (x, mut double, mut single) = (device.upload(&xs)?, device.zeros(xs.len())?, device.zeros(xs.len())?);
        device.load(PTX, maths())?.run((&x, &mut double, &mut single))?;
        let (double, single) = (device.download(&double)?, device.download(&single)?);
        for (&x, found) in xs.iter().zip(&double) {
            // Not `std`'s, whose errors are the platform's.
            let expected = [
                libm::sin(x),
                libm::cos(x),
                libm::tan(x),
                libm::exp(x),
                libm::log(x),
                x.sqrt(),
                libm::cbrt(x),
                libm::tanh(x),
                x.floor(),
                libm::pow(x, x),
                libm::atan2(x, libm::log(x)),
                x.powi(-3),
            ];
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= 1e-15 * expected.abs()),
                "at {x}"
            );
        }
        Ok(double.concat().into_iter().chain(single.concat().into_iter().map(f64::from)).collect())
    })
}

#[test]
fn the_heap_and_formatting() -> Result<()> {
    on_both(|device| {
        let (x, mut counts) = (device.upload(&[7, 42, 1_000_000])?, device.zeros(3)?);
        device.load(PTX, digits())?.run((&x, &mut counts))?;
        assert_eq!(device.download(&counts)?, [1, 2, 7]);
        Ok(())
    })
}

#[test]
fn a_macros_fragment_stays_one_operand() -> Result<()> {
    on_both(|device| {
        let mut found = device.zeros(1)?;
        device.load(PTX, from_fragments())?.run((&device.upload(&[-2])?, &mut found))?;
        assert_eq!(device.download(&found)?, [[60, 3, -8, 1]]);
        Ok(())
    })
}
