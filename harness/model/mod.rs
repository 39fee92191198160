//! Plain data that every stage speaks of: numbers, chips, problems, ids and records.

pub mod chip;
pub mod diagnosis;
pub mod id;
pub mod number;
pub mod occupancy;
pub mod problem;
pub mod record;
pub mod status;
