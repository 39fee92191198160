//! Finds the header of a table, and splits its lines into cells.

use super::breaks::{broken_row, is_invisible};
use super::numbers::{Decimal, parse_number};
use std::io::{Cursor, SeekFrom};

pub const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header is looked for.
const TITLE_LINES: usize = 50;

/// A column's name without its letter case, spacing and punctuation: `Time (µs)` is `time_us`.
pub fn key(name: &str) -> String {
    name.to_lowercase().replace(['µ', 'μ'], "u").chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A quoted cell that runs over lines, and cannot be taken as it is. The first field is its row's line.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BreakError {
    #[error("line {0}: the `{1}` cell holds a line break; remove it, or the quote that the cell starts with")]
    InOwnColumn(usize, String),
    #[error(
        "line {0}: a quoted cell spans lines up to line {1}, and they look like rows of their own; \
         remove the stray quotes, or the cell's line breaks"
    )]
    OverRows(usize, usize),
}

/// Splits rows into trimmed cells. It takes one row at a time, so a stray quote cannot swallow later ones.
pub struct Splitter {
    pub separator: char,
    reader: csv::Reader<Cursor<String>>,
}

impl Splitter {
    pub fn new(separator: char) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator as u8).terminator(csv::Terminator::Any(b'\n')).flexible(true);
        Self { separator, reader: builder.has_headers(false).from_reader(Cursor::default()) }
    }

    pub fn cells(&mut self, line: &str) -> Vec<String> {
        let trimmed = |cell: &str| cell.trim_matches(is_invisible).to_owned();
        if !line.contains('"') {
            return line.split(self.separator).map(trimmed).collect();
        }
        // People put spaces before an opening quote, and the reader would then take the quote for text.
        let (mut quoted, mut opening) = (false, true);
        let kept = line.chars().filter(|&c| {
            let padding = opening && c != self.separator && is_invisible(c);
            quoted ^= c == '"';
            opening = padding || (c == self.separator && !quoted);
            !padding
        });
        *self.reader.get_mut().get_mut() = kept.collect();
        self.reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).expect("a string can be rewound");
        let record = self.reader.records().flatten().next().unwrap_or_default();
        record.iter().map(trimmed).collect()
    }
}

/// The line of a table that names its columns.
pub struct Header {
    /// Counted from 1.
    pub line: usize,
    /// Where the text below it starts.
    end: usize,
    pub separator: char,
    pub names: Vec<String>,
    /// The [`key`] of each name.
    pub keys: Vec<String>,
}

impl Header {
    /// The first line near the top that `accepts` takes, when it is split by one of the separators.
    pub fn find(text: &str, accepts: impl Fn(&Self) -> bool) -> Option<Self> {
        Self::find_within(TITLE_LINES, text, accepts)
    }

    /// The same among the first `lines`.
    pub fn find_within(lines: usize, text: &str, accepts: impl Fn(&Self) -> bool) -> Option<Self> {
        let mut splitters = SEPARATORS.map(Splitter::new);
        let mut start = 0;
        text.split_inclusive('\n').zip(1..=lines).find_map(|(whole, line)| {
            let from = start;
            start += whole.len();
            let mut headers = splitters.iter_mut().map(|splitter| {
                let separator = splitter.separator;
                // A name may be wrapped. Lines with a number in them are rows, which a stray quote must not take.
                let is_wrapped = |row: &&str| !row.split(['\n', '"', separator]).any(is_number);
                let row = broken_row(&text[from..], separator).filter(is_wrapped);
                let row = row.unwrap_or(whole.trim_end_matches('\n'));
                let names = splitter.cells(row);
                let keys = names.iter().map(|name| key(name)).collect();
                Self { line, end: from + row.len(), separator, names, keys }
            });
            headers.find(&accepts)
        })
    }

    /// The index of each column that is called `name`.
    pub fn columns(&self, name: &str) -> Vec<usize> {
        let wanted = key(name);
        (0..self.keys.len()).filter(|index| self.keys[*index] == wanted).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.keys.contains(&key(name))
    }

    /// The number of columns, up to the last that has a name.
    pub fn width(&self) -> usize {
        self.keys.iter().rposition(|key| !key.is_empty()).map_or(0, |last| last + 1)
    }

