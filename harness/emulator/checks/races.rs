//! Decides whether two accesses are ordered by flags, and which unordered pairs are races.
//!
//! A wave that reads a flag learns that whatever the flag's writer had finished, or learnt, lies in the past. These
//! lessons form a graph. It is searched only when two waves have touched the same bytes.

use super::{Cause, Finding, Kind, Stamp, Stamps, Suspect};
use crate::emulator::decode::Scope;
use crate::emulator::value::Space;
use crate::model::diagnosis::Diagnosis;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// What a wave has learnt, as nodes of the graph. 0 is nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Knowledge {
    pub learnt: u32,
    /// The part that its cache can no longer contradict with an old line.
    pub fresh: u32,
    /// The stamp and address of the last flag that it read, so that a spin adds nothing.
    last: (u32, u64),
}

impl Knowledge {
    fn has_seen(&self, write: &Suspect) -> bool {
        self.last.1 == write.address && self.last.0 >= write.stamp
    }
}

struct Node {
    flag: Option<Stamp>,
    earlier: [u32; 2],
    /// The last search that came here.
    visit: u32,
}

#[derive(Default)]
pub struct Order {
    nodes: Vec<Node>,
    /// For an address that atomics update, what all but the last of them released.
    chains: HashMap<(Option<u32>, u64), u32>,
    searches: u32,
    /// Where the runtime keeps the counter of a cooperative launch's barrier.
    pub grid_counter: Range<u64>,
}

/// A race: what the earlier access was, and why it is not ordered.
pub struct Race {
    other: Stamp,
    address: u64,
    diagnosis: Diagnosis,
    advice: &'static str,
}

impl Order {
    const MOST_NODES: usize = 1 << 24;

    fn add(&mut self, flag: Option<Stamp>, earlier: [u32; 2]) -> u32 {
        self.nodes.push(Node { flag, earlier, visit: 0 });
        self.nodes.len() as u32
    }

    fn join(&mut self, a: u32, b: u32) -> u32 {
        if a == 0 || b == 0 || a == b { a.max(b) } else { self.add(None, [a, b]) }
    }

    /// What waves know once they have met at a barrier.
    pub fn pool(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        Knowledge { learnt: self.join(a.learnt, b.learnt), fresh: self.join(a.fresh, b.fresh), last: (0, 0) }
    }

    /// Adds what a wave has done to `knowledge`, as a barrier across the grid does.
    pub fn publish(&mut self, stamp: Stamp, knowledge: &mut Knowledge) {
        knowledge.learnt = self.add(Some(stamp), [knowledge.learnt, 0]);
        // Older device libraries fence only before it, and read nothing between the two.
        knowledge.fresh = knowledge.learnt;
    }

    /// Whether `access` lies in the past of the node `from`, for a wave of the block `observer`.
    fn precedes(&mut self, access: &Stamp, from: u32, observer: u32) -> bool {
        self.searches += 1;
        let mut open = VecDeque::from([from]);
        while let Some(id) = open.pop_front() {
            let Some(node) = self.nodes.get_mut((id as usize).wrapping_sub(1)) else { continue };
            if std::mem::replace(&mut node.visit, self.searches) == self.searches {
                continue;
            }
            if node.flag.is_some_and(|flag| releases(&flag, access, observer)) {
                return true;
            }
            open.extend(node.earlier.into_iter().chain(node.flag.map(|flag| flag.learnt)));
        }
        false
    }

    /// Learns from the `suspects` that are flags, and gives the first of the others that is a race.
    /// `arrived` is how many of the wave's loads have finished.
    pub fn judge(
        &mut self,
        (space, stamps): (Space, &Stamps),
        own: &Stamp,
        suspects: &[Suspect],
        knowledge: &mut Knowledge,
        arrived: u32,
    ) -> Result<Option<Race>, Box<Finding>> {
        let (mut cleared, mut found) = (0, None);
        for suspect in suspects {
            let Some(mut other) = stamps.get(suspect.stamp).copied() else { continue };
            let is_foreign = other.wave.block != own.wave.block;
            // Another block's barriers mean nothing here.
            other.late &= !is_foreign;
            match meeting(own, &other, suspect, is_foreign) {
                Meeting::Harmless => {}
                Meeting::Flag => self.learn(space, own, &other, suspect, knowledge),
                Meeting::Conflict if suspect.stamp == cleared || found.is_some() => {}
                // It has seen this write, or a later one to the same word, so its own comes after.
                Meeting::Conflict
                    if own.kind != Kind::Load && other.kind != Kind::Load && knowledge.has_seen(suspect) => {}
                Meeting::Conflict if other.wave == own.wave && other.sequence <= arrived => {}
                Meeting::Conflict => {
                    let is_cached = is_foreign && own.kind == Kind::Load;
                    let from = if is_cached { knowledge.fresh } else { knowledge.learnt };
                    if self.precedes(&other, from, own.wave.block) {
                        cleared = suspect.stamp;
                        continue;
                    }
                    let is_stale = is_cached && self.precedes(&other, knowledge.learnt, own.wave.block);
                    found = Some(Race::new(space, own, other, suspect.address, is_stale));
                }
            }
        }
        if self.nodes.len() > Self::MOST_NODES {
            let text = format!("number of hand-overs through flags and atomics: over {}", Self::MOST_NODES);
            return Err(Finding::new(Cause::Unsupported, text));
        }
        Ok(found)
    }

