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

/// The same for the words that no kernel is likely to be called.
pub fn says_total(cell: &str) -> bool {
    is_total(cell) && key(cell).contains("total")
}

/// One column of the rows so far.
#[derive(Default)]
pub struct Above {
    /// The sum and the number of all rows, and of those since the last row of totals.
    all: (f64, f64),
    part: (f64, f64),
}

impl Above {
    /// Whether the next row has such a `name`, and the sum or the mean for its `value`. If not, the row is added.
    pub fn is_totalled_by(&mut self, name: &str, value: f64) -> bool {
        // A spreadsheet may have rounded it.
        let is_near = |total: f64| (value / total - 1.0).abs() < 0.02;
        let adds_up = |(sum, count): &(f64, f64)| is_near(*sum) || is_near(sum / count);
        // One row is its own sum, so a case called `sum` that follows it with a like time proves nothing.
        let proves = |rows: &(f64, f64)| adds_up(rows) && (rows.1 > 1.0 || says_total(name));
        let is_totals = is_total(name) && [self.all, self.part].iter().any(proves);
        if is_totals {
            self.part = Default::default();
        } else {
            [&mut self.all, &mut self.part]
                .into_iter()
                .for_each(|rows| *rows = (rows.0 + value, rows.1 + 1.0));
        }
        is_totals
    }
}

pub fn note(line: usize) -> String {
    format!("passed over line {line}, which is a row of totals")
}
