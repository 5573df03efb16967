//! Draws a study's rows as an SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde_json::Value;

use super::figure;
use crate::output::rounded;

const WIDTH: u32 = 860;
const LINES_HEIGHT: u32 = 400;
const BAR_HEIGHT: u32 = 30;
const TITLE_HEIGHT: u32 = 50;
const FOOTER_HEIGHT: u32 = 30;
const NAME_WIDTH: i32 = 270;
const FONT: &str = "sans-serif";

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub enum Panel {
    Bars {
        title: String,
        bars: Vec<(String, f64)>,
    },
    /// Both axes are logarithmic.
    Lines {
        title: String,
        x_label: &'static str,
        series: Vec<(String, Vec<(f64, f64)>)>,
    },
}

fn name(row: &Value) -> String {
    row["name"].as_str().unwrap_or_default().to_owned()
}

impl Panel {
    /// A bar for each row.
    pub fn bars(title: impl Into<String>, rows: &[Value], key: &str) -> Self {
        Self::Bars { title: title.into(), bars: rows.iter().map(|row| (name(row), figure(row, key))).collect() }
    }

    /// A line for each name among the rows.
    pub fn lines(title: impl Into<String>, x_label: &'static str, rows: &[Value], [x, y]: [&str; 2]) -> Self {
        let mut series: Vec<(String, Vec<_>)> = Vec::new();
        for row in rows.iter().filter(|row| figure(row, y).is_normal()) {
            let point = (figure(row, x), figure(row, y));
            match series.iter_mut().find(|line| line.0 == name(row)) {
                Some(line) => line.1.push(point),
                None => series.push((name(row), vec![point])),
            }
        }
        Self::Lines { title: title.into(), x_label, series }
    }

    fn height(&self) -> u32 {
        match self {
            Self::Bars { bars, .. } => TITLE_HEIGHT + BAR_HEIGHT * bars.len() as u32,
            Self::Lines { .. } => TITLE_HEIGHT + LINES_HEIGHT,
        }
    }
}

fn colour(index: usize) -> RGBColor {
    let (red, green, blue) = colorous::TABLEAU10[index % colorous::TABLEAU10.len()].into_tuple();
    RGBColor(red, green, blue)
}

/// The back end escapes all text.
fn write(area: &Area<'_>, text: &str, size: u32, side: HPos, at: (i32, i32)) -> Result<()> {
    Ok(area.draw_text(text, &TextStyle::from((FONT, size)).pos(Pos::new(side, VPos::Center)), at)?)
}

pub fn svg(panels: &[Panel], footer: &str) -> Result<String> {
    let mut text = String::new();
    {
        let height = panels.iter().map(Panel::height).sum::<u32>() + FOOTER_HEIGHT;
        let mut rest = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
        rest.fill(&WHITE)?;
        for panel in panels {
            let (heading, below) = rest.split_vertically(TITLE_HEIGHT);
            let (body, below) = below.split_vertically(panel.height() - TITLE_HEIGHT);
            let (Panel::Bars { title, .. } | Panel::Lines { title, .. }) = panel;
            write(&heading, title, 21, HPos::Left, (20, 30))?;
            match panel {
                Panel::Bars { bars, .. } => draw_bars(&body, bars)?,
                Panel::Lines { x_label, series, .. } => draw_lines(&body, x_label, series)?,
            }
            rest = below;
        }
        write(&rest, footer, 15, HPos::Right, (WIDTH as i32 - 20, FOOTER_HEIGHT as i32 / 2))?;
        rest.present()?;
    }
    Ok(text)
}

fn draw_bars(area: &Area<'_>, bars: &[(String, f64)]) -> Result<()> {
    let longest = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    for (index, (name, value)) in bars.iter().enumerate() {
        let middle = (index as u32 * BAR_HEIGHT + BAR_HEIGHT / 2) as i32;
        let end = NAME_WIDTH + 1 + (value / longest * f64::from(WIDTH as i32 - NAME_WIDTH - 90)) as i32;
        area.draw(&Rectangle::new([(NAME_WIDTH, middle - 10), (end, middle + 10)], colour(0).filled()))?;
        write(area, name, 17, HPos::Right, (NAME_WIDTH - 10, middle))?;
        write(area, &rounded(*value), 17, HPos::Left, (end + 8, middle))?;
    }
    Ok(())
}

fn draw_lines(area: &Area<'_>, x_label: &str, series: &[(String, Vec<(f64, f64)>)]) -> Result<()> {
    let range = |axis: fn(&(f64, f64)) -> f64| {
        let values = || series.iter().flat_map(|line| &line.1).map(axis);
        values().reduce(f64::min).unwrap_or(1.0) / 1.5..values().reduce(f64::max).unwrap_or(1.0) * 1.5
    };
    let (plot, legend) = area.split_horizontally(WIDTH - NAME_WIDTH as u32);
    let mut chart = ChartBuilder::on(&plot)
        .margin(8)
        .x_label_area_size(45)
        .y_label_area_size(70)
        .build_cartesian_2d(range(|point| point.0).log_scale(), range(|point| point.1).log_scale())?;
    let tick = |value: &f64| {
        if (1e-3..1e5).contains(value) { format!("{}", *value as f32) } else { format!("{:e}", *value as f32) }
    };
    let mut mesh = chart.configure_mesh();
    mesh.x_labels(7).x_desc(x_label).x_label_formatter(&tick).y_label_formatter(&tick).max_light_lines(0);
    mesh.label_style((FONT, 15)).axis_desc_style((FONT, 17)).bold_line_style(BLACK.mix(0.1)).draw()?;
    for (index, (name, points)) in series.iter().enumerate() {
        chart.draw_series(
            LineSeries::new(points.iter().copied(), colour(index).filled().stroke_width(2)).point_size(3),
        )?;
        let middle = 20 + 26 * index as i32;
        legend.draw(&Rectangle::new([(5, middle - 3), (25, middle + 3)], colour(index).filled()))?;
        write(&legend, name, 17, HPos::Left, (33, middle))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let hostile = "</text><script>&";
        let rows = [serde_json::json!({ "name": hostile, "x": 1.0 })];
        let text = svg(&[Panel::bars(hostile, &rows, "x"), Panel::lines(hostile, hostile, &rows, ["x", "x"])], hostile)
            .unwrap();
        assert!(!text.contains("<script"));
        assert_eq!(text.matches("&lt;/text&gt;&lt;script&gt;&amp;").count(), 6);
    }
}
