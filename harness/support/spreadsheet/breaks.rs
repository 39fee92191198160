//! Quoted cells that hold line breaks.

/// How far a quoted cell may run on. A quote that is not closed by then is a stray one.
const MOST_LINES: usize = 256;
const MOST_BYTES: usize = 64 << 10;

/// Where a reader stands within a row.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    BeforeCell,
    InPlainCell,
    InQuotes,
    AfterQuote,
}

pub(super) fn is_invisible(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The lines that make up the first row of `text`, if a quoted cell carries it over more than one.
/// `None` too if that cell's closing quote is missing, or does not end the cell.
pub(super) fn broken_row(text: &str, separator: char) -> Option<&str> {
    if !text.lines().next()?.contains('"') {
        return None;
    }
    let (mut place, mut breaks) = (Place::BeforeCell, 0);
    for (at, c) in text.char_indices() {
        place = match (place, c) {
            _ if at > MOST_BYTES || breaks > MOST_LINES => return None,
            (Place::InQuotes, '"') => Place::AfterQuote,
            (Place::InQuotes, _) => {
                breaks += usize::from(c == '\n');
                place
            }
            (_, '\n') => return (breaks > 0).then(|| &text[..at]),
            _ if c == separator => Place::BeforeCell,
            (Place::BeforeCell | Place::AfterQuote, '"') => Place::InQuotes,
            _ if is_invisible(c) => place,
            (Place::AfterQuote, _) => return None,
            _ => Place::InPlainCell,
        };
    }
    (breaks > 0 && place != Place::InQuotes).then_some(text)
}
