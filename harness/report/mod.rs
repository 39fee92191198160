//! Views of a run record.

pub mod builds;
mod junit;
mod remarks;
pub mod site;
pub mod table;
pub mod terminal;
pub mod timings;

pub use junit::junit;
