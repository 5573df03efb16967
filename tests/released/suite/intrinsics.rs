//! What `gridstride-std` does inside a kernel.

use std::fmt::Debug;

use gridstride::handle::{Kernel, PtrMut, Slice, Value};
use gridstride::{Device, Float, Launch, Pod, Result};
use gridstride_std::atomic::{AtomicF32, AtomicF64};
use gridstride_std::global::packet_len;
use gridstride_std::warp::{FULL_MASK, WARP_SIZE};
use released_kernels::atomics::{self, SPELLINGS};
use released_kernels::maths::{self, EXACT, ROUNDED};
use released_kernels::{cooperation, heap, memory, places};

use crate::support::{PTX, assert_close, devices};

/// What a kernel writes for each of `threads` threads in one block.
fn written<T: Pod>(device: &Device, kernel: Kernel<(PtrMut<T>,)>, threads: u32) -> Result<Vec<T>> {
    let mut found = device.zeros(threads as usize)?;
    unsafe { device.load(PTX, kernel)?.launch(Launch::new(1, threads), (&mut found,))? };
    device.download(&found)
}

/// The same for a kernel that writes two arrays.
fn pairs_written<A: Pod, B: Pod>(
    device: &Device,
    kernel: Kernel<(PtrMut<A>, PtrMut<B>)>,
    launch: Launch,
) -> Result<Vec<(A, B)>> {
    let len = launch.grid().iter().chain(&launch.block()).product::<u32>() as usize;
    let (mut a, mut b) = (device.zeros(len)?, device.zeros(len)?);
    unsafe { device.load(PTX, kernel)?.launch(launch, (&mut a, &mut b))? };
    Ok(device.download(&a)?.into_iter().zip(device.download(&b)?).collect())
}

#[test]
fn threads_know_their_places() -> Result<()> {
    let (grid, block) = ([2, 3, 2], [5, 4, 3]);
    let unpacked = |rank: u32, [x, y, _]: [u32; 3]| [rank % x, rank / x % y, rank / x / y];
    for device in devices()? {
        let coordinates = pairs_written(&device, places::coordinates(), Launch::new(grid, block))?;
        let ranks = pairs_written(&device, places::ranks(), Launch::new(grid, block))?;
        for (me, (coordinates, (narrow, wide))) in (0..).zip(coordinates.into_iter().zip(ranks)) {
            let (in_block, of_block) = (unpacked(me % 60, block), unpacked(me / 60, grid));
            assert_eq!([coordinates.0, coordinates.1], [[in_block, of_block, block, grid]; 2]);
            let [x, y, z] = [0, 1, 2].map(|axis| of_block[axis] * block[axis] + in_block[axis]);
            assert_eq!(narrow, [me, x, x, y, x, y, z, u32::from(me == 0), me % 60, 60, me % 60 % 32, 32]);
            assert_eq!(wide, [me as usize / 60, 12, 720]);
        }
        let (mut line, mut square) = (device.zeros(50)?, device.zeros(2500)?);
        unsafe {
            device.load(PTX, places::visit())?.launch(Launch::new([2, 2], [3, 2]), (50, &mut line, &mut square))?
        };
        assert_eq!((device.download(&line)?, device.download(&square)?), (vec![1; 50], vec![1; 2500]));
    }
    Ok(())
}

