//! The one file that a user sends with a bug report, and that `WAVECHECK_SYSROOT` replays.

use super::diagnosis::diagnose;
use super::finding::Finding;
use crate::model::chip::Table;
use crate::model::record::Record;
use crate::support::exit::ExitError;
use crate::support::privacy::anonymise;
use crate::toolchain::device::{Survey, capture};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

const LARGEST_RECORD: u64 = 64 << 20;
/// Fields whose text comes from wavecheck. They are not redacted, even if the host is named after its GPU.
const UNREDACTED_FIELDS: &[&str] =
    &["check", "status", "vendor", "driver", "target", "physical_target", "id", "device", "case", "variant"];

/// The trials as they went on the captured machine.
pub fn recorded_trials(path: &Path) -> Result<Vec<Finding>, ExitError> {
    #[derive(Deserialize)]
    struct Saved {
        trials: Vec<Finding>,
    }
    capture::read(path).map(|Saved { trials }| trials)
}

/// Reads a file to attach, unchanged, after checking that it is a run record.
pub fn attachment(path: &Path) -> Result<Value, ExitError> {
    let bad = |cause: &dyn std::fmt::Display| {
        ExitError::usage(format!(
            "cannot attach {}: {cause}; it must be the --json output of `run` or `bench`",
            path.display()
        ))
    };
    let text = crate::support::files::read_text(path, LARGEST_RECORD).map_err(|error| bad(&error))?;
    let record: Value = serde_json::from_str(&text).map_err(|error| bad(&error))?;
    Record::deserialize(&record).map_err(|error| bad(&error))?;
    Ok(record)
}

pub fn text(survey: Survey, trials: &[Finding], records: &[Value], table: &Table) -> String {
    let survey = survey.without_serial_numbers();
    let mut capture = json!({
        "format": capture::FORMAT,
        "wavecheck": env!("CARGO_PKG_VERSION"),
        "host": crate::toolchain::host::describe(),
        "diagnosis": diagnose(&survey, &survey.gpus(table), table),
        "trials": trials,
        "machine": survey,
        "records": records,
    });
    let user = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|user| user.name);
    let host = sysinfo::System::host_name().ok();
    let short_host = host.as_deref().and_then(|name| name.split('.').next()).map(str::to_owned);
    let names = [std::env::var("USER").ok(), std::env::var("LOGNAME").ok(), user, host, short_host];
    scrub(&mut capture, &private_words(names.into_iter().flatten()));
    format!("{capture:#}\n")
}

/// Matches each of `names` as a whole word, and any GPU UUID that is not already a placeholder.
fn private_words(names: impl Iterator<Item = String>) -> Regex {
    let words = names.filter(|name| !name.is_empty()).map(|name| regex::escape(&name));
    let words: Vec<String> = words.chain([r"GPU-[0-9a-fA-F][0-9a-fA-F-]{7,}".to_owned()]).collect();
    Regex::new(&format!(
        r"(?<before>^|[^\p{{L}}\p{{N}}])(?<word>{})(?<after>$|[^\p{{L}}\p{{N}}])",
        words.join("|")
    ))
    .expect("the names are escaped")
}

fn scrub(value: &mut Value, private: &Regex) {
    match value {
        Value::String(text) => {
            *text = anonymise(text);
            // Two passes, since adjacent matches share the separator between them and one pass would miss the second.
            for _ in 0..2 {
                let hide = |found: &regex::Captures| match &found["word"] {
                    word if word.starts_with("GPU-aaaa0000") => found[0].to_owned(),
                    _ => format!("{}***{}", &found["before"], &found["after"]),
                };
                *text = private.replace_all(text, hide).into_owned();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, private)),
        Value::Object(fields) => {
            let free = fields.iter_mut().filter(|(name, _)| !UNREDACTED_FIELDS.contains(&name.as_str()));
            free.for_each(|(_, field)| scrub(field, private));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_named_like_a_driver_does_not_change_the_diagnosis() {
        let mut value = json!({"driver": "nvidia"});
        scrub(&mut value, &private_words(["nvidia".to_owned()].into_iter()));
        assert_eq!(value["driver"], "nvidia");
    }

    #[test]
    fn hides_names_in_free_text_and_nowhere_else() {
        let private = private_words(["ann", "gfx90a"].map(str::to_owned).into_iter());
        let mut value = json!([{"target": "gfx90a", "message": "cannot read /data/ann/ann_rocm on gfx90a: GPU-0123456789abcdef"}]);
        scrub(&mut value, &private);
        assert_eq!(
            value,
            json!([{"target": "gfx90a", "message": "cannot read /data/***/***_rocm on ***: ***"}])
        );
    }
}
