//! Draws a chart. `chart.css` knows the colours here, and adds the dashes and the dark theme.

use super::axis::Axis;
use super::content::{Chart, Line};
use crate::report::site::timings::size;
use crate::report::site::words;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
const MUTED: RGBColor = RGBColor(0x59, 0x63, 0x6e);
const GRID: RGBColor = RGBColor(0xe3, 0xe7, 0xeb);
const COLOURS: [RGBColor; 6] = [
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
/// The width of a character in a wide font, since the reader's is unknown.
const CHARACTER: i32 = 7;
const ROW: i32 = 20;
const MARGIN: i32 = 14;
const FEW_NIGHTS: usize = 20;
const LABELLED_STEPS: usize = 12;

type Pixel = (i32, i32);
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

struct Canvas<'a> {
    root: DrawingArea<SVGBackend<'a>, Shift>,
    plot: DrawingArea<SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>,
    axis: Axis,
    /// The plot's corners.
    start: Pixel,
    end: Pixel,
}

/// The SVG file of `chart` at `width` pixels, and its height.
pub fn svg(chart: &Chart, width: i32) -> Drawn<(String, i32)> {
    let axis = Axis::of(chart);
    let left = MARGIN + axis.ticks.iter().map(|tick| extent(&tick.1)).max().unwrap_or(0) + 10;
    let top = 58 + if chart.marks.is_empty() { 0 } else { ROW };
    let (start, end) = ((left, top), (width - MARGIN, top + (width / 3).max(200)));
    let legend = legend(chart, width, end.1 + 3 * ROW);
    let height = legend.last().map_or(end.1, |entry| entry.0.1) + ROW;

    let mut text = String::new();
    {
        let root = SVGBackend::with_string(&mut text, (width as u32, height as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        let across = -0.5..chart.labels.len() as f64 - 0.5;
        let plot = root.apply_coord_spec(Cartesian2d::new(
            across,
            axis.range.clone(),
            (start.0..end.0, end.1..start.1),
        ));
        let canvas = Canvas { root, plot, axis, start, end };
        canvas.frame(chart)?;
        canvas.nights(chart)?;
        canvas.marks(chart)?;
        chart.lines.iter().try_for_each(|line| canvas.line(line, chart.labels.len()))?;
        canvas.steps(chart)?;
        legend.iter().try_for_each(|(at, key, name)| canvas.key(*at, key, name))?;
        canvas.root.present()?;
    }
    let style = concat!(">\n<style>", include_str!("../assets/chart.css"), "</style>\n");
    Ok((text.replacen(">\n", style, 1), height))
}

enum Key<'a> {
    Line(&'a Line),
    Step,
}

/// The legend's entries, wrapped into rows that start at `top`.
fn legend(chart: &Chart, width: i32, top: i32) -> Vec<(Pixel, Key<'_>, String)> {
    const SWATCH: i32 = 36;
    let lines = chart.lines.iter().map(|line| (Key::Line(line), line.name.as_str()));
    let step = chart.lines.iter().any(|line| !line.steps.is_empty()).then_some((Key::Step, "lasting step"));
    let (mut x, mut y) = (MARGIN, top);
    let place = |(key, name)| {
        let name = fitted(name, width - 2 * MARGIN - SWATCH);
        if x + SWATCH + extent(&name) > width - MARGIN {
            (x, y) = (MARGIN, y + ROW);
        }
        let at = (x, y);
        x += SWATCH + extent(&name) + MARGIN;
        (at, key, name)
    };
    lines.chain(step).map(place).collect()
}

fn extent(text: &str) -> i32 {
    text.chars().count() as i32 * CHARACTER
}

/// `text` cut to `pixels`. The middle goes, since names differ at their ends.
fn fitted(text: &str, pixels: i32) -> String {
    let (characters, room): (Vec<char>, _) = (text.chars().collect(), (pixels / CHARACTER).max(2) as usize);
    if characters.len() <= room {
        return text.to_owned();
    }
    characters[..room / 2 - 1]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - room / 2..])
        .collect()
}

