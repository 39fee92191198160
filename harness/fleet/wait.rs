//! Waits for a night on Slurm and returns its result, even if its last jobs never get a node.

use super::conclude::conclude;
use crate::fleet::slurm::{self, Queue, Role};
use crate::fleet::{Fleet, Night, NightResult};
use crate::support::exit::{Exit, ExitError};
use crate::support::process::interrupted;
use std::time::{Duration, Instant};

/// Each poll is a call to Slurm's controller, so the pauses between polls grow.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How long past the deadline a merge job may still wait for a node, and how long it may take.
const LONGEST_GRACE: Duration = Duration::from_mins(5);
const MERGING: Duration = Duration::from_mins(30);

pub fn wait(
    night: &Night,
    configured: Option<&Fleet>,
    note: &dyn Fn(String),
) -> Result<NightResult, ExitError> {
    let (start, deadline) = (Instant::now(), night.plan.fleet.deadline);
    let grace = LONGEST_GRACE.min(deadline);
    let mut expired = false;
    loop {
        if interrupted() {
            return Err(abandon(night));
        }
        let overdue = start.elapsed().checked_sub(deadline);
        expired |= overdue.is_some() && !expired && slurm::expire(night).is_ok();
        // A controller that does not answer may be restarting. The jobs survive that, so keep waiting.
        let queue = Queue::read(night).inspect_err(|refusal| note(format!("warning: {refusal}"))).ok();
        let job = queue.as_ref().map(|queue| queue.of(night, Role::Merge).find(|job| !job.has_ended()));
        let patience =
            if job.flatten().is_some_and(|job| job.state == "RUNNING") { grace + MERGING } else { grace };
        // Read the result only once Slurm says that the merge has ended:
        // a shared file system may cache a file's absence.
        let has_ended = job.is_some_and(|job| job.is_none());
        if (has_ended || queue.is_none())
            && let Some(verdict) = NightResult::load(night)
        {
            return Ok(verdict);
        }
        let is_busy = queue.as_ref().is_some_and(|queue| queue.is_busy(night));
        if (has_ended && !is_busy) || overdue.is_some_and(|overdue| overdue > patience) {
            note("warning: the merge job gave no verdict, so the night is merged here".to_owned());
            slurm::abandon(night);
            return conclude(night, &queue.unwrap_or_default(), configured);
        }
        let next = Instant::now() + (start.elapsed() / 10).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        while Instant::now() < next && !interrupted() {
            std::thread::sleep(FIRST_PAUSE / 4);
        }
    }
}

/// Cancels a night that was interrupted.
pub fn abandon(night: &Night) -> ExitError {
    ExitError { exit: Exit::Interrupted, message: format!("interrupted; {}", slurm::abandon(night)) }
}

/// The work of the merge job. It can also be run by hand, and without Slurm.
pub fn merge_now(
    night: &Night,
    configured: Option<&Fleet>,
    note: &dyn Fn(String),
) -> Result<NightResult, ExitError> {
    let queue = Queue::read(night).unwrap_or_default();
    // Merging a night that is still running must not cancel its deadline job.
    if !queue.is_busy(night)
        && let Err(refusal) = queue.cancel(night, [Role::Deadline])
    {
        note(format!("warning: the deadline job stays in the queue: {refusal}"));
    }
    conclude(night, &queue, configured)
}
