//! Each kernel uses a crate that knows nothing of GPUs.

use gridstride_std::{Index, map};
use rand_core::{Rng, SeedableRng};
use sha2::Digest;

#[map]
pub fn cross_products(a: &[f32; 3], b: [f32; 3], product: &mut [f32; 3]) {
    *product = glam::Vec3::from(*a).cross(b.into()).into();
}

#[map]
pub fn solve(columns: &[[f64; 2]; 2], right_side: [f64; 2], solution: &mut [f64; 2]) {
    let solved = nalgebra::Matrix2::from(*columns).lu().solve(&nalgebra::Vector2::from(right_side));
    *solution = solved.map_or([f64::NAN; 2], Into::into);
}

#[map]
pub fn cube(z: &mut [f64; 2]) {
    let cubed = num_complex::Complex::new(z[0], z[1]).powu(3);
    *z = [cubed.re, cubed.im];
}

#[map]
pub fn round_to_half(x: &mut f32) {
    *x = half::f16::from_f32(*x).to_f32();
}

pub fn first_draws(seed: u64) -> [u64; 2] {
    [rand_pcg::Pcg64::seed_from_u64(seed).next_u64(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed).next_u64()]
}

#[map]
pub fn draw(Index([i]): Index<1>, draws: &mut [u64; 2]) {
    *draws = first_draws(i as u64);
}

#[map]
pub fn hash(message: &[u8; 3], digest: &mut [u8; 32]) {
    *digest = sha2::Sha256::digest(message).into();
}