#[test]
fn every_kind_of_memory_holds_values() -> Result<()> {
    assert_eq!([packet_len(&[1]), packet_len(&[4]), packet_len(&[4, 8]), packet_len(&[16])], [4, 4, 2, 1]);
    for device in devices()? {
        let counting = |len: u32| device.upload(&Vec::from_iter(0..len));
        let (mut packets, mut long, mut ring) = (device.zeros(256)?, counting(15_000)?, counting(64)?);
        let with_shared = |bytes: usize| Launch::new(1, 64).with_shared_bytes(bytes);
        unsafe {
            device.load(PTX, memory::reverse_packets())?.launch(with_shared(0), (&counting(256)?, &mut packets))?;
            device.load(PTX, memory::reverse_dynamic())?.launch(with_shared(60_000), (&mut long, 15_000))?;
            device.load(PTX, memory::rotate())?.launch(with_shared(256), (&mut ring,))?;
        }
        assert_eq!(device.download(&packets)?, Vec::from_iter((0..256).map(|i| (63 - i / 4) * 4 + i % 4 * 2)));
        assert_eq!(device.download(&long)?, Vec::from_iter((0..15_000).rev()));
        assert_eq!(device.download(&ring)?, Vec::from_iter((0..64).map(|i| (i + 5) % 64)));

        let mut tickets = written(&device, memory::tickets(), 70)?;
        tickets.sort();
        assert_eq!(tickets, Vec::from_iter(0..70));
        device.set_constant(PTX, &memory::SET, &[1, 2, 3])?;
        assert_eq!(written(&device, memory::look_up(), 3)?, [1101, 2202, 3303]);
    }
    Ok(())
}

#[test]
fn warps_and_blocks_work_together() -> Result<()> {
    assert_eq!((WARP_SIZE, FULL_MASK), (32u32, u32::MAX));
    for device in devices()? {
        for (me, (found, wide)) in (0..).zip(pairs_written(&device, cooperation::shuffles(), Launch::new(1, 64))?) {
            let up = if me % 16 >= 2 { [me - 2, 1] } else { [me, 0] };
            let down = if me % 16 < 14 { [me + 2, 1] } else { [me, 0] };
            assert_eq!(found, [[me / 16 * 16 + 3, 1], up, down, [me ^ 5, 1]]);
            assert_eq!(wide, [f64::from(me ^ 16), -f64::from(me ^ 16)]);
        }
        for (me, found) in (0..).zip(written(&device, cooperation::votes(), 64)?) {
            let few = if me % 32 < 8 { 0xff } else { 0 };
            assert_eq!(found, [0x1111_1111, me / 32, 1 - me / 32, 48, 0, 1, 1, 0, few]);
        }
        let mut expected = Vec::from_iter((0..48).map(|me| [0, 0, me ^ 1]));
        (expected[0], expected[32]) = ([496, 1128, 1], [632, 0, 33]);
        assert_eq!(written(&device, cooperation::totals(), 48)?, expected);
    }
    Ok(())
}

/// Applies each operation to 12 and 10.
fn spellings<T: Pod + From<u8> + PartialEq + Debug + Send + Sync>(
    device: &Device,
    kernel: Kernel<(Value<T>, PtrMut<T>, PtrMut<[T; SPELLINGS]>)>,
    operations: usize,
) -> Result<()> {
    let results = &[22, 2, 10, 10, 12, 8, 14, 6].map(|result| [T::from(result); SPELLINGS])[..operations];
    let before = vec![[T::from(12); SPELLINGS]; operations];
    let (mut cells, mut replaced) = (device.upload(before.as_flattened())?, device.zeros(operations)?);
    unsafe { device.load(PTX, kernel)?.launch(Launch::new(1, 1), (T::from(10), &mut cells, &mut replaced))? };
    assert_eq!((device.download(&cells)?, device.download(&replaced)?), (results.concat(), before));
    Ok(())
}

#[test]
fn atomics_answer_to_all_their_names() -> Result<()> {
    assert_eq!((const { AtomicF32::new(1.5) }.into_inner(), const { AtomicF64::new(2.5) }.into_inner()), (1.5, 2.5));
    for device in devices()? {
        spellings(&device, atomics::on_f32(), 3)?;
        spellings(&device, atomics::on_f64(), 3)?;
        spellings(&device, atomics::on_i32(), 8)?;
        spellings(&device, atomics::on_u32(), 8)?;
        spellings(&device, atomics::on_i64(), 8)?;
        spellings(&device, atomics::on_u64(), 8)?;

        let (mut single, mut double) = (device.zeros(4)?, device.zeros(4)?);
        unsafe { device.load(PTX, atomics::float_methods())?.launch(Launch::new(1, 1), (&mut single, &mut double))? };
        assert_eq!(device.download(&single)?, [7.0, 5.0, 8.0, 7.0]);
        assert_eq!(device.download(&double)?, [7.0, 5.0, 8.0, 7.0]);
    }
    Ok(())
}

