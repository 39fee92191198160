//! What a user asks of `bisect`.

use std::ffi::OsString;
use std::path::PathBuf;

pub struct BisectRequest {
    pub good: String,
    pub bad: String,
    /// A case's id, or else a filter.
    pub case: String,
    /// A shell command that builds each commit.
    pub build: Option<String>,
    /// The flags of `run` that were given, each with one value or none.
    pub flags: Vec<(String, Option<OsString>)>,
    /// Paths of the project that git may not hold, such as a Python environment.
    pub borrowed: Vec<PathBuf>,
}

impl BisectRequest {
    /// The flags of `run` and `bench` that say how to try a case, by their ids.
    pub const FLAGS: [&str; 14] = [
        "device",
        "variant",
        "case",
        "suites",
        "bundled",
        "compiler",
        "profile",
        "allow_sibling",
        "rocm",
        "assume_hip",
        "assume_cuda",
        "seed",
        "repeat",
        "timeout",
    ];
    /// The same for those that only `bench` has.
    pub const TIMING_FLAGS: [&str; 3] = ["hot", "budget", "allow_power_limit"];

    pub(super) fn value(&self, flag: &str) -> Option<&OsString> {
        self.flags.iter().find(|(name, _)| name == flag)?.1.as_ref()
    }
}
