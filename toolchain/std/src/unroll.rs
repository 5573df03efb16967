//! Loops that are certain to be unrolled.

/// Runs `body` for each index below a constant `count` of at most 64, without a loop on the GPU.
///
/// An array stays in registers only if every index into it is a constant, and the compiler's own
/// unrolling gives up on long bodies.
///
/// ```
/// let mut squares = [0; 4];
/// gridstride_std::unroll!(4, |i| squares[i] = i * i);
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
#[macro_export]
macro_rules! unroll {
    ($count:expr, |$index:pat_param| $body:expr $(,)?) => {
        $crate::__turns!(@a_loop, $count, |$index| $body)
    };
}

/// The same where the CPU's loop around it could not otherwise be vectorised.
macro_rules! unroll_everywhere {
    ($count:expr, |$index:pat_param| $body:expr $(,)?) => {
        $crate::__turns!(@written_out, $count, |$index| $body)
    };
}
pub(crate) use unroll_everywhere;

#[doc(hidden)]
#[macro_export]
macro_rules! __turns {
    (@$on_the_host:ident, $count:expr, |$index:pat_param| $body:expr) => {{
        const { ::core::assert!($count <= 64, "`unroll!` takes at most 64 turns") };
        #[allow(unused_mut)]
        let mut turn = ::core::convert::identity(
            #[inline(always)]
            |$index: usize| -> () { $body },
        );
        #[cfg(target_os = "cuda")]
        $crate::__turns!(written_out, $count, turn);
        #[cfg(not(target_os = "cuda"))]
        $crate::__turns!($on_the_host, $count, turn);
    }};
    (a_loop, $count:expr, $turn:ident) => {
        for index in 0..$count {
            $turn(index);
        }
    };
    (written_out, $count:expr, $turn:ident) => {
        $crate::__turns!(each, $count, $turn,
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63)
    };
    (each, $count:expr, $turn:ident, $($index:literal)*) => {
        $(if const { $index < $count } { $turn($index) })*
    };
}
