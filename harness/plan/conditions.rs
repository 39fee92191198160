//! Whether a variant is eligible, and what rules say of it.

use super::evaluator::Evaluator;
use crate::model::chip::{Platform, Requirement};
use crate::suite::{Effect, Expectation, Expr, Rule};
use crate::support::document::{At, FileError};

/// What a variant needs.
pub(super) struct Conditions<'a> {
    pub variant: &'a str,
    pub requires: &'a [Requirement],
    pub when: Option<&'a At<(Expr, String)>>,
}

impl Conditions<'_> {
    /// What keeps it from running, if anything does.
    pub fn obstacle(
        &self,
        rules: &[Rule],
        platform: &Platform,
        evaluator: &Evaluator<'_>,
    ) -> Result<Option<String>, FileError> {
        let (variant, capabilities) = (self.variant, &platform.target.processor.capabilities);
        let missing = self.requires.iter().filter(|need| need.met_by(capabilities).next().is_none());
        let missing: Vec<String> = missing.map(ToString::to_string).collect();
        if !missing.is_empty() {
            return Ok(Some(format!("{variant} needs {}", missing.join(" and "))));
        }
        for rule in rules.iter().filter(|rule| rule.matches(platform, variant)) {
            if let Effect::Skip { reason } = &rule.effect {
                return Ok(Some(format!("{variant} is skipped by a rule: {reason}")));
            }
        }
        match self.when {
            Some(when) if !evaluator.locate(&when.place, evaluator.scope.holds(&when.0))? => {
                Ok(Some(format!("{variant} needs {}", when.1)))
            }
            _ => Ok(None),
        }
    }

    /// Why it runs, given the obstacles of the variants before it.
    pub fn reason(&self, passed_over: &[String]) -> String {
        let mut met: Vec<String> = self.requires.iter().map(ToString::to_string).collect();
        met.extend(self.when.map(|when| when.1.clone()));
        let own = match met.is_empty() {
            true => passed_over.is_empty().then(|| "needs nothing".to_owned()),
            false => Some(format!("has {}", met.join(" and "))),
        };
        own.iter().chain(passed_over).map(String::as_str).collect::<Vec<_>>().join("; ")
    }
}

pub(super) fn expectations(variant: &str, rules: &[Rule], platform: &Platform) -> Vec<Expectation> {
    let expectation = |rule: &Rule| match &rule.effect {
        Effect::Xfail(expectation) => Some(expectation.clone()),
        Effect::Skip { .. } => None,
    };
    rules.iter().filter(|rule| rule.matches(platform, variant)).filter_map(expectation).collect()
}
