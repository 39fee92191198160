//! What `wavecheck.toml` has a project test, before and after a patch.

use crate::model::record::{Objection, ObjectionKind};
use std::path::{Path, PathBuf};

/// Reads the project whose `wavecheck.toml` is in a folder, or would be.
pub type ScopeReader = fn(&Path) -> Option<Scope>;

#[derive(Clone)]
pub struct Scope {
    pub suites: Vec<PathBuf>,
    pub targets: Vec<String>,
    pub harsh: bool,
}

impl Scope {
    /// Whether it has a target that `old` lacks, for which every test is then new.
    pub fn adds_to(&self, old: &Self) -> bool {
        self.targets.iter().any(|target| !old.targets.contains(target))
    }

    /// What `old` tested and this does not. A suite that is gone shows in its cases.
    pub fn lost_since(&self, old: &Self) -> Vec<Objection> {
        let lost =
            |on: &str, message: &str| Objection::new(ObjectionKind::Coverage, "wavecheck.toml", on, message);
        let dropped = old.targets.iter().filter(|target| !self.targets.contains(target));
        let milder = (old.harsh && !self.harsh).then(|| lost("every target", "harsh inputs are turned off"));
        dropped.map(|target| lost(target, "the fleet no longer has this target")).chain(milder).collect()
    }
}
