//! Finds the fastest right combination on a card.
//!
//! The first combination that is right on everything becomes the *yardstick*: usually that is the present choice. Every
//! other is timed in turns with it. A card under load soon loses a tenth of its speed, so two times that were taken
//! apart would mislead.

use super::candidate::{self, Candidate, Mishap};
use super::search::{Search, TuneEvent};
use super::standings::{Look, Standing, Standings, Step, Timed};
use super::track::Track;
use crate::measure::Estimate;
use crate::model::record::{Outcome, TuneStep};
use crate::results::baseline::INTERLEAVED_THRESHOLD;
use crate::run::Settings;
use crate::support::process::interrupted;

/// The share of a budget after which no more combinations are built. A full search needs longer for each of those.
const FOR_SCREENING: f64 = 0.75;
const FOR_SCREENING_IF_FULL: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Choice {
    pub best: usize,
    /// Its time over the present choice's, in a measurement that had no part in picking it.
    pub confirmed: Option<Estimate>,
}

/// How a race ended.
#[derive(Default)]
pub struct Ending {
    pub choice: Option<Choice>,
    pub yardstick: Option<usize>,
    pub has_lost_card: bool,
}

struct Race<'a> {
    search: &'a Search<'a>,
    track: Track<'a>,
    yardstick: Option<usize>,
    standings: Standings,
    /// Those that were put out for a fault which may have been the yardstick's.
    suspects: Vec<usize>,
}

/// The first of `candidates` is the present choice.
pub fn find_best(search: &Search, candidates: &mut [Candidate]) -> Ending {
    let (devices, harsh) = (&search.run.devices, &search.run.request.settings);
    let ordinary = Settings { harshness: None, ..harsh.clone() };
    let track = Track::new(devices, harsh, &ordinary);
    let mut race =
        Race { search, track, yardstick: None, standings: Standings::default(), suspects: Vec::new() };
    race.screen(candidates);
    let choice = race.narrow(candidates).filter(|_| !interrupted());
    Ending { choice, yardstick: race.yardstick, has_lost_card: race.track.has_lost_card() }
}

