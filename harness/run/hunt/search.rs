//! Shares the time of a hunt among its tests, and runs their rounds until it is spent.

use super::draws::{self, Series};
use super::hunted_test::{Draw, Failure, HuntedTest};
use super::tally::Tally;
use super::{HuntEvent, HuntOptions};
use crate::backend;
use crate::model::status::Status;
use crate::run::{Executor, Run, Settings};
use crate::support::process::interrupted;
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

/// After this many rounds in a row with nothing to run, every variant that a test can reach has failed.
const MOST_IDLE_ROUNDS: usize = 500;
/// A worker keeps each program that it has loaded, so it is replaced after this many new ones.
const PROGRAMS_PER_WORKER: usize = 50;

/// Calls `work` once for each card and `jobs` times for all the other devices, each on a thread with an executor.
/// `work` also gets a function that says whether it serves a device.
pub fn on_every_executor(run: &Run, work: impl Fn(&mut Executor<'_>, &dyn Fn(usize) -> bool) + Sync) {
    // Only a shrunk failure is dumped.
    let settings = Settings { dump: None, ..run.request.settings.clone() };
    let card_of =
        |device: usize| backend::of(run.devices[device].backend).occupies_a_card().then_some(device);
    let cards = (0..run.devices.len()).map(card_of).filter(Option::is_some);
    std::thread::scope(|scope| {
        for card in cards.chain(std::iter::repeat_n(None, settings.jobs)) {
            let (work, settings) = (&work, &settings);
            scope.spawn(move || {
                work(&mut Executor::new(&run.devices, settings), &|device| card_of(device) == card)
            });
        }
    });
}

struct Search<'a> {
    tests: &'a [HuntedTest<'a>],
    options: &'a HuntOptions,
    tell: &'a (dyn Fn(HuntEvent<'_>) + Sync),
    /// One for each test.
    tallies: Mutex<Vec<Tally>>,
    /// The end of the first draw. A cold cache could otherwise take all of a short budget.
    start: OnceLock<Instant>,
}

/// Returns a tally for each of `tests`.
pub fn search(
    run: &Run,
    tests: &[HuntedTest<'_>],
    options: &HuntOptions,
    tell: &(dyn Fn(HuntEvent<'_>) + Sync),
) -> Vec<Tally> {
    let tallies = Mutex::new(tests.iter().map(|_| Tally::default()).collect());
    let search = Search { tests, options, tell, tallies, start: OnceLock::new() };
    on_every_executor(run, |executor, serves| {
        let mut programs = 0_usize;
        while let Some((index, round)) = search.next_round(serves) {
            let (start, all) = (Instant::now(), draws::round(&tests[index], round, options));
            let (is_passed_over, mut is_idle) = (all.is_empty(), true);
            for series in all {
                if search.tallies()[index].failed_before(round, &series.planned.result) {
                    continue;
                }
                programs += usize::from(series.is_new_program);
                if series.is_new_program && programs.is_multiple_of(PROGRAMS_PER_WORKER) {
                    executor.restart_worker();
                }
                search.run_series(executor, index, round, series);
                is_idle = false;
            }
            let tally = &mut search.tallies()[index];
            if round >= tests[index].listed.len() {
                tally.spent += start.elapsed();
                tally.passed_over += usize::from(is_passed_over);
                tally.idle_rounds = if is_idle { tally.idle_rounds + 1 } else { 0 };
            }
        }
    });
    std::mem::take(&mut search.tallies())
}

impl Search<'_> {
    fn tallies(&self) -> MutexGuard<'_, Vec<Tally>> {
        self.tallies.lock().expect("counting does not panic")
    }

    /// A test's first draw is made however late it is, so that a hunt cannot pass with a test left untried.
    fn is_over(&self, is_first_draw: bool) -> bool {
        let is_late = self.start.get().is_some_and(|start| start.elapsed() >= self.options.budget);
        interrupted() || (is_late && !is_first_draw)
    }

    /// The index of the test, and the number of the next round. The tests take turns through their listed cases.
    /// After that, the one that has had the least time goes next.
    fn next_round(&self, serves: &dyn Fn(usize) -> bool) -> Option<(usize, usize)> {
        let mut tallies = self.tallies();
        let open = tallies.iter_mut().zip(self.tests).enumerate().filter(|(_, (tally, hunted))| {
            serves(hunted.device) && !tally.is_device_lost && tally.idle_rounds < MOST_IDLE_ROUNDS
        });
        let next = open.min_by_key(|(_, (tally, hunted))| match tally.rounds < hunted.listed.len() {
            true => (tally.rounds, Duration::ZERO),
            false => (usize::MAX, tally.spent),
        });
        let (index, (tally, hunted)) = next?;
        if self.is_over(tally.rounds == 0 && !hunted.listed.is_empty()) {
            return None;
        }
        tally.rounds += 1;
        Some((index, tally.rounds - 1))
    }

    fn run_series(&self, executor: &mut Executor<'_>, index: usize, round: usize, series: Series) {
        let mut draw = Draw { planned: series.planned, seed: series.seed, probe: None };
        for probe in series.probes {
            if self.is_over(round == 0 && probe.is_none()) {
                return;
            }
            draw.probe = probe;
            let result = draw.run(executor);
            let status = result.status;
            if status == Status::NotRun && interrupted() {
                return;
            }
            (self.tell)(HuntEvent::Drew(self.start.get_or_init(Instant::now).elapsed()));
            self.tallies()[index].add(&self.tests[index], round, result.clone());
            if status.is_failure() {
                if self.tallies()[index].add_failure(round, Failure { draw, result: result.clone() }) {
                    (self.tell)(HuntEvent::Found(&result));
                }
                return;
            }
            // Where the ordinary passes fail as a rule expects, harsh ones would only fail too.
            if status == Status::NotRun || (status == Status::Xfail && probe.is_none()) {
                break;
            }
        }
        if round < self.tests[index].listed.len() {
            self.tallies()[index].mark_complete(&draw.planned.result);
        }
    }
}