    fn learn(
        &mut self,
        space: Space,
        own: &Stamp,
        flag: &Stamp,
        suspect: &Suspect,
        knowledge: &mut Knowledge,
    ) {
        let key = ((space == Space::Shared).then_some(own.wave.block), suspect.address);
        if knowledge.last == (suspect.stamp, suspect.address) && !suspect.changes {
            return;
        }
        let chain = if self.chains.is_empty() { 0 } else { self.chains.get(&key).copied().unwrap_or(0) };
        let node = if flag.releases { self.add(Some(*flag), [chain, 0]) } else { chain };
        if suspect.changes && node != chain {
            self.chains.insert(key, node);
        }
        if !matches!(own.kind, Kind::Atomic { returns: false, .. }) {
            knowledge.last = (suspect.stamp, suspect.address);
            knowledge.learnt = self.join(node, knowledge.learnt);
            // The block that draws the last ticket commonly reads with no fence, lines that it has never cached.
            // And every block has emptied its caches on its way into the grid's barrier.
            if own.kind != Kind::Load
                || (space == Space::Global && self.grid_counter.contains(&suspect.address))
            {
                knowledge.fresh = self.join(node, knowledge.fresh);
            }
        }
    }
}

/// Whether a reader of `flag`, in the block `observer`, can rely on `access`.
fn releases(flag: &Stamp, access: &Stamp, observer: u32) -> bool {
    if access.wave.block == flag.wave.block && access.barrier < flag.passed {
        return true;
    }
    let must_finish = access.kind == Kind::Store && access.wave.block != observer && access.time != flag.time;
    let finished = if access.scope == Scope::Device { flag.finished } else { flag.visible };
    access.wave == flag.wave && access.time <= flag.time && (!must_finish || access.sequence <= finished)
}

enum Meeting {
    Harmless,
    /// The earlier access is a write that the present one is meant to see.
    Flag,
    /// They race unless something orders them.
    Conflict,
}

fn meeting(own: &Stamp, other: &Stamp, suspect: &Suspect, is_foreign: bool) -> Meeting {
    let came_late = other.late && other.barrier == own.passed && other.wave != own.wave;
    let sees_latest = own.scope >= if is_foreign { Scope::Device } else { Scope::Block };
    match (own.kind, other.kind) {
        // `volatile` does not make up for the wait that a barrier lacked. A spin would, and that has a block's scope.
        (Kind::Load, _) if came_late && own.scope == Scope::Device => Meeting::Conflict,
        (Kind::Load, _) if sees_latest => Meeting::Flag,
        // A load of a block's scope expects that block's writes, and no other's.
        (_, Kind::Load) if other.scope == Scope::Block && !is_foreign => Meeting::Harmless,
        (Kind::Atomic { .. }, Kind::Atomic { .. }) => Meeting::Flag,
        (Kind::Atomic { .. }, Kind::Store) if suspect.unlocked || !suspect.changes => Meeting::Flag,
        // A look before a compare-and-swap or an `atomicMax` may be out of date.
        (Kind::Load, Kind::Atomic { accumulates: false, .. })
        | (Kind::Atomic { accumulates: false, .. }, Kind::Load) => Meeting::Harmless,
        (Kind::Load, _) if suspect.was_silent => Meeting::Harmless,
        (Kind::Store, Kind::Store | Kind::Load) if !suspect.changes => Meeting::Harmless,
        _ => Meeting::Conflict,
    }
}

impl Race {
    fn new(space: Space, own: &Stamp, other: Stamp, address: u64, is_stale: bool) -> Self {
        let race = if space == Space::Shared { Diagnosis::SharedRace } else { Diagnosis::GlobalRace };
        let (diagnosis, advice) = if other.wave == own.wave {
            (Diagnosis::MissingWait, "while the load that fills it may be in flight")
        } else if other.late && other.barrier <= own.passed {
            (Diagnosis::MissingWait, "after a barrier at which the write may still have been in flight")
        } else if other.wave.block == own.wave.block {
            (race, "with no barrier between")
        } else if is_stale {
            (
                race,
                "and a flag orders them, but the reader needs a fence of device scope after it reads the flag",
            )
        } else {
            (race, "with nothing to order them: that takes a fence and a flag, both of device scope")
        };
        Self { other, address, diagnosis, advice }
    }

    /// The race of an exchange whose result is dropped, by a wave that had read the word when `newest` was the last
    /// stamp. Whatever another wave has written since is lost.
    pub fn lost_update(stamps: &Stamps, suspects: &[Suspect], (address, newest): (u64, u32)) -> Option<Self> {
        let is_unseen = |write: &&Suspect| write.changes && write.address == address && write.stamp > newest;
        let mut unseen = suspects.iter().filter(is_unseen).filter_map(|write| stamps.get(write.stamp));
        let other = *unseen.find(|other| matches!(other.kind, Kind::Atomic { .. }))?;
        let advice = "which had read it earlier and now replaces it, so that update is lost";
        Some(Self { other, address, diagnosis: Diagnosis::GlobalRace, advice })
    }

    pub fn diagnosis(&self) -> Diagnosis {
        self.diagnosis
    }

    /// `name` describes an address.
    pub fn finding(&self, own: &Stamp, name: impl FnOnce(u64) -> String) -> Box<Finding> {
        let verb = |kind| match kind {
            Kind::Load => ("read", "read by"),
            Kind::Store | Kind::Delivery => ("written", "written by"),
            Kind::Atomic { .. } => ("updated atomically", "updated by"),
        };
        let (first, second) = (verb(self.other.kind), verb(own.kind).0);
        let whom = if self.other.wave == own.wave { "" } else { " by another wave," };
        let text = format!("{} is {} and then {second}{whom} {}", name(self.address), first.0, self.advice);
        Finding::bug(self.diagnosis, text).with(first.1, self.other.address, Some(self.other.wave))
    }
}
