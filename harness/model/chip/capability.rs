//! The names that `requires` can use.

use crate::support::wording::UnknownWord;
use std::collections::BTreeSet;
use std::fmt::{self, Display};

/// Every built-in capability. A name never changes its meaning: a new generation gets a new name.
pub(super) const CAPABILITIES: &[&str] = &[
    "amd",
    "nvidia",
    "wave32",
    "wave64",
    "mfma",
    "mfma.bf16",
    "mfma.f64",
    "mfma.i8",
    "mfma.i8.k32",
    "mfma.fp8",
    "wmma.gfx11",
    "wmma.gfx12",
    "wmma.gfx1250",
    "fp8.fnuz",
    "fp8.ocp",
    "dot2",
    "dot4",
    "dot4.mixed",
    "mma",
    "mma.sm80",
    "mma.fp8",
    "mma.sm90a",
];

/// What NVIDIA's compilers call sm_90 with the instructions that later chips lack.
pub(super) const HOPPER: &str = "sm_90a";

const ALIASES: &[(&str, [&str; 2])] =
    &[("wmma", ["wmma.gfx11", "wmma.gfx12"]), ("fp8", ["fp8.fnuz", "fp8.ocp"])];

/// One entry of `requires`: it holds when the target has any of its alternatives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    written: String,
    alternatives: Vec<String>,
}

impl Requirement {
    /// Parses `a` or `a|b`, where `known` holds every capability's name.
    pub fn parse(text: &str, known: &BTreeSet<String>) -> Result<Self, UnknownWord> {
        let words: Vec<String> = text.split('|').map(|word| word.trim().to_lowercase()).collect();
        let mut alternatives = Vec::new();
        for word in &words {
            if let Some((_, members)) = ALIASES.iter().find(|(alias, _)| alias == word) {
                alternatives.extend(members.map(str::to_owned));
            } else if known.contains(word) {
                alternatives.push(word.clone());
            } else {
                let valid = ALIASES.iter().map(|(alias, _)| *alias).chain(known.iter().map(String::as_str));
                return Err(UnknownWord::new("capability", word, valid));
            }
        }
        Ok(Self { written: words.join("|"), alternatives })
    }

    /// The alternatives that `capabilities` provides.
    pub fn met_by<'a>(&'a self, capabilities: &'a BTreeSet<String>) -> impl Iterator<Item = &'a str> {
        self.alternatives.iter().filter(|name| capabilities.contains(*name)).map(String::as_str)
    }

    /// The compiler flag that unlocks it, if `capabilities` meets it only by a chip's own instructions.
    pub fn flag(&self, capabilities: &BTreeSet<String>) -> Option<String> {
        self.met_by(capabilities).eq(["mma.sm90a"]).then(|| format!("-arch={HOPPER}"))
    }

    /// Whether `capabilities` meets it only by its wave size, and the other size would not.
    pub fn rests_on_wave_size(&self, capabilities: &BTreeSet<String>) -> bool {
        const SIZES: [&str; 2] = ["wave32", "wave64"];
        self.met_by(capabilities).all(|name| SIZES.contains(&name))
            && !SIZES.iter().all(|size| self.alternatives.iter().any(|name| name == size))
    }
}

impl Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.written)
    }
}
