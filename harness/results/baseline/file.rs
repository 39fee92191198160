//! A baseline as a CSV file, also after a spreadsheet has saved it again.

use super::{Baseline, SavedTime};
use crate::measure::Estimate;
use crate::support::document::FileError;
use crate::support::files;
use crate::support::spreadsheet::{self, Decimal};
use crate::support::wording;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;

const FORMAT: u32 = 1;
const LARGEST_FILE: u64 = 256 << 20;
#[rustfmt::skip]
const COLUMNS: [&str; 14] = [
    "case", "variant", "median_us", "low_us", "high_us", "fallback", "alternative",
    "compiler", "profile", "method", "inputs", "toolchain", "folder", "format",
];
/// A spreadsheet runs a cell that starts with one of these as a formula, unless `'` comes first.
const FORMULA: [char; 5] = ['=', '+', '-', '@', '\''];

impl Baseline {
    /// A missing file is an empty baseline.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        match files::read_text(path, LARGEST_FILE) {
            Ok(text) => Self::parse(&text).map_err(|message| FileError::in_file(path, message)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(FileError::in_file(path, format_args!("cannot be read: {error}"))),
        }
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        files::replace(path, &self.to_csv()?)
    }

    fn to_csv(&self) -> io::Result<Vec<u8>> {
        let added: BTreeSet<&str> =
            self.rows().flat_map(|row| row.remarks.keys()).map(String::as_str).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS.iter().chain(&added))?;
        for row in self.rows() {
            let [median, low, high] =
                [row.time.median, row.time.low, row.time.high].map(|time| time.to_string());
            let [fallback, alternative] =
                [row.fallback, row.alternative].map(|flag| if flag { "yes" } else { "no" });
            #[rustfmt::skip]
            let cells: [&str; 14] = [
                &row.case, &row.variant, &median, &low, &high, fallback, alternative,
                &row.compiler, &row.profile, &row.method, &row.inputs, &row.toolchain, &row.folder, &FORMAT.to_string(),
            ];
            let guarded = cells
                .map(|cell| if cell.starts_with(FORMULA) { format!("'{cell}") } else { cell.to_owned() });
            let remarks = added.iter().map(|heading| row.remarks.get(*heading).cloned().unwrap_or_default());
            writer.write_record(guarded.into_iter().chain(remarks))?;
        }
        writer.into_inner().map_err(io::Error::other)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let (skipped, separator, keys) = spreadsheet::possible_headers(text)
            .find(|(_, _, keys)| keys.contains(&spreadsheet::key("case")) && keys.len() > 1)
            .ok_or_else(|| format!("this is no baseline: no line has the header {}", COLUMNS.join(",")))?;
        let headings = spreadsheet::cells(text.lines().nth(skipped).unwrap_or_default(), separator);
        let lines = text
            .lines()
            .zip(1_usize..)
            .skip(skipped + 1)
            .map(|(text, line)| (line, spreadsheet::cells(text, separator)));
        let is_header =
            |cells: &[String]| cells.iter().map(|cell| spreadsheet::key(cell)).eq(keys.iter().cloned());
        let is_comment = |cells: &[String]| {
            cells[0].starts_with('#') && cells[1..].iter().filter(|cell| !cell.is_empty()).count() < 3
        };
        let lines: Vec<_> = lines
            .filter(|(_, cells)| {
                cells.iter().any(|cell| !cell.is_empty()) && !is_header(cells) && !is_comment(cells)
            })
            .collect();
        let place = |column: &str| keys.iter().position(|key| *key == spreadsheet::key(column));
        // Only the first row is asked, since a spreadsheet's row of totals adds the formats up.
        let format = lines.first().and_then(|(_, cells)| cells.get(place("format")?)?.parse::<u32>().ok());
        if let Some(newer) = format.filter(|format| *format > FORMAT) {
            return Err(format!(
                "this baseline has format {newer}, and this wavecheck reads up to format {FORMAT}; upgrade wavecheck"
            ));
        }
        let mut places = [0; COLUMNS.len()];
        for (slot, column) in places.iter_mut().zip(COLUMNS) {
            *slot = place(column)
                .ok_or_else(|| format!("line {}: the header has no `{column}` column", skipped + 1))?;
            if keys[*slot + 1..].contains(&keys[*slot]) {
                return Err(format!("line {}: the header has two `{column}` columns", skipped + 1));
            }
        }
        // Only the separator tells `1,234` from `1.234`, unless some other time in the file does.
        let times =
            lines.iter().flat_map(|(_, cells)| places[2..5].iter().filter_map(|place| cells.get(*place)));
        let reader =
            Reader { headings, places, decimal: Decimal::proven_by(times.map(String::as_str)), separator };
        let mut first_lines = HashMap::new();
        let rows = lines.iter().map(|(line, cells)| {
            let row = reader.row(cells).map_err(|message| format!("line {line}: {message}"))?;
            match first_lines.insert(row.key().map(str::to_owned), line) {
                Some(first) => {
                    Err(format!("line {line}: {} is already on line {first}; remove one", row.case))
                }
                None => Ok(row),
            }
        });
        rows.collect()
    }
}

struct Reader {
    headings: Vec<String>,
    /// Where each of `COLUMNS` is.
    places: [usize; COLUMNS.len()],
    decimal: Option<Decimal>,
    separator: char,
}

