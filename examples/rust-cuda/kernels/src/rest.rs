//! Kernels that need the feature `rust-cuda`.

use core::sync::atomic::Ordering;

use cuda_std::atomic::{SystemAtomicF32, intrinsics as raw, mid};
use cuda_std::glam::{UVec2, UVec3};
use cuda_std::ptr::{AddressSpace, convert_generic_to_specific_address_space, is_in_address_space};
use cuda_std::warp::{WarpReductionOp, warp_reduce};
use cuda_std::*;

#[externally_visible]
#[no_mangle]
pub extern "C" fn halved(x: f32) -> f32 {
    f16::from_f32(x / 2.0).to_f32()
}

#[kernel]
pub unsafe fn special_functions(x: &[f64], y: *mut [f64; 10]) {
    let UVec2 { x: i, .. } = thread::index_2d();
    let x = x[i as usize];
    *y.add(i as usize) = [
        x.inv_complementary_error_function(),
        x.inv_norm_cdf(),
        (100.0 * x).scaled_complementary_error_function(),
        (-30.0 * x).norm_cdf(),
        FloatExt::gamma(x),
        x.jn(2),
        x.y0(),
        x.sincospi().1,
        intrinsics::erfinv(x),
        intrinsics::exp10(x),
    ];
}

/// For one block of 40 threads, and 12 bytes of shared memory.
#[kernel]
pub unsafe fn meet(words: *mut [u32; 12], float: *mut f32) {
    let (place, word): (UVec3, _) = (thread::thread_idx(), words.cast::<u32>());
    let (t, lane) = (place.x, warp::lane_id());
    assert_eq!(t % 32, lane);
    mid::atomic_fetch_add_u32_system(word, Ordering::AcqRel, t);
    raw::atomic_fetch_max_release_u32_system(word.add(1), t);
    raw::atomic_fetch_inc_acqrel_u32_block(word.add(2));
    if mid::atomic_compare_and_swap_u32_system(word.add(3), 0, 7, Ordering::SeqCst) == 0 {
        raw::atomic_fetch_add_volatile_u32_device(word.add(4), 1);
    }
    (*float.cast::<SystemAtomicF32>()).fetch_add(halved(1.0), Ordering::Relaxed);
    let sum = warp_reduce(u32::MAX, t, WarpReductionOp::Add);
    let least = if lane % 3 == 1 { warp_reduce(0x9249_2492, -(t as i32), WarpReductionOp::Min) } else { 0 };
    thread::sync_threads();
    if lane == 1 {
        raw::atomic_store_release_32_system(word.add(5 + t as usize / 32), sum);
        *word.add(7 + t as usize / 32) = least.unsigned_abs();
    }
    if t == 0 {
        (*float.cast::<SystemAtomicF32>()).fetch_xor(-0.0, Ordering::SeqCst);
        misc::profiler_counter(3);
        let (shared, earlier) = (shared::dynamic_shared_mem::<u8>(), misc::clock());
        let within = convert_generic_to_specific_address_space(shared, AddressSpace::Shared);
        let facts = [
            is_in_address_space(shared, AddressSpace::Shared),
            is_in_address_space(word, AddressSpace::Global) && !is_in_address_space(word, AddressSpace::Shared),
            ptr::convert_specific_address_space_to_generic(within, AddressSpace::Shared) == shared,
            raw::atomic_load_acquire_32_system(word.add(3)) == 7,
            misc::clock() >= earlier,
        ];
        *word.add(9) = facts.map(u32::from).iter().sum();
        *word.add(10) = mem::dynamic_smem_size();
        *word.add(11) = intrinsics::byte_perm(0x4433_2211, 0x0077_6655, 0x6305) as u32;
    }
}
