//! Parameters that the command line gives in place of a listed case's, as in `--case m=3,n=5`.

use super::expression::is_identifier;
use super::{Case, Params};
use crate::model::problem::Value;
use crate::support::wording::UnknownWord;
use std::collections::BTreeMap;
use std::str::FromStr;

#[derive(Debug, thiserror::Error)]
pub enum OverrideError {
    #[error("expected NAME=VALUE pairs joined by commas, such as m=3,n=5")]
    Malformed,
    #[error("`{0}` is given twice")]
    Twice(String),
    #[error(transparent)]
    UnknownParameter(#[from] UnknownWord),
    #[error("`{name}` is a number, and `{text}` is none")]
    NoNumber { name: String, text: String },
}

/// The text of each parameter. Its type is that of the parameter which it replaces.
#[derive(Clone, Debug)]
pub struct Overrides(BTreeMap<String, String>);

impl FromStr for Overrides {
    type Err = OverrideError;

    fn from_str(text: &str) -> Result<Self, OverrideError> {
        let mut pairs = BTreeMap::new();
        for pair in text.split(',') {
            let (name, value) = pair.split_once('=').ok_or(OverrideError::Malformed)?;
            if !is_identifier(name.trim()) || value.contains(char::is_control) {
                return Err(OverrideError::Malformed);
            }
            if pairs.insert(name.trim().to_owned(), value.to_owned()).is_some() {
                return Err(OverrideError::Twice(name.trim().to_owned()));
            }
        }
        Ok(Self(pairs))
    }
}

impl Overrides {
    /// `listed`, with these parameters in place of its own.
    pub fn apply(&self, listed: &Case) -> Result<Case, OverrideError> {
        let own = listed.params();
        let change = |(name, text): (&String, &String)| {
            let old = own.get(name).ok_or_else(|| UnknownWord::new("parameter", name, own.keys()))?;
            let no_number = || OverrideError::NoNumber { name: name.clone(), text: text.clone() };
            Ok((name.clone(), value_like(old, text).ok_or_else(no_number)?))
        };
        Ok(listed.with(self.0.iter().map(change).collect::<Result<Params, OverrideError>>()?))
    }

    /// How many of these parameters `case` lacks.
    pub fn missing_from(&self, case: &Case) -> usize {
        self.0.keys().filter(|given| case.names().all(|name| name != *given)).count()
    }
}

/// A float may replace an integer, as in `alpha=0.5`. Planning refuses it where an integer is needed.
fn value_like(old: &Value, text: &str) -> Option<Value> {
    let digits = text.trim().replace('_', "");
    let float = || digits.parse().ok().map(Value::Float);
    match old {
        _ if old.to_string() == text => Some(old.clone()),
        Value::Int(_) => digits.parse().ok().map(Value::Int).or_else(float),
        Value::Float(_) => float(),
        Value::Text(_) => Some(Value::Text(text.trim().trim_matches(['"', '\'']).to_owned())),
    }
}
