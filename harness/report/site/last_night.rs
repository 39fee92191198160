//! What a maintainer needs to know of last night.

use super::attendance::{Column, Expected, columns};
use super::settings::Settings;
use super::standing::{Kind, Loss, Standing};
use super::state::{Badge, State, first_failure, worst};
use super::timings::{self, Change};
use super::{links, words};
use crate::model::id::CaseId;
use crate::model::status::Status;
use crate::results::history::{Case, Sample, Timeline, Track};
use crate::support::exit::ExitError;
use crate::support::printable::printable_line;
use crate::support::wording;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// How long a step stays on the front page.
const RECENT_NIGHTS: usize = 10;

/// Last night, against what came before.
pub struct LastNight<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) night: usize,
    /// The machines that reported or should have.
    pub(super) columns: Vec<Column>,
    pub(super) failures: Vec<Item<'a>>,
    /// Cases that were fixed, went missing, or changed state or variant.
    pub(super) news: Vec<Item<'a>>,
    pub(super) moves: Vec<Change>,
    pub(super) standing: Standing,
    pub(super) settings: &'a Settings,
}

/// One case on one machine.
#[derive(Serialize)]
pub struct Item<'a> {
    pub case: &'a CaseId,
    href: String,
    pub machine: &'a str,
    target: &'a Option<String>,
    #[serde(skip)]
    state: State,
    pub badge: Badge,
    pub text: String,
    /// The first night of a failure.
    pub since: &'a str,
    pub is_new: bool,
}

impl<'a> LastNight<'a> {
    /// `None` for a history with no records.
    pub fn of(
        timeline: &'a Timeline,
        expected: &Expected,
        settings: &'a Settings,
    ) -> Result<Option<Self>, ExitError> {
        let Some(night) = timeline.last_night() else { return Ok(None) };
        let names = || timeline.machines.iter().flat_map(|machine| machine.names());
        if let Some(odd) = expected.retired.iter().find(|name| !names().any(|known| known == *name)) {
            return Err(ExitError::usage(wording::unknown("retired machine", odd, names())));
        }
        let expected =
            Expected { retired: [&expected.retired[..], &settings.retired].concat(), ..expected.clone() };
        let (columns, moves) = (columns(timeline, night, &expected), timings::moves(timeline, night));
        // A retired machine has no column, unless it reported all the same.
        let has_column = |machine| columns.iter().any(|column| column.machine == Some(machine));
        let standing = Standing::of(timeline, &settings.accepted, has_column);
        let (failures, news) = (Vec::new(), Vec::new());
        let mut last_night = Self { timeline, night, columns, failures, news, moves, standing, settings };
        let mut counts: BTreeMap<(usize, State), usize> = BTreeMap::new();
        let mut passing = BTreeSet::new();
        for (case, track) in timeline.tracks() {
            let Some((state, sample)) = last_night.state(track) else { continue };
            *counts.entry((track.machine, state)).or_default() += 1;
            let is_verified_pass =
                |sample: &Sample| sample.outcome.status == Status::Pass && !sample.outcome.is_imported();
            passing.extend(track.on(night).iter().any(is_verified_pass).then_some(track.machine));
            if state.is_problem() {
                last_night.failures.push(Item::failure(timeline, case, track, state, sample));
            } else if let Some(text) = last_night.news_of(track, state, sample) {
                last_night.news.push(Item { text, ..Item::new(timeline, case, track, state, sample) });
            }
        }
        for column in &mut last_night.columns {
            let own = counts.iter().rev().filter(|((machine, _), _)| Some(*machine) == column.machine);
            column.idle &= !column.machine.is_some_and(|machine| passing.contains(&machine));
            column.counts = own.map(|((_, state), count)| (state.badge(), *count)).collect();
        }
        last_night.failures.sort_by_key(|item| (item.state == State::NotRun, !item.is_new));
        last_night.news.sort_by_key(|item| std::cmp::Reverse(item.state));
        Ok(Some(last_night))
    }

