//! What one file may hold. Every importer counts as it reads, so that memory stays in proportion to the file.

/// The longest line of a text, and the largest entry of a JSON file, in bytes.
pub const LARGEST_ENTRY: usize = 1 << 20;
const MOST_ROWS: usize = 1_000_000;
/// A name can be far longer than its row, as when it is built from a header.
const MOST_TEXT: usize = 128 << 20;
const MOST_NOTES: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum OverLimit {
    #[error("it has more than the limit of {MOST_ROWS} rows of results; split it into several files")]
    Rows,
    #[error("its names and messages add up to more than the limit of {} MiB; split it into several files", MOST_TEXT >> 20)]
    Text,
    #[error("line {0} is longer than the limit of {limit} MiB", limit = LARGEST_ENTRY >> 20)]
    Line(usize),
    #[error("the entry that starts with `{0}` is larger than the limit of {limit} MiB", limit = LARGEST_ENTRY >> 20)]
    Entry(String),
}

impl OverLimit {
    pub fn entry(text: &str) -> Self {
        Self::Entry(Vec::from_iter(text[..text.floor_char_boundary(80)].split_whitespace()).join(" "))
    }
}

/// What has been read of one file.
#[derive(Default)]
pub struct Budget {
    rows: usize,
    text: usize,
}

impl Budget {
    /// Counts a row of which `text` bytes are kept.
    pub fn spend(&mut self, text: usize) -> Result<(), OverLimit> {
        (self.rows, self.text) = (self.rows + 1, self.text + text);
        if self.rows > MOST_ROWS {
            Err(OverLimit::Rows)
        } else if self.text > MOST_TEXT {
            Err(OverLimit::Text)
        } else {
            Ok(())
        }
    }
}

/// What the user should know about how a file was read. Past a hundred notes, it only counts them.
#[derive(Debug, Default)]
pub struct Notes {
    kept: Vec<String>,
    more: usize,
}

impl Notes {
    pub fn push(&mut self, note: String) {
        if self.kept.len() < MOST_NOTES { self.kept.push(note) } else { self.more += 1 }
    }

    pub fn into_lines(mut self) -> Vec<String> {
        self.kept.extend((self.more > 0).then(|| format!("and {} more notes", self.more)));
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_row_within_a_limit_is_taken_and_the_next_is_not() {
        let mut budget = Budget::default();
        assert!((0..MOST_ROWS).all(|_| budget.spend(1).is_ok()));
        assert!(matches!(budget.spend(0), Err(OverLimit::Rows)));
        let mut budget = Budget::default();
        assert!(budget.spend(MOST_TEXT).is_ok());
        assert!(matches!(budget.spend(1), Err(OverLimit::Text)));
    }
}
