//! The command that runs one result again.

use super::args::{Args, DEFAULT_TIMEOUT};
use crate::model::record::{CaseResult, Record};
use crate::support::shell::{self, quoted};

pub fn command(args: &Args, header: &Record, result: &CaseResult) -> String {
    let mut words =
        vec!["wavecheck".to_owned(), header.command.clone(), "--exact".to_owned(), quoted(&result.case)];
    let mut flag =
        |name: &str, value: Option<String>| words.extend(value.map(|value| format!("--{name} {value}")));
    let unusual = |value: &Option<String>, which: &str| value.clone().filter(|value| value == which);
    // What follows the parameters in an id only tells `1` from `"1"`.
    let params: Vec<&str> = result.case.parameters().split(',').filter(|part| part.contains('=')).collect();
    flag("case", (result.ad_hoc && !params.is_empty()).then(|| quoted(&params.join(","))));
    flag("device", Some(quoted(&result.device)));
    flag("variant", result.variant.as_deref().map(quoted));
    flag("seed", header.seed.map(|seed| seed.to_string()));
    flag("repeat", (args.repeat > 1).then(|| args.repeat.to_string()));
    flag(
        "timeout",
        Some(args.timeout.as_secs_f64().to_string()).filter(|seconds| seconds != DEFAULT_TIMEOUT),
    );
    flag("compiler", unusual(&result.compiler, "offline"));
    flag("profile", unusual(&result.profile, "debug"));
    flag("rocm", args.installation.rocm.as_deref().map(shell::path));
    flag("assume-hip", args.installation.assume_hip.map(|version| version.to_string()));
    flag("assume-cuda", args.installation.assume_cuda.map(|version| version.to_string()));
    args.selection.sources.suites.iter().for_each(|folder| flag("suites", Some(shell::path(folder))));
    words.extend(args.selection.sources.bundled.then(|| "--bundled".to_owned()));
    words.extend(args.allow_sibling.then(|| "--allow-sibling".to_owned()));
    words.extend(args.also_build.then(|| "--also-build".to_owned()));
    words.join(" ")
}
