//! Printing from a kernel.

mod decimal;

use alloc::string::String;
use core::any::TypeId;
use core::fmt::{self, Formatter};

use self::decimal::{Decimal, Style};

/// Prints formatted text, and then `ending`.
pub fn print(arguments: fmt::Arguments<'_>, ending: &str) {
    let mut text = Text(String::new());
    _ = fmt::write(&mut text, arguments);
    text.push(ending);
    crate::arch::print(text.0);
}

/// A string with one copy of the code that grows it.
struct Text(String);

impl Text {
    #[inline(never)]
    fn push(&mut self, more: &str) {
        self.0.push_str(more);
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.push(more);
        Ok(())
    }
}

/// Formats as `T` does. But if that is a float, it does so without `core`'s code, which is made for speed on a CPU, and
/// takes 240 kB of PTX and all of a thread's registers.
pub struct Compact<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Compact<'_, T> {
    /// The value, if it is an `F` or a reference to one.
    #[inline(always)]
    fn as_type<F: Copy + 'static>(&self) -> Option<F> {
        let (id, value) = (typeid::of::<T>(), core::ptr::from_ref(self.0));
        let is_reference = id == TypeId::of::<&F>() || id == TypeId::of::<&mut F>();
        // SAFETY: each cast is to the value's own type.
        unsafe {
            if is_reference { Some(**value.cast::<&F>()) } else { (id == TypeId::of::<F>()).then(|| *value.cast()) }
        }
    }

    #[inline(always)]
    fn decimal(&self) -> Option<Decimal> {
        self.as_type().map(Decimal::of_f32).or_else(|| self.as_type().map(Decimal::of_f64))
    }
}

macro_rules! formats {
    ($($name:ident $(: $style:expr)?),*) => {$(
        impl<T: fmt::$name + ?Sized> fmt::$name for Compact<'_, T> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                $(if let Some(decimal) = self.decimal() {
                    return decimal.write($style, f);
                })?
                fmt::$name::fmt(self.0, f)
            }
        }
    )*};
}

formats! {
    Display: Style::Plain, Debug: Style::Debug, LowerExp: Style::Exponent("e"), UpperExp: Style::Exponent("E"),
    Binary, Octal, LowerHex, UpperHex, Pointer
}

/// Prints from a kernel, for debugging. On a GPU the text appears when the host next waits.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => { $crate::__private::print($crate::__private::compact_args!($crate, $($format)*), "") };
}

/// Like [`print!`], with a newline.
#[macro_export]
macro_rules! println {
    () => { $crate::print!("\n") };
    ($($format:tt)*) => { $crate::__private::print($crate::__private::compact_args!($crate, $($format)*), "\n") };
}
