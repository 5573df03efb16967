use core::ops::{Div, Neg};

/// Every function that is not exact, and those of the exact ones that are instructions.
pub fn all_functions<T: gridstride_std::GpuFloat + Div<Output = T> + Neg<Output = T>>(x: T, y: T) -> [T; 35] {
    let (sine, cosine) = x.sincospi();
    [
        x.exp(),
        x.exp2(),
        x.exp_m1(),
        x.ln(),
        x.ln_1p(),
        x.log2(),
        x.log10(),
        x.log(y),
        x.powf(y),
        x.rsqrt(),
        x.cbrt(),
        x.hypot(y),
        x.sin(),
        x.cos(),
        x.tan(),
        sine,
        cosine,
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(y),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.asinh(),
        x.acosh(),
        x.atanh(),
        x.erf(),
        x.erfc(),
        x.lgamma(),
        x.floor(),
        x.ceil(),
        x.round(),
        x.trunc(),
        // This is how LLVM writes `%`, which the builder replaces by an exact remainder.
        (-(x / y).trunc()).mul_add(y, x),
    ]
}
