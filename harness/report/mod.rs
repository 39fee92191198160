//! Views of a run record.

pub mod builds;
mod junit;
pub mod observed;
mod remarks;
pub mod site;
pub mod table;
pub mod terminal;
pub mod timings;

pub use junit::junit;
