//! Mistakes that must not compile. `toolchain/misuse.rs` turns them on, one at a time.

use gridstride::handle::{Map, Ptr, PtrMut, Value};
use gridstride::{Buffer, Launcher, Result};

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
#[gridstride_std::kernel]
unsafe fn fill(y: &mut [f32]) {}

#[cfg(misuse = "a_pointer_in_a_safe_pattern")]
#[gridstride_std::map]
fn fill(y: *mut f32) {}
