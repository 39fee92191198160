//! Views of a run record.

pub mod builds;
pub mod check;
mod junit;
pub mod observed;
mod remarks;
pub mod site;
pub mod table;
pub mod terminal;
pub mod timings;
pub mod tuning;

pub use junit::junit;
