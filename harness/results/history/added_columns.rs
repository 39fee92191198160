//! Keeps a problem of rocblas-bench or hipblaslt-bench in one series when a later release prints more columns.
//!
//! Every column is part of a case's name. Names that differ only in columns that are switched off are one problem.
//! They are joined here and not on import, so that records which were imported at any time line up.

use super::run::Run;
use crate::model::id::CaseId;
use std::collections::{HashMap, HashSet};

const LIBRARIES: [&str; 2] = ["rocblas", "hipblaslt"];
const OFF: [&str; 3] = ["0", "none", "false"];
/// hipblaslt-bench gives these the output's type unless it is told another.
const AS_THE_OUTPUT: [&str; 2] = ["aux_type", "bias_type"];

/// Files the results of each such problem under the shortest of its names.
pub(super) fn join(runs: &mut [Run], names: &HashMap<CaseId, u32>) {
    let mut problems: HashMap<String, Vec<(&CaseId, u32)>> = HashMap::new();
    for (name, case) in names {
        if let Some(problem) = problem(name) {
            problems.entry(problem).or_default().push((name, *case));
        }
    }
    let mut homes: HashMap<u32, u32> = HashMap::new();
    for mut cases in problems.into_values().filter(|cases| cases.len() > 1) {
        cases.sort_by_key(|(name, _)| (name.len(), *name));
        homes.extend(cases.iter().map(|(_, case)| (*case, cases[0].1)));
    }
    if homes.is_empty() {
        return;
    }
    // Two names in one record are two functions with like columns. A suite's own kernels have no columns at all.
    let mut apart = HashSet::new();
    for run in &*runs {
        let mut seen = HashMap::new();
        for (case, _, sample) in &run.results {
            let Some(home) = homes.get(case) else { continue };
            let is_a_tools =
                sample.outcome.is_imported() || sample.outcome.compiler.as_deref() == Some("prebuilt");
            if *seen.entry(*home).or_insert(*case) != *case || !is_a_tools {
                apart.insert(*home);
            }
        }
    }
    homes.retain(|_, home| !apart.contains(home));
    for Run { results, saved, .. } in runs {
        let cases =
            results.iter_mut().map(|result| &mut result.0).chain(saved.iter_mut().map(|saved| &mut saved.0));
        cases.for_each(|case| *case = *homes.get(case).unwrap_or(case));
    }
}

/// `name` without the columns that are switched off, if one of the two tools gave it.
fn problem(name: &str) -> Option<String> {
    let (path, columns) = name.rsplit_once('/')?;
    LIBRARIES.contains(&path.rsplit('/').next()?).then_some(())?;
    let (columns, twin) = columns.split_once('#').unwrap_or((columns, ""));
    let output = columns.split(',').find_map(|column| column.strip_prefix("d_type="));
    let is_on = |column: &&str| {
        let Some((name, value)) = column.split_once('=') else { return true };
        !(OFF.contains(&value) || (AS_THE_OUTPUT.contains(&name) && Some(value) == output))
    };
    Some(format!("{path}/{}#{twin}", columns.split(',').filter(is_on).collect::<Vec<_>>().join(",")))
}