#[test]
fn atomics_and_fences_order_many_threads() -> Result<()> {
    for device in devices()? {
        let (mut integers, mut single, mut double) = (device.zeros(3)?, device.zeros(1)?, device.zeros(1)?);
        let contend = device.load(PTX, atomics::contend())?;
        unsafe { contend.launch(Launch::new(4, 50), (&mut integers, &mut single, &mut double))? };
        assert_eq!(device.download(&integers)?, [400, 199, 9]);
        assert_eq!((device.download(&single)?, device.download(&double)?), (vec![100.0], vec![-50.0]));

        let (mut parts, mut finished, mut total) = (device.zeros(20)?, device.zeros(1)?, device.zeros(1)?);
        let hand_over = device.load(PTX, atomics::hand_over())?;
        unsafe { hand_over.launch(Launch::new(20, 1), (&mut parts, &mut finished, &mut total))? };
        assert_eq!(device.download(&total)?, [210]);
    }
    Ok(())
}

type Maths<T> = Kernel<(Slice<[T; 2]>, PtrMut<[T; EXACT]>, PtrMut<[T; ROUNDED]>)>;

/// The last bits of the rounded functions may improve, but must be the same on every device.
fn functions<T: Float>(kernel: fn() -> Maths<T>, tolerance: f64) -> Result<()> {
    let inputs = [[0.375, 1.25], [-0.5, 3.0], [-0.8125, 17.5]];
    Device::auto()?.compare_with_cpu(0.0, |device| {
        let on_device = device.upload(&inputs.map(|pair| pair.map(T::from_f64)))?;
        let (mut exact, mut rounded) = (device.zeros(3)?, device.zeros(3)?);
        unsafe { device.load(PTX, kernel())?.launch(Launch::new(1, 3), (&on_device, &mut exact, &mut rounded))? };
        let (exact, rounded) = (device.download(&exact)?, device.download(&rounded)?);
        for (i, [x, y]) in inputs.into_iter().enumerate() {
            assert_eq!(exact[i], maths::exact_by_std(x, y).map(T::from_f64));
            for (found, expected) in rounded[i].into_iter().zip(maths::rounded_by_std(x, y)) {
                assert_close(found.into(), expected, tolerance);
            }
        }
        Ok(rounded.concat())
    })
}

#[test]
fn maths_is_right_and_the_same_on_every_device() -> Result<()> {
    functions(maths::maths_f32, 1e-5).and(functions(maths::maths_f64, 1e-13))
}

#[test]
fn only_mul_add_is_fused() -> Result<()> {
    let (device, x) = (Device::auto()?, 1.0 + f32::EPSILON);
    let mut found = device.zeros(1)?;
    unsafe { device.load(PTX, maths::multiply_add())?.launch(Launch::new(1, 1), (x, x, -(x * x), &mut found))? };
    assert_eq!(device.download(&found)?, [[0.0, f32::EPSILON * f32::EPSILON]]);
    Ok(())
}

#[test]
fn kernels_have_a_heap_and_can_print() -> Result<()> {
    // In this release, formatting can overflow a GPU's stack.
    for (device, kernel, number, expected) in
        [(Device::auto()?, heap::sum_on_heap(), 10, 45), (Device::cpu(), heap::count_characters(), 0, 4)]
    {
        let mut found = device.zeros(1)?;
        unsafe { device.load(PTX, kernel)?.launch(Launch::new(1, 1), (number, &mut found))? };
        assert_eq!(device.download(&found)?, [expected]);
    }
    Ok(())
}
