//! What all the processes of a program have run on the card, and what was found.

use crate::model::record::Cost;
use crate::model::status::{Fault, Status};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// A lock whose holder has panicked is still good enough to end the program with.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The program's own, in the order of their first launch. The runtime's kernels for copies and fills are left out.
    pub kernels: Vec<Usage>,
    pub findings: Vec<Problem>,
    /// How many processes opened the card.
    pub processes: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub name: String,
    /// Those that ran to their end.
    pub launches: u64,
    pub cost: Cost,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    /// Empty if no kernel had a part in it.
    pub kernel: String,
    pub message: String,
    pub status: Status,
    /// How often it was found. The message is that of the first time.
    pub count: u64,
}

impl Summary {
    pub fn launches(&self) -> u64 {
        self.kernels.iter().map(|kernel| kernel.launches).sum()
    }

    pub fn cost(&self) -> Cost {
        let mut all = Cost::default();
        self.kernels.iter().for_each(|kernel| all += kernel.cost);
        all
    }

    pub fn faults(&self) -> impl Iterator<Item = Fault> {
        self.findings.iter().map(|finding| Fault { status: finding.status, message: finding.message.clone() })
    }

    /// Why a program that launched no kernel of its own has checked nothing.
    pub fn idleness(&self) -> Option<&'static str> {
        (self.launches() == 0).then_some(match self.processes {
            0 => "no kernel ran: the program never opened the card, so any work that it did ran on the CPU",
            _ => "no kernel ran: the program opened the card, but none of its own kernels ran there",
        })
    }
}

/// What makes two findings the same: the kernel, the kind, and the instructions.
pub(super) type Identity = (String, String, Vec<u32>);

#[derive(Default)]
struct Entries {
    summary: Summary,
    kernels: HashMap<String, usize>,
    findings: HashMap<Identity, usize>,
    /// By process.
    running: BTreeMap<u64, (String, Instant)>,
}

pub(super) struct Log {
    entries: Mutex<Entries>,
    announce: fn(&str),
}

impl Log {
    pub fn new(announce: fn(&str)) -> Self {
        Self { entries: Mutex::default(), announce }
    }

    /// Counts one more process, and gives its number.
    pub fn attached(&self) -> u64 {
        let summary = &mut locked(&self.entries).summary;
        summary.processes += 1;
        summary.processes as u64
    }

    /// Notes that `process` is running `kernel`, unless it was already, or that it runs none.
    pub fn running(&self, process: u64, kernel: Option<&str>) {
        let running = &mut locked(&self.entries).running;
        match kernel {
            Some(name) => _ = running.entry(process).or_insert_with(|| (name.to_owned(), Instant::now())),
            None => _ = running.remove(&process),
        }
    }

    pub fn ran(&self, name: &str, cost: Cost) {
        let Entries { summary, kernels, .. } = &mut *locked(&self.entries);
        let index = *kernels.entry(name.to_owned()).or_insert_with(|| {
            summary.kernels.push(Usage { name: name.to_owned(), launches: 0, cost: Cost::default() });
            summary.kernels.len() - 1
        });
        summary.kernels[index].launches += 1;
        summary.kernels[index].cost += cost;
    }

    /// `explain` is called only for a finding that is new.
    pub fn found(&self, identity: Identity, explain: impl FnOnce() -> Fault) {
        let Entries { summary, findings, .. } = &mut *locked(&self.entries);
        let kernel = identity.0.clone();
        let index = *findings.entry(identity).or_insert_with(|| {
            let Fault { status, message } = explain();
            (self.announce)(&message);
            summary.findings.push(Problem { kernel, message, status, count: 0 });
            summary.findings.len() - 1
        });
        summary.findings[index].count += 1;
    }

    /// A finding in which no kernel has a part.
    pub fn found_fault(&self, fault: Fault) {
        self.found((String::new(), fault.message.clone(), Vec::new()), || fault);
    }

    pub fn summary(&self) -> Summary {
        locked(&self.entries).summary.clone()
    }

    pub fn take_summary(&self) -> Summary {
        let Entries { summary, kernels, findings, .. } = &mut *locked(&self.entries);
        kernels.clear();
        findings.clear();
        std::mem::replace(summary, Summary { processes: summary.processes, ..Summary::default() })
    }

    /// How far the program has come, in one line.
    pub fn progress(&self) -> String {
        let entries = locked(&self.entries);
        let instructions = entries.summary.cost().instructions;
        let mut line = format!("launches: {}, instructions: {instructions}", entries.summary.launches());
        if let Some((name, since)) = entries.running.values().min_by_key(|(_, since)| *since) {
            let name = console::truncate_str(name, 100, "…");
            line += &format!("; `{name}` has been running for {} s", since.elapsed().as_secs());
        }
        line
    }
}
