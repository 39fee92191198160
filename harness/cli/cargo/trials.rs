//! The planned cases as libtest-mimic's trials.

use crate::backend;
use crate::cli::output;
use crate::model::record::{CaseResult, Record};
use crate::model::status::Status;
use crate::report::terminal;
use crate::run::{Action, Executor, GpuLock, PlannedCase, Run};
use crate::support::exit::ExitError;
use crate::support::printable::printable;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

pub fn name(result: &CaseResult) -> String {
    format!("{}::{}", result.device, result.case)
}

pub fn run(prepared: Result<Run, ExitError>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    let failing = |name: &str, message: String| Trial::test(name, move || Err(printable(&message).into()));
    let (is_stopped, is_nextest) = (prepared.is_err(), std::env::var_os("NEXTEST").is_some());
    let (mut trials, cause) = match prepared {
        Ok(run) => (trials(Box::leak(Box::new(run)), is_nextest), "the device has changed".to_owned()),
        Err(error) => (vec![failing("wavecheck::can_run", error.message.clone())], error.message),
    };
    // nextest lists tests in one process and runs each in another.
    // If the name no longer matches, it would report a pass.
    if let Some(wanted) = arguments.filter.as_ref().filter(|_| arguments.exact && is_nextest)
        && !arguments.list
        && !trials.iter().any(|trial| trial.name() == wanted && !arguments.is_ignored(trial))
    {
        trials = vec![failing(wanted, format!("this test was listed, but cannot run now: {cause}"))];
    }
    // If the run could not be prepared, drop the filter, so that it cannot hide the failing test that says why.
    arguments.filter.take_if(|_| is_stopped);
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn trials(run: &'static Run, is_nextest: bool) -> Vec<Trial> {
    let pools: Vec<Arc<Pool>> = run
        .devices
        .iter()
        .map(|_| Arc::new(Pool { run, idle: Mutex::default(), turn: Mutex::default() }))
        .collect();
    let mut trials = Vec::new();
    for planned in &run.planned {
        let (pool, CaseResult { device, case, .. }) = (Arc::clone(&pools[planned.device]), &planned.result);
        // nextest shows a test that is ignored while it runs as a pass. So skips and xfails are ignored when listed.
        let is_skipped = matches!(planned.action, Action::Skip);
        let trial = Trial::ignorable_test(name(&planned.result), move || pool.check(planned));
        if is_nextest && !is_skipped && !can_pass(planned) {
            let checked = Arc::clone(&pools[planned.device]);
            trials.push(Trial::test(format!("{device}::still_fails::{case}"), move || {
                checked.check(planned).map(drop)
            }));
            let refusal =
                || Err("xfail: a rule expects this case to fail, and `still_fails` checks that".into());
            trials.push(Trial::test(trial.name(), refusal).with_ignored_flag(true));
        } else {
            trials.push(trial.with_ignored_flag(is_skipped));
        }
    }
    for (index, device) in run.devices.iter().enumerate() {
        if !run.planned.iter().any(|planned| planned.device == index && can_pass(planned)) {
            let message = format!(
                "every case is skipped or expected to fail on {}, so nothing would be shown to work",
                device.id
            );
            trials.push(Trial::test(format!("{}::can_run", device.id), move || Err(message.into())));
        }
    }
    trials
}

fn can_pass(planned: &PlannedCase) -> bool {
    match &planned.action {
        Action::Skip => false,
        Action::Kernel(work) => work.choice.expected.is_empty(),
        Action::Command(invocation) => invocation.expected.is_empty(),
    }
}

/// One device's executors, which libtest's threads share.
struct Pool {
    run: &'static Run,
    idle: Mutex<Vec<Executor<'static>>>,
    /// A real GPU takes one case at a time.
    turn: Mutex<()>,
}

impl Pool {
    fn check(&self, planned: &PlannedCase) -> Result<Completion, Failed> {
        let (run, device) = (self.run, &self.run.devices[planned.device]);
        let _turn = backend::of(device.backend)
            .occupies_a_card()
            .then(|| (self.turn.lock(), GpuLock::take(device, false, &output::note)));
        let idle = self.idle.lock()?.pop();
        let mut executor = idle.unwrap_or_else(|| Executor::new(&run.devices, &run.request.settings));
        let results = executor.run(planned);
        self.idle.lock()?.push(executor);
        let own = results.last().ok_or("there is no result")?;
        let reason = printable(own.message.as_deref().unwrap_or_default());
        match own.status {
            Status::Pass => Ok(Completion::Completed),
            Status::Xfail => {
                Ok(Completion::ignored_with(format!("xfail: {}", reason.lines().next().unwrap_or_default())))
            }
            Status::Skip | Status::NotRun => Err(format!("{}: {reason}", own.status).into()),
            _ => {
                let failures = terminal::failures(&Record { results, ..Record::default() });
                Err(format!(
                    "{}\nWAVECHECK_SEED={} gives the same inputs again",
                    failures.trim_end(),
                    run.request.settings.seed
                )
                .into())
            }
        }
    }
}
