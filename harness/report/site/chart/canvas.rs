//! The surface that a chart is drawn on. `chart.css` knows the colours here, and adds the dashes and the dark theme.

use super::axis::Axis;
use super::text::{MARGIN, extent};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6e);
pub const GRID: RGBColor = RGBColor(0xe3, 0xe7, 0xeb);
pub const COLOURS: [RGBColor; 6] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x87, 0x62),
    RGBColor(0xb0, 0x4f, 0x94),
    RGBColor(0x94, 0x76, 0x00),
    RGBColor(0x6b, 0x5f, 0xd3),
];
/// Five markers and six colours give thirty lines that all look different.
const MARKERS: [&[Pixel]; 5] = [
    &[(-2, -4), (2, -4), (4, -2), (4, 2), (2, 4), (-2, 4), (-4, 2), (-4, -2)],
    &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
    &[(0, -5), (5, 4), (-5, 4)],
    &[(0, -5), (5, 0), (0, 5), (-5, 0)],
    &[(0, 5), (5, -4), (-5, -4)],
];

pub type Pixel = (i32, i32);
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub struct Canvas<'a> {
    pub root: DrawingArea<SVGBackend<'a>, Shift>,
    pub plot: DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>,
    pub axis: Axis,
    /// The plot's corners.
    pub start: Pixel,
    pub end: Pixel,
}

/// The corners of the marker of a line's `style`.
pub fn marker(style: usize) -> &'static [Pixel] {
    MARKERS[style % MARKERS.len()]
}

impl Canvas<'_> {
    pub fn pixel(&self, x: usize, value: f64) -> Pixel {
        self.plot.map_coordinate(&(x as f64, self.axis.place(value)))
    }

    pub fn across(&self, x: usize) -> i32 {
        self.plot.map_coordinate(&(x as f64, self.axis.range.start)).0
    }

    /// Where text that is centred near `x` stays inside the picture.
    pub fn inside(&self, x: i32, text: &str) -> i32 {
        x.min(self.end.0 + MARGIN / 2 - extent(text) / 2).max(MARGIN + extent(text) / 2)
    }

    pub fn write(&self, text: &str, at: Pixel, anchor: HPos, colour: RGBColor) -> Drawn {
        let style = ("sans-serif", 15).into_font().color(&colour).pos(Pos::new(anchor, VPos::Center));
        self.root.draw_text(text, &style, at)
    }

    pub fn rule(&self, from: Pixel, to: Pixel, style: impl Into<ShapeStyle>) -> Drawn {
        self.root.draw(&PathElement::new([from, to], style))
    }
}
