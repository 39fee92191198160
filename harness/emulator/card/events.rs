//! The events on which a process's threads sleep until the card wakes them.

use super::log::locked;
use nix::errno::Errno;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// KFD's kinds of event: one that a signal raises, and one that reports a memory fault.
pub const SIGNAL: u32 = 0;
pub const MEMORY: u32 = 8;

/// A signal's event has a slot in a page of this many. Other events are numbered apart.
const SIGNAL_IDS: std::ops::Range<u32> = 1..4096;
const OTHER_IDS: std::ops::Range<u32> = 1 << 30..1 << 31;

struct Event {
    kind: u32,
    resets_itself: bool,
    is_set: bool,
    /// Counts how often it was set, so that one waiter cannot take a wake-up from another.
    age: u64,
}

/// One event in a wait.
pub struct Awaited {
    pub id: u32,
    /// The age that the waiter last saw, or 0 if it does not say. It gets the new one.
    pub age: u64,
    /// If it has ended the wait, its kind.
    pub fired: Option<u32>,
}

#[derive(Default)]
struct State {
    events: BTreeMap<u32, Event>,
    fault_address: u64,
    is_closed: bool,
}

#[derive(Default)]
pub struct Events {
    state: Mutex<State>,
    changed: Condvar,
}

impl Events {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut locked(&self.state));
        self.changed.notify_all();
        result
    }

    pub fn create(&self, kind: u32, resets_itself: bool) -> Result<u32, Errno> {
        let events = &mut locked(&self.state).events;
        let mut ids = if kind == SIGNAL { SIGNAL_IDS } else { OTHER_IDS };
        let id = ids.find(|id| !events.contains_key(id)).ok_or(Errno::ENOSPC)?;
        events.insert(id, Event { kind, resets_itself, is_set: false, age: 1 });
        Ok(id)
    }

    pub fn destroy(&self, id: u32) {
        self.change(|state| state.events.remove(&id));
    }

    pub fn set(&self, id: u32) {
        self.change(|state| state.events.get_mut(&id).map(Event::set));
    }

    pub fn reset(&self, id: u32) {
        locked(&self.state).events.entry(id).and_modify(|event| event.is_set = false);
    }

    pub fn report_fault(&self, address: u64) {
        self.change(|state| {
            state.fault_address = address;
            state.events.values_mut().filter(|event| event.kind == MEMORY).for_each(Event::set);
        });
    }

    pub fn fault_address(&self) -> u64 {
        locked(&self.state).fault_address
    }

    /// Ends every wait, now and later.
    pub fn close(&self) {
        self.change(|state| state.is_closed = true);
    }

    /// Waits for one of `awaited`, or for `all` of them. Says whether they came in time.
    pub fn wait(&self, awaited: &mut [Awaited], all: bool, limit: Duration) -> Result<bool, Errno> {
        let state = locked(&self.state);
        let first_age = |one: &Awaited| {
            let event = state.events.get(&one.id).ok_or(Errno::EINVAL)?;
            Ok(if event.kind == SIGNAL && one.age != 0 { one.age } else { event.age })
        };
        let ages: Vec<u64> = awaited.iter().map(first_age).collect::<Result<_, Errno>>()?;
        let has_fired = |state: &State, id, age| {
            state.events.get(&id).is_none_or(|event| event.is_set || event.age != age)
        };
        let goes_on = |state: &mut State| {
            let mut fired = awaited.iter().zip(&ages).map(|(one, age)| has_fired(state, one.id, *age));
            !(state.is_closed || if all { fired.all(|fired| fired) } else { fired.any(|fired| fired) })
        };
        let (mut state, waited) =
            self.changed.wait_timeout_while(state, limit, goes_on).unwrap_or_else(PoisonError::into_inner);
        if state.is_closed {
            return Err(Errno::EIO);
        }
        for (one, age) in awaited.iter_mut().zip(ages).filter(|_| !waited.timed_out()) {
            if has_fired(&state, one.id, age) {
                let event = state.events.get_mut(&one.id).ok_or(Errno::EIO)?;
                event.is_set &= !event.resets_itself;
                (one.fired, one.age) = (Some(event.kind), if one.age == 0 { 0 } else { event.age });
            }
        }
        Ok(!waited.timed_out())
    }
}

impl Event {
    fn set(&mut self) {
        (self.is_set, self.age) = (true, self.age + 1);
    }
}
