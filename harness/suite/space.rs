//! A variant's `tune`: the values to try for some of its `params`.

use super::{Params, case};
use crate::model::problem::Value;
use crate::support::document::{At, FileError, Node};
use crate::support::wording;

const MOST_COMBINATIONS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Space(Vec<(String, Vec<Value>)>);

impl Space {
    pub(super) fn read(node: &Node, params: &[(At<String>, Value)]) -> Result<Self, FileError> {
        let known: Vec<&str> = params.iter().map(|(name, _)| name.as_str()).collect();
        let mut lists = Vec::new();
        for (name, list) in node.entries()? {
            if !known.contains(&name.as_str()) {
                let unknown = wording::unknown("parameter", name, &known);
                return Err(name
                    .place
                    .error(format_args!("{unknown}; `params` must give its present value")));
            }
            if !(1..=MOST_COMBINATIONS).contains(&list.items().len()) {
                return Err(list.error(format_args!("expected 1 to {MOST_COMBINATIONS} values")));
            }
            let mut values = Vec::new();
            for item in list.items() {
                values.extend(Some(case::value(item)?).filter(|value| !values.contains(value)));
            }
            lists.push((name.value.clone(), values));
        }
        match lists.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len())) {
            ..=MOST_COMBINATIONS => Ok(Self(lists)),
            count => Err(node.error(format_args!(
                "this makes {count} combinations, and the limit is {MOST_COMBINATIONS}"
            ))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    /// The last list varies fastest.
    pub fn combinations(&self) -> Vec<Params> {
        self.0.iter().fold(vec![Params::new()], |partial, (name, values)| {
            let with = |params: &Params, value: &Value| {
                params.clone().into_iter().chain([(name.clone(), value.clone())]).collect()
            };
            partial.iter().flat_map(|params| values.iter().map(|value| with(params, value))).collect()
        })
    }
}
