//! What a bisection found. These are the fields of its JSON.

use super::checkout::Commit;
use super::symptom::Verdict;
use crate::model::id::CaseId;
use crate::support::exit::Exit;
use serde::Serialize;
use std::fmt::{self, Display};

#[derive(Debug, Serialize)]
pub struct Bisection {
    pub case: CaseId,
    pub device: String,
    pub simulated: bool,
    pub seed: Option<u64>,
    pub symptom: &'static str,
    /// The first bad commit. `None` if the search is unsure.
    pub commit: Option<String>,
    /// Every commit that it may be.
    pub suspects: Vec<Commit>,
    /// Why the search is unsure.
    pub unsure: Option<String>,
    /// The time at the first bad commit over that before it, and the time at the bad end over that at the good end.
    pub ratio: Option<f64>,
    pub total_ratio: Option<f64>,
    pub trials: Vec<Trial>,
}

/// One commit that was tried.
#[derive(Debug, Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub commit: Commit,
    pub verdict: Verdict,
    pub detail: String,
}

/// Below this share of the whole change, other commits must have added to it.
const MOST_OF_IT: f64 = 0.75;

impl Bisection {
    pub fn exit(&self) -> Exit {
        if self.commit.is_some() { Exit::Success } else { Exit::Machine }
    }
}

pub fn percent(ratio: f64) -> String {
    format!("{:+.2}%", (ratio - 1.0) * 100.0)
}

impl Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (case, device, simulated) =
            (&self.case, &self.device, if self.simulated { " (simulated)" } else { "" });
        let effect = match self.symptom {
            "failure" => "broke",
            "lost" => "lost",
            "slower" => "slowed",
            _ => "sped up",
        };
        match &self.unsure {
            None => write!(f, "this commit {effect} {case} on {device}{simulated}:")?,
            Some(why) => {
                write!(f, "unsure which commit {effect} {case} on {device}{simulated}: {why}\nit may be:")?
            }
        }
        self.suspects
            .iter()
            .try_for_each(|suspect| write!(f, "\n  {} {}", suspect.commit, suspect.subject))?;
        if let Some((own, total)) = self.ratio.zip(self.total_ratio) {
            write!(
                f,
                "\nit changed the time by {}, of {} between the two ends",
                percent(own),
                percent(total)
            )?;
            if own.ln() / total.ln() < MOST_OF_IT {
                write!(f, "; other commits account for the rest, so bisect on either side of it")?;
            }
        }
        Ok(())
    }
}

impl Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Good => "good",
            Verdict::Bad => "bad",
            Verdict::PassedOver => "passed over",
            Verdict::Unclear => "unclear",
        };
        write!(f, "{:.10} {verdict:11} {:.50}  [{}]", self.commit.commit, self.commit.subject, self.detail)
    }
}
