//! Writes a float as `core` does, slowly and in little code: it works out every decimal digit, and then rounds.

use alloc::vec::Vec;
use core::fmt::{self, Alignment, Formatter, Write};

use super::Text;

/// A zero, and one more digit than any float needs.
const WINDOW: usize = 19;

#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    Debug,
    /// With this letter.
    Exponent(&'static str),
}

/// A float, whose size is `whole * 2^exponent` if it is finite.
#[derive(Clone, Copy)]
pub struct Decimal {
    value: f64,
    whole: u64,
    exponent: i32,
    /// Then the next float towards zero is half as far as the next one away from it.
    is_power_of_two: bool,
}

impl Decimal {
    pub fn of_f32(x: f32) -> Self {
        Self::new(x.into(), x.abs().to_bits().into(), 23, -149)
    }

    pub fn of_f64(x: f64) -> Self {
        Self::new(x, x.abs().to_bits(), 52, -1074)
    }

    fn new(value: f64, bits: u64, fraction_bits: u32, least_exponent: i32) -> Self {
        let binades = (bits >> fraction_bits).saturating_sub(1);
        let whole = bits - (binades << fraction_bits);
        let exponent = if whole == 0 { 0 } else { least_exponent + binades as i32 };
        Self { value, whole, exponent, is_power_of_two: whole == 1 << fraction_bits }
    }

    /// How many digits [`Decimal::digits`] has before its point. The first is always zero.
    fn point(&self) -> usize {
        20 + self.exponent.max(0) as usize / 3
    }

    /// The digits of so many quarters of `2^exponent`.
    #[inline(never)]
    fn digits(&self, quarters: u64) -> Vec<u8> {
        // A half is five tenths.
        let (turns, factor) = ((self.exponent - 2).unsigned_abs() as usize, if self.exponent < 2 { 5 } else { 2 });
        let len = self.point() + if factor == 5 { turns } else { 0 };
        let mut digits = alloc::vec![0; len + WINDOW];
        (0..=turns).for_each(|turn| multiply_add(&mut digits[..len], factor, if turn == 0 { quarters } else { 0 }));
        digits
    }

    /// Leaves the fewest digits that still tell this float from its neighbours.
    fn shorten(&self, digits: &mut [u8]) {
        let end = first_nonzero(digits) - 1 + WINDOW;
        let low = window(&self.digits(4 * self.whole - if self.is_power_of_two { 1 } else { 2 }), end);
        let (exact, high) = (window(digits, end), window(&self.digits(4 * self.whole + 2), end));
        // A number that is halfway between two floats is read as the even one.
        let (margin, mut unit) = (self.whole % 2, 2 * 10u64.pow(WINDOW as u32 - 2));
        let shortest = loop {
            let down = exact - exact % unit;
            match (low + margin <= down, down + unit + margin <= high) {
                (true, true) if 2 * (exact - down) >= unit => break down + unit,
                (true, _) => break down,
                (false, true) => break down + unit,
                (false, false) => unit /= 10,
            }
        };
        multiply_add(&mut digits[end..], 0, 0);
        multiply_add(&mut digits[..end], 0, shortest / 2);
    }

    #[inline(never)]
    pub fn write(&self, style: Style, f: &mut Formatter<'_>) -> fmt::Result {
        if self.value.is_nan() {
            return write_nan(f);
        }
        let mut text = Text(Default::default());
        if self.value.is_finite() {
            self.write_finite(style, f.precision(), &mut text);
        } else {
            text.push("inf");
        }
        f.pad_integral(self.value.is_sign_positive(), "", &text.0)
    }

    fn write_finite(&self, style: Style, precision: Option<usize>, text: &mut Text) {
        let mut digits = self.digits(4 * self.whole);
        let after_first = |digits: &[u8]| if self.whole == 0 { self.point() } else { first_nonzero(digits) + 1 };
        if let Some(places) = precision {
            let point = if matches!(style, Style::Exponent(_)) { after_first(&digits) } else { self.point() };
            round(&mut digits, point + places);
        } else if self.whole != 0 {
            self.shorten(&mut digits);
        }
        let power = self.point() as isize - after_first(&digits) as isize;
        let (letter, least_places) = match style {
            Style::Exponent(letter) => (Some(letter), 0),
            Style::Debug if precision.is_none() && !(-4..16).contains(&power) => (Some("e"), 0),
            Style::Debug => (None, 1),
            Style::Plain => (None, 0),
        };
        let point = if letter.is_some() { after_first(&digits) } else { self.point() };
        let needed = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| (last + 1).saturating_sub(point));
        write_digits(&digits, point, precision.unwrap_or(needed.max(least_places)), text);
        if let Some(letter) = letter {
            text.push(letter);
            text.push(if power < 0 { "-" } else { "" });
            let mut digits = [0; 3];
            multiply_add(&mut digits, 0, power.unsigned_abs() as u64);
            write_digits(&digits, 3, 0, text);
        }
    }
}

/// It is padded like a number, but never has a sign.
fn write_nan(f: &mut Formatter<'_>) -> fmt::Result {
    let spare = f.width().unwrap_or(0).saturating_sub(3);
    let (fill, before) = match f.align() {
        _ if f.sign_aware_zero_pad() => ('0', spare),
        Some(Alignment::Left) => (f.fill(), 0),
        Some(Alignment::Center) => (f.fill(), spare / 2),
        _ => (f.fill(), spare),
    };
    (0..=spare).try_for_each(|place| if place == before { f.write_str("NaN") } else { f.write_char(fill) })
}

#[inline(never)]
fn write_digits(digits: &[u8], point: usize, places: usize, text: &mut Text) {
    for position in first_nonzero(digits).min(point - 1)..point + places {
        let digit = usize::from(digits.get(position).copied().unwrap_or(0));
        text.push(if position == point { "." } else { "" });
        text.push("0123456789".get(digit..=digit).unwrap_or_default());
    }
}

#[inline(never)]
fn first_nonzero(digits: &[u8]) -> usize {
    digits.iter().take_while(|&&digit| digit == 0).count()
}

#[inline(never)]
fn multiply_add(digits: &mut [u8], factor: u64, mut carry: u64) {
    for digit in digits.iter_mut().rev() {
        carry += u64::from(*digit) * factor;
        (*digit, carry) = ((carry % 10) as u8, carry / 10);
    }
}

/// Twice the number that ends at `end`, and one more if any later digit is not zero.
#[inline(never)]
fn window(digits: &[u8], end: usize) -> u64 {
    let (head, rest) = digits.split_at(end);
    2 * head.iter().fold(0, |number, &digit| 10 * number + u64::from(digit))
        + u64::from(first_nonzero(rest) < rest.len())
}

/// To nearest, and a tie to an even digit.
fn round(digits: &mut [u8], kept: usize) {
    let Some((head, rest @ [_, ..])) = digits.split_at_mut_checked(kept) else { return };
    let is_raised = window(rest, 1) + u64::from(head[kept - 1] % 2) > 10;
    multiply_add(rest, 0, 0);
    multiply_add(head, 1, is_raised.into());
}
