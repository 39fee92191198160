//! Progress on standard error: a bar on a terminal, and in a log a line now and then.

use crate::cli::output::note;
use crate::model::record::CaseResult;
use crate::report::terminal;
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};

const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    logged: Instant,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(total as u64).with_style(style.progress_chars("=> "));
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { bar, logged: Instant::now() }
    }

    /// Counts one planned case.
    pub fn finished(&mut self, results: &[CaseResult]) {
        self.bar.inc(1);
        for result in results {
            let failed = result.status.is_failure();
            if failed || (self.bar.is_hidden() && self.logged.elapsed() >= LOG_INTERVAL) {
                let (done, total) = (self.bar.position(), self.bar.length().unwrap_or(0));
                self.note(&format!(
                    "[{done}/{total}] {} {}",
                    terminal::painted(result.status),
                    terminal::title(result)
                ));
                self.logged = Instant::now();
            }
            self.bar.set_message(terminal::title(result));
        }
    }

    /// Moves on to `position`, for work that is not counted in cases.
    pub fn reached(&mut self, position: u64, message: String) {
        let total = self.bar.length().unwrap_or(0);
        self.bar.set_position(position.min(total));
        if self.bar.is_hidden() && self.logged.elapsed() >= LOG_INTERVAL {
            self.note(&format!("[{}/{total}] {message}", self.bar.position()));
            self.logged = Instant::now();
        }
        self.bar.set_message(message);
    }

    pub fn note(&self, text: &str) {
        self.bar.suspend(|| note(text));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
