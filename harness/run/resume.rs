//! Opens a run's journal: a new one, or that of an interrupted run along with the results that still hold.

use super::command::Watch;
use super::{Action, PlannedCase, Run, fingerprint};
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::results::history::{Conditions, Interrupted, Journal};
use crate::support::wording;
use crate::toolchain::compile::{self, Cache};
use crate::toolchain::python;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Debug;
use std::io;
use std::path::Path;

/// Variables that choose a compiler or a library, or steer a runtime or gtest. Each is the start of a name.
const VARIABLES: &[&str] = &[
    "CXX",
    "HIPCXX",
    "CUDACXX",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "ROCM_PATH",
    "HIP_PATH",
    "CUDA_PATH",
    "CUDA_HOME",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "HSA_",
    "GTEST_",
];

impl Run {
    /// Notes that verdicts depend on `value`, so that a run in which it differs is not resumed.
    /// `name` is what the user is told has changed.
    pub fn depends_on(&mut self, name: &str, value: &impl Debug) {
        self.conditions.insert(name.to_owned(), digest([value]));
    }

    /// `results` has a list for each planned case. Resuming fills in the finished ones, and takes over the seed.
    pub(super) fn open_journal(
        &mut self,
        history: &Path,
        results: &mut [Vec<CaseResult>],
        note: &dyn Fn(String),
    ) -> io::Result<(Journal, Watch)> {
        std::fs::create_dir_all(history)?;
        let planned = results.concat();
        let (watch, files) = Watch::start(&self.planned, &[history, Cache::open().root()]);
        let timeout = self.request.settings.timeout.as_secs_f64();
        let conditions = Conditions { fixed: self.fixed_conditions(), timeout, files };
        if self.request.resume {
            let mut changed = None;
            let fits = |seed, old: &Conditions| {
                let mut names = old.differences(&conditions);
                names.extend((self.request.seed_is_chosen && seed != self.header.seed).then_some("--seed"));
                changed.get_or_insert_with(|| Vec::from_iter(names.iter().copied()).join(", "));
                names.is_empty()
            };
            if let Some(mut run) = Journal::interrupted(history, &self.header, &planned, fits)? {
                note(format!("resuming after {} finished results", run.finished.len()));
                let kept = self.restore(&mut run, &conditions, results, note);
                self.request.settings.seed = run.header.seed.unwrap_or(self.request.settings.seed);
                self.header = run.header.clone();
                return Ok((run.resume(&planned, conditions, &kept)?, watch));
            }
            let cause = changed.filter(|names| !names.is_empty()).map(|names| format!(" (changed: {names})"));
            let cause = cause.unwrap_or_default();
            note(format!("no interrupted run matches this one{cause}, so it starts from the beginning"));
        }
        Ok((Journal::start(history, &self.header, &planned, conditions)?, watch))
    }

    fn fixed_conditions(&self) -> BTreeMap<String, String> {
        let (request, settings) = (&self.request, &self.request.settings);
        let is_watched = |name: &str| VARIABLES.iter().any(|start| name.starts_with(start));
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|(name, _)| is_watched(&name.to_string_lossy())).collect();
        let rocm = settings.rocm.as_ref().map(|path| path.canonicalize().ok());
        let siblings = request.builds.iter().map(|build| build.allow_sibling);
        let tests =
            self.suites.tests().map(|test| fingerprint::of_test(test, &[&test.include[0]], &self.table));
        let own = [
            ("harsh", digest([settings.harshness])),
            ("--rocm", digest([rocm])),
            ("--allow-sibling", digest(siblings)),
            ("--against", digest(self.against.iter().map(|revision| &revision.commit))),
            ("a target or an assumed version", digest(self.devices.iter().map(|device| &device.platform))),
            ("an environment variable", digest([(variables, compile::steering())])),
            ("a header", digest(tests)),
        ];
        let python = settings.python.clone().or(std::env::var_os(python::VARIABLE).map(Into::into));
        let own = own.into_iter().chain(python.map(|program| ("the Python interpreter", digest([program]))));
        own.map(|(name, value)| (name.to_owned(), value)).chain(self.conditions.clone()).collect()
    }

    /// Puts each finished result that still holds in the place of the planned one, and returns those.
    fn restore(
        &self,
        run: &mut Interrupted,
        now: &Conditions,
        results: &mut [Vec<CaseResult>],
        note: &dyn Fn(String),
    ) -> Vec<CaseResult> {
        let unchanged = run.conditions.files.unchanged_tests(&now.files, &run.written);
        let (mut kept, mut outdated) = (Vec::new(), BTreeMap::<&str, usize>::new());
        for (place, together) in by_case(&self.planned, std::mem::take(&mut run.finished)) {
            let own = together.last().expect("a case has a result of its own");
            match what_outdates(&self.planned[place], own, &unchanged, [run.conditions.timeout, now.timeout])
            {
                Some(cause) => *outdated.entry(cause).or_default() += 1,
                None => {
                    kept.extend_from_slice(&together);
                    results[place] = together;
                }
            }
        }
        for (cause, count) in outdated {
            note(format!("{} will run again: {cause}", wording::count(count, "case")));
        }
        kept
    }
}

/// Why a finished case might now end in another way.
fn what_outdates(
    case: &PlannedCase,
    result: &CaseResult,
    unchanged: &BTreeSet<String>,
    [old_timeout, timeout]: [f64; 2],
) -> Option<&'static str> {
    // An `xfail` may be an expected timeout.
    let met_the_limit = matches!(result.status, Status::Timeout | Status::Xfail) || result.seconds > timeout;
    if matches!(case.action, Action::Command(_)) && !unchanged.contains(result.case.test()) {
        Some("the files of a command have changed, or are too many to watch")
    } else if case.timeout.is_none() && old_timeout != timeout && met_the_limit {
        Some("--timeout has changed")
    } else {
        None
    }
}

/// The finished results of each planned case, by its index.
/// In a journal, the tests that a command reported come just before its own result.
fn by_case(planned: &[PlannedCase], finished: Vec<CaseResult>) -> BTreeMap<usize, Vec<CaseResult>> {
    let places: HashMap<_, usize> = planned.iter().map(|case| case.result.key()).zip(0..).collect();
    let (mut cases, mut together) = (BTreeMap::new(), Vec::new());
    for result in finished {
        together.retain(|part: &CaseResult| part.case.test() == result.case.test());
        let place = places.get(&result.key()).copied();
        together.push(result);
        if let Some(place) = place {
            cases.insert(place, std::mem::take(&mut together));
        }
    }
    cases
}

/// Only one release reads a digest back, so the debug form of the values is steady enough.
fn digest(values: impl IntoIterator<Item: Debug>) -> String {
    let mut hasher = blake3::Hasher::new();
    values.into_iter().for_each(|value| _ = hasher.update(format!("{value:?}\n").as_bytes()));
    hasher.finalize().to_hex()[..16].to_owned()
}
