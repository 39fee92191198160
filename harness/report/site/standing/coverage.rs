//! Whether a case is covered less well than it once was.

use crate::model::status::Status;
use crate::results::history::{Sample, Track};

/// How well a night covers a case, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    None,
    Fallback,
    Full,
}

pub struct Lapse<'a> {
    /// Its first night.
    pub night: usize,
    /// The last pass that covered it better.
    pub before: &'a Sample,
    /// Its result on the first night, and on the latest. `None` where it was missing.
    pub first: Option<&'a Sample>,
    pub latest: Option<&'a Sample>,
}

/// `nights` are those on which the track's machine ran wavecheck.
pub fn lapse<'a>(track: &'a Track, nights: &[usize]) -> Option<Lapse<'a>> {
    let mut covers = nights.iter().rev().filter_map(|night| Some((*night, cover(track.on(*night))?)));
    let (mut night, (now, latest)) = covers.next().filter(|(_, (now, _))| *now != Cover::Full)?;
    let mut first = latest;
    for (earlier, (then, sample)) in covers {
        match sample {
            _ if then <= now => (night, first) = (earlier, sample),
            Some(before) if before.outcome.status == Status::Pass => {
                return Some(Lapse { night, before, first, latest });
            }
            _ => {}
        }
    }
    None
}

/// The weakest of one night's results, by the variants that a plain run takes. `None` if the run did not reach it.
/// A case that fails is covered: it is among the failures.
fn cover(samples: &[Sample]) -> Option<(Cover, Option<&Sample>)> {
    let counts = |sample: &&Sample| {
        let outcome = &sample.outcome;
        !(outcome.ad_hoc || outcome.lost || outcome.alternative || outcome.is_imported())
    };
    let grade = |sample: &Sample| match sample.outcome.status {
        Status::NotRun => None,
        Status::Skip | Status::Xfail => Some(Cover::None),
        _ => Some(if sample.outcome.fallback { Cover::Fallback } else { Cover::Full }),
    };
    let mut results = samples.iter().filter(counts).peekable();
    if results.peek().is_none() {
        return Some((Cover::None, None));
    }
    results.filter_map(|sample| Some((grade(sample)?, Some(sample)))).min_by_key(|(cover, _)| *cover)
}
