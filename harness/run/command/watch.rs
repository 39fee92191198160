//! Tells the changes that a run's commands make to their files from those that someone else makes.

use super::watched::{Root, Stamps, add_roots, is_output};
use crate::results::history::{Snapshot, WrittenFiles};
use crate::run::planned::{Action, PlannedCase};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A run can be killed at any moment, so a running command's files are looked at this often.
const INTERVAL: Duration = Duration::from_millis(100);
/// Where a look is slow, the pause after it is this many times as long.
const PAUSE_OVER_LOOK: u32 = 50;

/// The files of each `command` test in a run.
pub struct Watch {
    roots: BTreeMap<String, BTreeSet<Root>>,
    /// Folders that wavecheck itself writes to.
    ignored: Vec<PathBuf>,
    /// The files that were there when the run began.
    existing: HashSet<String>,
}

impl Watch {
    /// Also returns the files as they are now.
    pub fn start(planned: &[PlannedCase], ignored: &[&Path]) -> (Self, Snapshot) {
        let mut roots: BTreeMap<String, BTreeSet<Root>> = BTreeMap::new();
        for case in planned {
            if let Action::Command(invocation) = &case.action {
                add_roots(&invocation.call, roots.entry(case.result.case.test().to_owned()).or_default());
            }
        }
        let ignored = ignored.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        let watch = Self { roots, ignored, existing: HashSet::new() };
        let snapshot = watch.snapshot();
        let existing = snapshot.places.values().flat_map(BTreeMap::keys).cloned().collect();
        (Self { existing, ..watch }, snapshot)
    }

    fn snapshot(&self) -> Snapshot {
        let name = |root: &Root| digest(format!("{root:?}").as_bytes());
        let (mut snapshot, mut unwatched) = (Snapshot::default(), HashSet::new());
        for root in self.roots.values().flatten().collect::<BTreeSet<_>>() {
            let Some(stamps) = root.stamps(&self.ignored) else {
                unwatched.insert(root);
                continue;
            };
            let file = |(path, stamp): (&PathBuf, &String)| (file_name(path), digest(stamp.as_bytes()));
            snapshot
                .places
                .extend((!stamps.is_empty()).then(|| (name(root), stamps.iter().map(file).collect())));
        }
        for (test, roots) in
            self.roots.iter().filter(|(_, roots)| !roots.iter().any(|root| unwatched.contains(root)))
        {
            let places = roots.iter().map(name).filter(|place| snapshot.places.contains_key(place));
            snapshot.tests.insert(test.clone(), places.collect());
        }
        snapshot
    }

    /// Calls `work`, which runs `case`. If that is a command, the files that it writes are noted in `written`.
    pub fn during<T>(&self, case: &PlannedCase, written: &WrittenFiles, work: impl FnOnce() -> T) -> T {
        let Action::Command(invocation) = &case.action else { return work() };
        let mut roots = BTreeSet::new();
        add_roots(&invocation.call, &mut roots);
        let roots = &roots;
        let Some(before) = self.stamps(roots) else { return work() };
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (mut pause, mut seen) = (INTERVAL, HashSet::new());
                loop {
                    let is_last = ended.recv_timeout(pause) != Err(RecvTimeoutError::Timeout);
                    let start = Instant::now();
                    let Some(now) = self.stamps(roots) else { return };
                    let changed =
                        now.keys().chain(before.keys()).filter(|path| now.get(*path) != before.get(*path));
                    let own = changed
                        .filter(|path| seen.insert(path.to_path_buf()))
                        .filter(|path| !self.existing.contains(&file_name(path)) || is_output(path, roots));
                    written.add(own.map(|path| file_name(path)).collect());
                    if is_last {
                        return;
                    }
                    pause = INTERVAL.max(start.elapsed() * PAUSE_OVER_LOOK);
                }
            });
            let _running = running;
            work()
        })
    }

    fn stamps(&self, roots: &BTreeSet<Root>) -> Option<Stamps> {
        roots.iter().try_fold(Stamps::new(), |mut all, root| {
            all.extend(root.stamps(&self.ignored)?);
            Some(all)
        })
    }
}

/// A history may be published, so its journals hold no paths.
fn file_name(path: &Path) -> String {
    digest(path.as_os_str().as_encoded_bytes())
}

fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].to_owned()
}
