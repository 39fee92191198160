//! Target ids such as `gfx90a:sramecc+:xnack-`, and which code runs where.

use crate::support::wording::UnknownWord;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

pub(super) const FEATURES: [&str; 2] = ["sramecc", "xnack"];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TargetIdError {
    #[error("`{0}` is no target id; one looks like gfx90a or gfx90a:xnack-")]
    Malformed(String),
    #[error("in `{id}`, the feature `{feature}` must end in + or -")]
    NoSign { id: String, feature: String },
    #[error("`{id}` sets {feature} twice")]
    SetTwice { id: String, feature: String },
    #[error(transparent)]
    UnknownFeature(#[from] UnknownWord),
}

/// A processor and its feature settings. An omitted feature means either setting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TargetId {
    pub processor: String,
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

/// How well a code object suits a device, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// The same processor, built for either setting of a feature.
    Compatible,
    /// A generic target that lists the processor as a member.
    Generic,
}

impl TargetId {
    /// The id of `processor` with no feature set.
    pub fn bare(processor: &str) -> Self {
        Self { processor: processor.to_owned(), sramecc: None, xnack: None }
    }

    /// Each feature's name and setting, in canonical order.
    pub fn features(&self) -> [(&'static str, Option<bool>); 2] {
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
    }

    /// How code built for `self` suits `device`, whose processor belongs to `generic`.
    /// A feature that the code sets must be set alike on the device.
    pub fn fit(&self, device: &Self, generic: Option<&str>) -> Option<Fit> {
        let agree = |code: Option<bool>, device: Option<bool>| code.is_none() || code == device;
        if !agree(self.sramecc, device.sramecc) || !agree(self.xnack, device.xnack) {
            None
        } else if self == device {
            Some(Fit::Exact)
        } else if self.processor == device.processor {
            Some(Fit::Compatible)
        } else {
            (generic == Some(&self.processor)).then_some(Fit::Generic)
        }
    }
}

impl FromStr for TargetId {
    type Err = TargetIdError;

    fn from_str(text: &str) -> Result<Self, TargetIdError> {
        let lower = text.trim().to_lowercase();
        let mut parts = lower.split(':');
        let processor = parts.next().unwrap_or_default();
        if processor.is_empty() || !processor.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(TargetIdError::Malformed(text.into()));
        }
        let mut id = Self::bare(processor);
        for part in parts {
            let (name, on) = match (part.strip_suffix('+'), part.strip_suffix('-')) {
                (Some(name), _) => (name, true),
                (_, Some(name)) => (name, false),
                _ => return Err(TargetIdError::NoSign { id: text.into(), feature: part.into() }),
            };
            let slot = match name {
                "sramecc" => &mut id.sramecc,
                "xnack" => &mut id.xnack,
                _ => return Err(UnknownWord::new("target feature", name, FEATURES).into()),
            };
            if slot.replace(on).is_some() {
                return Err(TargetIdError::SetTwice { id: text.into(), feature: name.into() });
            }
        }
        Ok(id)
    }
}

impl Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.clone();
        for (name, setting) in self.features() {
            if let Some(on) = setting {
                text += &format!(":{name}{}", if on { '+' } else { '-' });
            }
        }
        f.pad(&text)
    }
}

impl From<TargetId> for String {
    fn from(id: TargetId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for TargetId {
    type Error = TargetIdError;

    fn try_from(text: String) -> Result<Self, TargetIdError> {
        text.parse()
    }
}

/// The entries of a list that commas, semicolons or spaces separate.
pub fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c == ';' || c.is_whitespace()).filter(|entry| !entry.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> TargetId {
        text.parse().unwrap()
    }

    #[test]
    fn prints_features_in_canonical_order() {
        assert_eq!(id("GFX90A:xnack-:sramecc+").to_string(), "gfx90a:sramecc+:xnack-");
    }

    #[test]
    fn refuses_malformed_ids() {
        for (text, cause) in [
            ("", "no target id"),
            ("gfx90a:xnack", "must end in + or -"),
            ("gfx90a:xnak+", "did you mean `xnack`"),
            ("gfx90a:xnack+:xnack-", "twice"),
        ] {
            assert!(text.parse::<TargetId>().unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn ranks_code_for_a_device() {
        let device = id("gfx906:sramecc+:xnack-");
        for (code, fit) in [
            ("gfx906:sramecc+:xnack-", Some(Fit::Exact)),
            ("gfx906:xnack-", Some(Fit::Compatible)),
            ("gfx906", Some(Fit::Compatible)),
            ("gfx9-generic", Some(Fit::Generic)),
            ("gfx906:xnack+", None),
            ("gfx9-generic:xnack+", None),
            ("gfx908", None),
        ] {
            assert_eq!(id(code).fit(&device, Some("gfx9-generic")), fit, "{code}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_parses_prints_and_parses_again(text in "(gfx[0-9a-f]{0,4}|\\PC{0,3})(:(xnack|sramecc|x)[-+]?){0,3}") {
            if let Ok(parsed) = text.parse::<TargetId>() {
                assert_eq!(id(&parsed.to_string()), parsed);
            }
        }
    }
}
