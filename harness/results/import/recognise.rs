//! Picks the importer for a file by its content.

use super::importer::{Options, Reading, ToolResults};
use super::json::Json;
use super::limits::{LARGEST_ENTRY, OverLimit};
use super::{blas, google, llama, nvbench, pytest, rocprof, table};
use crate::model::record::CaseResult;
use std::borrow::Cow;
use std::error::Error;

/// Every importer. The first that recognises a file reads it.
const IMPORTERS: &[Importer] = &[
    Importer::Json(nvbench::read),
    Importer::Json(pytest::read),
    Importer::Json(google::read),
    Importer::Text(table::read),
    Importer::Text(rocprof::read),
    Importer::Any(llama::read),
    Importer::Text(blas::read),
];

enum Importer {
    /// Is offered the files that start with `{`.
    Json(fn(Json) -> Reading),
    /// Is offered all other files.
    Text(fn(&str, &Options) -> Reading),
    /// Is offered every file.
    Any(fn(&str, &Options) -> Reading),
}

/// Why a text gives no results.
#[derive(Debug, thiserror::Error)]
pub enum ContentError {
    #[error("it is empty")]
    Empty,
    #[error("it is not valid JSON: {0}")]
    InvalidJson(#[from] serde_json::Error),
    #[error("it is a wavecheck record already; copy it into the history folder")]
    OwnRecord,
    #[error("it has no `benchmarks` list, as Google Benchmark, nvbench and pytest-benchmark write")]
    UnknownJson,
    #[error(
        "it is neither JSON from Google Benchmark, nvbench or pytest-benchmark, nor the output of rocblas-bench, \
         hipblaslt-bench, llama-bench or rocprofv3, nor a CSV with the header {}", table::COLUMNS.join(",")
    )]
    UnknownText,
    #[error("it holds no results")]
    NoResults,
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
    #[error(transparent)]
    Importer(#[from] Box<dyn Error + Send + Sync>),
}

pub fn read_results(text: Cow<str>, options: &Options) -> Result<ToolResults, ContentError> {
    let mut text = unwrapped(text);
    let is_json = text.trim_start().starts_with('{');
    if is_json && Json::new(&text).is_err() {
        text = with_null_for_bare_words(&text).into();
    }
    let text = &*text;
    if text.trim().is_empty() {
        return Err(ContentError::Empty);
    }
    // JSON Lines is no valid JSON.
    let json = is_json.then(|| Json::new(text)).transpose();
    if !is_json && let Some(index) = text.lines().position(|line| line.len() > LARGEST_ENTRY) {
        return Err(OverLimit::Line(index + 1).into());
    }
    let found = IMPORTERS.iter().find_map(|importer| match (importer, &json) {
        (Importer::Json(read), Ok(Some(json))) => read(*json).transpose(),
        (Importer::Text(read), Ok(None)) | (Importer::Any(read), _) => read(text, options).transpose(),
        _ => None,
    });
    Err(match (found.transpose()?, json) {
        (Some(results), _) if !results.cases.is_empty() => return Ok(results),
        (Some(_), _) => ContentError::NoResults,
        (None, Err(error)) => error.into(),
        (None, Ok(Some(json))) if json.get("results").is_list() => ContentError::OwnRecord,
        (None, Ok(Some(_))) => ContentError::UnknownJson,
        (None, Ok(None)) => table::missing_column(text)
            .map_or(ContentError::UnknownText, |error| ContentError::Importer(error.into())),
    })
}

/// `text` without the colours that it was captured with, or the Markdown fences that it was pasted between.
/// Every line keeps its number.
fn unwrapped(text: Cow<str>) -> Cow<str> {
    if !["```", "~~~", "\x1b", "\u{9b}", "\r"].iter().any(|mark| text.contains(mark)) {
        return text;
    }
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let mut plain = String::with_capacity(text.len() + 1);
    for line in text.lines().map(console::strip_ansi_codes) {
        plain.extend([if is_fence(&line) { "" } else { &line }, "\n"]);
    }
    plain.into()
}

/// The results in a program's output, for a run that wraps it. The caller sets their device.
pub fn timings_in(text: &str) -> Result<Vec<CaseResult>, ContentError> {
    Ok(read_results(text.into(), &Options::default())?.cases.into_iter().map(|case| case.result()).collect())
}

/// Google Benchmark writes counters that are not finite as bare words, which JSON forbids.
fn with_null_for_bare_words(text: &str) -> String {
    let bare = regex::Regex::new(r#"(?i)("\s*:\s*)-?(nan|inf|infinity)(\s*[,}])"#).expect("a valid pattern");
    bare.replace_all(text, "${1}null${3}").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::results::history::is_time;

    #[test]
    fn a_counter_that_is_not_finite_spoils_no_time() {
        let text = r#"{"benchmarks": [{"name": "a", "real_time": 4, "time_unit": "us", "rate": NaN}]}"#;
        assert_eq!(timings_in(text).unwrap()[0].timing.as_ref().unwrap().median_us, 4.0);
    }

    #[test]
    fn what_would_swell_in_memory_is_refused() {
        let (filler, name) = ("0,".repeat(LARGEST_ENTRY / 2), "n".repeat(LARGEST_ENTRY / 2));
        let states = [r#"{"is_skipped": true}"#; 300].join(",");
        for (text, cause) in [
            (format!("case,time_us\na,1,{filler}"), "line 2 is longer than the limit"),
            (format!(r#"{{"benchmarks": [{{"name": "a", "x": [{filler}0]}}]}}"#), "larger than the limit"),
            (
                format!(r#"{{"devices": [], "benchmarks": [{{"name": "{name}", "states": [{states}]}}]}}"#),
                "add up to",
            ),
        ] {
            let error = timings_in(&text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_is_read_has_a_usable_time(
            header in "(case,time_us|case;date;time_us|\\[0\\]m,rocblas-Gflops,us)",
            rows in "((a|é|1|-|e9|0|nan|\"|\\(|\\.|,|;|/| ){1,9}\n){1,3}",
        ) {
            for case in read_results(format!("{header}\n{rows}").into(), &Options::default()).into_iter().flat_map(|read| read.cases) {
                assert!(is_time(case.result().timing.unwrap().median_us));
            }
        }
    }
}
