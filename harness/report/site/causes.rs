//! What changed between two nights of a case on a machine, and the command that narrows it down to a commit.

use super::forge::hash;
use super::words;
use crate::results::history::{Outcome, Sample, Timeline};
use crate::support::shell::quoted;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Causes {
    /// Such as `variant wmma → tiled`.
    pub changed: Vec<String>,
    /// `None` if the commit stayed the same, or is unknown.
    pub commits: Option<Commits>,
}

/// The commits after `old`, up to `new`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Commits {
    pub old: String,
    pub new: String,
}

impl Causes {
    /// `after` is the result on the later `night`, unless the case is missing from it.
    pub fn between(
        timeline: &Timeline,
        machine: usize,
        before: &Sample,
        night: usize,
        after: Option<&Outcome>,
    ) -> Self {
        let report = timeline.nights[night].reports.get(&machine);
        let absent = || Outcome {
            toolchain: report.and_then(|report| report.toolchain.clone()),
            driver: report.and_then(|report| report.driver.clone()),
            ..(*before.outcome).clone()
        };
        let found = match after {
            Some(after) => differences(&before.outcome, after),
            None => differences(&before.outcome, &absent()),
        };
        let mut changed: Vec<String> = found.into_iter().map(|found| found.sentence).collect();
        let ends = [before.night, night].map(|night| commit_of(timeline, machine, night));
        changed.extend(
            ends.iter()
                .flatten()
                .any(|commit| commit.ends_with("-dirty"))
                .then(|| "uncommitted changes".to_owned()),
        );
        let [old, new] = ends.map(|commit| commit.map(|commit| commit.trim_end_matches("-dirty").to_owned()));
        Self {
            changed,
            commits: old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| Commits { old, new }),
        }
    }

    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let commits = self.commits.iter().map(|Commits { old, new }| format!("commits {old}..{new}"));
        self.changed.iter().cloned().chain(commits)
    }
}

/// The commit that `machine` ran on `night`. A record without one may have a commit for its label.
pub fn commit_of(timeline: &Timeline, machine: usize, night: usize) -> Option<&str> {
    let night = &timeline.nights[night];
    let is_a_commit = |label: &&str| {
        hash(label).is_some_and(|hash| hash.len() >= 7 && hash.contains(|c: char| c.is_ascii_alphabetic()))
    };
    night.reports.get(&machine)?.commit.as_deref().or(Some(night.label.as_str()).filter(is_a_commit))
}

impl Commits {
    fn bisect(&self) -> Option<String> {
        Some(format!("wavecheck bisect {} {}", hash(&self.old)?, hash(&self.new)?))
    }

    /// The command for a case that gave `good` at the older end. `variant` is one that ran beside the chosen one.
    pub fn bisect_case(
        &self,
        case: &str,
        good: &Outcome,
        variant: Option<&str>,
        suites: &[String],
    ) -> Option<String> {
        let unusual = |flag: &str, value: &Option<String>, which: &str| {
            (value.as_deref() == Some(which)).then(|| format!("--{flag} {which}"))
        };
        // The shell expands `~` only outside quotes.
        let folder = |path: &String| {
            path.strip_prefix("~/").map_or_else(|| quoted(path), |rest| format!("~/{}", quoted(rest)))
        };
        let own = suites.iter().filter(|path| *path != "bundled" && suites != ["suites"]);
        let words = [
            Some(format!("{} {} --device {}", self.bisect()?, quoted(case), quoted(&good.device))),
            variant.map(|variant| format!("--variant {}", quoted(variant))),
            unusual("compiler", &good.compiler, "offline"),
            unusual("profile", &good.profile, "debug"),
            good.method.as_ref().filter(|method| method.ends_with("-hot")).map(|_| "--hot".to_owned()),
        ];
        let words = words.into_iter().flatten().chain(own.map(|path| format!("--suites {}", folder(path))));
        (!good.is_imported()).then(|| Vec::from_iter(words).join(" "))
    }

    /// The command for a failure, with the seed and the other flags of its `rerun` command.
    pub fn bisect_failure(&self, rerun: &str, good: &Outcome, bad: &Outcome) -> Option<String> {
        let flags = ["run", "bench"]
            .iter()
            .find_map(|command| rerun.strip_prefix(&format!("wavecheck {command} --exact ")))?;
        // A variant that was not yet chosen at the older end may not exist there.
        let new_variant = bad.variant.as_ref().filter(|_| bad.variant != good.variant && !bad.alternative);
        let pinned = new_variant.map(|variant| format!(" --variant {}", quoted(variant)));
        let flags = pinned.map_or_else(|| flags.to_owned(), |pinned| flags.replacen(&pinned, "", 1));
        Some(format!("{} {flags}", self.bisect()?))
    }
}

/// Something other than the code that differs between two results, and might explain a change.
pub struct Difference {
    /// Such as `variant mfma`.
    pub now: String,
    /// Such as `variant tiled → mfma`.
    pub sentence: String,
}

pub fn differences(before: &Outcome, after: &Outcome) -> Vec<Difference> {
    let fields = [
        ("variant ", &before.variant, &after.variant),
        ("", &before.toolchain, &after.toolchain),
        ("driver ", &before.driver, &after.driver),
    ];
    let difference = |(what, old, new): (&str, &Option<String>, &Option<String>)| {
        let (old, new) = old.as_ref().zip(new.as_ref()).filter(|(old, new)| old != new)?;
        let (old, new) = (words::brief(old, 80), words::brief(new, 80));
        Some(Difference { now: format!("{what}{new}"), sentence: format!("{what}{old} → {new}") })
    };
    fields.into_iter().filter_map(difference).collect()
}
