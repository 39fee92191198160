//! The output of rocblas-bench and hipblaslt-bench: among other lines, a header before each row of values.

use super::importer::{
    ImportedCase, Options, Outcome, Reading, TimeError, ToolResults, Twins, is_units_row, parse_time,
    summarise, unknown_device,
};
use super::limits::{Budget, Notes, OverLimit};
use super::totals;
use crate::model::record::DeviceRecord;
use crate::model::status::Status;
use crate::support::spreadsheet::{Decimal, SEPARATORS, Splitter, key, parse_number};
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

/// Each tool's name, the prefix of its columns and of its cases, and the library in its banner.
const TOOLS: [(&str, &str, &str); 2] =
    [("hipblaslt-bench", "hipblaslt", "hipBLASLt"), ("rocblas-bench", "rocblas", "rocBLAS")];

/// The keys of the columns before the time that are no part of the problem: rates, clocks, counts of
/// iterations, and the tiling of the solution.
static MEASURED: LazyLock<Regex> = LazyLock::new(|| {
    let rates = "^rocblas|^hipblaslt|gflops$|^efficiency$|freq[0-9]*$|mclk$|^(cold|hot)iters$";
    let tiling = "gran(ularity)?$|^tilespercu$|^(num)?cus$|^mem(read|write)bytes$";
    Regex::new(&format!("{rates}|{tiling}")).expect("a valid pattern")
});

/// `norm_error` is relative. Rounding every output to the coarsest 8-bit float stays well below this.
const LARGEST_ERROR: f64 = 0.25;

#[derive(Debug, thiserror::Error)]
enum BlasError {
    #[error("it holds rows of both rocblas-bench and hipblaslt-bench; give each its own file")]
    BothTools,
    #[error("line {0} is a second header, where a row of values should be")]
    SecondHeader(usize),
    #[error("line {0} has no parameter before `us`; keep the tool's order of columns")]
    NoParameter(usize),
    #[error("no values follow the header on line {0}; was the run cut short?")]
    CutShort(usize),
    #[error("line {line}: {values} values stand under a header of {columns} columns")]
    ValueCount { line: usize, values: usize, columns: usize },
    #[error("line {0}: {1}")]
    Time(usize, TimeError),
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

struct Header {
    /// An index into `SEPARATORS`.
    separator: usize,
    columns: Vec<String>,
    /// The columns that state the problem.
    parameters: Vec<usize>,
    /// The first column of microseconds. A later one times the CPU's reference.
    time: usize,
    /// hipblaslt-bench numbers the solutions that it tries for one problem.
    solution: u32,
}

#[derive(Debug, PartialEq)]
struct BlasLine {
    parameters: String,
    time: f64,
    /// What the tool's own check of the result found wrong.
    failure: Option<String>,
}

/// `None` if the text is from neither tool.
pub fn read(text: &str, options: &Options) -> Reading {
    let wrote = |prefix: &str| {
        Regex::new(&format!("(?i-u){prefix}-(gflops|gb/s|us)")).expect("a valid pattern").is_match(text)
    };
    let mut writers = TOOLS.iter().filter(|(_, prefix, _)| wrote(prefix));
    let tool = writers.next();
    if writers.next().is_some() {
        return Err(BlasError::BothTools.into());
    }
    let tool =
        tool.or_else(|| TOOLS.iter().find(|(.., library)| text.contains(&format!("{library} version"))));
    let Some(&(tool, prefix, library)) = tool else { return Ok(None) };

    let device = Rc::new(device(text, library));
    let mut reading = ToolResults { tool, ..Default::default() };
    let mut twins = Twins::default();
    for BlasLine { parameters, time, failure } in problems(text, prefix, options.decimal, &mut reading.notes)?
    {
        let (case, is_twin) = twins.numbered(format!("{prefix}/{parameters}"), ());
        if is_twin {
            reading.notes.push(format!(
                "rows with the same parameters may differ in a type or function that is not printed, \
                 so they stay apart, numbered in order: {case}"
            ));
        }
        let outcome = match failure {
            Some(failure) => Outcome::Untimed(Status::Fail, Some(failure.into())),
            None => Outcome::Timed(summarise(&[time], tool)),
        };
        reading.cases.push(ImportedCase::new(case, &device, outcome));
    }
    Ok(Some(reading))
}

/// A row for each problem, with the time of its fastest solution and the failure of any.
fn problems(
    text: &str,
    prefix: &str,
    decimal: Option<Decimal>,
    notes: &mut Notes,
) -> Result<Vec<BlasLine>, BlasError> {
    let mut splitters = SEPARATORS.map(Splitter::new);
    let mut problems: Vec<BlasLine> = Vec::new();
    let mut current: Option<Header> = None;
    let mut header_without_values = None;
    let mut after_winner = false;
    let mut budget = Budget::default();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !is_units_row(line)) {
        if let Some(header) = header(line, prefix, &mut splitters) {
            if header_without_values.replace(number).is_some() {
                return Err(BlasError::SecondHeader(number));
            } else if header.parameters.is_empty() {
                return Err(BlasError::NoParameter(number));
            }
            current = Some(header);
        } else if key(line).starts_with("winner") {
            after_winner = true;
        } else if let Some(header) = &current {
            let values = cells(line, &mut splitters[header.separator]);
            // No parameter is such a word, and none is left empty.
            let is_nameless =
                header.parameters.iter().all(|place| values.get(*place).is_some_and(String::is_empty));
            if header_without_values.is_none()
                && (is_nameless || values.iter().any(|value| totals::is_total(value)))
            {
                notes.push(totals::note(number));
                continue;
            }
            let is_number = |value: &&String| value.replace(',', ".").parse::<f64>().is_ok();
            let numbers = values.iter().filter(is_number).count();
            if header_without_values.take().is_none() && (numbers < 2 || numbers * 3 < values.len()) {
                continue;
            }
            let row = row(number, header, &values, decimal)?;
            let same_problem = std::mem::take(&mut after_winner) || header.solution > 0;
            match problems.last_mut() {
                Some(last) if same_problem && last.parameters == row.parameters => {
                    last.time = last.time.min(row.time);
                    last.failure = last.failure.take().or(row.failure);
                }
                _ => {
                    budget.spend(row.parameters.len() + row.failure.as_ref().map_or(0, String::len))?;
                    problems.push(row);
                }
            }
        }
    }
    header_without_values.map_or(Ok(problems), |number| Err(BlasError::CutShort(number)))
}

