//! How close a passing result came to its reference.

use serde::{Deserialize, Serialize};

/// The largest errors over all outputs and repetitions. Every field is finite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    /// Output elements compared in one pass.
    pub elements: u64,
    pub max_error: f64,
    /// The largest ratio of an element's error to its error bound.
    pub bound_used: f64,
}
