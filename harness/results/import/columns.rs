//! A tool's own table, read by the names of its columns, also after a spreadsheet has saved it again.

use super::limits::{Budget, Notes, OverLimit};
use super::totals;
use crate::support::spreadsheet::{BreakError, Decimal, Header, NumberError, key, parse_number};

/// How many lines of its log a tool may print before its table.
const LOG_LINES: usize = 1000;

/// The first field of each variant is a line number.
#[derive(Debug, thiserror::Error)]
pub enum ColumnError {
    #[error("line {0} has two `{1}` columns; remove one")]
    Repeated(usize, String),
    #[error(
        "line {0} has {1} cells under a header of {2}; was the run cut short, or is a pair of quotes missing?"
    )]
    CellCount(usize, usize, usize),
    #[error("line {0}: in `{1}`, {2}")]
    Number(usize, String, NumberError),
    #[error(transparent)]
    Break(#[from] BreakError),
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

pub struct Table<'a> {
    pub header: Header,
    pub text: &'a str,
    /// The user's, or else the one that the table's own numbers prove.
    pub decimal: Option<Decimal>,
}

pub struct Row<'a> {
    table: &'a Table<'a>,
    pub line: usize,
    pub cells: Vec<String>,
}

impl<'a> Table<'a> {
    /// `None` unless a header has both the `name` and the `time` column.
    pub fn find(text: &'a str, [name, time]: [&str; 2], decimal: Option<Decimal>) -> Option<Self> {
        let header = Header::find_within(LOG_LINES, text, |header| header.has(name) && header.has(time))?;
        let proofs = header.rows(text, &[], header.columns(time)[0]).flatten().take(1000);
        let proofs: Vec<String> = proofs.flat_map(|(_, cells)| cells).collect();
        let decimal = decimal.or_else(|| Decimal::proven_by(proofs.iter().map(String::as_str)));
        Some(Self { header, text, decimal })
    }

    /// Gives `take` each row of results. Rules, units, totals, comments and lines of a log are passed over.
    pub fn each_row<E: From<ColumnError>>(
        &'a self,
        [name, time]: [&str; 2],
        notes: &mut Notes,
        mut take: impl FnMut(Row<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let header = &self.header;
        let is_repeated = |name: &&String| !key(name).is_empty() && header.columns(name).len() > 1;
        if let Some(twice) = header.names.iter().find(is_repeated) {
            return Err(ColumnError::Repeated(header.line, twice.clone()).into());
        }
        let (own, width) = ([name, time].map(|column| header.columns(column)[0]), header.width());
        let (mut budget, mut above) = (Budget::default(), totals::Above::default());
        let usual = Decimal::usual_with(header.separator);
        for row in header.rows(self.text, &own, own[1]) {
            let (line, cells) = row.map_err(ColumnError::from)?;
            let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            let has_figure = cells.iter().skip(1).any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
            let is_units = filled > 1 && cells.iter().all(|cell| ["", "ns"].contains(&key(cell).as_str()));
            if cells[0].starts_with('#')
                || is_units
                || (filled * 2 < width && !has_figure)
                || key(&cells.concat()).is_empty()
            {
                continue;
            }
            // A kernel may be called `sum` too. Its row is whole, and does not add up the others.
            let first = cells.iter().find(|cell| !cell.is_empty()).map_or("", String::as_str);
            let is_whole = filled == width && cells[..width].iter().all(|cell| !cell.is_empty());
            let time = cells.get(own[1]).and_then(|time| parse_number(time, self.decimal, usual).ok());
            if (totals::is_total(first) && !is_whole)
                || totals::says_total(first)
                || time.is_some_and(|time| above.is_totalled_by(first, time))
            {
                notes.push(totals::note(line));
                continue;
            }
            if filled > width || cells.len() < width {
                return Err(ColumnError::CellCount(line, filled, width).into());
            }
            budget.spend(cells[own[0]].len()).map_err(ColumnError::from)?;
            take(Row { table: self, line, cells })?;
        }
        Ok(())
    }
}

impl Row<'_> {
    /// `None` if there is no such column, or the cell is empty.
    pub fn text(&self, column: &str) -> Option<&str> {
        Some(self.cells[self.table.header.columns(column).pop()?].as_str()).filter(|cell| !cell.is_empty())
    }

    pub fn number(&self, column: &str) -> Result<Option<f64>, ColumnError> {
        let usual = Decimal::usual_with(self.table.header.separator);
        let number = self.text(column).map(|text| parse_number(text, self.table.decimal, usual));
        number.transpose().map_err(|error| ColumnError::Number(self.line, column.to_owned(), error))
    }
}