/// Splits a line, except inside the brackets of a complex number.
fn cells(line: &str, splitter: &mut Splitter) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for piece in splitter.cells(line) {
        let piece = piece.trim_matches('\'');
        match cells.last_mut() {
            Some(open) if open.contains('(') && !open.contains(')') => open.extend([",", piece]),
            _ => cells.push(piece.to_owned()),
        }
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn header(line: &str, prefix: &str, splitters: &mut [Splitter]) -> Option<Header> {
    let is_time = |name: &String| key(name).trim_start_matches(prefix) == "us";
    let mut splits =
        splitters.iter_mut().enumerate().filter(|(_, splitter)| line.contains(splitter.separator));
    let (separator, time, mut columns) = splits.find_map(|(separator, splitter)| {
        let columns = cells(line, splitter);
        Some((separator, columns.iter().position(is_time)?, columns))
    })?;
    let mut solution = 0;
    if let Some((number, name)) = columns[0].strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        solution = number.parse().ok()?;
        columns[0] = name.trim_start_matches(':').to_owned();
    }
    let states_problem =
        |place: &usize| !columns[*place].is_empty() && !MEASURED.is_match(&key(&columns[*place]));
    Some(Header {
        separator,
        parameters: (0..time).filter(states_problem).collect(),
        columns,
        time,
        solution,
    })
}

fn row(
    line: usize,
    header: &Header,
    values: &[String],
    decimal: Option<Decimal>,
) -> Result<BlasLine, BlasError> {
    let (separator, columns) = (SEPARATORS[header.separator], &header.columns);
    if values.len() != columns.len() {
        return Err(BlasError::ValueCount { line, values: values.len(), columns: columns.len() });
    }
    let decimal = decimal.or_else(|| Decimal::proven_by(values.iter().map(String::as_str)));
    // One spelling for each number, so that a case keeps its name when a spreadsheet writes `896.0`.
    let spelled = |value: &String| {
        let number = parse_number(value, decimal, Decimal::usual_with(separator));
        number.map_or_else(|_| value.clone(), |number| number.to_string())
    };
    // And one for each name, whatever its letter case and spacing.
    let named = |column: &String| column.to_lowercase().replace([' ', '-'], "_");
    let mut parameters: Vec<_> =
        header.parameters.iter().map(|place| (named(&columns[*place]), spelled(&values[*place]))).collect();
    parameters.sort();
    let parameters: Vec<String> = parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let is_large = |(name, value): &(&String, &String)| {
        let error = spelled(value).parse::<f64>();
        key(name).starts_with("normerror")
            && error.is_ok_and(|error| error.is_nan() || error.abs() > LARGEST_ERROR)
    };
    let checks = || columns.iter().zip(values).skip(header.time);
    let wrong = checks().find(|(_, value)| key(value) == "failed").or_else(|| checks().find(is_large));
    Ok(BlasLine {
        parameters: parameters.join(","),
        time: parse_time(&values[header.time], decimal, separator)
            .map_err(|error| BlasError::Time(line, error))?,
        failure: wrong.map(|(name, value)| format!("the tool's own check gave `{value}` for `{name}`")),
    })
}

