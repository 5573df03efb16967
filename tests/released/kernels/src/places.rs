use gridstride_std::thread::{self, Vec2, Vec3};
use gridstride_std::{block, grid, kernel, warp};

/// A thread's index, its block's index, the block's size and the grid's, asked for in both ways.
#[kernel]
pub unsafe fn coordinates(by_axis: *mut [[u32; 3]; 4], by_vector: *mut [[u32; 3]; 4]) {
    let array = |Vec3 { x, y, z }: Vec3<u32>| [x, y, z];
    unsafe {
        *by_axis.add(grid::thread_rank()) = [
            [thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z()],
            [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()],
            [thread::block_dim_x(), thread::block_dim_y(), thread::block_dim_z()],
            [thread::grid_dim_x(), thread::grid_dim_y(), thread::grid_dim_z()],
        ];
        *by_vector.add(grid::thread_rank()) = [
            array(thread::thread_idx()),
            array(thread::block_idx()),
            array(thread::block_dim()),
            array(thread::grid_dim()),
        ];
    }
}

#[kernel]
pub unsafe fn ranks(narrow: *mut [u32; 12], wide: *mut [usize; 3]) {
    let (Vec2 { x, y }, index): (Vec2<u32>, Vec3<u32>) = (thread::index_2d(), thread::index_3d());
    unsafe {
        *narrow.add(grid::thread_rank()) = [
            thread::index(),
            thread::index_1d(),
            x,
            y,
            index.x,
            index.y,
            index.z,
            u32::from(thread::first()),
            block::thread_rank(),
            block::thread_count(),
            warp::lane_id(),
            thread::warp_size(),
        ];
        *wide.add(grid::thread_rank()) = [grid::block_rank(), grid::block_count(), grid::thread_count()];
    }
}

/// Adds 1 to each of the `len` elements of `line`, and to each of the `len` by `len` of `square`.
#[kernel]
pub unsafe fn visit(len: usize, line: *mut u32, square: *mut u32) {
    for i in grid::stride(len) {
        unsafe { *line.add(i) += 1 };
    }
    for row in grid::block_stride(len) {
        for col in block::stride(len) {
            unsafe { *square.add(row * len + col) += 1 };
        }
    }
}
