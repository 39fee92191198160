//! Draws a chart.

use super::axis::Axis;
use super::canvas::{COLOURS, Canvas, Drawn, GRID, INK, MUTED, Pixel, marker};
use super::content::{Chart, Line, Role};
use super::places::name_places;
use super::text::{MARGIN, ROW, extent, fitted};
use crate::report::site::timings::size;
use crate::report::site::words;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use serde::Serialize;

const LABELLED_STEPS: usize = 12;
const SWATCH: i32 = 36;

/// Where things lie in a picture, for the script that is laid over it.
#[derive(Serialize)]
pub struct Frame {
    width: i32,
    height: i32,
    /// The top of the legend.
    crop: i32,
    /// The plot's corners, and the values at its foot and its top.
    start: Pixel,
    end: Pixel,
    range: [f64; 2],
    is_logarithmic: bool,
}

/// The SVG file of `chart` at `width` pixels.
pub fn svg(chart: &Chart, width: i32) -> Drawn<(String, Frame)> {
    let axis = Axis::of(chart);
    let left = MARGIN + axis.ticks.iter().map(|tick| extent(&tick.1)).max().unwrap_or(0) + 10;
    let top = 58 + ROW * (i32::from(!chart.marks.is_empty()) + i32::from(!chart.releases.is_empty()));
    let (start, end) = ((left, top), (width - MARGIN, top + (width / 3).max(200)));
    let legend = legend(chart, width, end.1 + 3 * ROW);
    let height = legend.last().map_or(end.1, |entry| entry.0.1) + ROW;
    let (range, is_logarithmic) = ([axis.range.start, axis.range.end], axis.is_logarithmic);

    let mut text = String::new();
    {
        let root = SVGBackend::with_string(&mut text, (width as u32, height as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        let across = -0.5..chart.places.len() as f64 - 0.5;
        let plot = root.apply_coord_spec(Cartesian2d::new(
            across,
            axis.range.clone(),
            (start.0..end.0, end.1..start.1),
        ));
        let canvas = Canvas { root, plot, axis, start, end };
        frame(&canvas, chart)?;
        name_places(&canvas, chart)?;
        marks(&canvas, chart)?;
        chart.lines.iter().try_for_each(|shown| line(&canvas, shown, chart.places.len()))?;
        steps(&canvas, chart)?;
        legend.iter().try_for_each(|(at, shown, name)| key(&canvas, *at, *shown, name))?;
        canvas.root.present()?;
    }
    let style = concat!(">\n<style>", include_str!("../assets/chart.css"), "</style>\n");
    let frame = Frame { width, height, crop: end.1 + 2 * ROW + 4, start, end, range, is_logarithmic };
    Ok((text.replacen(">\n", style, 1), frame))
}

/// The legend's entries, wrapped into rows that start at `top`. The one without a line is for the ring.
fn legend(chart: &Chart, width: i32, top: i32) -> Vec<(Pixel, Option<&Line>, String)> {
    let lines = chart.lines.iter().map(|line| (Some(line), line.name.as_str()));
    let step = chart.steps().next().map(|_| (None, "lasting step"));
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

fn key(canvas: &Canvas, (x, y): Pixel, line: Option<&Line>, name: &str) -> Drawn {
    match line {
        Some(line) => {
            canvas.rule((x, y), (x + 30, y), stroke(line))?;
            dot(canvas, (x + 15, y), line)?;
        }
        None => ring(canvas, (x + 20, y))?,
    }
    canvas.write(name, (x + SWATCH, y), HPos::Left, INK)
}

fn frame(canvas: &Canvas, chart: &Chart) -> Drawn {
    let (start, end, heading) =
        (canvas.start, canvas.end, ("sans-serif", 17, FontStyle::Bold).into_font().color(&INK));
    canvas.root.draw_text(&fitted(&chart.title, (end.0 - MARGIN) * 5 / 6), &heading, (MARGIN, MARGIN))?;
    let scale = if canvas.axis.is_logarithmic { " (log scale)" } else { "" };
    canvas.write(&format!("{}{scale}", chart.quantity.caption()), (MARGIN, 40), HPos::Left, MUTED)?;
    for (value, text) in &canvas.axis.ticks {
        let y = canvas.pixel(0, *value).1;
        canvas.rule((start.0, y), (end.0, y), GRID)?;
        canvas.write(text, (start.0 - 6, y), HPos::Right, MUTED)?;
    }
    canvas.rule((start.0, end.1), end, INK)
}

/// A dotted rule for each mark and a solid one for each release, with its text above where there is room.
fn marks(canvas: &Canvas, chart: &Chart) -> Drawn {
    let marks = chart
        .marks
        .iter()
        .map(|(x, texts)| (*x, Vec::from_iter(texts.iter().map(String::as_str)).join(", ")));
    let releases = chart.releases.iter().map(|(x, label)| (*x, label.clone()));
    let mut top = canvas.start.1;
    for (row, ink, style) in
        [(Vec::from_iter(marks), MUTED, MUTED.to_rgba()), (Vec::from_iter(releases), INK, INK.mix(0.45))]
    {
        let (mut last_rule, mut free) = (i32::MAX, i32::MAX);
        for (x, text) in row.iter().rev() {
            let (x, text) = (canvas.across(*x), words::brief(text, 30));
            if x > last_rule - 3 {
                continue;
            }
            last_rule = x;
            canvas.rule((x, canvas.start.1 - 6), (x, canvas.end.1), style)?;
            let centre = canvas.inside(x, &text);
            if centre + extent(&text) / 2 <= free {
                canvas.write(&text, (centre, top - 15), HPos::Center, ink)?;
                free = centre - extent(&text) / 2 - MARGIN / 2;
            }
        }
        top -= if row.is_empty() { 0 } else { ROW };
    }
    Ok(())
}

fn colour(line: &Line) -> RGBColor {
    COLOURS[line.style % COLOURS.len()]
}

fn stroke(line: &Line) -> ShapeStyle {
    match line.role {
        Role::Own => colour(line).stroke_width(2),
        Role::Vendor => colour(line).stroke_width(1),
        Role::Ceiling => colour(line).mix(0.3).stroke_width(6),
    }
}

fn line(canvas: &Canvas, line: &Line, places: usize) -> Drawn {
    let width = (canvas.end.0 - canvas.start.0).max(2) as usize;
    let points = line.thinned(places, width / 2);
    let is_sparse = places * 20 <= width;
    if is_sparse {
        for point in points.iter().filter(|point| point.low < point.high) {
            let (low, high) = (canvas.pixel(point.x, point.low), canvas.pixel(point.x, point.high));
            canvas.root.draw(&Rectangle::new(
                [(high.0 - 3, high.1), (low.0 + 3, low.1)],
                colour(line).mix(0.35).filled(),
            ))?;
        }
    } else if points.iter().any(|point| point.low < point.high) {
        let highs = points.iter().map(|point| canvas.pixel(point.x, point.high));
        let lows = points.iter().rev().map(|point| canvas.pixel(point.x, point.low));
        canvas.root.draw(&Polygon::new(highs.chain(lows).collect::<Vec<_>>(), colour(line).mix(0.22)))?;
    }
    let mut path: Vec<Pixel> = points.iter().map(|point| canvas.pixel(point.x, point.value)).collect();
    // A ceiling has no markers, so a single point of it needs some length.
    if let (Role::Ceiling, &[(x, y)]) = (line.role, &path[..]) {
        path = vec![(x - 8, y), (x + 8, y)];
    }
    canvas.root.draw(&PathElement::new(path.clone(), stroke(line)))?;
    let stride = if is_sparse { 1 } else { (path.len() * 80).div_ceil(width) };
    path.into_iter().rev().step_by(stride.max(1)).try_for_each(|at| dot(canvas, at, line))
}

/// A line's marker. The vendor's is hollow.
fn dot(canvas: &Canvas, at: Pixel, line: &Line) -> Drawn {
    let corners = |shrunk: i32| {
        Vec::from_iter(
            marker(line.style)
                .iter()
                .map(|(x, y)| (at.0 + x - x.signum() * shrunk, at.1 + y - y.signum() * shrunk)),
        )
    };
    if line.role != Role::Ceiling {
        canvas.root.draw(&Polygon::new(corners(0), colour(line)))?;
    }
    if line.role == Role::Vendor {
        canvas.root.draw(&Polygon::new(corners(2), WHITE))?;
    }
    Ok(())
}

fn ring(canvas: &Canvas, at: Pixel) -> Drawn {
    canvas.root.draw(&Circle::new(at, 7, INK.stroke_width(2)))
}

/// Draws a ring around every step. The largest get their size and their night, where there is room.
fn steps(canvas: &Canvas, chart: &Chart) -> Drawn {
    let mut steps: Vec<_> = chart.steps().collect();
    steps.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));
    let rings = Vec::from_iter(steps.iter().map(|(point, _)| canvas.pixel(point.x, point.value)));
    let mut taken: Vec<(Pixel, i32)> = Vec::new();
    for ((point, ratio), &at) in steps.into_iter().zip(&rings) {
        ring(canvas, at)?;
        if taken.len() == LABELLED_STEPS {
            continue;
        }
        let texts = [words::percent(ratio), chart.places[point.x].label.clone()];
        let widest = if texts[1].len() > texts[0].len() { &texts[1] } else { &texts[0] };
        let (x, width) = (canvas.inside(at.0, widest), extent(widest));
        let is_free = |y: &i32| {
            let clashes = |(other, wide): &(Pixel, i32)| {
                (other.0 - x).abs() < (width + wide) / 2 + 4 && (other.1 - y).abs() < 28
            };
            let is_covered =
                |ring: &Pixel| (ring.0 - x).abs() < width / 2 + 7 && (y - 13..y + 27).contains(&ring.1);
            (canvas.start.1..=canvas.end.1 - 21).contains(y)
                && !taken.iter().any(clashes)
                && !rings.iter().any(is_covered)
        };
        let (above, below) = (at.1 - 30, at.1 + 17);
        if let Some(y) = if ratio > 1.0 { [above, below] } else { [below, above] }.into_iter().find(is_free) {
            canvas.write(&texts[0], (x, y), HPos::Center, INK)?;
            canvas.write(&texts[1], (x, y + 14), HPos::Center, MUTED)?;
            taken.push(((x, y), width));
        }
    }
    Ok(())
}
