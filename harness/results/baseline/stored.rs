//! The stored times of one machine class.

use super::coverage::Covered;
use super::verdict::judge;
use crate::measure::{Estimate, Method, SUSTAINED};
use crate::model::chip::{Vendor, Version};
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, DeviceRecord, Timing};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One saved time.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedTime {
    pub case: CaseId,
    pub variant: String,
    pub fallback: bool,
    /// An earlier variant was eligible too.
    pub alternative: bool,
    pub compiler: String,
    pub profile: String,
    pub method: String,
    pub inputs: String,
    pub time: Estimate,
    pub toolchain: String,
    /// The name of the folder that its suite came from, or `bundled`.
    pub folder: String,
    /// Cells in columns that a user added, by heading.
    pub remarks: BTreeMap<String, String>,
}

impl SavedTime {
    /// The row for a result, if it was timed.
    pub fn of(result: &CaseResult, device: &DeviceRecord, folder: &str) -> Option<Self> {
        Some(Self::with_timing(result, result.timing.as_ref()?, device, folder))
    }

    fn with_timing(result: &CaseResult, timing: &Timing, device: &DeviceRecord, folder: &str) -> Self {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        Self {
            case: result.case.clone(),
            variant: text(&result.variant),
            fallback: result.fallback,
            alternative: result.alternative,
            compiler: text(&result.compiler),
            profile: text(&result.profile),
            method: timing.method.clone(),
            inputs: text(&timing.inputs),
            time: Estimate::from(timing),
            toolchain: text(&device.toolchain),
            folder: folder.to_owned(),
            remarks: BTreeMap::new(),
        }
    }

    /// No two rows of a baseline share this.
    pub(super) fn key(&self) -> [&str; 5] {
        [&self.case, &self.variant, &self.compiler, &self.profile, &self.method]
    }

    /// Whether the two time the same build of a case, by any method. The variants that a plain run
    /// chose count as the same even if their names differ.
    fn is_same_build(&self, other: &Self) -> bool {
        (&self.compiler, &self.profile) == (&other.compiler, &other.profile)
            && (self.variant == other.variant || !(self.alternative || other.alternative))
    }

    /// The version of HIP that it was timed under.
    fn hip(&self) -> Option<Version> {
        Version::parse(self.toolchain.strip_prefix("HIP ")?, Vendor::Amd).ok()
    }

    /// Whether saving this time makes `old` needless. Under HIP a new method takes the place of the old one, unless
    /// the old time is from a release that cannot use it: another machine of the class may still have that release.
    fn replaces(&self, old: &Self) -> bool {
        let supersedes = match (Method::parse(&self.method), Method::parse(&old.method)) {
            (Some((method, caches)), Some((_, old_caches))) if self.hip().is_some() => {
                caches == old_caches && old.hip().is_none_or(|hip| method.works_with(hip))
            }
            _ => false,
        };
        self.is_same_build(old) && (self.method == old.method || supersedes)
    }
}

/// The saved times of one machine class, by case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    cases: BTreeMap<CaseId, Vec<SavedTime>>,
}

impl FromIterator<SavedTime> for Baseline {
    fn from_iter<I: IntoIterator<Item = SavedTime>>(rows: I) -> Self {
        let mut baseline = Self::default();
        rows.into_iter().for_each(|row| baseline.cases.entry(row.case.clone()).or_default().push(row));
        baseline
    }
}

impl Baseline {
    pub fn rows(&self) -> impl Iterator<Item = &SavedTime> {
        self.cases.values().flatten()
    }

    /// Compares `now` with its saved time. `timing` gets the verdict, or a note on why there is none.
    pub fn judge(&self, now: &SavedTime, timing: &mut Timing, threshold: f64) {
        let candidates = self.cases.get(&now.case).into_iter().flatten().filter(|row| row.is_same_build(now));
        let Some(old) =
            candidates.min_by_key(|row| (row.method != now.method, row.alternative != now.alternative))
        else {
            return;
        };
        if old.method != now.method {
            timing.notes.push(format!("the baseline was timed by {}, so it is not compared", old.method));
        } else if old.inputs != now.inputs {
            timing.notes.push(
                "the baseline's buffers had other types, shapes or fills, so it is not compared".to_owned(),
            );
        } else {
            timing
                .notes
                .extend((old.variant != now.variant).then(|| format!("the baseline ran {}", old.variant)));
            timing.notes.extend(
                (old.toolchain != now.toolchain)
                    .then(|| format!("the toolchain went from {} to {}", old.toolchain, now.toolchain)),
            );
            judge(timing, old.time.median, now.time.over(&old.time), threshold);
        }
    }

