//! What a user asks of `run` or `bench`.

use super::Settings;
use crate::model::chip::{Platform, Vendor, Version};
use crate::plan::VariantChoice;
use crate::suite::{Filter, Overrides, Purpose};
use crate::toolchain::compile;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

#[derive(Clone)]
pub struct Request {
    pub purpose: Purpose,
    /// It times the cases only to see that this works, so an emulated card will do.
    pub is_rehearsal: bool,
    pub filter: Filter,
    /// Parameters to run in place of the listed ones.
    pub case: Option<Overrides>,
    /// In the syntax of `--device`.
    pub devices: String,
    pub breadth: VariantChoice,
    /// Only the tests that differ from a git ref: the one given, else `against`, else `HEAD`.
    pub changed: Option<Option<String>>,
    /// The git ref whose version of each case is timed in turns with this one.
    pub against: Option<String>,
    /// Which part to run, counting from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    /// Each way to build a variant. Never empty.
    pub builds: Vec<compile::Options>,
    pub assumed: AssumedVersions,
    pub settings: Settings,
    pub history: Option<PathBuf>,
    pub resume: bool,
    /// The user gave the seed, so only a run with that seed is resumed.
    pub seed_is_chosen: bool,
    /// The project's `wavecheck.toml`.
    pub project_file: Option<PathBuf>,
    pub label: Option<String>,
    pub machine: Option<String>,
}

/// The toolchain versions that rules see instead of the installed ones.
#[derive(Clone, Copy, Debug)]
pub struct AssumedVersions {
    pub hip: Option<Version>,
    pub cuda: Option<Version>,
}

impl AssumedVersions {
    pub fn apply(self, platform: Platform) -> Platform {
        let assumed = match platform.target.processor.vendor {
            Vendor::Amd => self.hip,
            Vendor::Nvidia => self.cuda,
        };
        Platform { toolchain: assumed.or(platform.toolchain), ..platform }
    }
}

/// A seed below this is short enough to type, and stays exact in a JSON reader that parses numbers as floats.
pub const SEEDS: u64 = 1_000_000_000;

pub fn new_seed() -> u64 {
    RandomState::new().hash_one(()) % SEEDS
}
