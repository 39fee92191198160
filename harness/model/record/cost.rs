//! What an emulated kernel did, in counts that are the same on every machine.

use serde::{Deserialize, Serialize};
use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// Each counts once for its wave, however many lanes are active.
    pub instructions: u64,
    /// The MFMA and WMMA instructions among them.
    pub matrix: u64,
    /// The bytes that active lanes loaded from global memory, or stored to it.
    pub global_bytes: u64,
    /// The extra turns that bank conflicts in shared memory took.
    pub shared_conflicts: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.matrix += other.matrix;
        self.global_bytes += other.global_bytes;
        self.shared_conflicts += other.shared_conflicts;
    }
}