impl Reader {
    fn row(&self, cells: &[String]) -> Result<SavedTime, String> {
        if self.places.iter().any(|place| *place >= cells.len())
            || cells.iter().skip(self.headings.len()).any(|cell| !cell.is_empty())
        {
            let (found, wanted, separator) = (cells.len(), self.headings.len(), self.separator);
            return Err(format!(
                "{found} cells stand under a header of {wanted}; a cell that holds `{separator}` needs quotes"
            ));
        }
        let cell = |place: usize| {
            cells[place].strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA)).unwrap_or(&cells[place])
        };
        let [
            case,
            variant,
            median,
            low,
            high,
            fallback,
            alternative,
            compiler,
            profile,
            method,
            inputs,
            toolchain,
            folder,
            format,
        ] = self.places.map(cell);
        let needed = [
            ("case", case),
            ("variant", variant),
            ("compiler", compiler),
            ("profile", profile),
            ("method", method),
        ];
        if let Some((column, _)) = needed.iter().find(|(_, cell)| cell.is_empty()) {
            return Err(format!("`{column}` is empty"));
        }
        let usual = Decimal::usual_with(self.separator);
        let number =
            |cell| spreadsheet::parse_number(cell, self.decimal, usual).map_err(|error| error.to_string());
        if number(format) != Ok(FORMAT.into()) {
            return Err(format!("`{format}` is no format of a baseline"));
        }
        let time = Estimate { median: number(median)?, low: number(low)?, high: number(high)? };
        if !(0.0 < time.low && time.low <= time.median && time.median <= time.high && time.high.is_finite()) {
            return Err(format!(
                "expected 0 < low_us <= median_us <= high_us, found {low}, {median} and {high}"
            ));
        }
        let added = self
            .headings
            .iter()
            .zip(cells)
            .enumerate()
            .filter(|(place, (_, cell))| !self.places.contains(place) && !cell.is_empty());
        let heading = |place: usize, heading: &String| {
            if heading.is_empty() { format!("column {}", place + 1) } else { heading.clone() }
        };
        Ok(SavedTime {
            case: case.into(),
            variant: variant.to_owned(),
            fallback: flag(fallback)?,
            alternative: flag(alternative)?,
            compiler: compiler.to_lowercase(),
            profile: profile.to_lowercase(),
            method: method.to_lowercase(),
            inputs: inputs.to_lowercase(),
            time,
            toolchain: toolchain.to_owned(),
            folder: folder.to_owned(),
            remarks: added.map(|(place, (name, cell))| (heading(place, name), cell.clone())).collect(),
        })
    }
}

fn flag(cell: &str) -> Result<bool, String> {
    match cell.to_lowercase().as_str() {
        "yes" | "true" => Ok(true),
        "no" | "false" => Ok(false),
        _ => Err(wording::unknown("answer", cell, ["yes", "no"])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::baseline::stored::tests::row;

    fn sample() -> (Baseline, String) {
        let baseline: Baseline =
            [row("=odd/t/", 1234.5), row("gemm/f16/k=64,m=64", 1.5)].into_iter().collect();
        let text = String::from_utf8(baseline.to_csv().unwrap()).unwrap();
        (baseline, text)
    }

    #[test]
    fn what_is_written_reads_back_and_starts_no_formula() {
        let (baseline, text) = sample();
        assert!(text.contains("\n'=odd/t/,mfma,1234.5,"), "{text}");
        assert_eq!(Baseline::parse(&text), Ok(baseline));
    }

    #[test]
    fn reads_what_a_spreadsheet_saved_again() {
        let text = "Nightly baseline;;;\n\n\
            Variant;Case;Median (us);LOW_US;high_us;fallback;alternative;compiler;profile;method;inputs;toolchain;folder;format\n\
            mfma; gemm/f16/k=64,m=64 ;1,5;1,375;1,625;No;FALSE;rtc;release;graph-cold;i1234abcd;HIP 6.3.42134;suites;1\n\
            ;;;;;;;;;;;;;\n\
            mfma;'=odd/t/;1.234,5;1234,375;1234,625;no;no;RTC;release;graph-cold;i1234abcd;HIP 6.3.42134;suites;1\n";
        assert_eq!(Baseline::parse(text), Ok(sample().0));
    }

    #[test]
    fn a_baseline_of_format_1_opens_whole() {
        let text = include_str!("../../tests/format-1/baseline.csv");
        let baseline = Baseline::parse(text).unwrap();
        assert_eq!(baseline.rows().map(|row| row.time.median).collect::<Vec<_>>(), [131.456, 330.248]);
        assert_eq!(baseline.to_csv().unwrap(), text.as_bytes());
    }

    #[test]
    fn keeps_a_column_that_a_user_added() {
        let text = sample().1.replace("format\n", "format,Owner\n").replacen(",1\n", ",1,gemm team\n", 1);
        let saved = String::from_utf8(Baseline::parse(&text).unwrap().to_csv().unwrap()).unwrap();
        assert!(saved.contains(",format,Owner\n") && saved.contains(",1,gemm team\n"), "{saved}");
    }

    #[test]
    fn names_each_kind_of_damage() {
        let text = sample().1;
        for (damaged, cause) in [
            (String::new(), "no baseline"),
            (text.replace(",1\n", ",2\n"), "has format 2"),
            (text.clone() + "Total,,1236,1235.75,1236.25,,,,,,,,,2\n", "line 4: `variant` is empty"),
            (text.replace("low_us", "low"), "no `low_us` column"),
            (text.replace("1234.5", "fast"), "line 2: `fast` is no number"),
            (text.replace("1234.5", "12.5"), "line 2: expected 0 < low_us"),
            (text.replace('"', ""), "line 3: 15 cells"),
            (text[..text.len() - 12].to_owned(), "line 3: 12 cells"),
            (text.clone() + text.lines().last().unwrap(), "already on line 3"),
            (text.clone() + "<<<<<<< HEAD\n", "line 4"),
        ] {
            let message = Baseline::parse(&damaged).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
