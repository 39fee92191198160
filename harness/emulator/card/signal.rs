//! ROCr's signals, by which the card and the host wait for each other, and the clock that stamps them.

use super::events::Events;
use super::space::{Space, Unmapped};
use nix::time::{ClockId, clock_gettime};

/// The fields of `amd_signal_t`.
const VALUE: u64 = 8;
const MAILBOX: u64 = 16;
const EVENT: u64 = 24;
const STARTED: u64 = 32;
const ENDED: u64 = 40;

/// The host's time as KFD gives it.
pub fn nanoseconds() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC_RAW)
        .map_or(0, |now| std::time::Duration::from(now).as_nanos() as u64)
}

/// The card's counter, which runs at 100 MHz.
pub fn ticks() -> u64 {
    nanoseconds() / 10
}

/// A signal's address.
#[derive(Clone, Copy)]
pub struct Signal(u64);

impl Signal {
    /// Packets give 0 for no signal.
    pub fn at(address: u64) -> Option<Self> {
        (address != 0).then_some(Self(address))
    }

    pub fn value(self, space: &Space) -> Result<i64, Unmapped> {
        space.load(self.0.saturating_add(VALUE)).map(u64::cast_signed)
    }

    /// Changes its value, and wakes whoever sleeps on it.
    pub fn change(self, space: &Space, events: &Events, change: impl Fn(u64) -> u64) -> Result<(), Unmapped> {
        // The host may reuse the signal as soon as it sees the new value.
        let (mailbox, event) =
            (space.load(self.0.saturating_add(MAILBOX))?, space.load(self.0 + EVENT)? as u32);
        space.update(self.0 + VALUE, change)?;
        if mailbox != 0 {
            space.store(mailbox, event.into())?;
            events.set(event);
        }
        Ok(())
    }

    /// Tells the host that a packet which began at `started` is done.
    pub fn complete(self, space: &Space, events: &Events, started: u64) -> Result<(), Unmapped> {
        space.store(self.0.saturating_add(STARTED), started)?;
        space.store(self.0 + ENDED, ticks())?;
        self.change(space, events, |value| value.wrapping_sub(1))
    }
}
