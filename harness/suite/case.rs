//! Cases: the product of their lists, and their ids.

use super::expression::is_identifier;
use crate::model::id::CaseId;
use crate::model::problem::Value;
use crate::support::document::{At, FileError, Node, Place};
use std::collections::{BTreeMap, HashSet};

const MOST_CASES: usize = 100_000;

/// One set of parameters.
#[derive(Clone, Debug)]
pub struct Case {
    /// `suite/test/` and the parameters, sorted by name.
    pub id: CaseId,
    pub params: BTreeMap<String, Value>,
    pub place: Place,
}

impl Case {
    pub(super) fn new(test: &str, params: BTreeMap<String, Value>, place: &Place) -> Self {
        let spelt: Vec<String> = params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        Self { id: format!("{test}/{}", spelt.join(",")).into(), params, place: place.clone() }
    }
}

/// Expands `cases` or `bench`. A case that comes up twice is kept once.
pub(super) fn expand(test: &str, list: &Node) -> Result<Vec<Case>, FileError> {
    let mut cases = Vec::new();
    for table in list.items() {
        let mut product = vec![BTreeMap::new()];
        for (name, node) in table.entries()? {
            let values: Vec<Value> = node.items().iter().map(case_value).collect::<Result<_, _>>()?;
            let name = parameter_name(name)?;
            if values.is_empty() {
                return Err(node.error("an empty list would leave no case to run"));
            }
            if cases.len() + product.len() * values.len() > MOST_CASES {
                return Err(node.error(format_args!("a test may have at most {MOST_CASES} cases")));
            }
            let with = |params: &BTreeMap<String, Value>, value: &Value| {
                let mut params = params.clone();
                params.insert(name.clone(), value.clone());
                params
            };
            product =
                product.iter().flat_map(|params| values.iter().map(|value| with(params, value))).collect();
        }
        cases.extend(product.into_iter().map(|params| Case::new(test, params, &table.place)));
    }
    let mut seen = HashSet::new();
    cases.retain(|case| seen.insert(case.id.clone()));
    Ok(cases)
}

pub(super) fn parameter_name(name: &At<String>) -> Result<String, FileError> {
    if is_identifier(name) {
        Ok(name.value.clone())
    } else {
        Err(name.place.error("a name is made of letters, digits and `_`, and starts with no digit"))
    }
}

pub(super) fn value(node: &Node) -> Result<Value, FileError> {
    let text = || node.as_text().map(|text| Value::Text(text.to_owned()));
    let value = node.as_int().map(Value::Int).or_else(|| node.as_number().map(Value::Float)).or_else(text);
    value.ok_or_else(|| node.expected("an integer, a float or a string"))
}

fn case_value(node: &Node) -> Result<Value, FileError> {
    if node.as_text().is_some_and(|text| text.contains(|c: char| c == ',' || c.is_control())) {
        return Err(
            node.error("a parameter is part of the case id, so it may hold no comma or control character")
        );
    }
    value(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(list: &str) -> Result<Vec<CaseId>, FileError> {
        let file = Node::parse("suite.toml".as_ref(), format!("cases = {list}"))?;
        Ok(expand("s/t", file.get("cases").unwrap())?.into_iter().map(|case| case.id).collect())
    }

    #[test]
    fn lists_expand_to_their_product_with_sorted_names() {
        let expected = ["s/t/T=f32,m=1,n=7", "s/t/T=f16,m=1,n=7", "s/t/T=f32,m=2,n=7", "s/t/T=f16,m=2,n=7"];
        assert_eq!(
            ids("[{ n = 7, m = [1, 2], T = ['f32', 'f16'] }, { m = 1, n = 7, T = 'f32' }]").unwrap(),
            expected
        );
    }

    #[test]
    fn floats_take_their_shortest_form() {
        assert_eq!(
            ids("[{ a = 2.0, b = 0.50, c = 100.0, d = 0.00001 }]").unwrap(),
            ["s/t/a=2,b=0.5,c=100,d=1e-5"]
        );
    }

    #[test]
    fn refuses_a_product_that_is_empty_or_vast() {
        assert!(ids("[{ n = [] }]").unwrap_err().to_string().contains("no case to run"));
        let hundred = format!("{:?}", (0..100).collect::<Vec<_>>());
        let vast = ids(&format!("[{{ a = {hundred}, b = {hundred}, c = {hundred} }}]"));
        assert!(vast.unwrap_err().to_string().contains("at most"));
    }
}