impl Race<'_> {
    fn narrow(&mut self, candidates: &mut [Candidate]) -> Option<Choice> {
        let search = self.search;
        while !self.must_stop() {
            let Some(yardstick) = self.yardstick else {
                let (index, _) = self.standings.0.pop_first()?;
                search.during(TuneStep::Verifying, || self.try_as_yardstick(index, &mut candidates[index]));
                continue;
            };
            let has_time = !search.has_used(1.0);
            let next = if search.is_full { Standings::next_full_step } else { Standings::next_step };
            match next(&self.standings, has_time) {
                Step::Take(look, chosen) => self.take(look, &chosen, candidates),
                Step::Finish(index) => {
                    search.during(TuneStep::Finalists, || self.finish(index, yardstick, candidates))
                }
                Step::Choose => {
                    if let Some(choice) = self.choose(yardstick, candidates) {
                        return Some(choice);
                    }
                }
            }
        }
        None
    }

    fn must_stop(&self) -> bool {
        interrupted() || self.track.has_lost_card()
    }

    /// Verifies each combination while the later ones of its batch compile, and times it once nothing compiles.
    fn screen(&mut self, candidates: &mut [Candidate]) {
        let search = self.search;
        let share = if search.is_full { FOR_SCREENING_IF_FULL } else { FOR_SCREENING };
        for range in search.batches(candidates.len(), share) {
            let (first, batch) = (range.start, &mut candidates[range]);
            search.during(TuneStep::Compiling, || {
                candidate::build(search.run, batch, |nth, candidate| {
                    let index = first + nth;
                    if candidate.is_open() && !self.must_stop() && (index == 0 || !search.has_used(share)) {
                        search.during(TuneStep::Verifying, || self.admit(index, candidate));
                    }
                    (search.tell)(TuneEvent::Tried(index, &candidate.result));
                })
            });
            if !search.is_full {
                self.take(Look::Brief, &self.standings.unseen(), candidates);
            }
        }
    }

    fn admit(&mut self, index: usize, candidate: &mut Candidate) {
        match self.track.verify_briefly(candidate) {
            Err(mishap) => candidate.reject(mishap),
            Ok(()) if self.yardstick.is_none() => self.try_as_yardstick(index, candidate),
            Ok(()) => _ = self.standings.0.insert(index, Standing::Unseen),
        }
    }

    fn try_as_yardstick(&mut self, index: usize, candidate: &mut Candidate) {
        match self.track.verify_as_yardstick(candidate) {
            Ok(()) => self.yardstick = Some(index),
            Err(mishap) => candidate.reject(mishap),
        }
    }

    /// Looks at each of `chosen`, or at as many as the budget allows.
    fn take(&mut self, look: Look, chosen: &[usize], candidates: &mut [Candidate]) {
        let Some(yardstick) = self.yardstick else { return };
        let (search, cases) = (self.search, candidates[yardstick].large.len());
        let mut glances = vec![Vec::new(); chosen.len()];
        // A case at a time, so that its inputs are filled once.
        for case in 0..cases {
            for (&index, seen) in chosen.iter().zip(&mut glances).filter(|(_, seen)| seen.len() == case) {
                if self.must_stop() || (case == 0 && search.has_used(1.0)) {
                    break;
                }
                let pair = [index, yardstick].map(|index| &candidates[index].large[case]);
                match search.during(TuneStep::BriefTiming, || self.track.glance(look, pair)) {
                    Ok(glance) => seen.push(glance),
                    Err(mishap) => self.blame(mishap, index, yardstick, candidates),
                }
                if self.yardstick.is_none() {
                    return;
                }
            }
        }
        for (&index, seen) in chosen.iter().zip(glances).filter(|(_, seen)| seen.len() == cases) {
            let ratio = candidate::geometric_mean(&seen, |glance| glance.ratio);
            self.standings.0.insert(index, Standing::Seen(look, ratio));
            let us = candidate::geometric_mean(&seen, |glance| glance.us);
            candidates[index].note(Outcome::Dropped, Some(us), Some(ratio));
        }
    }

    fn finish(&mut self, index: usize, yardstick: usize, candidates: &mut [Candidate]) {
        let (own, other) = (&candidates[index], &candidates[yardstick]);
        match self.track.verify_harshly(own).and_then(|()| self.track.time_in_full(own, Some(other))) {
            Ok(timed) => {
                self.standings.0.insert(index, Standing::Finalist(timed));
                candidates[index].note(Outcome::Timed, Some(timed.us), Some(timed.ratio.median));
            }
            Err(mishap) => self.blame(mishap, index, yardstick, candidates),
        }
    }

    /// `None` if a last measurement has put a combination out of the race.
    fn choose(&mut self, yardstick: usize, candidates: &mut [Candidate]) -> Option<Choice> {
        let (search, finalists) = (self.search, self.standings.finalists());
        let unchanged = Choice { best: yardstick, confirmed: None };
        let Some(&(winner, timed)) = finalists.first() else {
            let alone =
                search.during(TuneStep::Finalists, || self.track.time_in_full(&candidates[yardstick], None));
            let alone = alone.map_err(|mishap| self.lose_yardstick(mishap, yardstick, candidates)).ok()?;
            candidates[yardstick].note(Outcome::Timed, Some(alone.us), None);
            return Some(unchanged);
        };
        candidates[yardstick].note(Outcome::Timed, Some(timed.yardstick_us), None);
        if yardstick > 0 {
            return Some(if timed.ratio.median < 1.0 {
                Choice { best: winner, ..unchanged }
            } else {
                unchanged
            });
        }
        // The best of many measurements flatters its combination, so a new process measures that pair once more. A lone
        // finalist's time had no part in picking it, and can stand.
        let Timed { ratio, .. } = match finalists.len() {
            1 => timed,
            _ => {
                self.track.restart();
                let (own, other) = (&candidates[winner], &candidates[yardstick]);
                let again = search.during(TuneStep::Confirming, || self.track.time_in_full(own, Some(other)));
                again.map_err(|mishap| self.blame(mishap, winner, yardstick, candidates)).ok()?
            }
        };
        let is_faster = ratio.high < 1.0 - INTERLEAVED_THRESHOLD / 100.0;
        Some(if is_faster { Choice { best: winner, confirmed: Some(ratio) } } else { unchanged })
    }

    /// Puts the combination at `index` out of the race, unless the two ran in turns and the yardstick also fails alone.
    fn blame(&mut self, mut mishap: Mishap, index: usize, yardstick: usize, candidates: &mut [Candidate]) {
        if mishap.was_in_turns && !interrupted() {
            if !self.must_stop()
                && let Err(own) = self.track.try_alone(&candidates[yardstick])
            {
                return self.lose_yardstick(own, yardstick, candidates);
            }
            mishap.fault.message +=
                "\nit was timed in turns with the yardstick, which may be at fault instead";
            self.suspects.push(index);
        }
        self.standings.0.remove(&index);
        candidates[index].reject(mishap);
    }

    /// Every ratio was to the yardstick, so all are taken again. The suspects get another chance.
    fn lose_yardstick(&mut self, mishap: Mishap, yardstick: usize, candidates: &mut [Candidate]) {
        if interrupted() {
            return;
        }
        candidates[yardstick].reject(mishap);
        self.yardstick = None;
        self.standings.0.extend(self.suspects.drain(..).map(|index| (index, Standing::Unseen)));
        for (index, standing) in &mut self.standings.0 {
            *standing = Standing::Unseen;
            candidates[*index].reopen();
        }
    }
}