    /// The line number and cells of each row below. Blank rows and repeats of the header are left out.
    ///
    /// A quoted cell may hold line breaks, except in the reader's `own` columns. Two stray quotes would make
    /// such a cell of the rows between them. Those are told apart by the number in their `time` column.
    pub fn rows(
        &self,
        text: &str,
        own: &[usize],
        time: usize,
    ) -> impl Iterator<Item = Result<(usize, Vec<String>), BreakError>> {
        let mut splitter = Splitter::new(self.separator);
        let (mut rest, mut last) = (&text[self.end..], text[..self.end].split('\n').count());
        let rows = std::iter::from_fn(move || {
            rest = rest.strip_prefix('\n')?;
            let single = rest.split('\n').next()?;
            let (row, line) = (broken_row(rest, self.separator).unwrap_or(single), last + 1);
            (rest, last) = (&rest[row.len()..], line + row.matches('\n').count());
            let cells = splitter.cells(row);
            if last == line {
                return Some(Ok((line, cells)));
            }
            let is_row = |part: &&str| {
                [*part, &part.replace('"', "")].map(|part| splitter.cells(part)).iter().any(|cells| {
                    own.iter().all(|place| *place < cells.len())
                        && cells.get(time).is_some_and(|cell| is_number(cell))
                })
            };
            let broken = own.iter().find(|place| cells.get(**place).is_some_and(|cell| cell.contains('\n')));
            Some(match broken {
                _ if row.lines().filter(is_row).count() > 1 => Err(BreakError::OverRows(line, last)),
                Some(place) => Err(BreakError::InOwnColumn(line, self.names[*place].clone())),
                None => Ok((line, cells)),
            })
        });
        rows.filter(|row| {
            let Ok((_, cells)) = row else { return true };
            let keys = self.keys.iter().map(String::as_str).chain(std::iter::repeat(""));
            let is_header =
                cells.len() >= self.width() && cells.iter().zip(keys).all(|(cell, name)| key(cell) == name);
            !is_header && cells.iter().any(|cell| !cell.is_empty())
        })
    }
}

fn is_number(cell: &str) -> bool {
    let bare = cell.trim_end_matches(['u', 'µ', 'μ', 's']).trim();
    parse_number(bare, Some(Decimal::Point), Decimal::Point).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row as `line:cell/cell`, or the first error.
    fn rows(text: &str) -> String {
        let header = Header::find(text, |header| header.has("case") && header.has("time_us")).unwrap();
        let own = ["case", "time_us"].map(|name| header.columns(name)[0]);
        let rows = header
            .rows(text, &own, own[1])
            .map(|row| row.map(|(line, cells)| format!("{line}:{}", cells.join("/"))));
        rows.collect::<Result<Vec<_>, _>>().map_or_else(|error| error.to_string(), |rows| rows.join(" "))
    }

    #[test]
    fn a_quoted_cell_may_hold_line_breaks() {
        for (text, expected) in [
            (
                "case,time_us,note\na,1,\"x\n\nsay \"\"y\"\", 2 times\"\nb,2,",
                "2:a/1/x\n\nsay \"y\", 2 times 5:b/2/",
            ),
            ("note;case;time_us;more\n \"x\ny\" ;a;1,5;\"v\nw\"", "2:x\ny/a/1,5/v\nw"),
            ("title\ncase,\"Time\n(µs)\",\"my\nnote\"\na,1,\n", "5:a/1/"),
        ] {
            assert_eq!(rows(text), expected);
        }
    }

    #[test]
    fn a_stray_quote_swallows_no_row() {
        for (text, expected) in [
            ("case,time_us,note\na,1,\"x\nb,2,y\n", "2:a/1/x 3:b/2/y"),
            ("case,time_us,note\na,1,\"x\n\"b,c\",2,y\n", "2:a/1/x 3:b,c/2/y"),
            ("case,time_us,note\na,1,5\" fan\nb,2,7\"\n", "2:a/1/5\" fan 3:b/2/7\""),
            ("case,time_us,\"note\na,1,x\"\n", "2:a/1/x\""),
            ("case,time_us,note\na,1,\"x\nb,2 us,y\"\n", "line 2: a quoted cell spans lines up to line 3"),
            ("note,case,time_us\n\"x,a,1\ny\",b,2\n", "line 2: a quoted cell spans lines up to line 3"),
            ("case,time_us\n\"a\nb\",2\n", "line 2: the `case` cell holds a line break"),
        ] {
            assert!(rows(text).starts_with(expected), "{text}: {}", rows(text));
        }
    }
}
