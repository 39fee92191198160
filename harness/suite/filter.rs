//! Chooses cases by their ids.

use globset::{GlobBuilder, GlobMatcher};

/// Substrings and globs. A case is chosen if any matches, or if there are none.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    patterns: Vec<(String, Option<GlobMatcher>)>,
    exact: bool,
}

impl Filter {
    /// With `exact`, each pattern is a whole case id.
    pub fn new(patterns: &[String], exact: bool) -> Self {
        let glob = |pattern: &str| Some(GlobBuilder::new(pattern).build().ok()?.compile_matcher());
        let compile = |pattern: &String| {
            (pattern.clone(), pattern.contains(['*', '?', '[', '{']).then(|| glob(pattern)).flatten())
        };
        Self { patterns: patterns.iter().map(compile).collect(), exact }
    }

    pub fn chooses(&self, case: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| self.matches(pattern, case))
    }

    /// The same kind of filter, with `pattern` alone if there is one.
    pub fn only(&self, pattern: Option<&str>) -> Self {
        Self::new(pattern.map(str::to_owned).as_slice(), self.exact)
    }

    /// A pattern that matches none of `cases`.
    pub fn unmatched_pattern(&self, cases: &[&str]) -> Option<&str> {
        let unused =
            self.patterns.iter().find(|pattern| !cases.iter().any(|case| self.matches(pattern, case)));
        unused.map(|(text, _)| text.as_str())
    }

    fn matches(&self, (text, glob): &(String, Option<GlobMatcher>), case: &str) -> bool {
        if self.exact {
            return case == text;
        }
        case.contains(text) || glob.as_ref().is_some_and(|glob| glob.is_match(case))
    }
}

#[cfg(test)]
mod tests {
    use super::Filter;

    #[test]
    fn takes_substrings_globs_and_whole_ids() {
        for (pattern, exact, chosen) in [
            ("f16", false, true),
            ("gemm/*n=64", false, true),
            ("*/f32/*", false, false),
            ("gemm/f16/k=1,n=6", false, true),
            ("gemm/f16/k=1,n=6", true, false),
            ("gemm/f16/k=1,n=64", true, true),
        ] {
            assert_eq!(
                Filter::new(&[pattern.to_owned()], exact).chooses("gemm/f16/k=1,n=64"),
                chosen,
                "{pattern}"
            );
        }
    }
}
