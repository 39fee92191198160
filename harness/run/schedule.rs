//! Spreads an agenda over executors: one for each GPU, and a pool for the simulators.

use super::{Executor, PlannedCase, Settings};
use crate::model::record::CaseResult;
use crate::support::process::interrupted;
use crate::toolchain::device::Device;
use std::collections::HashMap;
use std::sync::{Mutex, mpsc};

/// The most cases of one program that go to a executor at once, so that a long test still uses every core.
const BATCH: usize = 64;

/// Runs `perform` on each of `entries`, and hands its results to `finished` on the calling thread.
/// After an interrupt, the entries not yet begun are left out.
pub fn schedule(
    entries: &[(usize, &PlannedCase)],
    devices: &[Device],
    settings: &Settings,
    perform: &(dyn Fn(&mut Executor<'_>, &PlannedCase) -> Vec<CaseResult> + Sync),
    finished: &mut dyn FnMut(usize, Vec<CaseResult>),
) {
    let mut lanes: HashMap<Option<usize>, Vec<(usize, &PlannedCase)>> = HashMap::new();
    for (index, entry) in entries {
        let gpu = (!devices[entry.device].is_simulated()).then_some(entry.device);
        lanes.entry(gpu).or_default().push((*index, entry));
    }
    let queues: Vec<_> =
        lanes.into_iter().map(|(gpu, lane)| (gpu, Mutex::new(batches(lane).into_iter()))).collect();
    let (sender, results) = mpsc::channel();
    std::thread::scope(|scope| {
        for (gpu, queue) in &queues {
            for _ in 0..if gpu.is_some() { 1 } else { settings.jobs } {
                let sender = sender.clone();
                scope.spawn(move || {
                    let mut executor = Executor::new(devices, settings);
                    let batches =
                        std::iter::from_fn(|| queue.lock().expect("taking a batch does not panic").next());
                    for (index, entry) in batches.flatten().take_while(|_| !interrupted()) {
                        sender
                            .send((index, perform(&mut executor, entry)))
                            .expect("the receiver outlives the executors");
                    }
                });
            }
        }
        drop(sender);
        results.into_iter().for_each(|(index, results)| finished(index, results));
    });
}

/// Cases that share a build stay together, so that no executor waits while another compiles it.
fn batches(lane: Vec<(usize, &PlannedCase)>) -> Vec<Vec<(usize, &PlannedCase)>> {
    let mut batches: Vec<Vec<(usize, &PlannedCase)>> = Vec::new();
    let mut open = HashMap::new();
    for (index, entry) in lane {
        let key = (entry.device, entry.work().map(|work| (&work.choice.job.program, &work.build)));
        match open.get(&key).map(|at: &usize| &mut batches[*at]) {
            Some(batch) if batch.len() < BATCH => batch.push((index, entry)),
            _ => {
                open.insert(key, batches.len());
                batches.push(vec![(index, entry)]);
            }
        }
    }
    batches
}