    /// A track's state last night. The sample of a missing case is its result of the night before.
    pub(super) fn state<'t>(&self, track: &'t Track) -> Option<(State, &'t Sample)> {
        worst(track.on(self.night)).or_else(|| {
            let is_coverage = |sample: &&Sample| !sample.outcome.lost && !sample.outcome.ad_hoc;
            let result = track.on(self.previous(track)?).iter().find(is_coverage)?;
            Some((State::Missing, result))
        })
    }

    /// Whether a track belongs in the matrix: it has a state, or would have if its machine had reported.
    pub(super) fn is_current(&self, track: &Track) -> bool {
        let column = self.columns.iter().find(|column| column.machine == Some(track.machine));
        let previous = column.and_then(|column| column.previous);
        let covered = |night| track.on(night).iter().any(|sample| !sample.outcome.ad_hoc);
        !track.on(self.night).is_empty() || previous.is_some_and(covered)
    }

    /// The night that a track's last night is compared with, if its machine reported.
    fn previous(&self, track: &Track) -> Option<usize> {
        let column = self.columns.iter().find(|column| column.machine == Some(track.machine))?;
        column.previous.filter(|_| column.silent.is_none())
    }

    fn news_of(&self, track: &Track, state: State, sample: &Sample) -> Option<String> {
        let (was, earlier) = worst(track.on(self.previous(track)?))?;
        let variants = earlier.outcome.variant.as_ref().zip(sample.outcome.variant.as_ref());
        let variants = variants.filter(|_| state != State::Missing);
        let change =
            variants.filter(|(old, new)| old != new).map(|(old, new)| format!("variant {old} → {new}"));
        let reason = sample.outcome.message.as_ref().filter(|_| matches!(state, State::Skip | State::Xfail));
        let details = change.into_iter().chain(reason.cloned()).map(|text| words::brief(&text, 160));
        let parts: Vec<String> =
            (was != state).then(|| format!("was {}", was.badge().word)).into_iter().chain(details).collect();
        (was != state || variants.is_some_and(|(old, new)| old != new)).then(|| parts.join("; "))
    }

    /// Everything that keeps the night from being green, in a few words each.
    pub fn concerns(&self) -> Vec<String> {
        let states = || self.failures.iter().chain(&self.news).map(|item| item.state);
        let cases = |wanted: fn(State) -> bool| states().filter(|state| wanted(*state)).count();
        // A loss that shows in last night's own results is counted with those.
        let is_told = |item: &&Item| matches!(item.state, State::Slower | State::Lost | State::Missing);
        let told: BTreeSet<_> = self
            .failures
            .iter()
            .chain(&self.news)
            .filter(is_told)
            .map(|item| (item.case, item.machine))
            .collect();
        let losses = |wanted: fn(&Loss) -> bool| {
            let events = self.standing.open().filter(|loss| wanted(loss)).map(|loss| &loss.event);
            let cases = events.map(|event| (&event.case, self.timeline.machines[event.place].title.as_str()));
            BTreeSet::from_iter(cases).difference(&told).count()
        };
        let counts = [
            (cases(State::is_failure), "result", "failed"),
            (cases(|state| state == State::Slower), "result", "slower than the baseline"),
            (cases(|state| state == State::Lost), "case", "lost"),
            (cases(|state| state == State::NotRun), "case", "not run"),
            (cases(|state| state == State::Missing), "case", "missing"),
            (losses(|loss| loss.kind == Kind::Slower || loss.ratio.is_some()), "case", "slower than before"),
            (losses(|loss| loss.kind != Kind::Slower), "case", "covered less than before"),
            (self.timeline.unreadable.len(), "record", "unreadable"),
            (self.timeline.misdated.len(), "record", "dated in the future"),
        ];
        let machines = self.columns.iter().filter_map(|column| match column {
            Column { silent: Some(_), title, .. } => Some(format!("{title} did not report")),
            Column { idle: true, title, .. } => Some(format!("no case passed on {title}")),
            Column { unchecked: Some(_), title, .. } => Some(format!("speed unchecked on {title}")),
            _ => None,
        });
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        let shards = self.timeline.nights[self.night].reports.iter().filter_map(|(machine, report)| {
            let (missing, title) = (report.shards.missing(), &self.timeline.machines[*machine].title);
            (missing > 0).then(|| format!("{} of {title} did not report", wording::count(missing, "shard")))
        });
        let unjudged = self.timeline.unjudged.iter();
        unjudged
            .map(|night| format!("night {} is still running or was cut short", night.label))
            .chain(machines)
            .chain(shards)
            .chain(counts.map(|(count, noun, what)| format!("{} {what}", wording::count(count, noun))))
            .collect()
    }

    /// The night in one line, and its tone.
    pub fn headline(&self) -> (String, &'static str) {
        let concerns = self.concerns();
        let reports = &self.timeline.nights[self.night].reports;
        let verified = || {
            reports
                .iter()
                .filter(|(_, report)| report.verified)
                .map(|(machine, _)| &self.timeline.machines[*machine])
        };
        match (verified().filter(|machine| !machine.simulated).count(), verified().count()) {
            (_, 0) if !concerns.is_empty() => (concerns.join(", ") + "; nothing was verified", "bad"),
            _ if !concerns.is_empty() => (concerns.join(", "), "bad"),
            (_, 0) => ("Imported times only: nothing was verified".to_owned(), "quiet"),
            (0, _) if verified().any(|machine| machine.emulator) => {
                ("Nothing failed on simulated devices; no GPU ran".to_owned(), "note")
            }
            (0, _) => ("Nothing failed in the simulator; no GPU ran".to_owned(), "note"),
            (real, _) => (format!("Nothing failed on {}", wording::count(real, "machine")), "good"),
        }
    }

    /// The steps of the last few nights, latest and then largest first.
    pub(super) fn recent<'c>(&self, changes: &'c [Change]) -> Vec<&'c Change> {
        let nights = self.night.saturating_sub(RECENT_NIGHTS - 1)..=self.night;
        timings::latest_first(changes.iter().filter(|change| nights.contains(&change.event.night)))
    }

    /// The records that could not be read or are dated in the future, each with what is wrong.
    /// It gives only their names, since a path may name a user and a site is public.
    pub(super) fn odd_records(&self) -> Vec<[String; 2]> {
        let unreadable = self.timeline.unreadable.iter().map(|record| (&record.path, &record.cause));
        let misdated = self.timeline.misdated.iter().map(|record| (&record.path, &record.cause));
        let shown = |(path, cause): (&PathBuf, &String)| {
            [&*path.file_name().unwrap_or_default().to_string_lossy(), cause].map(printable_line)
        };
        unreadable.chain(misdated).map(shown).collect()
    }

    /// What `wavecheck.toml` says that fits nothing in this history.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let names = || self.timeline.machines.iter().flat_map(|machine| machine.names());
        let unknown = self.settings.retired.iter().filter(move |name| !names().any(|known| known == *name));
        let why = "it has been mended, has outgrown its `ratio`, or is of another night, machine or case";
        let idle = self
            .standing
            .idle
            .iter()
            .map(move |label| format!("the [[accept]] for `{label}` covers no loss: {why}"));
        unknown.map(move |name| wording::unknown("retired machine", name, names())).chain(idle)
    }

    /// The title of the night.
    pub fn title(&self) -> &'a str {
        &self.timeline.nights[self.night].title
    }

    /// The machines and targets that did not report.
    pub fn silent(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.silent.is_some()).map(|column| column.title.as_str())
    }
}

impl<'a> Item<'a> {
    fn new(timeline: &'a Timeline, case: &'a Case, track: &Track, state: State, sample: &Sample) -> Self {
        Self {
            case: &case.name,
            href: links::case(&case.name),
            machine: &timeline.machines[track.machine].title,
            target: &timeline.machines[track.machine].processor,
            state,
            badge: state.badge(),
            text: words::brief(sample.outcome.message.as_deref().unwrap_or_default(), 160),
            since: "",
            is_new: false,
        }
    }

    pub fn failure(
        timeline: &'a Timeline,
        case: &'a Case,
        track: &Track,
        state: State,
        sample: &Sample,
    ) -> Self {
        let since = first_failure(track, sample.night);
        Self {
            href: links::failure(&case.name, &timeline.machines[track.machine]),
            since: &timeline.nights[since].title,
            is_new: since == sample.night,
            ..Self::new(timeline, case, track, state, sample)
        }
    }
}
