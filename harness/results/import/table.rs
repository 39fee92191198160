//! A CSV with the columns `machine,label,date,case,time_us`, as people and spreadsheets save it.

use super::Options;
use super::dates::{DateOrder, parse_date};
use super::reading::{ImportedCase, ToolResults, is_units_row, parse_time, summarise, unknown_device};
use crate::support::spreadsheet::{Decimal, cells, key, possible_headers};
use crate::support::wording;
use jiff::Timestamp;
use std::collections::{BTreeMap, HashMap, HashSet};

const COLUMNS: [&str; 5] = ["machine", "label", "date", "case", "time_us"];

/// One line's cells in the order of `COLUMNS`, empty where the file has no such column.
struct CsvLine {
    line: usize,
    machine: String,
    label: String,
    date: String,
    case: String,
    time: String,
}

/// `None` if no line is a header with `case` and `time_us`.
pub fn read(text: &str, options: &Options) -> Result<Option<ToolResults>, String> {
    let is_header = |(_, _, names): &(usize, char, Vec<String>)| has(names, "case") && has(names, "time_us");
    let Some((skipped, separator, names)) = possible_headers(text).find(is_header) else { return Ok(None) };
    let mut notes = Vec::new();
    for name in
        names.iter().filter(|name| !name.is_empty() && !COLUMNS.iter().any(|known| key(known) == **name))
    {
        notes.push(format!("ignored an {}", wording::unknown("column", name, COLUMNS)));
    }
    let mut rows = rows(text, skipped, separator, &names, &mut notes)?;
    unify(&mut rows, |row| &mut row.machine, &mut notes);
    unify(&mut rows, |row| &mut row.label, &mut notes);

    let decimal = options.decimal.or_else(|| Decimal::proven_by(rows.iter().map(|row| row.time.as_str())));
    let spellings: HashSet<&str> =
        rows.iter().map(|row| row.date.as_str()).filter(|date| !date.is_empty()).collect();
    let order = options.date_order.or_else(|| DateOrder::proven_by(spellings.iter().copied()));
    let dates: HashMap<&str, _> = spellings.iter().map(|date| (*date, parse_date(date, order))).collect();

    let mut repetitions: BTreeMap<_, (Option<Timestamp>, Vec<f64>)> = BTreeMap::new();
    for row in &rows {
        let at = |cause: String| format!("line {}: {cause}", row.line);
        let date = dates.get(row.date.as_str()).cloned().transpose().map_err(at)?;
        let time = parse_time(&row.time, decimal, separator).map_err(at)?;
        // A blank among filled cells may mean "as above", so only a flag can fill it.
        let blanks = [
            ("machine", row.machine.is_empty() && options.machine.is_none()),
            ("label", row.label.is_empty() && options.label.is_none()),
            ("date", row.date.is_empty() && options.date.is_none()),
        ];
        if let Some((column, _)) = blanks.iter().find(|(column, blank)| *blank && has(&names, column)) {
            return Err(at(format!("`{column}` is empty; fill it in, or give --{column}")));
        }
        let day = date.map(|date| date.strftime("%F").to_string());
        let found = repetitions.entry((&row.machine, &row.label, day, &row.case)).or_default();
        found.0 = found.0.into_iter().chain(date).min();
        found.1.push(time);
    }
    if repetitions.len() < rows.len() {
        let count = rows.len() - repetitions.len();
        notes
            .push(format!("rows that repeat a machine, label, day and case ({count}) count by their median"));
    }
    let device = unknown_device();
    let given = |name: &String| (!name.is_empty()).then(|| name.clone());
    let entries = repetitions.into_iter().map(|((machine, label, _, case), (date, times))| ImportedCase {
        machine: given(machine),
        label: given(label),
        date,
        ..ImportedCase::timed(case, &device, summarise(times, "csv"))
    });
    Ok(Some(ToolResults { tool: "CSV", date: None, entries: entries.collect(), notes }))
}

/// Why a text that no importer took is no such CSV either.
pub fn why_not(text: &str) -> String {
    let known = |names: &[String]| COLUMNS.iter().filter(|column| has(names, column)).count();
    match possible_headers(text).find(|(_, _, names)| known(names) >= 2) {
        Some((skipped, _, names)) => {
            let missing = if has(&names, "case") { "time_us" } else { "case" };
            format!(
                "the header on line {} has no `{missing}` column; the columns are {}",
                skipped + 1,
                COLUMNS.join(",")
            )
        }
        None => format!(
            "it is neither JSON from Google Benchmark or nvbench, nor the output of rocblas-bench or \
             hipblaslt-bench, nor a CSV with the header {}",
            COLUMNS.join(",")
        ),
    }
}

