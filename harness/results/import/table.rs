//! A CSV with the columns `machine,label,date,case,time_us`, as people and spreadsheets save it.

use super::dates::{DateError, DateOrder, parse_date};
use super::importer::{
    ImportedCase, Options, Outcome, Reading, TimeError, ToolResults, is_units_row, parse_time, summarise,
    unknown_device,
};
use super::limits::{Budget, Notes, OverLimit};
use super::totals;
use crate::support::spreadsheet::{BreakError, Decimal, Header, key};
use crate::support::wording;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

pub const COLUMNS: [&str; 5] = ["machine", "label", "date", "case", "time_us"];
const METHOD: &str = "csv";

/// The first field of each variant is a line number.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("the header on line {0} has no `{1}` column; the columns are {all}", all = COLUMNS.join(","))]
    MissingColumn(usize, &'static str),
    #[error("line {0} has two `{1}` columns; remove one")]
    RepeatedColumn(usize, &'static str),
    #[error(
        "line {line} has {filled} cells under a header of {width}; \
         a cell that holds `{separator}` or a line break needs a pair of quotes"
    )]
    CellCount { line: usize, filled: usize, width: usize, separator: char },
    #[error("line {0} has more cells than its header; a time that holds `,` needs quotes")]
    UnquotedComma(usize),
    #[error("line {0}: `{1}` is empty; fill it in, or remove the row")]
    EmptyCell(usize, &'static str),
    #[error("line {0}: `{1}` is empty; fill it in, or give --{1}")]
    EmptyCellAndNoFlag(usize, &'static str),
    #[error("line {0}: {1}")]
    Date(usize, DateError),
    #[error("line {0}: {1}")]
    Time(usize, TimeError),
    #[error(transparent)]
    Break(#[from] BreakError),
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

/// One line's cells in the order of `COLUMNS`, empty where the file has no such column.
struct CsvLine {
    line: usize,
    machine: Rc<str>,
    label: Rc<str>,
    date: Rc<str>,
    case: Box<str>,
    time: Box<str>,
}

/// `None` if no line is a header with `case` and `time_us`.
pub fn read(text: &str, options: &Options) -> Reading {
    let Some(header) = Header::find(text, |header| header.has("case") && header.has("time_us")) else {
        return Ok(None);
    };
    let unknown = header.keys.iter().filter(|name| !name.is_empty() && !COLUMNS.map(key).contains(name));
    let mut notes = Notes::default();
    unknown.for_each(|name| notes.push(format!("ignored an {}", wording::unknown("column", name, COLUMNS))));
    let mut rows = rows(text, &header, &mut notes)?;
    unify_spellings(&mut rows, |row| &mut row.machine, &mut notes);
    unify_spellings(&mut rows, |row| &mut row.label, &mut notes);

    let decimal = options.decimal.or_else(|| Decimal::proven_by(rows.iter().map(|row| &*row.time)));
    let spellings: HashSet<Rc<str>> =
        rows.iter().map(|row| Rc::clone(&row.date)).filter(|date| !date.is_empty()).collect();
    let order = options.date_order.or_else(|| DateOrder::proven_by(spellings.iter().map(|date| &**date)));
    let dates: HashMap<Rc<str>, _> =
        spellings.into_iter().map(|date| (Rc::clone(&date), parse_date(&date, order))).collect();

    let (device, mut cases) = (Rc::new(unknown_device()), Vec::with_capacity(rows.len()));
    let mut above = totals::Above::default();
    for row in rows {
        let date = dates.get(&row.date).cloned().transpose();
        let date = date.map_err(|error| TableError::Date(row.line, error))?;
        let time = parse_time(&row.time, decimal, header.separator);
        let time = time.map_err(|error| TableError::Time(row.line, error))?;
        if above.is_totalled_by(&row.case, time) {
            notes.push(totals::note(row.line));
            continue;
        }
        // A blank among filled cells may mean "as above", so only a flag can fill it.
        let blanks = [
            ("machine", row.machine.is_empty() && options.machine.is_none()),
            ("label", row.label.is_empty() && options.label.is_none()),
            ("date", row.date.is_empty() && options.date.is_none()),
        ];
        if let Some((column, _)) = blanks.iter().find(|(column, blank)| *blank && header.has(column)) {
            return Err(TableError::EmptyCellAndNoFlag(row.line, column).into());
        }
        let given = |name: Rc<str>| (!name.is_empty()).then_some(name);
        let case = ImportedCase::new(row.case, &device, Outcome::Timed(summarise(&[time], METHOD)));
        cases.push(ImportedCase { machine: given(row.machine), label: given(row.label), date, ..case });
    }
    let count = join_repetitions(&mut cases);
    if count > 0 {
        notes
            .push(format!("rows that repeat a machine, label, day and case ({count}) count by their median"));
    }
    Ok(Some(ToolResults { tool: "CSV", cases, notes, ..Default::default() }))
}

/// Sorts `cases`, and makes one of those that share a machine, label, day and name. Returns how many went.
fn join_repetitions(cases: &mut Vec<ImportedCase>) -> usize {
    let order = |a: &ImportedCase, b: &ImportedCase| {
        (&a.machine, &a.label, a.day(), &a.name).cmp(&(&b.machine, &b.label, b.day(), &b.name))
    };
    cases.sort_unstable_by(order);
    for same in cases.chunk_by_mut(|a, b| order(a, b).is_eq()).filter(|same| same.len() > 1) {
        let times: Vec<f64> = same.iter().filter_map(|case| Some(case.result().timing?.median_us)).collect();
        same[0].date = same.iter().filter_map(|case| case.date).min();
        same[0].outcome = Outcome::Timed(summarise(&times, METHOD));
    }
    let before = cases.len();
    cases.dedup_by(|a, b| order(a, b).is_eq());
    before - cases.len()
}

/// What is wrong with a text whose header has some of the columns, and not both `case` and `time_us`.
pub fn missing_column(text: &str) -> Option<TableError> {
    let header = Header::find(text, |header| COLUMNS.iter().filter(|name| header.has(name)).count() >= 2)?;
    Some(TableError::MissingColumn(header.line, if header.has("case") { "time_us" } else { "case" }))
}

fn rows(text: &str, header: &Header, notes: &mut Notes) -> Result<Vec<CsvLine>, TableError> {
    if let Some(twice) = COLUMNS.iter().find(|name| header.columns(name).len() > 1) {
        return Err(TableError::RepeatedColumn(header.line, twice));
    }
    let places = COLUMNS.map(|name| header.columns(name).pop());
    let (width, separator) = (header.width(), header.separator);
    let own: Vec<usize> = places.into_iter().flatten().collect();
    let (mut rows, mut budget) = (Vec::new(), Budget::default());
    let mut names: HashSet<Rc<str>> = HashSet::new();
    for row in header.rows(text, &own, places[4].unwrap_or_default()) {
        let (line, mut cells) = row?;
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        // `#123` names a pull request or a build.
        let is_comment = cells[0].strip_prefix('#').is_some_and(|rest| rest.parse::<u64>().is_err());
        if is_comment && filled == width {
            notes.push(format!("passed over line {line}, which starts with `#`"));
        }
        if is_comment || is_units_row(&cells.concat()) {
            continue;
        }
        let lacks_a_name = own.iter().any(|place| cells.get(*place).is_none_or(String::is_empty));
        if lacks_a_name
            && cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| totals::is_total(cell))
        {
            notes.push(totals::note(line));
            continue;
        }
        if filled > width || cells.len() < width {
            return Err(TableError::CellCount { line, filled, width, separator });
        }
        // An unquoted `12,5` pushes its fraction into the next column, and that column's blank off the end.
        let is_whole = |place: usize| cells.get(place).is_some_and(|cell| cell.parse::<u64>().is_ok());
        let spills = |place: usize| is_whole(place) && is_whole(place + 1);
        if separator == ',' && cells.len() > header.names.len() && places[4].is_some_and(spills) {
            return Err(TableError::UnquotedComma(line));
        }
        let [machine, mut label, date, case, time] =
            places.map(|place| place.map(|place| std::mem::take(&mut cells[place])).unwrap_or_default());
        if case.is_empty() || time.is_empty() {
            return Err(TableError::EmptyCell(line, if case.is_empty() { "case" } else { "time_us" }));
        }
        // A spreadsheet takes the release 6.4 for a number, and may save it as 6,4.
        if label.split_once(',').is_some_and(|(a, b)| a.parse::<u32>().and(b.parse::<u32>()).is_ok()) {
            label = label.replace(',', ".");
        }
        let bare = ["us", "µs", "μs"].iter().find_map(|unit| time.strip_suffix(unit));
        let time: Box<str> = bare.unwrap_or(&time).trim_end().into();
        let mut size = case.len() + time.len();
        // Most rows repeat these three, and share one copy of each.
        let [machine, label, date] = [machine, label, date].map(|name| {
            names.get(&*name).cloned().unwrap_or_else(|| {
                size += name.len();
                let name = Rc::from(name);
                names.insert(Rc::clone(&name));
                name
            })
        });
        budget.spend(size)?;
        rows.push(CsvLine { line, machine, label, date, case: case.into(), time });
    }
    Ok(rows)
}

/// Gives names that differ only in letter case or spacing their commonest spelling, so that a series stays whole.
fn unify_spellings(rows: &mut [CsvLine], field: fn(&mut CsvLine) -> &mut Rc<str>, notes: &mut Notes) {
    let mut counts: BTreeMap<Rc<str>, usize> = BTreeMap::new();
    for row in rows.iter_mut() {
        *counts.entry(field(row).clone()).or_default() += 1;
    }
    let folded = |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut by_count: Vec<(&Rc<str>, &usize)> = counts.iter().collect();
    by_count.sort_by_key(|(_, count)| **count);
    let commonest: HashMap<String, &Rc<str>> =
        by_count.iter().map(|(name, _)| (folded(name), *name)).collect();
    let renamed: BTreeMap<&Rc<str>, &Rc<str>> = counts
        .keys()
        .map(|name| (name, commonest[&folded(name)]))
        .filter(|(name, usual)| name != usual)
        .collect();
    renamed.iter().for_each(|(name, usual)| notes.push(format!("read `{name}` as `{usual}`")));
    for name in rows.iter_mut().map(field) {
        if let Some(usual) = renamed.get(name) {
            name.clone_from(usual);
        }
    }
}
