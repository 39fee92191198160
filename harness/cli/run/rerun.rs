//! The command that runs one result again.

use super::args::{Args, DEFAULT_TIMEOUT};
use crate::model::record::CaseResult;
use crate::support::privacy::anonymise;
use std::path::Path;

pub fn command(verb: &str, args: &Args, seed: u64, result: &CaseResult) -> String {
    let mut words = vec!["wavecheck".to_owned(), verb.to_owned(), "--exact".to_owned(), quoted(&result.case)];
    let mut flag =
        |name: &str, value: Option<String>| words.extend(value.map(|value| format!("--{name} {value}")));
    let unusual = |value: &Option<String>, which: &str| value.clone().filter(|value| value == which);
    flag("device", Some(quoted(&result.device)));
    flag("variant", result.variant.as_deref().map(quoted));
    flag("seed", Some(seed.to_string()));
    flag("repeat", (args.repeat > 1).then(|| args.repeat.to_string()));
    flag(
        "timeout",
        Some(args.timeout.as_secs_f64().to_string()).filter(|seconds| seconds != DEFAULT_TIMEOUT),
    );
    flag("compiler", unusual(&result.compiler, "offline"));
    flag("profile", unusual(&result.profile, "debug"));
    flag("rocm", args.installation.rocm.as_deref().map(shell_path));
    flag("assume-hip", args.installation.assume_hip.map(|version| version.to_string()));
    flag("assume-cuda", args.installation.assume_cuda.map(|version| version.to_string()));
    args.selection.sources.suites.iter().for_each(|folder| flag("suites", Some(shell_path(folder))));
    words.extend(args.selection.sources.bundled.then(|| "--bundled".to_owned()));
    words.extend(args.allow_sibling.then(|| "--allow-sibling".to_owned()));
    words.join(" ")
}

/// A path as one word for a shell.
pub fn shell_path(path: &Path) -> String {
    let short = anonymise(&path.join("").to_string_lossy());
    let tidy = |text: &str| {
        quoted(match text.trim_end_matches('/') {
            "" if text.is_empty() => ".",
            "" => "/",
            trimmed => trimmed,
        })
    };
    // The shell expands `~` only outside quotes.
    short.strip_prefix("~/").map_or_else(|| tidy(&short), |rest| format!("~/{}", tidy(rest)))
}

fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=/,.:+@".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