fn has(names: &[String], column: &str) -> bool {
    names.contains(&key(column))
}

fn rows(
    text: &str,
    skipped: usize,
    separator: char,
    names: &[String],
    notes: &mut Vec<String>,
) -> Result<Vec<CsvLine>, String> {
    let keys = COLUMNS.map(key);
    if let Some(twice) = keys.iter().position(|key| names.iter().filter(|name| *name == key).count() > 1) {
        return Err(format!("line {} has two `{}` columns; remove one", skipped + 1, COLUMNS[twice]));
    }
    let places = keys.map(|key| names.iter().position(|name| *name == key));
    let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut rows = Vec::new();
    for (text, line) in text.lines().zip(1..).skip(skipped + 1) {
        let mut cells = cells(text, separator);
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        // `#123` names a pull request or a build.
        let is_comment = cells[0].strip_prefix('#').is_some_and(|rest| rest.parse::<u64>().is_err());
        let is_header = filled == width && cells.iter().zip(names).all(|(cell, name)| key(cell) == *name);
        if is_comment && !is_header && filled == width {
            notes.push(format!("passed over line {line}, which starts with `#`"));
        }
        if filled == 0 || is_comment || is_header || is_units_row(text) {
            continue;
        }
        if filled > width || cells.len() < width {
            return Err(format!(
                "line {line} has {filled} cells under a header of {width}; \
                 a cell that holds `{separator}` needs quotes, and none may span lines"
            ));
        }
        // An unquoted `12,5` pushes its fraction into the next column, and that column's blank off the end.
        let is_whole = |place: usize| cells.get(place).is_some_and(|cell| cell.parse::<u64>().is_ok());
        let spills = |place: usize| is_whole(place) && is_whole(place + 1);
        if separator == ',' && cells.len() > names.len() && places[4].is_some_and(spills) {
            return Err(format!(
                "line {line} has more cells than its header; a time that holds `,` needs quotes"
            ));
        }
        let [machine, mut label, date, case, time] =
            places.map(|place| place.map(|place| std::mem::take(&mut cells[place])).unwrap_or_default());
        if case.is_empty() || time.is_empty() {
            let column = if case.is_empty() { "case" } else { "time_us" };
            return Err(format!("line {line}: `{column}` is empty; fill it in, or remove the row"));
        }
        // A spreadsheet takes the release 6.4 for a number, and may save it as 6,4.
        if label
            .split_once(',')
            .is_some_and(|parts| <[&str; 2]>::from(parts).iter().all(|part| part.parse::<u32>().is_ok()))
        {
            label = label.replace(',', ".");
        }
        let bare = ["us", "µs", "μs"].iter().find_map(|unit| time.strip_suffix(unit));
        let time = bare.unwrap_or(&time).trim_end().to_owned();
        rows.push(CsvLine { line, machine, label, date, case, time });
    }
    Ok(rows)
}

/// Gives names that differ only in letter case or spacing their commonest spelling, so that a series stays whole.
fn unify(rows: &mut [CsvLine], field: fn(&mut CsvLine) -> &mut String, notes: &mut Vec<String>) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for row in rows.iter_mut() {
        *counts.entry(field(row).clone()).or_default() += 1;
    }
    let folded = |name: &str| name.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut by_count: Vec<(&String, &usize)> = counts.iter().collect();
    by_count.sort_by_key(|(_, count)| **count);
    let commonest: HashMap<String, &String> =
        by_count.iter().map(|(name, _)| (folded(name), *name)).collect();
    let renamed: BTreeMap<&String, &String> = counts
        .keys()
        .map(|name| (name, commonest[&folded(name)]))
        .filter(|(name, usual)| name != usual)
        .collect();
    notes.extend(renamed.iter().map(|(name, usual)| format!("read `{name}` as `{usual}`")));
    for name in rows.iter_mut().map(field) {
        if let Some(usual) = renamed.get(name) {
            name.clone_from(usual);
        }
    }
}
