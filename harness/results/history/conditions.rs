//! What the verdicts of a run rest on beyond its header. A journal keeps this, to know which of them still hold.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// A digest of each thing that must be the same for the run to be resumed, under the name that users know it by.
    pub fixed: BTreeMap<String, String>,
    /// `--timeout`, in seconds.
    pub timeout: f64,
    pub files: Snapshot,
}

/// The files that commands may read, at one moment. Places, files and their states are all digests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The places that each test reads. A test whose files are unknown is left out.
    pub tests: BTreeMap<String, BTreeSet<String>>,
    /// The state of each file in each place.
    pub places: BTreeMap<String, BTreeMap<String, String>>,
}

impl Conditions {
    /// The names of the fixed things that differ.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let names = self.fixed.keys().chain(other.fixed.keys());
        names.filter(|name| self.fixed.get(*name) != other.fixed.get(*name)).map(String::as_str).collect()
    }
}

impl Snapshot {
    /// The tests whose files are the same in `later`, apart from those that the run has `written` itself.
    pub fn unchanged_tests(&self, later: &Self, written: &BTreeSet<String>) -> BTreeSet<String> {
        let inputs = |snapshot: &Self, test: &str| {
            let mut inputs = Vec::new();
            for place in snapshot.tests.get(test)? {
                let files = snapshot.places.get(place)?.iter().filter(|(file, _)| !written.contains(*file));
                inputs.extend(files.map(|(file, state)| format!("{place} {file} {state}")));
            }
            Some(inputs)
        };
        let is_unchanged =
            |test: &&String| inputs(self, test).is_some_and(|old| Some(old) == inputs(later, test));
        self.tests.keys().filter(is_unchanged).cloned().collect()
    }
}
