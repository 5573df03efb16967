use gridstride_std::map;

/// Moves each value some of the way to its target.
#[map]
pub fn relax(rate: f32, target: &f32, value: &mut f32) {
    *value += rate * (target - *value);
}
