//! What the page's charts have in common.

use std::ops::Range;

use anyhow::Result;
use indexmap::IndexSet;
use plotters::{
    coord::{Shift, types::RangedCoordf64},
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use serde::Serialize;

use crate::report::{printable, shortened};

/// The width of a chart that fills the page.
const WIDE: u32 = 1040;
/// The size of a chart that shares its row.
pub const HALF: (u32, u32) = (512, 340);
/// About what one letter of a label takes, in pixels.
pub const LETTER: i32 = 7;
pub const INK: RGBColor = RGBColor(51, 60, 74);
const RULE: RGBColor = RGBColor(228, 231, 236);
const AXIS: RGBColor = RGBColor(160, 168, 180);
/// The height of an x axis with its labels.
const FOOT: u32 = 44;
const MARGIN: u32 = 12;
const LONGEST_LABEL: usize = 22;
const PALETTE: [[u8; 3]; 10] = [
    [100, 116, 139],
    [217, 119, 6],
    [13, 148, 136],
    [37, 99, 235],
    [147, 51, 234],
    [220, 38, 38],
    [77, 124, 15],
    [30, 41, 59],
    [219, 39, 119],
    [120, 53, 15],
];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Axes<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A finished chart.
#[derive(Serialize)]
pub struct Chart {
    caption: String,
    svg: String,
    /// Names, and their colours in CSS.
    legend: Vec<(String, String)>,
}

impl Chart {
    pub fn draw(
        caption: &str,
        size: (u32, u32),
        draw: impl FnOnce(&Area) -> Result<()>,
    ) -> Result<Self> {
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        draw(&area)?;
        area.present()?;
        drop(area);
        Ok(Self { caption: printable(caption), svg, legend: Vec::new() })
    }

    pub fn with_legend<'a>(self, entries: impl Iterator<Item = (&'a str, [u8; 3])>) -> Self {
        let entries: IndexSet<_> = entries.map(|(name, color)| (label(name), css(color))).collect();
        Self { legend: entries.into_iter().collect(), ..self }
    }

    /// A chart with a row for each of `labels`. Row n is from y = −n down to −n − 1.
    pub fn of_rows(
        caption: &str,
        (labels, row_height): (&[&str], u32),
        (x_title, x): (&str, Range<f64>),
        draw: impl FnOnce(&mut Axes) -> Result<()>,
    ) -> Result<Self> {
        let labels: Vec<_> = labels.iter().map(|text| label(text)).collect();
        let longest = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let size = (WIDE, row_height * labels.len() as u32 + FOOT + 2 * MARGIN);
        Self::draw(caption, size, |area| {
            let gutter = (longest.max(10) as i32 + 1) * LETTER;
            let mut axes = frame(area, gutter as u32, x.clone(), -(labels.len() as f64)..0.0)?;
            mesh(&mut axes, x_title, None)?;
            for (row, text) in labels.iter().enumerate() {
                let (left, middle) = axes.backend_coord(&(x.start, -0.5 - row as f64));
                area.draw_text(text, &text_style(&INK, HPos::Right), (left - 8, middle))?;
            }
            draw(&mut axes)
        })
    }
}

/// Two labelled axes.
pub fn axes<'a, 'b>(
    area: &'a Area<'b>,
    (x_title, x): (&str, Range<f64>),
    (y_title, y): (&str, Range<f64>),
) -> Result<Axes<'a, 'b>> {
    let mut axes = frame(area, 56, x, y)?;
    mesh(&mut axes, x_title, Some(y_title))?;
    Ok(axes)
}

fn frame<'a, 'b>(
    area: &'a Area<'b>,
    gutter: u32,
    x: Range<f64>,
    y: Range<f64>,
) -> Result<Axes<'a, 'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(MARGIN).x_label_area_size(FOOT).y_label_area_size(gutter);
    Ok(builder.build_cartesian_2d(x, y)?)
}

fn mesh(axes: &mut Axes, x_title: &str, y_title: Option<&str>) -> Result<()> {
    let tick = |value: &f64| ((value * 1e6).round() / 1e6).to_string();
    let mut mesh = axes.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(RULE).axis_style(AXIS).label_style(font().color(&INK));
    mesh.x_label_formatter(&tick).y_label_formatter(&tick).x_desc(printable(x_title));
    match y_title {
        Some(title) => mesh.y_labels(8).y_desc(title),
        None => mesh.x_labels(16).disable_y_mesh().disable_y_axis(),
    };
    Ok(mesh.draw()?)
}

fn font() -> FontDesc<'static> {
    ("sans-serif", 15).into_font()
}

/// For text that is centred on its height.
pub fn text_style(color: &RGBColor, anchor: HPos) -> TextStyle<'static> {
    font().color(color).pos(Pos::new(anchor, VPos::Center))
}

/// A name, cut to what a chart has room for.
pub fn label(name: &str) -> String {
    shortened(&printable(name), LONGEST_LABEL)
}

/// From zero to `headroom` times the largest of `values`.
pub fn from_zero(values: impl Iterator<Item = f64>, headroom: f64) -> Range<f64> {
    let largest = values.filter(|value| value.is_finite()).fold(0.0, f64::max);
    0.0..if largest > 0.0 { largest * headroom } else { 1.0 }
}

pub fn nth_color(nth: usize) -> [u8; 3] {
    PALETTE[nth % PALETTE.len()]
}

pub fn rgb([red, green, blue]: [u8; 3]) -> RGBColor {
    RGBColor(red, green, blue)
}

pub fn css([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
