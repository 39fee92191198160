//! Instructions that follow each other too closely.

use crate::emulator::decode::{Context, Instruction};

/// A path on which one instruction comes too soon after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub earlier: u32,
    pub later: u32,
    /// How many instructions lie between them on that path.
    pub between: usize,
    /// What is wrong, and what would mend it.
    pub text: String,
}

/// Every hazard in `code`, which is sorted by address.
pub fn hazards(_code: &[Instruction], _context: Context, _processor: &str) -> Vec<Hazard> {
    Vec::new()
}
