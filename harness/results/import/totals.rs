//! Rows of totals, which a spreadsheet adds below a table.

use crate::support::spreadsheet::key;

/// As `key` spells them.
const WORDS: [&str; 14] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "average",
    "avg",
    "mean",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "somme",
    "totale",
    "suma",
];

/// Whether `cell` is a word that heads such a row. A case may be called `sum` too, so callers look for a second sign.
pub fn is_total(cell: &str) -> bool {
    WORDS.contains(&key(cell).as_str())
}

/// One column of the rows so far.
#[derive(Default)]
pub struct Above {
    sum: f64,
    count: u32,
}

impl Above {
    /// Whether the next row has such a `name`, and the sum or the mean for its `value`. If not, the row is added.
    pub fn is_totalled_by(&mut self, name: &str, value: f64) -> bool {
        let is_near = |total: f64| (value / total - 1.0).abs() < 1e-3;
        // One row is its own sum, so a case called `sum` that follows it with a like time proves nothing.
        let adds_up = is_near(self.sum) || is_near(self.sum / f64::from(self.count));
        let is_totals = adds_up && is_total(name) && (self.count > 1 || key(name).contains("total"));
        if !is_totals {
            (self.sum, self.count) = (self.sum + value, self.count + 1);
        }
        is_totals
    }
}

pub fn note(line: usize) -> String {
    format!("passed over line {line}, which is a row of totals")
}
