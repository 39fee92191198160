//! The checks that a card cannot make, and what they find.

mod banks;
mod counters;
mod finding;
mod flow;
mod hazards;
mod races;
mod stamp;
mod unwritten;
mod watch;

pub use banks::bank_conflicts;
pub use counters::{Counters, footprint, slots};
pub use finding::{Cause, Finding, Site, WaveId};
pub use flow::{guards_store, synchronises};
pub use hazards::{Hazard, hazards};
pub use races::{Knowledge, Order, Race};
pub use stamp::{Kind, Stamp, Stamps};
pub use unwritten::{Filling, Trail, garbage};
pub use watch::{Suspect, Visitor, Watch};
