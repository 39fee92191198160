//! Spreads the planned cases over executors: one for each card, and a pool for the other devices.

use super::{Executor, PlannedCase, Settings};
use crate::backend;
use crate::model::record::CaseResult;
use crate::support::process::interrupted;
use crate::toolchain::device::Device;
use std::collections::HashMap;
use std::sync::{Mutex, mpsc};

/// The most cases of one program that go to an executor at once, so that a long test still uses every core.
const BATCH: usize = 64;

/// Runs `perform` on each of `cases`, and hands its results to `finished` on the calling thread.
/// After an interrupt, the cases not yet begun are left out.
pub fn schedule(
    cases: &[(usize, &PlannedCase)],
    devices: &[Device],
    settings: &Settings,
    perform: &(dyn Fn(&mut Executor<'_>, &PlannedCase) -> Vec<CaseResult> + Sync),
    finished: &mut dyn FnMut(usize, Vec<CaseResult>),
) {
    let mut lanes: HashMap<Option<usize>, Vec<(usize, &PlannedCase)>> = HashMap::new();
    for (index, planned) in cases {
        let gpu = backend::of(devices[planned.device].backend).occupies_a_card().then_some(planned.device);
        lanes.entry(gpu).or_default().push((*index, planned));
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
                    for (index, planned) in batches.flatten().take_while(|_| !interrupted()) {
                        sender
                            .send((index, perform(&mut executor, planned)))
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
    for (index, planned) in lane {
        let key = (planned.device, planned.work().map(|work| (&work.choice.job.program, &work.build)));
        match open.get(&key).map(|at: &usize| &mut batches[*at]) {
            Some(batch) if batch.len() < BATCH => batch.push((index, planned)),
            _ => {
                open.insert(key, batches.len());
                batches.push(vec![(index, planned)]);
            }
        }
    }
    batches
}