    /// How many times longer `now`'s case took under a lasting load than in a burst, if both are saved.
    pub fn sustained_ratio(&self, now: &SavedTime) -> Option<f64> {
        let saved = |method: &str| {
            let mut rows = self.cases.get(&now.case)?.iter();
            rows.find(|row| {
                row.is_same_build(now)
                    && (&row.variant, &row.inputs) == (&now.variant, &now.inputs)
                    && row.method == method
            })
        };
        Some(saved(&format!("{}{SUSTAINED}", now.method))?.time.median / saved(&now.method)?.time.median)
    }

    /// The method of the saved time for a case that is about to be timed under HIP, if `device` can use it.
    pub fn method_for(
        &self,
        planned: &CaseResult,
        device: &DeviceRecord,
        hot: bool,
        sustained: bool,
    ) -> Option<Method> {
        let now = SavedTime::with_timing(planned, &Timing::default(), device, "");
        let hip = now.hip()?;
        let rows = self.cases.get(&now.case)?.iter().filter(|row| row.is_same_build(&now));
        let usable = rows.filter_map(|row| {
            let (method, caches) = Method::parse(&row.method)?;
            let is_alike = caches.starts_with("hot") == hot && caches.ends_with(SUSTAINED) == sustained;
            (is_alike && method.works_with(hip)).then_some((row, method, caches.starts_with("warm")))
        });
        let closest = usable.min_by_key(|(row, method, is_warm)| {
            (*is_warm, row.toolchain != now.toolchain, Reverse(row.hip()), *method != Method::best(Some(hip)))
        });
        closest.map(|(_, method, _)| method)
    }

    /// The cases that passed when it was saved, among the rows that `in_scope` accepts.
    pub fn covered(&self, in_scope: impl Fn(&SavedTime) -> bool) -> Vec<Covered> {
        let rows = self.rows().filter(|row| !row.alternative && in_scope(row));
        rows.map(|row| Covered {
            case: row.case.clone(),
            variant: row.variant.clone(),
            fallback: row.fallback,
        })
        .collect()
    }

