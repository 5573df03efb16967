use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;

use gridstride_std::shared::{Shared, dynamic_shared_mem};
use gridstride_std::{
    address_space, block, constant, global, gpu_only, grid, kernel, shared, shared_array, thread, traced, unroll,
};

pub const PACKET: usize = global::packet_len(&[size_of::<u32>()]);

/// Reverses the packets of a block of 64, and adds to each element its place in the packet.
/// `x` and `y` hold a packet for each thread.
#[kernel(block = 64)]
pub unsafe fn reverse_packets(x: *const u32, y: *mut u32) {
    let (tile, me): (Shared<u32>, _) = (shared![u32; 64 * PACKET], thread::thread_idx_x() as usize);
    assert!(global::is_aligned::<u32, PACKET>(x) && global::is_aligned::<u32, PACKET>(y));
    unsafe {
        tile.write_packet::<PACKET>(me * PACKET, global::read_packet::<u32, PACKET>(x, me * PACKET));
        thread::sync_threads();
        let mut packet = tile.read_packet::<PACKET>((63 - me) * PACKET);
        unroll!(PACKET, |i| packet[i] += i as u32);
        global::write_packet::<u32, PACKET>(y, me * PACKET, packet);
    }
}

/// Reverses `len` elements in one block, which has that much dynamic shared memory.
#[kernel]
pub unsafe fn reverse_dynamic(data: *mut u32, len: usize) {
    let all = Shared::<u32>::dynamic();
    unsafe {
        block::stride(len).for_each(|i| all.write(i, global::read(data, i)));
        thread::sync_threads();
        block::stride(len).for_each(|i| global::write(data, i, all.read(len - 1 - i)));
    }
}

#[traced]
unsafe fn put(array: *mut u32, index: usize, value: u32) {
    unsafe { *array.add(index) = value };
}

#[gpu_only]
unsafe fn next_in(array: *const u32) -> u32 {
    unsafe { *array.add((thread::thread_idx_x() as usize + 1) % 64) }
}

#[address_space(shared)]
static mut OUTSIDE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];

/// Moves 64 elements five places down, one for each kind of shared array. It needs 256 dynamic bytes.
#[kernel(block = 64)]
pub unsafe fn rotate(data: *mut u32) {
    #[address_space(shared)]
    static mut INSIDE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
    let by_macro = shared_array![u32; 64];
    let by_method = shared![u32; 64].as_mut_ptr();
    let dynamic = dynamic_shared_mem::<u32>();
    let me = thread::thread_idx_x() as usize;
    unsafe {
        *by_macro.add(me) = *data.add(me);
        thread::sync_threads();
        put(by_method, me, next_in(by_macro));
        thread::sync_threads();
        *dynamic.add(me) = next_in(by_method);
        thread::sync_threads();
        INSIDE[me].write(next_in(dynamic));
        thread::sync_threads();
        OUTSIDE[me] = MaybeUninit::new(next_in(addr_of_mut!(INSIDE) as *mut u32));
        thread::sync_threads();
        *data.add(me) = next_in(OUTSIDE.as_mut_ptr().cast());
    }
}

/// Each thread draws a ticket.
#[kernel]
pub unsafe fn tickets(found: *mut u32) {
    let counter = shared![u32; 1];
    unsafe {
        if block::thread_rank() == 0 {
            counter.write(0, 0);
        }
        thread::sync_threads();
        *found.add(grid::thread_rank()) = counter.atomic_add(0, 1);
    }
}

constant! {
    /// The host sets it.
    pub static SET: [u32; 3];
    pub static UNSET: [u32; 1];
}

#[address_space(constant)]
static HUNDREDS: [u32; 3] = [100, 200, 300];

#[address_space(global)]
static THOUSANDS: [u32; 3] = [1000, 2000, 3000];

/// For three threads.
#[kernel]
pub unsafe fn look_up(found: *mut u32) {
    let me = grid::thread_rank();
    unsafe { *found.add(me) = SET.get(me) + UNSET.get(0) + HUNDREDS[me] + THOUSANDS[me] };
}
