//! Finding the header of a table, and the cells of its lines.

pub const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header is looked for.
const TITLE_LINES: usize = 50;

/// A column's name without its letter case, spacing and punctuation: `Time (µs)` is `time_us`.
pub fn key(name: &str) -> String {
    name.to_lowercase().replace(['µ', 'μ'], "u").chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Each early line split by each separator, with the number of lines before it.
pub fn possible_headers(text: &str) -> impl Iterator<Item = (usize, char, Vec<String>)> {
    text.lines().take(TITLE_LINES).enumerate().flat_map(|(skipped, line)| {
        SEPARATORS.map(|separator| {
            (skipped, separator, cells(line, separator).iter().map(|cell| key(cell)).collect())
        })
    })
}

/// Splits a line. A quoted cell never spans lines, since no name may.
pub fn cells(line: &str, separator: char) -> Vec<String> {
    let invisible = |c: char| c.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(c);
    if !line.contains('"') {
        return line.split(separator).map(|cell| cell.trim_matches(invisible).to_owned()).collect();
    }
    // The reader takes a quote for text unless it opens its cell, and people put spaces there.
    let (mut quoted, mut opening) = (false, true);
    let mut tight = line.to_owned();
    tight.retain(|c| {
        let padding = opening && c != separator && invisible(c);
        quoted ^= c == '"';
        opening = padding || (c == separator && !quoted);
        !padding
    });
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader
        .delimiter(separator as u8)
        .has_headers(false)
        .buffer_capacity(256)
        .from_reader(tight.as_bytes());
    let record = reader.into_records().flatten().next().unwrap_or_default();
    record.iter().map(|cell| cell.trim_matches(invisible).to_owned()).collect()
}