/// The banner lists every card without saying which one ran. So the card is known only if all are alike.
fn device(text: &str, library: &str) -> DeviceRecord {
    let card = |line| {
        let (_, description) = str::trim(line).strip_prefix("Device ID")?.split_once(':')?;
        description.trim().rsplit_once(' ').filter(|(_, target)| target.starts_with("gfx"))
    };
    let mut cards = text.lines().filter_map(card);
    let mut device = unknown_device();
    if let Some((name, target)) = cards.next().filter(|first| cards.all(|card| card == *first)) {
        (device.name, device.target) = (Some(name.to_owned()), target.to_owned());
    }
    let version = text.lines().find_map(|line| line.trim().strip_prefix(library)?.strip_prefix(" version:"));
    device.toolchain = version.map(|version| format!("{library} {}", version.trim()));
    device
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case with its time, or with why it failed.
    fn outcomes(text: &str) -> Result<Vec<String>, Box<dyn std::error::Error + Send + Sync>> {
        let results = read(text, &Options::default())?.unwrap().cases.into_iter().map(|case| case.result());
        let outcomes = results.map(|result| match result.timing {
            Some(timing) => format!("{} {}", result.case, timing.median_us),
            None => format!("{} {}: {}", result.case, result.status, result.message.unwrap()),
        });
        Ok(outcomes.collect())
    }

    #[test]
    fn finds_the_gpu_time_by_name() {
        let text = "N,alpha,rocblas-Gflops,us,CPU-Gflops,us,\n8,(1,0), 3.5, 2.5, 1, 900,\n9,(1,0),4,3,1,900\ndone, bye";
        assert_eq!(outcomes(text).unwrap(), ["rocblas/alpha=(1,0),n=8 2.5", "rocblas/alpha=(1,0),n=9 3"]);
    }

    #[test]
    fn solutions_of_one_problem_give_the_fastest() {
        let solution = |index: u32, time: u32| {
            format!("[{index}]:m,hipblaslt-Gflops,us\n    16,1.5,{time}\n    --Solution index: 7\n")
        };
        let text =
            [solution(0, 9), solution(1, 4), solution(2, 6), "Winner: \n".into(), solution(0, 4)].concat();
        assert_eq!(outcomes(&text).unwrap(), ["hipblaslt/m=16 4"]);
    }

    #[test]
    fn clocks_and_counts_stay_out_of_the_name() {
        let text = "N,lowest-avg-freq,median-freq_1,avg-MCLK,cold_iters,hot_iters,solution_index,rocblas-Gflops,efficiency,us\n\
            8,1650.2,1700,1600,2,10,5,3.5,80,2";
        assert_eq!(outcomes(text).unwrap(), ["rocblas/n=8,solution_index=5 2"]);
        let text = "[0]:m,total_gran,Tiles Per-CU,num_cu's,mem_read_bytes,efficiency,hipblaslt-Gflops,us\n16,1,2,304,9,80,1.5,4";
        assert_eq!(outcomes(text).unwrap(), ["hipblaslt/m=16 4"]);
    }

    #[test]
    fn a_result_that_the_tool_found_wrong_fails() {
        let solution = |index: u32, checks: &str| {
            format!("[{index}]:m,hipblaslt-Gflops,us,norm_error,atol\n16,1.5,4,{checks}\n")
        };
        assert_eq!(outcomes(&solution(0, "1e-7,0.001")).unwrap(), ["hipblaslt/m=16 4"]);
        for (checks, cause) in [
            ("0.5,failed", "`failed` for `atol`"),
            ("-nan,0.001", "`-nan` for `norm_error`"),
            ("1.02,0.001", "`1.02` for `norm_error`"),
        ] {
            let found = outcomes(&(solution(0, "0,0") + &solution(1, checks))).unwrap();
            assert_eq!(found, [format!("hipblaslt/m=16 fail: the tool's own check gave {cause}")]);
        }
    }

    #[test]
    fn reads_what_a_spreadsheet_saved_again() {
        for text in [
            "[0]m;alpha;hipblaslt-Gflops;us\n896;0,5;58624,5;24,540",
            "[0]m\talpha\thipblaslt-Gflops\tus\n896.0\t5E-01\t58624.5\t24.54",
            "\"[0]m\",\"alpha\",\"hipblaslt-Gflops\",\"us\"\n\"896\",\"0.5\",\" 58,624.5\",\" 24.54\"",
            "[0]M,Alpha,HIPBLASLT-GFLOPS,US\n896,0.5,58624.5,24.54",
            "[0]m,alpha,hipblaslt-Gflops,us\n-,-,,µs\n896,0.5,58624.5,24.54",
        ] {
            assert_eq!(outcomes(text).unwrap(), ["hipblaslt/alpha=0.5,m=896 24.54"], "{text}");
        }
    }

    #[test]
    fn refuses_a_row_that_does_not_fit() {
        for (rows, cause) in [
            ("", "cut short"),
            ("8,3.5", "line 2: 2 values"),
            ("8,3.5,2\n9,4", "line 3: 2 values"),
            ("8,3.5,nan", "`nan` is no time"),
            ("Memory access fault by GPU node-1", "line 2: 1 values"),
            ("8,3.5,2\nus,rocblas-Gflops,N\n2,3.5,8", "line 3 has no parameter"),
            ("8,3.5,2\n[0]m,hipblaslt-Gflops,us\n8,3.5,2", "both"),
        ] {
            let error = outcomes(&format!("N,rocblas-Gflops,us\n{rows}")).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
