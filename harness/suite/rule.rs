//! Rules: known skips and expected failures.

use crate::model::chip::{Platform, Vendor, Version, VersionError};
use crate::model::status::Status;
use crate::support::document::{FileError, Node};
use crate::support::wording;
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering::{self, Equal, Greater, Less};

pub(super) const KEYS: [&str; 8] = ["on", "hip", "cuda", "variant", "then", "reason", "expect", "message"];

/// Each comparison, and the orderings under which it holds. A bare version means `==`.
const COMPARISONS: &[(&str, &[Ordering])] = &[
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
    ("", &[Equal]),
];

/// One `[[test.rule]]`.
#[derive(Clone, Debug)]
pub struct Rule {
    on: Vec<GlobMatcher>,
    versions: Vec<Comparison>,
    variant: Option<String>,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Skip { reason: String },
    Xfail(Expectation),
}

/// A known failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub status: Status,
    /// Text that the failure's message must hold.
    pub message: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug)]
struct Comparison {
    vendor: Vendor,
    holds_when: &'static [Ordering],
    parts: Vec<u32>,
}

impl Comparison {
    fn parse(text: &str, vendor: Vendor) -> Result<Self, VersionError> {
        let split = |(sign, holds_when): &(&str, &'static [Ordering])| {
            Some((text.trim().strip_prefix(sign)?, *holds_when))
        };
        let (version, holds_when) =
            COMPARISONS.iter().find_map(split).expect("the empty sign always matches");
        Ok(Self { vendor, holds_when, parts: Version::parse_parts(version, vendor)? })
    }

    /// Only the parts written are compared, so `<= 6.3` includes every 6.3.x.
    fn holds(&self, platform: &Platform) -> bool {
        let in_use = platform.toolchain.filter(|_| platform.target.processor.vendor == self.vendor);
        in_use.is_some_and(|Version(parts)| {
            self.holds_when.contains(&parts[..self.parts.len()].cmp(&self.parts))
        })
    }
}

impl Rule {
    pub(super) fn read(node: &Node, variants: &[&str]) -> Result<Self, FileError> {
        let fields = node.fields(&KEYS)?;
        let glob = |text: &str| GlobBuilder::new(text.trim()).case_insensitive(true).build();
        let on = fields.each("on", |node| Ok(node.parsed(glob)?.compile_matcher()))?;
        if let Some(node) = fields.get("on").filter(|_| on.is_empty()) {
            return Err(node.error("`on` is empty; leave it out to match every target"));
        }
        let mut versions = Vec::new();
        for (key, vendor) in [("hip", Vendor::Amd), ("cuda", Vendor::Nvidia)] {
            let parse = |text: &str| {
                text.split(',').map(|one| Comparison::parse(one, vendor)).collect::<Result<Vec<_>, _>>()
            };
            versions.extend(fields.optional(key, |node| Ok(node.parsed(parse)?.value))?.unwrap_or_default());
        }
        let variant = fields.optional("variant", |node| match node.text()?.trim() {
            name if variants.contains(&name) => Ok(name.to_owned()),
            name => Err(node.error(wording::unknown("variant", name, variants))),
        })?;
        let reason = fields.require("reason")?;
        let reason = match reason.text()?.trim() {
            "" => return Err(reason.error("a rule must give its reason")),
            text => text.to_owned(),
        };
        let effect = if fields.require("then")?.choice("effect", &[("skip", false), ("xfail", true)])? {
            let statuses =
                [Status::Fail, Status::Crash, Status::Timeout, Status::Error].map(|s| (s.name(), s));
            let status =
                fields.optional("expect", |node| node.choice("status", &statuses))?.unwrap_or(Status::Fail);
            let message = fields.optional("message", Node::text)?.map(str::to_owned);
            Effect::Xfail(Expectation { status, message, reason })
        } else if let Some(node) = fields.get("expect").or(fields.get("message")) {
            return Err(node.error("`expect` and `message` belong to `then = \"xfail\"`"));
        } else {
            Effect::Skip { reason }
        };
        Ok(Self { on, versions, variant, effect })
    }

    pub fn matches(&self, platform: &Platform, variant: &str) -> bool {
        let names = [platform.target.processor.name.clone(), platform.target.id.to_string()];
        (self.on.is_empty() || self.on.iter().any(|glob| names.iter().any(|name| glob.is_match(name))))
            && self.versions.iter().all(|comparison| comparison.holds(platform))
            && self.variant.as_ref().is_none_or(|name| name == variant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;

    fn rule(conditions: &str) -> Result<Rule, FileError> {
        let text = format!("then = 'skip'\nreason = 'known'\n{conditions}");
        Rule::read(&Node::parse("suite.toml".as_ref(), text)?, &["mfma", "tiled"])
    }

    #[test]
    fn matches_on_processor_version_and_variant() {
        let target = Table::builtin().target("gfx90a:xnack-").unwrap();
        let platform = Platform { toolchain: Some(Version([6, 3, 42134])), ..Platform::typical(target) };
        for (conditions, matches) in [
            ("", true),
            ("on = 'gfx90a'", true),
            ("on = ['gfx11*', 'gfx9*']", true),
            ("on = 'gfx90'", false),
            ("hip = '< 6.3.42135'", true),
            ("hip = '< 6.3.42134'", false),
            ("hip = '<= 6.3'", true),
            ("hip = '> 6.3'", false),
            ("hip = '>= 6.1, < 6.10'", true),
            ("hip = '6'", true),
            ("cuda = '!= 1'", false),
            ("variant = 'tiled'", false),
        ] {
            assert_eq!(rule(conditions).unwrap().matches(&platform, "mfma"), matches, "{conditions}");
        }
        let no_toolchain = Platform { toolchain: None, ..platform };
        assert!(!rule("hip = '!= 1'").unwrap().matches(&no_toolchain, "mfma"));
    }

    #[test]
    fn a_rocm_release_is_no_hip_version() {
        assert!(rule("hip = '< 6.3.3'").unwrap_err().to_string().contains("patch numbers look like 42134"));
    }
}
