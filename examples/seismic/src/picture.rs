//! Draws the field over its layers, and beside it the record.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use crate::{SHAPE, speed};

/// The pixels along a cell's side.
const ZOOM: usize = 2;
const GAP: usize = 8;

/// Red for pressure above zero and blue for below, on a grey.
fn colour(pressure: f32, grey: f32) -> [u8; 3] {
    let strength = (1.5 * pressure).tanh();
    let ink = if strength > 0.0 { [180.0, 20.0, 40.0] } else { [30.0, 80.0, 170.0] };
    ink.map(|ink| (grey + strength.abs() * (ink - grey)) as u8)
}

/// The record must have as many samples as the field has rows.
pub fn draw(path: &Path, snapshot: &[f32], record: &[f32]) -> Result<(), Box<dyn Error>> {
    let [rows, cols] = SHAPE;
    let pixel = |row: usize, col: usize| match col.checked_sub(cols + GAP) {
        Some(col) => colour(record[row * cols + col], 245.0),
        None if col < cols => colour(snapshot[row * cols + col], 290.0 - 0.03 * speed([row, col])),
        None => [255; 3],
    };
    let (width, height) = (ZOOM * (2 * cols + GAP), ZOOM * rows);
    let pixels: Vec<u8> = (0..width * height).flat_map(|nth| pixel(nth / width / ZOOM, nth % width / ZOOM)).collect();
    let mut encoder = png::Encoder::new(File::create(path)?, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}
