//! Finds the variants to tune, shares the time out among them, and saves what is chosen.

use super::candidate::Candidate;
use super::race::{self, Choice, Ending};
use super::search::{Search, TuneEvent, TuneOptions};
use crate::backend;
use crate::model::record::{FORMAT, Outcome, TuneRecord, Tuning};
use crate::run::{Request, Run, Suites};
use crate::suite::{Body, Case, Params, Purpose, Suite, Test, Variant, save_tuned};
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{interrupted, watch_for_interrupts};
use crate::support::random::Random;
use crate::toolchain::device;
use std::time::Instant;

/// A variant with a `tune`, and the cases on which it is timed.
struct Subject<'a> {
    suite: &'a Suite,
    test: &'a Test,
    variant: &'a Variant,
    timed: Vec<&'a Case>,
    present: Candidate,
}

impl Run {
    /// `request` says how cases are run, and its filter chooses the tests and the `bench` cases to time.
    pub fn tune(
        mut request: Request,
        suites: Suites,
        search: &device::Search,
        options: &TuneOptions,
        tell: &dyn Fn(TuneEvent),
    ) -> Result<(TuneRecord, Exit), ExitError> {
        let note = |text| tell(TuneEvent::Note(text));
        let chosen = suites.cases(&request.filter, &[Purpose::Run, Purpose::Bench])?;
        let chosen: Vec<_> = chosen.into_iter().map(|(_, case)| case.id.clone()).collect();
        request.filter = Default::default();
        request.purpose =
            if suites.tests().all(|test| test.cases.is_empty()) { Purpose::Bench } else { Purpose::Run };
        let run = Self::prepare(request, suites, search, &note)?;
        let [device] = &run.devices[..] else {
            return Err(ExitError::usage("tune takes one device; name it, as in --device emu:gfx90a"));
        };
        let (is_timed, class) =
            (!backend::is_simulated(device), run.header.devices[0].class.clone().unwrap_or_default());
        if options.save && !is_timed {
            return Err(ExitError::usage(
                "--save needs a real GPU, since only a time can say which combination is best",
            ));
        }
        let subjects = run.subjects(&|case| chosen.contains(&case.id), is_timed, &class);
        if subjects.is_empty() {
            let cases = if is_timed { "bench" } else { "cases" };
            return Err(ExitError::machine(format!(
                "nothing ran: no variant with `tune` takes one of the chosen `{cases}` on {}",
                device.id
            )));
        }
        if options.save && subjects.iter().any(|subject| subject.suite.root >= run.suites.folders.len()) {
            return Err(ExitError::usage(
                "the bundled suites cannot be changed; copy the suite, and name the copy with --suites",
            ));
        }
        watch_for_interrupts();
        let (_locks, start, count) = (run.lock_cards(&note), Instant::now(), subjects.len());
        let (mut tunings, mut has_lost_card) = (Vec::new(), false);
        for (nth, Subject { suite, test, variant, timed, present }) in
            subjects.into_iter().enumerate().take_while(|_| !interrupted())
        {
            let mut others = variant.tune.combinations();
            others.retain(|values| *values != present.values);
            // Under a budget, those that are reached should come from the whole space.
            let (random, mut place) = (Random(run.request.settings.seed), 0..);
            others
                .sort_by_cached_key(|_| options.budget.map(|_| random.at(place.next().unwrap_or_default())));
            let others =
                others.into_iter().map(|values| Candidate::plan(&run, test, variant, values, &timed));
            let mut candidates: Vec<Candidate> = [present].into_iter().chain(others).collect();
            tell(TuneEvent::Started(format!("{}/{}", test.id, variant.name), candidates.len()));
            let budget =
                options.budget.map(|budget| budget.saturating_sub(start.elapsed()) / (count - nth) as u32);
            let search = Search {
                run: &run,
                is_full: options.is_full,
                start: Instant::now(),
                budget,
                tell,
                seconds: Default::default(),
            };
            let mut ending = Ending::default();
            if !is_timed {
                search.verify_all(&mut candidates);
            } else if !has_lost_card {
                ending = race::find_best(&search, &mut candidates);
                has_lost_card = ending.has_lost_card;
            }
            let Ending { choice, yardstick, .. } = ending;
            let save = |Choice { best, .. }: &Choice| {
                save_tuned(
                    &suite.folder,
                    &suite.tests,
                    &test.id,
                    &variant.name,
                    &class,
                    &candidates[*best].values,
                )
            };
            let saved = choice.as_ref().filter(|_| options.save).map(save).transpose()?;
            tunings.push(Tuning {
                test: test.id.clone(),
                variant: variant.name.clone(),
                cases: timed.iter().map(|case| case.id.clone()).collect(),
                combinations: candidates.into_iter().map(|candidate| candidate.result).collect(),
                best: choice.map(|choice| choice.best),
                yardstick,
                confirmed: choice
                    .and_then(|choice| choice.confirmed)
                    .map(|ratio| [ratio.median, ratio.low, ratio.high]),
                saved: saved.map(|file| file.display().to_string()),
                seconds: search.seconds.into_inner(),
            });
        }
        let has =
            |tuning: &Tuning, outcome: Outcome| tuning.combinations.iter().any(|one| one.outcome == outcome);
        let exit = match () {
            () if interrupted() => Exit::Interrupted,
            () if tunings.iter().any(|tuning| has(tuning, Outcome::Wrong)) => Exit::Failed,
            () if tunings.iter().all(|tuning| tuning.best.is_some() || has(tuning, Outcome::Verified)) => {
                Exit::Success
            }
            () => Exit::Machine,
        };
        let (seed, device) = (run.request.settings.seed, run.header.devices[0].clone());
        Ok((TuneRecord { format: FORMAT, command: "tune", seed, device, tunings }, exit))
    }

    fn subjects(&self, is_chosen: &dyn Fn(&Case) -> bool, is_timed: bool, class: &str) -> Vec<Subject<'_>> {
        let mut subjects = Vec::new();
        for (suite, test) in
            self.suites.all.iter().flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)))
        {
            let Body::Kernel(kernel) = &test.body else { continue };
            for variant in kernel.variants.iter().filter(|variant| !variant.tune.is_empty()) {
                let declared = variant
                    .params
                    .iter()
                    .filter(|(name, _)| variant.tune.names().any(|tuned| *tuned == name.value));
                let mut values: Params =
                    declared.map(|(name, value)| (name.value.clone(), value.clone())).collect();
                values.extend(variant.tuned.get(class).cloned().unwrap_or_default());
                let plan = |timed: &[&Case]| Candidate::plan(self, test, variant, values.clone(), timed);
                let timed: Vec<&Case> = test
                    .bench
                    .iter()
                    .filter(|case| is_timed && is_chosen(case) && plan(&[case]).is_open())
                    .collect();
                let present = plan(&timed);
                let is_wanted = if is_timed {
                    !timed.is_empty()
                } else {
                    !present.small.is_empty() && test.cases.iter().chain(&test.bench).any(is_chosen)
                };
                subjects.extend(is_wanted.then_some(Subject { suite, test, variant, timed, present }));
            }
        }
        subjects
    }
}
