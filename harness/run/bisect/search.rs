//! Halves the commits between the ends until one is left, and then checks that one again.

use super::checkout::Checkout;
use super::ends::{ATTEMPTS, Quarry, detail, pick, quarry};
use super::outcome::{Bisection, Trial};
use super::request::BisectRequest;
use super::symptom::{Symptom, Verdict, is_a_change, is_command, ratio};
use super::trials::{NoRecord, Trials};
use crate::model::record::CaseResult;
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use crate::support::process::watch_for_interrupts;
use crate::support::wording;
use std::path::Path;

/// A failure that comes every second time gets through these, and the tries of the bad commit, once in 2,000 searches.
const PASSES_TO_CLEAR: usize = 8;

struct Search<'a> {
    trials: Trials<'a>,
    quarry: Quarry,
    /// The good end comes first.
    good: Vec<String>,
    log: Vec<Trial>,
    say: &'a dyn Fn(String),
}

/// Each commit that is tried gives a line to `say`.
pub fn bisect(request: &BisectRequest, say: &dyn Fn(String)) -> Result<Bisection, ExitError> {
    let suites = request.value("suites").map(Path::new).filter(|folder| folder.is_dir());
    let repository = Repository::containing(suites.unwrap_or(Path::new("."))).map_err(ExitError::usage)?;
    let [good, bad] =
        [&request.good, &request.bad].map(|name| repository.resolve(name).map_err(ExitError::usage));
    let (good, mut bad) = (good?, bad?);
    watch_for_interrupts();
    let checkout = Checkout::of(repository)?;
    if good == bad || !checkout.is_ancestor(&good, &bad) {
        let (good, bad) = (&request.good, &request.bad);
        return Err(ExitError::usage(format!(
            "{good} must come before {bad} in its history; the older commit goes first"
        )));
    }
    let mut trials = Trials::new(checkout, request);
    let quarry = quarry(&mut trials, &request.case.as_str().into(), [&good, &bad])?;
    let ends = [
        (good.clone(), Verdict::Good, detail(Some(&quarry.good), None)),
        (bad.clone(), Verdict::Bad, quarry.detail.clone()),
    ];
    let mut search = Search { trials, quarry, good: vec![good], log: Vec::new(), say };
    ends.into_iter().for_each(|(commit, verdict, detail)| search.record(&commit, verdict, detail));

    let suspects = loop {
        let suspects = search.trials.checkout.suspects(&bad, &search.good).map_err(ExitError::machine)?;
        let is_new = |commit: &&String| search.log.iter().all(|trial| trial.commit.commit != **commit);
        let Some(commit) = suspects.iter().find(is_new) else { break suspects };
        match search.judge(commit)? {
            Verdict::Good => search.good.push(commit.clone()),
            Verdict::Bad => bad.clone_from(commit),
            Verdict::PassedOver | Verdict::Unclear => {}
        }
    };
    let confirmed =
        if suspects.len() == 1 { search.confirm(&bad)? } else { Err(search.why_several(&suspects)) };
    let Quarry { symptom, good, .. } = search.quarry;
    Ok(Bisection {
        case: good.case,
        device: good.device,
        simulated: good.simulated,
        seed: search.trials.seed.to_str().and_then(|seed| seed.parse().ok()),
        symptom: symptom.name(),
        commit: confirmed.is_ok().then_some(bad),
        suspects: suspects.iter().map(|commit| search.trials.checkout.describe(commit)).collect(),
        ratio: confirmed.clone().ok().flatten(),
        unsure: confirmed.err(),
        total_ratio: if let Symptom::Time(ratio) = symptom { Some(ratio) } else { None },
        trials: search.log,
    })
}

