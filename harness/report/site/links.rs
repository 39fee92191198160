//! Where each page lies, from the top of the site. No name reaches a path except as a slug and a hash.

use crate::model::id::CaseId;
use crate::results::history::{Machine, Night, slug};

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

pub fn scaling(test: &str) -> String {
    format!("scaling/{}.html", stem(test))
}

/// The page of what moved at `night`.
pub fn night(night: &Night) -> String {
    let date = night.date.map(|date| date.strftime(" %F %T").to_string());
    format!("steps/{}.html", stem(&format!("{}{}", night.label, date.unwrap_or_default())))
}
