//! Where in an array the wrong elements lie.

use crate::verify::judge::Findings;
use std::ops::RangeInclusive;

/// Periods that tiles, vectors and waves have.
const PERIODS: [usize; 6] = [2, 4, 8, 16, 32, 64];

/// The positions along one axis at which some element is wrong.
struct Axis {
    size: usize,
    span: RangeInclusive<usize>,
    /// A bit for each position modulo 64.
    residues: u64,
}

pub fn describe(shape: &[usize], findings: &Findings) -> Option<String> {
    summarise(shape, findings.wrong_indexes())
}

fn summarise(shape: &[usize], wrong: impl Iterator<Item = usize>) -> Option<String> {
    let mut axes: Vec<Axis> = shape
        .iter()
        .map(|size| Axis { size: *size, span: RangeInclusive::new(*size, 0), residues: 0 })
        .collect();
    let mut count = 0;
    for mut index in wrong {
        count += 1;
        for axis in axes.iter_mut().rev() {
            let at = index % axis.size;
            axis.span = at.min(*axis.span.start())..=at.max(*axis.span.end());
            axis.residues |= 1 << (at % 64);
            index /= axis.size;
        }
    }
    let noun = |nth: usize| match (shape.len() - nth, shape.len()) {
        (_, 1) => "element".to_owned(),
        (1, 2 | 3) => "column".to_owned(),
        (2, 2 | 3) => "row".to_owned(),
        (3, 3) => "plane".to_owned(),
        _ => format!("axis-{nth} slice"),
    };
    // A few scattered errors have a bounding box too, but it says nothing.
    let volume: usize = axes.iter().map(Axis::extent).product();
    let telling = |axis: &Axis| {
        let share = axis.extent() as f64 / axis.size as f64;
        share < 1.0 && (count == volume || (share <= 0.5 && share.powf(count as f64 - 2.0) < 1e-3))
    };
    let named = || axes.iter().enumerate().map(|(nth, axis)| (axis, noun(nth)));
    let confined: Vec<String> =
        named().filter(|(axis, _)| telling(axis)).map(|(axis, noun)| axis.range(&noun)).collect();
    if let [.., rows, columns] = &axes[..]
        && [rows, columns].iter().all(|axis| telling(axis) && axis.extent() > 1)
    {
        return Some(format!(
            "one tile of {} x {}: {}",
            rows.extent(),
            columns.extent(),
            confined.join(", ")
        ));
    }
    let periodic = named().filter_map(|(axis, noun)| axis.period(&noun, count));
    let parts: Vec<String> = confined.into_iter().chain(periodic).collect();
    (!parts.is_empty()).then(|| format!("only {}", parts.join(", ")))
}

impl Axis {
    fn extent(&self) -> usize {
        self.span.end() + 1 - self.span.start()
    }

    fn range(&self, noun: &str) -> String {
        let (first, last, extent) = (*self.span.start(), *self.span.end(), self.extent());
        let end = if last + 1 == self.size { "last" } else { "first" };
        match (first == 0 || last + 1 == self.size, extent) {
            (true, 1) => format!("the {end} {noun} ({first})"),
            (true, _) => format!("the {end} {extent} {noun}s ({first} to {last})"),
            (false, 1) => format!("{noun} {first}"),
            (false, _) => format!("{noun}s {first} to {last}"),
        }
    }

    /// The shortest period in which the errors keep to one stretch of at most half.
    fn period(&self, noun: &str, count: usize) -> Option<String> {
        PERIODS.into_iter().filter(|period| count >= 16 && self.extent() > *period).find_map(|period| {
            let hit: Vec<usize> = (0..period)
                .filter(|at| (*at..64).step_by(period).any(|bit| self.residues >> bit & 1 == 1))
                .collect();
            match hit[..] {
                [only] => Some(format!("{noun} {only} of every {period}")),
                [first, .., last] if last + 1 - first == hit.len() && 2 * hit.len() <= period => {
                    Some(format!("{noun}s {first} to {last} of every {period}"))
                }
                _ => None,
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_region() {
        type WrongElement = fn(usize, usize) -> bool;
        let table: [(WrongElement, Option<&str>); 8] = [
            (|row, _| row >= 48, Some("only the last 2 rows (48 to 49)")),
            (|_, column| column == 129, Some("only the last column (129)")),
            (|row, _| row == 7, Some("only row 7")),
            (
                |row, column| row / 16 == 1 && column / 16 == 2,
                Some("one tile of 16 x 16: rows 16 to 31, columns 32 to 47"),
            ),
            (|_, column| column % 2 == 0 || column == 129, None),
            (|row, _| row % 2 == 1, Some("only row 1 of every 2")),
            (|row, column| row == column && row % 20 == 3, None),
            (|_, _| true, None),
        ];
        for (is_wrong, expected) in table {
            let wrong = (0..50 * 130).filter(|index| is_wrong(index / 130, index % 130));
            assert_eq!(summarise(&[50, 130], wrong).as_deref(), expected);
        }
        assert_eq!(summarise(&[1000], 768..1000).unwrap(), "only the last 232 elements (768 to 999)");
    }
}