impl Search<'_> {
    fn record(&mut self, commit: &str, verdict: Verdict, detail: String) {
        let trial = Trial { commit: self.trials.checkout.describe(commit), verdict, detail };
        (self.say)(trial.to_string());
        self.log.push(trial);
    }

    /// The quarry's result at `commit`, if it has the case. The inner error says why it cannot be tried.
    fn result(&self, commit: &str, against: &str) -> Result<Result<Option<CaseResult>, String>, ExitError> {
        Ok(match self.trials.run(commit, self.quarry.is_timed.then_some(against))? {
            Err(NoRecord::Broken(cause)) => Err(cause.lines().next().unwrap_or_default().to_owned()),
            results => Ok(pick(&results.unwrap_or_default(), &self.quarry.good).cloned()),
        })
    }

    fn try_once(&self, commit: &str) -> Result<(Verdict, String), ExitError> {
        Ok(match self.result(commit, &self.good[0])? {
            Err(cause) => (Verdict::PassedOver, cause),
            Ok(result) => {
                let ratio = result.as_ref().and_then(|result| ratio(result, Some(&self.quarry.good)));
                (self.quarry.symptom.judge(result.as_ref(), ratio), detail(result.as_ref(), ratio))
            }
        })
    }

    fn judge(&mut self, commit: &str) -> Result<Verdict, ExitError> {
        let mut found = (Verdict::Unclear, String::new());
        for _ in 0..ATTEMPTS {
            found = self.try_once(commit)?;
            if found.0 != Verdict::Unclear {
                break;
            }
        }
        self.record(commit, found.0, found.1);
        Ok(found.0)
    }

    /// Whether each of so many `tries` at `commit` gives `verdict`. Only the last one made is shown.
    fn always(&mut self, commit: &str, verdict: Verdict, tries: usize) -> Result<bool, ExitError> {
        for left in (0..tries).rev() {
            let (found, detail) = self.try_once(commit)?;
            if found != verdict || left == 0 {
                self.record(commit, found, detail);
                return Ok(found == verdict);
            }
        }
        Ok(false)
    }

    /// Tries `bad` and the good commit before it again, since one wrong answer misleads the whole search.
    /// Gives the ratio of their times, or why they do not bear the search out.
    fn confirm(&mut self, bad: &str) -> Result<Result<Option<f64>, String>, ExitError> {
        let parent = self.trials.checkout.repository.resolve(&format!("{bad}^")).ok();
        let before = parent
            .filter(|parent| self.good.contains(parent))
            .or(self.good.last().cloned())
            .unwrap_or_default();
        let Symptom::Time(total) = self.quarry.symptom else {
            let holds = self.always(bad, Verdict::Bad, ATTEMPTS)?
                && self.always(&before, Verdict::Good, PASSES_TO_CLEAR)?;
            let flaky = "another try gave another result, so the failure comes and goes; add --repeat";
            return Ok(if holds { Ok(None) } else { Err(flaky.to_owned()) });
        };
        let mut seen = String::new();
        for _ in 0..ATTEMPTS {
            let older = if is_command(&self.quarry.good) {
                self.result(&before, &before)?.ok().flatten()
            } else {
                None
            };
            let result = self.result(bad, &before)?.ok().flatten();
            let ratio = result.as_ref().and_then(|result| ratio(result, older.as_ref()));
            seen = format!("against {before:.10}: {}", detail(result.as_ref(), ratio));
            if let Some((result, ratio)) = result.zip(ratio)
                && is_a_change(&result, ratio)
                && (ratio.median > 1.0) == (total > 1.0)
            {
                self.record(bad, Verdict::Bad, seen);
                return Ok(Ok(Some(ratio.median)));
            }
        }
        self.record(bad, Verdict::Unclear, seen);
        Ok(Err(
            "the search ended at a commit whose own change is within the noise; the time may have crept up \
                over many commits, or the card is too noisy"
                .to_owned(),
        ))
    }

    fn why_several(&self, suspects: &[String]) -> String {
        let count = |verdict| {
            let own = self
                .log
                .iter()
                .filter(|trial| trial.verdict == verdict && suspects.contains(&trial.commit.commit));
            Some(own.count()).filter(|count| *count > 0).map(|count| wording::count(count, "commit"))
        };
        let reasons = [
            count(Verdict::PassedOver).map(|commits| format!("{commits} could not be tried")),
            count(Verdict::Unclear).map(|commits| {
                format!(
                    "the time of {commits} fits neither end better, from noise or a change in several steps"
                )
            }),
        ];
        Vec::from_iter(reasons.into_iter().flatten()).join(", and ")
    }
}
