//! Device time for a benchmark library that keeps its own statistics.

use crate::measure::Request;
use crate::model::status::Status;
use crate::report::terminal;
use crate::run::{Executor, PlannedCase};
use crate::support::printable::printable;
use std::time::Duration;

/// Times one `bench` case on the device, with cold caches.
pub struct Stopwatch<'a> {
    executor: Executor<'a>,
    planned: &'a PlannedCase,
    verified: bool,
}

impl<'a> Stopwatch<'a> {
    pub(super) fn new(executor: Executor<'a>, planned: &'a PlannedCase) -> Self {
        Self { executor, planned, verified: false }
    }

    /// The device time of `iterations` iterations. The first call verifies the case.
    ///
    /// # Panics
    ///
    /// If the case does not pass, or the device faults: a wrong kernel is never timed.
    pub fn time(&mut self, iterations: u64) -> Duration {
        let title = terminal::title(&self.planned.result);
        if !std::mem::replace(&mut self.verified, true) {
            let (result, _) = self.executor.run_kernel(self.planned, Some(Request::OnDemand));
            assert!(
                result.status == Status::Pass,
                "{} {title}\n{}",
                result.status,
                printable(&result.message.unwrap_or_default())
            );
        }
        self.executor
            .time_on_demand(iterations)
            .unwrap_or_else(|fault| panic!("{title}: {}", printable(&fault.to_string())))
    }
}
