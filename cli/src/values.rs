//! The values of flags, as people type them.

use gridstride::Side;

/// Above this, a number with a point or an exponent may not be the one that was typed.
const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone)]
pub struct Size(pub Vec<usize>);

#[derive(Clone)]
pub struct Spacing(pub Vec<f64>);

pub fn count(text: &str) -> Result<usize, String> {
    let text = text.trim().replace('_', "");
    let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..LARGEST_EXACT).contains(number);
    let as_float = || text.parse().ok().filter(is_whole).map(|number| number as usize);
    text.parse().ok().or_else(as_float).ok_or_else(|| "expected a whole number, such as 10000 or 1e4".to_owned())
}

pub fn positive_count(text: &str) -> Result<usize, String> {
    count(text).and_then(|count| if count > 0 { Ok(count) } else { Err("expected a number above zero".to_owned()) })
}

pub fn size(text: &str) -> Result<Size, String> {
    match text.split(['x', 'X', '×']).map(positive_count).collect::<Result<Vec<_>, _>>() {
        Ok(sizes) if sizes.len() <= 3 => Ok(Size(sizes)),
        _ => Err("expected one to three whole numbers above zero, as in 512x512".to_owned()),
    }
}

fn numbers(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

pub fn spacing(text: &str) -> Result<Spacing, String> {
    numbers(text).map(Spacing).ok_or_else(|| "expected numbers with commas between them, as in 0.5,2".to_owned())
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    let tolerance = text.trim().parse().ok().filter(|tolerance| *tolerance >= 0.0);
    tolerance.ok_or_else(|| "expected a number from 0 up, such as 1e-6".to_owned())
}

pub fn side(text: &str) -> Result<Side<f64>, String> {
    let (name, values) = text.split_once(':').map_or((text, Some(Vec::new())), |(name, rest)| (name, numbers(rest)));
    match (name.trim().to_lowercase().as_str(), values.as_deref()) {
        (_, Some(values)) if !values.iter().all(|value| value.is_finite()) => Err("its numbers must be finite"),
        ("fixed", Some([])) => Ok(Side::Fixed),
        ("fixed", Some(&[value])) => Ok(Side::FixedAt(value)),
        ("insulated", Some([])) => Ok(Side::Insulated),
        ("periodic", Some([])) => Ok(Side::Periodic),
        ("flux", Some(&[flux])) => Ok(Side::Flux(flux)),
        ("convective", Some(&[coefficient, ambient])) => Ok(Side::Convective { coefficient, ambient }),
        _ => Err("expected fixed, fixed:V, insulated, periodic, flux:Q or convective:H,T, with points in decimals"),
    }
    .map_err(str::to_owned)
}
