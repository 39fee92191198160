//! Finds the header of a table, and splits its lines into cells.

use std::io::{Cursor, SeekFrom};

pub const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header is looked for.
const TITLE_LINES: usize = 50;

/// A column's name without its letter case, spacing and punctuation: `Time (µs)` is `time_us`.
pub fn key(name: &str) -> String {
    name.to_lowercase().replace(['µ', 'μ'], "u").chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Splits lines into trimmed cells. It takes one line at a time, so a stray quote cannot swallow later rows.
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
        let invisible = |c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c);
        // People put spaces before an opening quote, and the reader would then take the quote for text.
        let (mut quoted, mut opening) = (false, true);
        let kept = line.chars().filter(|&c| {
            let padding = opening && c != self.separator && invisible(c);
            quoted ^= c == '"';
            opening = padding || (c == self.separator && !quoted);
            !padding
        });
        *self.reader.get_mut().get_mut() = kept.collect();
        self.reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).expect("a string can be rewound");
        let record = self.reader.records().flatten().next().unwrap_or_default();
        record.iter().map(|cell| cell.trim_matches(invisible).to_owned()).collect()
    }
}

/// The line of a table that names its columns.
pub struct Header {
    /// Counted from 1.
    pub line: usize,
    pub separator: char,
    pub names: Vec<String>,
    /// The [`key`] of each name.
    pub keys: Vec<String>,
}

impl Header {
    /// The first line near the top that `accepts` takes, when it is split by one of the separators.
    pub fn find(text: &str, accepts: impl Fn(&Self) -> bool) -> Option<Self> {
        let mut splitters = SEPARATORS.map(Splitter::new);
        text.lines().zip(1..=TITLE_LINES).find_map(|(text, line)| {
            let mut headers = splitters.iter_mut().map(|splitter| {
                let names = splitter.cells(text);
                let keys = names.iter().map(|name| key(name)).collect();
                Self { line, separator: splitter.separator, names, keys }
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
    pub fn rows(&self, text: &str) -> impl Iterator<Item = (usize, Vec<String>)> {
        let mut splitter = Splitter::new(self.separator);
        let rows =
            text.lines().zip(1..).skip(self.line).map(move |(text, line)| (line, splitter.cells(text)));
        rows.filter(|(_, cells)| {
            let keys = self.keys.iter().map(String::as_str).chain(std::iter::repeat(""));
            let is_header =
                cells.len() >= self.width() && cells.iter().zip(keys).all(|(cell, name)| key(cell) == name);
            !is_header && cells.iter().any(|cell| !cell.is_empty())
        })
    }
}
