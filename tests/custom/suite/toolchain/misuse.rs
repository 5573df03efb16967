use std::process::Command;

use crate::target_dir;

#[test]
fn misuse_does_not_compile() {
    for (misuse, words) in [
        ("an_argument_too_few", "the arguments `(f32, &Buffer<f32>)` do not match the kernel's parameters"),
        ("the_wrong_element_type", "`&Buffer<f64>` cannot be passed for a kernel parameter of kind `Ptr<f32>`"),
        ("writing_a_shared_buffer", "`&Buffer<f32>` cannot be passed for a kernel parameter of kind `PtrMut<f32>`"),
        ("reading_and_writing_one_buffer", "as mutable because it is also borrowed as immutable"),
        ("a_mutable_slice_for_all_threads", "every thread would hold the same `&mut [T]`"),
        ("a_pointer_in_a_safe_pattern", "a pattern takes `&T` or `&mut T` for an element"),
    ] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["rustc", "--features", "ptx", "--test", "misuse", "--target-dir"]).arg(target_dir());
        let output = cargo.args(["--", "--cfg", &format!("misuse={misuse:?}")]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(words), "{misuse}: {message}");
    }
}
