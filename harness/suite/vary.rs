//! `vary`: the sizes that `hunt` may give to a test's parameters.

use super::Case;
use crate::model::problem::Value;
use crate::support::document::{At, FileError, Node};
use crate::support::wording;
use std::collections::BTreeSet;

/// The values of one parameter: `low`, `low + step` and so on, up to `high`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    pub name: String,
    pub low: i64,
    pub high: i64,
    pub step: u32,
}

impl Variation {
    /// The index of the highest value.
    pub fn last(&self) -> u64 {
        self.high.abs_diff(self.low) / u64::from(self.step)
    }

    /// The value at `index`, which is at most [`Self::last`].
    pub fn at(&self, index: u64) -> i64 {
        self.low.saturating_add_unsigned(index * u64::from(self.step))
    }

    /// How many of the values are less than `value`.
    pub fn count_below(&self, value: i64) -> u64 {
        value.max(self.low).abs_diff(self.low).div_ceil(self.step.into()).min(self.last().saturating_add(1))
    }

    pub(super) fn read(name: &At<String>, node: &Node, cases: &[Case]) -> Result<Self, FileError> {
        check_parameter(name, cases)?;
        let (range, step) = if node.entries().is_ok() {
            let fields = node.fields(&["range", "step"])?;
            (fields.require("range")?, fields.optional("step", Node::count)?.unwrap_or(1))
        } else {
            (node, 1)
        };
        let end = |end: &Node| end.as_int().ok_or_else(|| end.expected("an integer"));
        match range.as_list() {
            Some([low, high]) if end(low)? <= end(high)? => {
                Ok(Self { name: name.value.clone(), low: end(low)?, high: end(high)?, step })
            }
            _ => Err(range.error("a range is the lowest value and then the highest, such as [1, 5000]")),
        }
    }
}

/// `hunt` starts from a listed case, and changes its integers.
fn check_parameter(name: &At<String>, cases: &[Case]) -> Result<(), FileError> {
    if cases.iter().any(|case| matches!(case.params().get(&name.value), Some(Value::Int(_)))) {
        return Ok(());
    }
    let known: BTreeSet<String> = cases.iter().flat_map(|case| case.params().into_keys()).collect();
    Err(name.place.error(match known.contains(&name.value) {
        true => format!("`vary` draws integers, and `{}` is none in this test's `cases`", name.value),
        false if known.is_empty() => {
            format!("`vary` changes the parameters in `cases`, so list a case that sets `{}`", name.value)
        }
        false => wording::unknown("parameter", name, known),
    }))
}
