//! Where each page lies, from the top of the site. No name reaches a path except as a slug and a hash.

use crate::model::id::CaseId;
use crate::results::history::{Machine, slug};

/// A file name without its extension, which is the same in every build and differs for different names.
pub fn stem(name: &str) -> String {
    let hash = blake3::hash(name.as_bytes()).to_hex();
    format!("{}-{}", slug(name), &hash[..10]).trim_start_matches('-').to_owned()
}

pub fn test(name: &str) -> String {
    format!("tests/{}.html", stem(name))
}

pub fn case(name: &CaseId) -> String {
    format!("cases/{}.html", stem(name))
}

pub fn failure(case: &CaseId, machine: &Machine) -> String {
    format!("failures/{}.html", stem(&format!("{case} on {}", machine.title)))
}
