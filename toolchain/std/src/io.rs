//! Printing from a kernel.

/// Prints formatted text.
pub fn print(text: core::fmt::Arguments<'_>) {
    crate::arch::print(&alloc::fmt::format(text));
}

/// Prints from a kernel, for debugging. On a GPU the text appears when the host next waits.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => { $crate::__private::print(::core::format_args!($($format)*)) };
}

/// Like [`print!`], with a newline.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($format:tt)*) => { $crate::print!("{}\n", ::core::format_args!($($format)*)) };
}
