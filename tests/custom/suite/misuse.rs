//! Mistakes that must not compile. `toolchain/misuse.rs` turns them on, one at a time.

use std::sync::atomic::AtomicU32;

use gridstride::handle::{Map, Ptr, PtrMut, Reduce, Value};
use gridstride::{Buffer, Device, Launch, Launcher, Ptx, Result};
use gridstride_std::array::{Output, Shaped};
use gridstride_std::stencil::Cross;
use gridstride_std::{Index, kernel, map, stencil};

type Scale = Launcher<Map<(Value<f32>, Ptr<f32>, PtrMut<f32>), 1>>;

pub fn run(scale: Scale, x: &Buffer<f32>, y: &mut Buffer<f32>, _wide: &Buffer<f64>) -> Result<()> {
    #[cfg(misuse = "an_argument_too_few")]
    scale.run((2f32, x))?;
    #[cfg(misuse = "the_wrong_element_type")]
    scale.run((2f32, _wide, &mut *y))?;
    #[cfg(misuse = "writing_a_shared_buffer")]
    scale.run((2f32, x, x))?;
    #[cfg(misuse = "reading_and_writing_one_buffer")]
    scale.run((2f32, &*y, &mut *y))?;
    scale.run((2f32, x, y))
}

#[cfg(misuse = "a_mutable_slice_for_all_threads")]
#[kernel]
unsafe fn fill(y: &mut [f32]) {}

#[cfg(misuse = "a_pointer_in_a_safe_pattern")]
#[map]
fn fill(y: *mut f32) {}

#[cfg(misuse = "a_scan_in_2d")]
#[gridstride_std::scan(identity = 0, combine = |a, b| a + b)]
fn rows(Index([row, _]): Index<2>) -> usize {
    row
}

#[cfg(misuse = "a_selection_that_returns_a_number")]
#[gridstride_std::select]
fn flagged(flag: &u8) -> u8 {
    *flag
}

#[cfg(misuse = "a_selection_of_no_array")]
#[gridstride_std::select]
fn even(Index([i]): Index<1>) -> bool {
    i % 2 == 0
}

pub fn run_in_2d(map: Launcher<Map<(), 2>>, reduce: Launcher<Reduce<(), f32, 2>>) -> Result<f32> {
    #[cfg(misuse = "run_on_a_2d_map")]
    map.run(())?;
    #[cfg(misuse = "run_on_a_2d_reduction")]
    reduce.run(())?;
    map.run_over([1, 1], ()).and(reduce.run_over([1, 1], ()))
}

#[kernel]
pub fn step(u: &Shaped<u32, 2>, next: &mut Output<u32, 2>, _counts: &[AtomicU32]) {
    #[cfg(misuse = "writing_a_shaped_array")]
    {
        u[[0, 0]] = 1;
    }
    #[cfg(misuse = "an_index_of_another_rank")]
    let _ = u[[0, 0, 0]];
    #[cfg(misuse = "copying_an_output")]
    let _copy: Output<u32, 2> = *next;
    #[cfg(misuse = "holding_an_element_twice")]
    std::mem::swap(&mut next[[0, 0]], &mut next[[0, 0]]);
    #[cfg(misuse = "sending_an_output_to_another_thread")]
    std::thread::scope(|scope| _ = scope.spawn(|| next[[0, 0]] = 1));
    next[Index([0, 0])] = u[[0, 0]];
}

#[kernel]
pub fn with_a_pointer(_y: &mut Output<u32>, _more: *mut u32) {}

#[allow(clippy::missing_safety_doc)]
#[kernel]
pub unsafe fn with_conditions(_y: &mut Output<u32>) {}

