//! The names of cases and of their results.

use serde::{Deserialize, Serialize};
use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops::Deref;

/// The name of a case: `suite/test/` and then its parameters, as in `gemm/f16/k=64,m=64,n=64`.
///
/// A test that a command reports has the command's id and then its own name. An imported case has
/// whatever name its tool gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CaseId(String);

impl CaseId {
    pub fn as_str(&self) -> &str {
        self
    }

    /// The `suite/test` that it starts with.
    pub fn test(&self) -> &str {
        self.match_indices('/').nth(1).map_or(self, |(at, _)| &self[..at])
    }

    /// What follows the test, such as `k=64,m=64`.
    pub fn parameters(&self) -> &str {
        self.splitn(3, '/').nth(2).unwrap_or_default()
    }

    /// The id of the test that a command reports as `name` within this case.
    pub fn part(&self, name: &str) -> Self {
        Self(format!("{self}{}{name}", if self.ends_with('/') { "" } else { "/" }))
    }

    /// This id, and then each id that it could be a [`part`](Self::part) of, longest first.
    pub fn lineage(&self) -> impl Iterator<Item = &str> {
        let parents = self.rmatch_indices('/').flat_map(|(at, _)| [&self[..=at], &self[..at]]);
        std::iter::once(&**self).chain(parents)
    }
}

impl Deref for CaseId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for CaseId {
    fn borrow(&self) -> &str {
        self
    }
}

impl<T: Into<String>> From<T> for CaseId {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl PartialEq<&str> for CaseId {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// What tells one result of a run from every other. A skip has no variant, compiler or profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResultKey<'a> {
    pub case: &'a CaseId,
    pub device: &'a str,
    pub variant: Option<&'a str>,
    pub compiler: Option<&'a str>,
    pub profile: Option<&'a str>,
}

impl<'a> ResultKey<'a> {
    /// The key with no device, for matching the results of two runs that number one card differently.
    pub fn on_any_device(self) -> Self {
        Self { device: "", ..self }
    }

    /// Its variant, compiler and profile.
    pub fn build(self) -> [Option<&'a str>; 3] {
        [self.variant, self.compiler, self.profile]
    }

    /// The parts that it has, from the case down.
    pub fn parts(self) -> impl Iterator<Item = &'a str> {
        [self.case, self.device].into_iter().chain(self.build().into_iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_splits_into_its_test_and_its_parameters() {
        for (id, test, parameters) in
            [("s/t/m=1,p=a/b", "s/t", "m=1,p=a/b"), ("s/t/", "s/t", ""), ("bare", "bare", "")]
        {
            let id = CaseId::from(id);
            assert_eq!((id.test(), id.parameters()), (test, parameters));
        }
    }

    #[test]
    fn a_part_descends_from_its_own_case_and_from_no_longer_one() {
        for (case, part) in [("s/t/", "s/t/A.b"), ("s/t/n=1", "s/t/n=1/A.b")] {
            let id = CaseId::from(case).part("A.b");
            assert_eq!(id, part);
            assert!(id.lineage().any(|ancestor| ancestor == case));
        }
        assert!(CaseId::from("s/t/n=10/A.b").lineage().all(|ancestor| ancestor != "s/t/n=1"));
    }
}
