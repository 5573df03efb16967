//! Draws a field as a PNG heat map with a colour scale.

use anyhow::Result;
use font8x8::legacy::BASIC_LEGACY;

/// The longer side of the map, in pixels. A larger field is sampled.
pub const SIDE: usize = 640;
/// Thin fields are stretched to this.
const MIN_SIDE: usize = 160;
const MARGIN: usize = 20;
const BAR_WIDTH: usize = 24;
const GLYPH: usize = 16;
const LABEL_CHARACTERS: usize = 11;
const TICKS: usize = 5;

/// Up to [`SIDE`] evenly spaced indices below `len`, with the first and the last among them.
pub fn samples(len: usize) -> Vec<usize> {
    let count = len.min(SIDE);
    (0..count).map(|i| (i as u128 * (len as u128 - 1) / (count as u128 - 1).max(1)) as usize).collect()
}

struct Canvas {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    fn paint(
        &mut self,
        [left, top]: [usize; 2],
        [width, height]: [usize; 2],
        colour: impl Fn(usize, usize) -> Option<[u8; 3]>,
    ) {
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let pixel = &mut self.pixels[(top + y) * self.width + left + x];
            *pixel = colour(x, y).unwrap_or(*pixel);
        }
    }

    fn write(&mut self, corner: [usize; 2], text: &str) {
        self.paint(corner, [GLYPH * text.len().min(LABEL_CHARACTERS), GLYPH], |x, y| {
            let glyph = BASIC_LEGACY[usize::from(text.as_bytes()[x / GLYPH] & 0x7f)];
            (glyph[y * 8 / GLYPH] >> (x % GLYPH * 8 / GLYPH) & 1 == 1).then_some([40; 3])
        });
    }
}

/// Enough digits to tell values apart that are `span` / 100 apart.
fn label(value: f64, span: f64) -> String {
    let decimals = (2.0 - span.log10().floor()).clamp(0.0, 8.0) as usize;
    let plain = format!("{value:.decimals$}");
    if plain.len() <= LABEL_CHARACTERS && (span > 1e-6 || value == 0.0) { plain } else { format!("{value:.3e}") }
}

/// `cells` are the [`samples`] of a field of `rows` by `cols`. The scale runs from `low` to `high`.
pub fn heat_map(cells: &[f64], [rows, cols]: [usize; 2], [low, high]: [f64; 2]) -> Result<Vec<u8>> {
    let side = |len: usize| ((len as f64 / rows.max(cols) as f64 * SIDE as f64) as usize).max(MIN_SIDE);
    let (map_width, map_height) = (side(cols), side(rows));
    let (sampled_rows, sampled_cols) = (rows.min(SIDE), cols.min(SIDE));
    let bar_left = map_width + 2 * MARGIN;
    let (width, height) = (bar_left + BAR_WIDTH + GLYPH * (LABEL_CHARACTERS + 1), map_height + 2 * MARGIN);
    let mut canvas = Canvas { width, pixels: vec![[255; 3]; width * height] };
    let colour = |share: f64| {
        Some(if share.is_nan() { [0, 200, 200] } else { colorous::INFERNO.eval_continuous(share).into_array() })
    };
    // Halves, so that the widest range does not overflow.
    let half_span = high / 2.0 - low / 2.0;
    canvas.paint([MARGIN; 2], [map_width, map_height], |x, y| {
        let cell = cells[y * sampled_rows / map_height * sampled_cols + x * sampled_cols / map_width];
        colour(if half_span == 0.0 { 0.5 } else { (cell / 2.0 - low / 2.0) / half_span })
    });
    canvas.paint([bar_left, MARGIN], [BAR_WIDTH, map_height], |_, y| colour(1.0 - y as f64 / (map_height - 1) as f64));
    for tick in 0..TICKS {
        let share = tick as f64 / (TICKS - 1) as f64;
        let y = MARGIN + ((1.0 - share) * (map_height - 1) as f64) as usize;
        canvas.paint([bar_left + BAR_WIDTH, y], [GLYPH / 3, 1], |_, _| Some([40; 3]));
        let span = if half_span == 0.0 { high.abs() } else { 2.0 * half_span };
        canvas
            .write([bar_left + BAR_WIDTH + GLYPH / 2, y - GLYPH / 2], &label(low * (1.0 - share) + high * share, span));
    }
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(canvas.pixels.as_flattened())?;
    Ok(bytes)
}