pub fn launch(device: &Device, [u, next, counts]: &mut [Buffer<u32>; 3]) -> Result<()> {
    let (step, launch, shape) = (device.load(Ptx::CPU_ONLY, step())?, Launch::new(1, 1), [1, 1]);
    #[cfg(misuse = "an_output_that_is_also_read")]
    step.launch(launch, ((&*next, shape), (&mut *next, shape), &mut *counts))?;
    #[cfg(misuse = "a_shared_buffer_as_an_output")]
    step.launch(launch, ((&*u, shape), (&*u, shape), &mut *counts))?;
    #[cfg(misuse = "a_shared_buffer_as_atomics")]
    step.launch(launch, ((&*u, shape), (&mut *next, shape), &*u))?;
    #[cfg(misuse = "a_2d_output_without_a_shape")]
    step.launch(launch, ((&*u, shape), &mut *next, &mut *counts))?;
    #[cfg(misuse = "a_shape_of_another_rank")]
    step.launch(launch, ((&*u, [1usize; 3]), (&mut *next, shape), &mut *counts))?;
    #[cfg(misuse = "a_safe_launch_with_a_pointer")]
    device.load(Ptx::CPU_ONLY, with_a_pointer())?.launch(launch, (&mut *u, &mut *next))?;
    #[cfg(misuse = "a_safe_launch_of_an_unsafe_kernel")]
    device.load(Ptx::CPU_ONLY, with_conditions())?.launch(launch, (&mut *u,))?;
    step.launch(launch, ((&*u, shape), (next, shape), counts))
}

#[cfg(misuse = "keeping_a_slice")]
#[kernel]
pub fn keep(_x: &'static [u32], _y: &mut Output<u32>) {}

#[cfg(misuse = "keeping_an_output")]
#[kernel]
pub fn keep(_y: &'static mut Output<u32>) {}

#[cfg(misuse = "a_mutable_value_for_all_threads")]
#[kernel]
pub fn fill(_y: &mut f32) {}

#[cfg(misuse = "a_generic_without_a_list")]
#[map]
pub fn clear<T: gridstride_std::float::Real>(_y: &mut T) {}

#[map(T = [f32])]
pub fn keep_as_it_is<T: gridstride_std::float::Real>(_y: &mut T) {}

#[cfg(misuse = "an_index_first_in_a_stencil")]
#[stencil]
pub fn rule(_at: Index<2>, u: Cross<f32>) -> f32 {
    u.center
}

#[cfg(misuse = "a_cell_of_40_bytes")]
#[stencil]
pub fn rule(u: Cross<[f64; 5]>) -> [f64; 5] {
    u.center
}

#[cfg(misuse = "a_radius_of_5")]
#[stencil]
pub fn rule(u: stencil::Axes<f32, 2, 5>) -> f32 {
    u.center
}

#[cfg(misuse = "a_window_that_is_too_large")]
#[stencil]
pub fn rule(u: stencil::Window<f32, 3, 2>) -> f32 {
    u.center
}

#[cfg(misuse = "a_field_of_other_dimensions")]
#[stencil]
pub fn rule(u: Cross<f32>, density: &stencil::Star<f32>) -> f32 {
    u.center * density.center
}

#[cfg(misuse = "a_stencil_that_writes_a_field")]
#[stencil]
pub fn rule(u: Cross<f32>, _density: &mut f32) -> f32 {
    u.center
}

#[cfg(misuse = "too_many_fused_steps")]
#[stencil(fused_steps = 99)]
pub fn rule(u: Cross<f32>) -> f32 {
    u.center
}

#[cfg(misuse = "a_second_neighbourhood")]
#[stencil]
pub fn rule(u: Cross<f32>, conductivity: Cross<f32>) -> f32 {
    u.center * conductivity.center
}

#[cfg(misuse = "an_index_among_a_stencils_values")]
#[stencil]
pub fn rule(u: Cross<f32>, at: Index<2>) -> f32 {
    u.center * at.0[0] as f32
}

#[stencil]
#[allow(deprecated)]
pub fn weighted(u: Cross<f32>, weights: Cross<f32>) -> f32 {
    u.center * weights.center
}
