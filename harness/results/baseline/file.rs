//! A baseline as a CSV file, also after a spreadsheet has saved it again.

use super::stored::{Baseline, SavedTime};
use crate::measure::Estimate;
use crate::model::id::CaseId;
use crate::support::document::FileError;
use crate::support::files;
use crate::support::spreadsheet::{self, BreakError, Decimal, Header, NumberError};
use crate::support::wording;
use crate::toolchain::compile::{Compiler, Profile};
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
/// A row with any other word would match no result, and so leave its case unchecked.
const COMPILERS: [&str; 3] = [Compiler::Rtc.name(), Compiler::Offline.name(), "prebuilt"];
const PROFILES: [&str; 2] = [Profile::Release.name(), Profile::Debug.name()];
/// A spreadsheet runs a cell that starts with one of these as a formula, unless `'` comes first.
const FORMULA: [char; 5] = ['=', '+', '-', '@', '\''];

#[derive(Debug, PartialEq, thiserror::Error)]
enum BaselineError {
    #[error("this is no baseline: no line has the header {}", COLUMNS.join(","))]
    NoHeader,
    #[error(
        "this baseline has format {0}, and this wavecheck reads up to format {FORMAT}; upgrade wavecheck"
    )]
    NewerFormat(u32),
    #[error("line {0}: {1}")]
    Line(usize, LineError),
    #[error(transparent)]
    Break(#[from] BreakError),
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum LineError {
    #[error("the header has no `{0}` column")]
    MissingColumn(&'static str),
    #[error("the header has two `{0}` columns")]
    RepeatedColumn(&'static str),
    #[error("{0} is already on line {1}; remove one")]
    RepeatedCase(CaseId, usize),
    #[error("{found} cells stand under a header of {wanted}; a cell that holds `{separator}` needs quotes")]
    CellCount { found: usize, wanted: usize, separator: char },
    #[error("`{0}` is empty")]
    EmptyCell(&'static str),
    #[error("`{0}` is no format of a baseline")]
    Format(String),
    #[error(transparent)]
    Number(#[from] NumberError),
    #[error("expected 0 < low_us <= median_us <= high_us, found {low}, {median} and {high}")]
    Interval { low: String, median: String, high: String },
    #[error("{}", wording::unknown("answer", .0, ["yes", "no"]))]
    NotYesOrNo(String),
    #[error("{}", wording::unknown(.column, .word, *.valid))]
    UnknownWord { column: &'static str, word: String, valid: &'static [&'static str] },
}

impl Baseline {
    /// A missing file is an empty baseline.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        match files::read_text(path, LARGEST_FILE) {
            Ok(text) => Self::parse(&text).map_err(|error| FileError::in_file(path, error)),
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

    fn parse(text: &str) -> Result<Self, BaselineError> {
        let header = Header::find(text, |header| header.has("case") && header.keys.len() > 1);
        let header = header.ok_or(BaselineError::NoHeader)?;
        let is_comment = |cells: &[String]| {
            cells[0].starts_with('#') && cells[1..].iter().filter(|cell| !cell.is_empty()).count() < 3
        };
        let own: Vec<usize> = COLUMNS.iter().flat_map(|column| header.columns(column)).collect();
        let median = header.columns("median_us").pop().unwrap_or_default();
        let mut rows = header.rows(text, &own, median).collect::<Result<Vec<_>, _>>()?;
        rows.retain(|(_, cells)| !is_comment(cells));
        // Only the first row gives the format, since a spreadsheet's row of totals adds the formats up.
        let format =
            rows.first().and_then(|(_, cells)| cells.get(*header.columns("format").first()?)?.parse().ok());
        if let Some(newer) = format.filter(|format| *format > FORMAT) {
            return Err(BaselineError::NewerFormat(newer));
        }
        let mut places = [0; COLUMNS.len()];
        for (place, column) in places.iter_mut().zip(COLUMNS) {
            *place = match header.columns(column)[..] {
                [only] => only,
                [] => return Err(BaselineError::Line(header.line, LineError::MissingColumn(column))),
                _ => return Err(BaselineError::Line(header.line, LineError::RepeatedColumn(column))),
            };
        }
        let times =
            rows.iter().flat_map(|(_, cells)| places[2..5].iter().filter_map(|place| cells.get(*place)));
        let layout = Layout { header, places, decimal: Decimal::proven_by(times.map(String::as_str)) };
        let mut first_lines = HashMap::new();
        let saved = rows.iter().map(|(line, cells)| {
            let saved = layout.saved_time(cells).map_err(|error| BaselineError::Line(*line, error))?;
            match first_lines.insert(saved.key().map(str::to_owned), *line) {
                Some(first) => Err(BaselineError::Line(*line, LineError::RepeatedCase(saved.case, first))),
                None => Ok(saved),
            }
        });
        saved.collect()
    }
}

/// How one file arranges its columns and writes its numbers.
struct Layout {
    header: Header,
    /// Where each of `COLUMNS` is.
    places: [usize; COLUMNS.len()],
    decimal: Option<Decimal>,
}

impl Layout {
    fn saved_time(&self, cells: &[String]) -> Result<SavedTime, LineError> {
        let (found, wanted, separator) = (cells.len(), self.header.names.len(), self.header.separator);
        if self.places.iter().any(|place| *place >= found)
            || cells.iter().skip(wanted).any(|cell| !cell.is_empty())
        {
            return Err(LineError::CellCount { found, wanted, separator });
        }
        let cell = |place: usize| {
            cells[place].strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA)).unwrap_or(&cells[place])
        };
        #[rustfmt::skip]
        let [
            case, variant, median, low, high, fallback, alternative,
            compiler, profile, method, inputs, toolchain, folder, format,
        ] = self.places.map(cell);
        let needed = [
            ("case", case),
            ("variant", variant),
            ("compiler", compiler),
            ("profile", profile),
            ("method", method),
        ];
        if let Some((column, _)) = needed.iter().find(|(_, cell)| cell.is_empty()) {
            return Err(LineError::EmptyCell(column));
        }
        let number = |cell| spreadsheet::parse_number(cell, self.decimal, Decimal::usual_with(separator));
        if number(format) != Ok(FORMAT.into()) {
            return Err(LineError::Format(format.to_owned()));
        }
        let time = Estimate { median: number(median)?, low: number(low)?, high: number(high)? };
        if !(0.0 < time.low && time.low <= time.median && time.median <= time.high && time.high.is_finite()) {
            return Err(LineError::Interval { low: low.into(), median: median.into(), high: high.into() });
        }
        let named = self.header.names.iter().zip(cells).enumerate();
        let added = named.filter(|(place, (_, cell))| !self.places.contains(place) && !cell.is_empty());
        let heading = |place: usize, heading: &String| {
            if heading.is_empty() { format!("column {}", place + 1) } else { heading.clone() }
        };
        Ok(SavedTime {
            case: case.into(),
            variant: variant.to_owned(),
            fallback: yes_or_no(fallback)?,
            alternative: yes_or_no(alternative)?,
            compiler: one_of("compiler", compiler, &COMPILERS)?,
            profile: one_of("profile", profile, &PROFILES)?,
            method: method.to_lowercase(),
            inputs: inputs.to_lowercase(),
            time,
            toolchain: toolchain.to_owned(),
            folder: folder.to_owned(),
            remarks: added.map(|(place, (name, cell))| (heading(place, name), cell.clone())).collect(),
        })
    }
}

fn one_of(column: &'static str, cell: &str, valid: &'static [&'static str]) -> Result<String, LineError> {
    let known = valid.iter().find(|word| word.eq_ignore_ascii_case(cell)).map(ToString::to_string);
    known.ok_or_else(|| LineError::UnknownWord { column, word: cell.to_owned(), valid })
}

fn yes_or_no(cell: &str) -> Result<bool, LineError> {
    match cell.to_lowercase().as_str() {
        "yes" | "true" => Ok(true),
        "no" | "false" => Ok(false),
        _ => Err(LineError::NotYesOrNo(cell.to_owned())),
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
    fn keeps_a_note_of_several_lines_and_loses_no_row_to_stray_quotes() {
        let with_notes = |first: &str, second: &str| {
            let notes = ["Notes", first, second];
            let text = sample().1;
            text.lines().zip(notes).map(|(line, note)| format!("{line},{note}\n")).collect::<String>()
        };
        let text = with_notes("\"slow since 6.2\n\nsee 12, 13, 14\"", "");
        assert_eq!(Baseline::parse(&text).unwrap().to_csv().unwrap(), text.as_bytes());
        assert_eq!(Baseline::parse(&with_notes("\"slow", "fast")).unwrap().rows().count(), 2);
        let swallowing = with_notes("\"slow", "fast\"").replace("\"gemm/f16/k=64,m=64\"", "gemm");
        assert_eq!(Baseline::parse(&swallowing), Err(BreakError::OverRows(2, 3).into()));
    }

    #[test]
    fn names_each_kind_of_damage() {
        let text = sample().1;
        for (damaged, cause) in [
            (String::new(), "no baseline"),
            (text.replace(",1\n", ",2\n"), "has format 2"),
            (text.clone() + "Total,,1236,1235.75,1236.25,,,,,,,,,2\n", "line 4: `variant` is empty"),
            (
                text.replace("release", "relaese"),
                "line 2: unknown profile `relaese`; did you mean `release`?",
            ),
            (text.replace("rtc", "hiprtc"), "line 2: unknown compiler `hiprtc`"),
            (text.replace("low_us", "low"), "no `low_us` column"),
            (text.replace("1234.5", "fast"), "line 2: `fast` is no number"),
            (text.replace("1234.5", "12.5"), "line 2: expected 0 < low_us"),
            (text.replace('"', ""), "line 3: 15 cells"),
            (text[..text.len() - 12].to_owned(), "line 3: 12 cells"),
            (text.clone() + text.lines().last().unwrap(), "already on line 3"),
            (text.clone() + "<<<<<<< HEAD\n", "line 4"),
        ] {
            let message = Baseline::parse(&damaged).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
