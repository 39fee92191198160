//! Rows and columns, for a terminal or for Markdown.

use crate::support::printable::printable;
use console::{Alignment, measure_text_width, pad_str};
use std::fmt::{self, Display};

/// A table whose first row is its heading. It prints with its columns aligned.
pub struct Grid {
    rows: Vec<Vec<String>>,
    right: Vec<usize>,
}

impl Grid {
    pub fn new<S: Display>(heading: impl IntoIterator<Item = S>) -> Self {
        let mut grid = Self { rows: Vec::new(), right: Vec::new() };
        grid.row(heading);
        grid
    }

    /// Aligns these columns to the right, as numbers are.
    pub fn right_aligned(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { right: columns.into_iter().collect(), ..self }
    }

    pub fn row<S: Display>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string().replace('\n', " ")).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    /// The table in Markdown, with every cell kept as plain text.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let escaped = |row: &Vec<String>| line(row.iter().map(|cell| escape_markdown(cell)).collect());
        let rule = (0..self.rows[0].len())
            .map(|column| if self.right.contains(&column) { "---:" } else { "---" }.to_owned());
        escaped(&self.rows[0])
            + &line(rule.collect())
            + &self.rows[1..].iter().map(escaped).collect::<String>()
    }
}

/// `text` with nothing left that Markdown would read as markup, or that a terminal would obey.
pub fn escape_markdown(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    text.chars().flat_map(|c| "\\`*_[]<>|&~#$@!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

impl Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for (index, row) in self.rows.iter().enumerate() {
            let cells = row.iter().enumerate().map(|(column, cell)| {
                let alignment = if self.right.contains(&column) { Alignment::Right } else { Alignment::Left };
                pad_str(cell, widths[column], alignment, None)
            });
            write!(
                f,
                "{}{}",
                if index == 0 { "" } else { "\n" },
                cells.collect::<Vec<_>>().join("  ").trim_end()
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Grid;

    #[test]
    fn aligns_columns_and_escapes_markup() {
        let mut grid = Grid::new(["case", "µs"]).right_aligned([1]);
        grid.row(["a|<b>", "100"]);
        assert_eq!(grid.to_string(), "case    µs\na|<b>  100");
        assert_eq!(grid.markdown(), "| case | µs |\n| --- | ---: |\n| a\\|\\<b\\> | 100 |\n");
    }
}
