//! Opens a virtual card, on which whole programs meet the emulator.

use super::lines::LineTable;
use crate::emulator::card::{Card, CardError, Exemption, Settings};
use crate::model::chip::Target;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The virtual card that a program is to run on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VirtualCard {
    pub target: Target,
    pub memory_gib: u64,
    pub seed: u64,
    pub skips_kernels: bool,
    pub announces_launches: bool,
}

impl VirtualCard {
    /// Enough for most tests, while those that fill the card still fit into the host's memory.
    pub const USUAL_MEMORY_GIB: u64 = 8;

    pub fn usual(target: Target, seed: u64) -> Self {
        Self {
            target,
            memory_gib: Self::USUAL_MEMORY_GIB,
            seed,
            skips_kernels: false,
            announces_launches: false,
        }
    }

    /// Its files go into a new folder inside `parent`. `announce` gets each finding as it is made.
    pub fn open(
        &self,
        unchecked: Vec<Exemption>,
        announce: fn(&str),
        parent: &Path,
    ) -> Result<Card, CardError> {
        let lines =
            |file, stack: &[u32]| LineTable::own(file).map(|table| table.lines(stack)).unwrap_or_default();
        let Self { target, memory_gib, seed, skips_kernels, announces_launches } = self.clone();
        let memory_bytes = memory_gib << 30;
        Card::open(
            Settings {
                target,
                memory_bytes,
                seed,
                unchecked,
                skips_kernels,
                announces_launches,
                lines,
                announce,
            },
            parent,
        )
    }
}
