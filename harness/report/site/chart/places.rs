//! Names the places along the foot of a chart.

use super::canvas::{Canvas, Drawn, INK, MUTED};
use super::content::Chart;
use super::text::{MARGIN, extent};
use crate::report::site::timings::size;
use plotters::style::text_anchor::HPos;
use std::ops::Range;

const FEW_PLACES: usize = 20;

/// Names as many as fit: those of the steps first, then the releases, and then the rest from the latest back.
/// A label is wider than a night, so none is put under the ring of another night, where it would be taken for that one's.
pub fn name_places(canvas: &Canvas, chart: &Chart) -> Drawn {
    let mut steps: Vec<_> = chart.steps().collect();
    steps.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));
    let rings: Vec<(usize, i32)> = steps.iter().map(|(point, _)| (point.x, canvas.across(point.x))).collect();
    let order = rings.iter().map(|ring| ring.0).chain(chart.releases.keys().rev().copied());
    let is_crowded = chart.places.len() > FEW_PLACES;
    let gap = if is_crowded { 2 * MARGIN } else { MARGIN / 2 };
    let (mut labels, mut days) = (Row::default(), Row::default());
    for index in order.chain((0..chart.places.len()).rev()) {
        let (place, x) = (&chart.places[index], canvas.across(index));
        // A few labels are all named, and their days only where there is room.
        let widest =
            if is_crowded && place.day.len() > place.label.len() { &place.day } else { &place.label };
        let centre = canvas.inside(x, widest);
        let own = span(centre, &place.label);
        if !labels.has_room(&span(centre, widest), gap)
            || rings.iter().any(|(ring, x)| *ring != index && own.contains(x))
        {
            continue;
        }
        labels.0.push(span(centre, widest));
        canvas.rule((x, canvas.end.1), (x, canvas.end.1 + 5), INK)?;
        canvas.write(&place.label, (centre, canvas.end.1 + 15), HPos::Center, INK)?;
        if place.day != place.label {
            days.write(canvas, x, &place.day)?;
        }
    }
    // Rings may leave no room for any label, and the chart must still say when it begins and ends.
    let ends = [chart.places.len() - 1, 0].into_iter().filter(|_| labels.0.len() < 2);
    ends.into_iter().try_for_each(|index| days.write(canvas, canvas.across(index), &chart.places[index].day))
}

fn span(centre: i32, text: &str) -> Range<i32> {
    centre - extent(text) / 2..centre + extent(text) / 2 + 1
}

/// The stretches of one row of text that are taken.
#[derive(Default)]
struct Row(Vec<Range<i32>>);

impl Row {
    fn has_room(&self, wanted: &Range<i32>, gap: i32) -> bool {
        self.0.iter().all(|taken| wanted.end + gap <= taken.start || taken.end + gap <= wanted.start)
    }

    fn write(&mut self, canvas: &Canvas, x: i32, day: &str) -> Drawn {
        let centre = canvas.inside(x, day);
        if day.is_empty() || !self.has_room(&span(centre, day), MARGIN) {
            return Ok(());
        }
        self.0.push(span(centre, day));
        canvas.write(day, (centre, canvas.end.1 + 31), HPos::Center, MUTED)
    }
}
