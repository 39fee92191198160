//! What `inspect` found in each file, and its verdict on them all.

use crate::model::chip::Target;
use crate::support::exit::Exit;
use crate::support::wording::count;
use crate::toolchain::inspect::{Cover, FileReport, Kind, TargetCoverage};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub fn describe(report: &FileReport) -> String {
    let reason = report.reason.as_deref().unwrap_or_default();
    let headline = match report.kind {
        Kind::DeviceCode => count(report.bundles, "bundle"),
        Kind::PlatformIndependent => "platform independent (no GPU code)".to_owned(),
        Kind::DebugInfo => "debug information only".to_owned(),
        Kind::NotChecked => format!("not checked: {reason}"),
        Kind::Damaged => reason.to_owned(),
    };
    let place = |verdict: &TargetCoverage| {
        let member = verdict.member.as_ref().map(|member| format!(" in {member}")).unwrap_or_default();
        match verdict.bundles.len() {
            all if all == report.bundles && all > 1 => format!("all {all} bundles"),
            1 => format!("bundle {}{member}", verdict.bundles[0]),
            some => {
                format!("{some} of {} bundles, first bundle {}{member}", report.bundles, verdict.bundles[0])
            }
        }
    };
    format!("{}: {headline}{}", report.path.display(), details(&report.targets, &report.verdicts, place))
}

/// Describes a folder's loose code objects. They are checked together, so all have the same verdicts.
pub fn describe_pool(folder: &Path, members: &[&FileReport]) -> String {
    let mut targets = BTreeMap::new();
    for name in members.iter().flat_map(|member| member.targets.keys()) {
        *targets.entry(name.clone()).or_default() += 1;
    }
    let headline = match members {
        [only] => format!("{}: 1 loose code object", only.path.display()),
        _ => format!("{}: {} loose code objects, pooled", folder.display(), members.len()),
    };
    headline + &details(&targets, &members[0].verdicts, |_| "the pool".to_owned())
}

fn details(
    targets: &BTreeMap<String, usize>,
    verdicts: &[TargetCoverage],
    place: impl Fn(&TargetCoverage) -> String,
) -> String {
    let width = targets.keys().map(String::len).max().unwrap_or(0);
    let targets = targets.iter().map(|(target, holders)| format!("\n  {target:width$}  {holders}"));
    let verdicts = verdicts.iter().filter_map(|verdict| match &verdict.cover {
        Cover::Native => None,
        Cover::Generic(by) => Some(format!(
            "\n  {} is covered by the generic target {by} in {}",
            verdict.required,
            place(verdict)
        )),
        Cover::Missing(why) => {
            Some(format!("\n  {} is missing from {}: {why}", verdict.required, place(verdict)))
        }
    });
    targets.chain(verdicts).collect()
}

/// The exit code and the last line. A requirement is met only if something was checked and nothing was left unchecked.
pub fn conclude(reports: &[FileReport], required: &[Target]) -> (Exit, String) {
    let of = |kind| reports.iter().filter(|report| report.kind == kind).count();
    let kinds = [
        (Kind::DeviceCode, "with GPU code"),
        (Kind::PlatformIndependent, "platform independent"),
        (Kind::DebugInfo, "of debug information"),
        (Kind::NotChecked, "not checked"),
        (Kind::Damaged, "damaged"),
    ];
    let tally = kinds
        .iter()
        .filter(|(kind, _)| of(*kind) > 0)
        .map(|(kind, words)| format!(", {} {words}", of(*kind)));
    let tally = count(reports.len(), "file") + &tally.collect::<String>();
    let missing: BTreeSet<String> =
        reports.iter().flat_map(FileReport::missing).map(|id| id.to_string()).collect();
    let (exit, verdict) = if of(Kind::Damaged) > 0 {
        (Exit::Usage, "; fetch or build the damaged files again".to_owned())
    } else if !missing.is_empty() {
        (Exit::Failed, format!("; missing: {}", Vec::from_iter(missing).join(", ")))
    } else if reports.iter().any(|report| report.has_newer_bundle) {
        (
            Exit::Machine,
            "; a bundle is of a version that this wavecheck cannot read: upgrade wavecheck".to_owned(),
        )
    } else if required.is_empty() {
        (Exit::Success, String::new())
    } else if of(Kind::NotChecked) > 0 {
        (
            Exit::Machine,
            "; the requirement is unproven: check those files another way, then --exclude them".to_owned(),
        )
    } else if of(Kind::DeviceCode) == 0 {
        (Exit::Machine, "; the requirement is unproven: there is no device code to hold to it".to_owned())
    } else {
        (Exit::Success, "; every required target is covered".to_owned())
    };
    (exit, tally + &verdict)
}

pub fn record(report: &FileReport) -> Value {
    let mut generic = BTreeMap::new();
    let mut gaps = Vec::new();
    for TargetCoverage { required, cover, bundles, .. } in &report.verdicts {
        match cover {
            Cover::Native => {}
            Cover::Generic(by) => _ = generic.insert(required.to_string(), by),
            Cover::Missing(reason) => {
                gaps.push(json!({ "target": required, "bundles": bundles, "reason": reason }))
            }
        }
    }
    json!({
        "path": report.path.to_string_lossy(),
        "kind": report.kind,
        "reason": report.reason,
        "bundles": report.bundles,
        "targets": report.targets,
        "missing": report.missing(),
        "gaps": gaps,
        "generic": generic,
        "pool": report.pool.as_ref().map(|folder| folder.to_string_lossy()),
    })
}
