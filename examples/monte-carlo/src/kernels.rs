//! One random walk for each particle, and what is done with their last prices.

use gridstride_std::random::Random;
use gridstride_std::{GpuFloat, Index, map, reduce, select};

/// Each step multiplies the price by the exponential of a normal number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Walk {
    pub seed: u64,
    pub pairs_of_steps: u64,
    /// The normal number's mean and standard deviation.
    pub drift: f64,
    pub spread: f64,
}

/// The price starts at 1.
#[map]
pub fn last_prices(Index([particle]): Index<1>, walk: Walk, price: &mut f64) {
    let (mut random, mut logarithm) = (Random::new(walk.seed, particle as u64), 0.0);
    for _ in 0..walk.pairs_of_steps {
        for shock in random.normal_pair::<f64>() {
            logarithm += walk.drift + walk.spread * shock;
        }
    }
    *price = GpuFloat::exp(logarithm);
}

/// What a call option pays, where it pays at all.
#[select]
pub fn payoffs(price: &f64, strike: f64) -> Option<f64> {
    (*price > strike).then_some(price - strike)
}

#[reduce(identity = [0.0; 2], combine = |a, b| [a[0] + b[0], a[1] + b[1]])]
pub fn sum_and_squares(x: &f64) -> [f64; 2] {
    [*x, x * x]
}