    /// Replaces the old times of the same builds with `rows`, and forgets the `retired` cases' old times.
    pub fn update(&mut self, mut rows: Vec<SavedTime>, retired: &[&str]) {
        for row in &mut rows {
            let replaced = self.cases.get(&row.case).into_iter().flatten();
            let replaced = replaced.filter(|old| old.variant == row.variant && row.replaces(old));
            let old = replaced.min_by_key(|old| (old.remarks.is_empty(), old.method != row.method));
            row.remarks = old.map(|old| old.remarks.clone()).unwrap_or_default();
        }
        self.cases.retain(|case, _| !retired.contains(&case.as_str()));
        for row in rows {
            let kept = self.cases.entry(row.case.clone()).or_default();
            kept.retain(|old| !row.replaces(old));
            kept.push(row);
            kept.sort_by(|a, b| a.key().cmp(&b.key()));
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::model::record::Verdict;

    pub fn row(case: &str, median: f64) -> SavedTime {
        SavedTime {
            case: case.into(),
            variant: "mfma".into(),
            fallback: false,
            alternative: false,
            compiler: "rtc".into(),
            profile: "release".into(),
            method: "graph-cold".into(),
            inputs: "i1234abcd".into(),
            time: Estimate { median, low: median - 0.125, high: median + 0.125 },
            toolchain: "HIP 6.3.42134".into(),
            folder: "suites".into(),
            remarks: BTreeMap::new(),
        }
    }

    #[test]
    fn compares_only_what_is_alike_and_names_what_changed() {
        let baseline: Baseline = [row("s/t/", 100.0)].into_iter().collect();
        let now = row("s/t/", 110.0);
        for (now, verdict, note) in [
            (now.clone(), Verdict::Slower, ""),
            (
                SavedTime { toolchain: "HIP 7.0.51831".into(), ..now.clone() },
                Verdict::Slower,
                "from HIP 6.3.42134 to HIP 7.0.51831",
            ),
            (
                SavedTime { variant: "renamed".into(), ..now.clone() },
                Verdict::Slower,
                "the baseline ran mfma",
            ),
            (
                SavedTime { variant: "tiled".into(), alternative: true, ..now.clone() },
                Verdict::NoBaseline,
                "",
            ),
            (SavedTime { profile: "debug".into(), ..now.clone() }, Verdict::NoBaseline, ""),
            (
                SavedTime { method: "graph-hot".into(), ..now.clone() },
                Verdict::NoBaseline,
                "timed by graph-cold",
            ),
            (
                SavedTime { inputs: "i0".into(), ..now.clone() },
                Verdict::NoBaseline,
                "other types, shapes or fills",
            ),
        ] {
            let mut timing = Timing::default();
            baseline.judge(&now, &mut timing, 3.0);
            assert_eq!((timing.verdict, timing.notes.is_empty()), (verdict, note.is_empty()), "{now:?}");
            assert!(timing.notes.concat().contains(note), "{:?}", timing.notes);
        }
    }

    fn timed(method: &str, toolchain: &str) -> SavedTime {
        SavedTime { method: method.into(), toolchain: toolchain.into(), ..row("s/t/", 10.0) }
    }

    #[test]
    fn a_case_is_timed_as_its_saved_time_was() {
        let (old, new, cuda) = ("HIP 5.2.21153", "HIP 6.3.42134", "CUDA 13.0.0");
        let both = [("stream-cold", old), ("graph-cold", "HIP 6.2.41134")];
        for (rows, toolchain, hot, expected) in [
            (&[("graph-cold", new)][..], new, false, Some("graph")),
            (&[("graph-cold", new)], new, true, None),
            (&[("graph-hot", new), ("stream-ahead-unfenced-cold", new)], new, true, Some("graph")),
            (&[("stream-ahead-unfenced-cold", new)], "HIP 7.2.53211", false, Some("stream-ahead-unfenced")),
            (&both, new, false, Some("graph")),
            (&both, old, false, Some("stream")),
            (&[("graph-cold", new)], old, false, None),
            (&[("stream-cold", cuda)], cuda, false, None),
        ] {
            let baseline: Baseline =
                rows.iter().map(|(method, toolchain)| timed(method, toolchain)).collect();
            let [variant, compiler, profile] = ["mfma", "rtc", "release"].map(|name| Some(name.to_owned()));
            let planned = CaseResult::new("s/t/", "hip:0", crate::model::status::Status::NotRun);
            let planned = CaseResult { variant, compiler, profile, ..planned };
            let device = DeviceRecord { toolchain: Some(toolchain.into()), ..DeviceRecord::default() };
            let method = baseline.method_for(&planned, &device, hot, false).map(|method| method.to_string());
            assert_eq!(method.as_deref(), expected, "{rows:?} under {toolchain}");
        }
    }

    #[test]
    fn a_new_method_takes_over_the_row_of_the_old_one() {
        let remarks = BTreeMap::from([("owner".to_owned(), "gemm".to_owned())]);
        let [of_older_hip, hot, old, new] = [
            timed("stream-cold", "HIP 5.2.21153"),
            timed("graph-hot", "HIP 6.2.41134"),
            SavedTime { remarks: remarks.clone(), ..timed("graph-cold", "HIP 6.2.41134") },
            timed("graph-unfenced-cold", "HIP 6.4.43484"),
        ];
        let mut baseline: Baseline = [old, hot.clone(), of_older_hip.clone()].into_iter().collect();
        baseline.update(vec![new.clone()], &[]);
        assert_eq!(baseline, [hot, SavedTime { remarks, ..new }, of_older_hip].into_iter().collect());
    }

    #[test]
    fn an_update_keeps_the_rows_that_it_does_not_replace() {
        let hot = SavedTime { method: "graph-hot".into(), ..row("s/a/", 5.0) };
        let remarks = BTreeMap::from([("owner".to_owned(), "gemm".to_owned())]);
        let old = [
            SavedTime { remarks: remarks.clone(), ..row("s/a/", 10.0) },
            hot.clone(),
            row("s/b/", 20.0),
            row("s/gone/", 30.0),
        ];
        let mut baseline: Baseline = old.into_iter().collect();
        baseline.update(vec![row("s/a/", 11.0)], &["s/gone/"]);
        assert_eq!(
            baseline,
            [SavedTime { remarks, ..row("s/a/", 11.0) }, hot, row("s/b/", 20.0)].into_iter().collect()
        );
    }
}