impl Canvas<'_> {
    fn pixel(&self, x: usize, value: f64) -> Pixel {
        self.plot.map_coordinate(&(x as f64, self.axis.place(value)))
    }

    fn across(&self, x: usize) -> i32 {
        self.plot.map_coordinate(&(x as f64, self.axis.range.start)).0
    }

    /// Where text that is centred near `x` stays inside the picture.
    fn inside(&self, x: i32, text: &str) -> i32 {
        x.min(self.end.0 + MARGIN / 2 - extent(text) / 2).max(MARGIN + extent(text) / 2)
    }

    fn write(&self, text: &str, at: Pixel, anchor: HPos, colour: RGBColor) -> Drawn {
        let style = ("sans-serif", 15).into_font().color(&colour).pos(Pos::new(anchor, VPos::Center));
        self.root.draw_text(text, &style, at)
    }

    fn rule(&self, from: Pixel, to: Pixel, style: impl Into<ShapeStyle>) -> Drawn {
        self.root.draw(&PathElement::new([from, to], style))
    }

    fn frame(&self, chart: &Chart) -> Drawn {
        let heading = ("sans-serif", 17, FontStyle::Bold).into_font().color(&INK);
        self.root.draw_text(
            &fitted(&chart.title, (self.end.0 - MARGIN) * 5 / 6),
            &heading,
            (MARGIN, MARGIN),
        )?;
        let scale = if self.axis.is_logarithmic { " (log scale)" } else { "" };
        self.write(&format!("{}{scale}", chart.quantity.caption()), (MARGIN, 40), HPos::Left, MUTED)?;
        for (value, text) in &self.axis.ticks {
            let y = self.pixel(0, *value).1;
            self.rule((self.start.0, y), (self.end.0, y), GRID)?;
            self.write(text, (self.start.0 - 6, y), HPos::Right, MUTED)?;
        }
        self.rule((self.start.0, self.end.1), self.end, INK)
    }

    /// Names as many nights as fit, from the right so that the latest is among them.
    fn nights(&self, chart: &Chart) -> Drawn {
        let mut free = i32::MAX;
        let mut last_day = None;
        for (x, [label, day]) in chart.labels.iter().enumerate().rev() {
            // A few labels are all named, and their days only where there is room.
            let is_crowded = chart.labels.len() > FEW_NIGHTS;
            let widest = if is_crowded && day.len() > label.len() { day } else { label };
            let (x, centre) = (self.across(x), self.inside(self.across(x), widest));
            if centre + extent(widest) / 2 > free {
                continue;
            }
            free = centre - extent(widest) / 2 - if is_crowded { 2 * MARGIN } else { MARGIN / 2 };
            self.rule((x, self.end.1), (x, self.end.1 + 5), INK)?;
            self.write(label, (centre, self.end.1 + 15), HPos::Center, INK)?;
            let centre = self.inside(x, day);
            if day != label && last_day.is_none_or(|last| last - centre > extent(day) + MARGIN) {
                self.write(day, (centre, self.end.1 + 31), HPos::Center, MUTED)?;
                last_day = Some(centre);
            }
        }
        Ok(())
    }

    fn marks(&self, chart: &Chart) -> Drawn {
        let (mut last_rule, mut free) = (i32::MAX, i32::MAX);
        for (x, texts) in chart.marks.iter().rev() {
            let x = self.across(*x);
            if x > last_rule - 3 {
                continue;
            }
            last_rule = x;
            self.rule((x, self.start.1 - 6), (x, self.end.1), MUTED)?;
            let text = words::brief(&texts.iter().map(String::as_str).collect::<Vec<_>>().join(", "), 30);
            let centre = self.inside(x, &text);
            if centre + extent(&text) / 2 <= free {
                self.write(&text, (centre, self.start.1 - 15), HPos::Center, MUTED)?;
                free = centre - extent(&text) / 2 - MARGIN / 2;
            }
        }
        Ok(())
    }

    fn line(&self, line: &Line, nights: usize) -> Drawn {
        let colour = COLOURS[line.style % COLOURS.len()];
        let width = (self.end.0 - self.start.0).max(2) as usize;
        let points = line.thinned(nights, width / 2);
        let is_sparse = nights * 20 <= width;
        if is_sparse {
            for point in points.iter().filter(|point| point.low < point.high) {
                let (low, high) = (self.pixel(point.x, point.low), self.pixel(point.x, point.high));
                self.root.draw(&Rectangle::new(
                    [(high.0 - 3, high.1), (low.0 + 3, low.1)],
                    colour.mix(0.35).filled(),
                ))?;
            }
        } else if points.iter().any(|point| point.low < point.high) {
            let highs = points.iter().map(|point| self.pixel(point.x, point.high));
            let lows = points.iter().rev().map(|point| self.pixel(point.x, point.low));
            self.root.draw(&Polygon::new(highs.chain(lows).collect::<Vec<_>>(), colour.mix(0.22)))?;
        }
        let path: Vec<Pixel> = points.iter().map(|point| self.pixel(point.x, point.value)).collect();
        self.root.draw(&PathElement::new(path.clone(), colour.stroke_width(2)))?;
        let stride = if is_sparse { 1 } else { (path.len() * 80).div_ceil(width) };
        path.into_iter().rev().step_by(stride.max(1)).try_for_each(|at| self.marker(at, line))
    }

    fn marker(&self, at: Pixel, line: &Line) -> Drawn {
        let corners = MARKERS[line.style % MARKERS.len()].iter().map(|(x, y)| (at.0 + x, at.1 + y));
        self.root.draw(&Polygon::new(corners.collect::<Vec<_>>(), COLOURS[line.style % COLOURS.len()]))
    }

    fn ring(&self, at: Pixel) -> Drawn {
        self.root.draw(&Circle::new(at, 7, INK.stroke_width(2)))
    }

    /// Draws a ring around every step, and labels the largest steps where there is room.
    fn steps(&self, chart: &Chart) -> Drawn {
        let steps = chart
            .lines
            .iter()
            .flat_map(|line| line.steps.iter().map(|(index, ratio)| (line.points[*index], *ratio)));
        let mut steps: Vec<(Pixel, f64)> =
            steps.map(|(point, ratio)| (self.pixel(point.x, point.value), ratio)).collect();
        steps.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));
        let mut taken: Vec<Pixel> = Vec::new();
        for (at, ratio) in steps {
            self.ring(at)?;
            let text = words::percent(ratio);
            let spot = (
                self.inside(at.0, &text),
                if ratio > 1.0 { at.1 - 17 } else { (at.1 + 17).min(self.end.1 - 6) },
            );
            let clashes =
                |other: &Pixel| (other.0 - spot.0).abs() < extent(&text) + 4 && (other.1 - spot.1).abs() < 14;
            if taken.len() < LABELLED_STEPS && !taken.iter().any(clashes) {
                self.write(&text, spot, HPos::Center, INK)?;
                taken.push(spot);
            }
        }
        Ok(())
    }

    fn key(&self, (x, y): Pixel, key: &Key, name: &str) -> Drawn {
        match key {
            Key::Line(line) => {
                self.rule((x, y), (x + 30, y), COLOURS[line.style % COLOURS.len()].stroke_width(2))?;
                self.marker((x + 15, y), line)?;
            }
            Key::Step => self.ring((x + 20, y))?,
        }
        self.write(name, (x + 36, y), HPos::Left, INK)
    }
}
