//! Stands between the verifier and a variant, and keeps what its runs showed.

use super::task::{Reply, Seen, Task};
use crate::backend::{Image, Observed, Subject, packing};
use crate::model::problem::Reference;
use crate::model::record::Cost;
use crate::model::status::Fault;
use crate::support::files;
use crate::support::process::Channel;
use crate::verify::{self, Harshness};

/// The seed of the inputs on which cost is counted. A kernel's path may depend on its values.
const COST_SEED: u64 = 0;

/// A failure's message has this many of the last lines that the kernel printed.
const LINES_SHOWN: usize = 50;

pub struct Witness<'a> {
    pub subject: &'a mut dyn Subject,
    task: &'a Task,
    channel: &'a Channel,
    /// The first run, which has the ordinary inputs.
    first: Option<Observed>,
    /// The latest of the others.
    latest: Option<Observed>,
    /// The latest run that the back end stopped. The verifier may run others after it, to narrow the cause down.
    stopped: Option<Observed>,
    cost: Option<Cost>,
}

impl<'a> Witness<'a> {
    pub fn new(subject: &'a mut dyn Subject, task: &'a Task, channel: &'a Channel) -> Self {
        subject.trace(task.trace.as_ref().map(|(_, wave)| *wave));
        Self { subject, task, channel, first: None, latest: None, stopped: None, cost: None }
    }

    /// Runs once more, on inputs that are the same in every run, if the back end counts cost.
    pub fn count_cost(&mut self) -> Result<(), Fault> {
        if self.cost.is_some() {
            let mut images = verify::ordinary_images(&self.task.job.problem, COST_SEED)?;
            self.execute(&mut images, COST_SEED).map_err(|Fault { status, message }| Fault {
                status,
                message: message
                    + "\nthis was the run that counts cost, whose inputs are the same for every seed",
            })?;
            self.cost = self.latest.as_ref().and_then(|run| run.cost);
        }
        Ok(())
    }

    /// Tells of the first run if `outcome` is a pass, and otherwise of the run that failed.
    pub fn report(&mut self, outcome: &mut Result<(), Fault>) -> Seen {
        let failed = self.stopped.take().or(self.latest.take()).filter(|_| outcome.is_err());
        let Some(Observed { printed, trace, .. }) = failed.or(self.first.take()) else {
            return Seen::default();
        };
        // A hunt's probe has no ordinary inputs.
        let cost = self.cost.filter(|_| !matches!(self.task.harshness, Some(Harshness::Probe(_))));
        let mut seen = Seen { cost, ..Seen::default() };
        if let (Err(fault), false) = (&mut *outcome, printed.trim().is_empty()) {
            fault.message += &format!("\nthe kernel printed:\n{}", last_lines(&printed));
        }
        seen.printed = Some(printed).filter(|printed| self.task.printf && !printed.is_empty());
        let Some((file, wave)) = &self.task.trace else { return seen };
        let written = match trace.is_empty() {
            true => Err(format!("nothing was traced, since {wave} never ran")),
            false => files::replace(file, (trace.join("\n") + "\n").as_bytes())
                .map_err(|error| format!("cannot write the trace {}: {error}", file.display())),
        };
        match (written, &mut *outcome) {
            (Ok(()), _) => seen.trace = Some(file.display().to_string()),
            (Err(why), Err(fault)) => fault.message += &format!("\n{why}"),
            (Err(why), Ok(())) if trace.is_empty() => seen.note = Some(why),
            (Err(why), Ok(())) => *outcome = Err(Fault::error(why)),
        }
        seen
    }
}

/// Every lane that fails an `assert` prints the same line, so a run of equal lines is shown once.
fn last_lines(text: &str) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let once = |run: &[&str]| match run.len() {
        1 => run[0].to_owned(),
        count => format!("{} ({count} times)", run[0]),
    };
    let mut lines: Vec<String> = lines.chunk_by(|a, b| a == b).map(once).collect();
    if lines.len() > LINES_SHOWN {
        lines.splice(..lines.len() - LINES_SHOWN, ["(--printf shows the earlier lines)".to_owned()]);
    }
    lines.join("\n")
}

impl Subject for Witness<'_> {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        // The supervisor must tell a crash in the kernel from one in a reference of the user's own.
        let notify = |reply| match self.task.job.problem.reference {
            Reference::Builtin(_) => {}
            Reference::Source { .. } | Reference::Closure(_) | Reference::Python(_) | Reference::Files(_) => {
                self.channel.send(&reply)
            }
        };
        notify(Reply::Launching);
        let outcome = packing::as_on_device(&self.task.job.problem, images, |images| {
            self.subject.execute(images, seed)
        });
        let observed = self.subject.take_observed();
        if self.first.is_none() {
            (self.cost, self.first) = (observed.cost, Some(observed));
        } else if outcome.is_err() {
            self.stopped = Some(observed);
        } else {
            self.latest = Some(observed);
        }
        outcome.inspect(|()| notify(Reply::Judging))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_has_the_last_lines_and_each_run_of_them_once() {
        assert_eq!(last_lines("a\nb\nb\na\n"), "a\nb (2 times)\na");
        let shown = last_lines(&(1..=60).map(|line| format!("{line}\n")).collect::<String>());
        assert!(
            shown.starts_with("(--printf shows the earlier lines)\n11\n") && shown.ends_with("\n60"),
            "{shown}"
        );
    }
}
