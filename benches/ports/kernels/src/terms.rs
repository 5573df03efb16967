//! The ports of terms.cuh. Each thread sums a term at `n` points, so that arithmetic sets the time.

use gridstride_std::{GpuFloat, kernel, traced};

use crate::index_x;

macro_rules! terms {
    ($x:ident: $($name:ident = $term:expr;)*) => {
        terms!(@ single, f32, $x: $($name = $term;)*);
        terms!(@ double, f64, $x: $($name = $term;)*);
    };
    (@ $module:ident, $float:ident, $x:ident: $($name:ident = $term:expr;)*) => { pastey::paste! {
        pub mod $module {
            use super::*;

            /// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
            #[traced]
            fn normal(d: $float) -> $float {
                let k = 1.0 / (1.0 + 0.2316419 * d.abs());
                let series = k * (0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274))));
                let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
                if d > 0.0 { 1.0 - tail } else { tail }
            }

            #[traced]
            fn call_price(spot: $float, strike: $float, years: $float) -> $float {
                let (rate, volatility): ($float, $float) = (0.02, 0.3);
                let spread = volatility * years.sqrt();
                let d = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
                spot * normal(d) - strike * (-rate * years).exp() * normal(d - spread)
            }

            $(
                #[kernel]
                pub unsafe fn [<$name _ $float>](start: &[$float], _: &[u32], sums: *mut $float, n: u32) {
                    let i = index_x();
                    if i >= start.len() {
                        return;
                    }
                    let (mut $x, mut sum): ($float, $float) = (start[i], 0.0);
                    for _ in 0..n {
                        sum += $term;
                        $x += 1.0 / 128.0;
                    }
                    unsafe { *sums.add(i) = sum };
                }
            )*

            #[cfg(not(target_os = "cuda"))]
            pub const ALL: &[crate::Port<$float>] = &[$((stringify!($name), [<$name _ $float>])),*];
        }
    }};
}

terms! { x:
    exp = (20.0 * x - 10.0).exp();
    exp2 = (20.0 * x - 10.0).exp2();
    exp_m1 = (4.0 * x - 1.0).exp_m1();
    ln = (100.0 * x).ln();
    ln_1p = (4.0 * x).ln_1p();
    log2 = (100.0 * x).log2();
    log10 = (100.0 * x).log10();
    powf = (10.0 * x).powf(x + 1.0);
    rsqrt = x.rsqrt();
    cbrt = (100.0 * x).cbrt();
    hypot = x.hypot(1.0 - x);
    sin = (20.0 * x).sin();
    tan = (3.0 * x / 2.0).tan();
    sincospi = { let (sine, cosine) = (10.0 * x).sincospi(); sine + cosine };
    asin = x.asin();
    acos = x.acos();
    atan = (4.0 * x).atan();
    atan2 = x.atan2(1.0 - 2.0 * x);
    sinh = (4.0 * x).sinh();
    cosh = (4.0 * x).cosh();
    tanh = (3.0 * x).tanh();
    asinh = (4.0 * x).asinh();
    acosh = (4.0 * x + 1.0).acosh();
    atanh = x.atanh();
    erf = GpuFloat::erf(3.0 * x);
    erfc = GpuFloat::erfc(6.0 * x - 2.0);
    lgamma = (10.0 * x).lgamma();
    rounding = (100.0 * x).floor() + (70.0 * x).round() + (30.0 * x).ceil();
    sin_times_cos = (20.0 * x).sin() * (7.0 * x).cos();
    powf_plus_tanh = (10.0 * x).powf(x + 1.0) + (3.0 * x).tanh();
    black_scholes = call_price(5.0 + 25.0 * x, 1.0 + 20.0 * x, 1.0 + 9.0 * x);
    box_muller = (-2.0 * x.ln()).sqrt() * (6.25 * x).cos();
}
