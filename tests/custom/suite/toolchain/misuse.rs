use std::process::Command;

use crate::target_dir;

/// Whether `misuse.rs` passes the compiler's checks with this mistake in it, and the messages.
fn check(misuse: &str) -> (bool, String) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--profile", "check", "--test", "misuse", "--color=never", "--target-dir"]).arg(target_dir());
    let output = cargo.args(["--", "--cfg", &format!("misuse={misuse:?}")]).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn each_misuse_is_one_error() {
    for (misuse, words) in [
        ("an_argument_too_few", "the arguments `(f32, &Buffer<f32>)` do not match the kernel's parameters"),
        ("the_wrong_element_type", "`&Buffer<f64>` cannot be passed for a kernel parameter of kind `Ptr<f32>`"),
        ("writing_a_shared_buffer", "`&Buffer<f32>` cannot be passed for a kernel parameter of kind `PtrMut<f32>`"),
        ("reading_and_writing_one_buffer", "as mutable because it is also borrowed as immutable"),
        ("a_mutable_slice_for_all_threads", "every thread would hold the same `&mut [T]`"),
        ("a_pointer_in_a_safe_pattern", "a pattern takes `&T` or `&mut T` for an element"),
        ("a_scan_in_2d", "its position is an `Index<1>`"),
        ("a_selection_that_returns_a_number", "returns `bool`, or an `Option`"),
        ("a_selection_of_no_array", "return an `Option` of what to keep"),
        ("run_on_a_2d_map", "write `run_over([rows, cols], arguments)`"),
        ("run_on_a_2d_reduction", "must be told its shape"),
        ("writing_a_shaped_array", "cannot assign to data in an index of `Shaped<u32, 2>`"),
        ("an_index_of_another_rank", "cannot be indexed by `[{integer}; 3]`"),
        ("copying_an_output", "cannot move out of `*next`"),
        ("holding_an_element_twice", "as mutable more than once"),
        ("sending_an_output_to_another_thread", "cannot be sent between threads"),
        ("an_output_that_is_also_read", "as mutable because it is also borrowed as immutable"),
        ("a_shared_buffer_as_an_output", "`Output<T, N>` takes `(&mut buffer, shape)`"),
        ("a_shared_buffer_as_atomics", "a `Slice` of atomics take `&mut Buffer<T>`"),
        ("a_2d_output_without_a_shape", "`Output<T, N>` takes `(&mut buffer, shape)`"),
        ("a_shape_of_another_rank", "with N sizes in the shape"),
        ("a_safe_launch_with_a_pointer", "requires unsafe"),
        ("a_safe_launch_of_an_unsafe_kernel", "requires unsafe"),
        ("keeping_a_slice", "lasts for `'static`"),
        ("keeping_an_output", "lasts for `'static`"),
        ("a_mutable_value_for_all_threads", "take `&mut Output<T>`"),
        ("a_generic_without_a_list", "such as `T = [f32, f64]`"),
        ("an_index_first_in_a_stencil", "write `#[position] at: [usize; N]`"),
        ("a_cell_of_40_bytes", "Use a narrower type"),
        ("a_radius_of_5", "radius is from 1 to 4"),
        ("a_window_that_is_too_large", "`Axes` reach 4"),
        ("a_field_of_other_dimensions", "as many dimensions as the first parameter"),
        ("a_stencil_that_writes_a_field", "writes only what it returns"),
        ("too_many_fused_steps", "can only lower the steps"),
    ] {
        let (passes, message) = check(misuse);
        assert!(
            !passes && message.contains(words) && message.contains("due to 1 previous error"),
            "{misuse}: {message}"
        );
    }
}

#[test]
fn a_stencils_value_that_looks_like_a_field_is_one_warning() {
    for (misuse, words) in [
        ("a_second_neighbourhood", "To read a second field, take it by reference"),
        ("an_index_among_a_stencils_values", "not the cell's position"),
    ] {
        let (passes, message) = check(misuse);
        assert!(passes && message.contains(words) && message.contains("generated 1 warning"), "{misuse}: {message}");
    }
}
