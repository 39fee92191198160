//! Cases: the product of their lists, and their ids.

use super::expression::is_identifier;
use crate::model::id::CaseId;
use crate::model::problem::Value;
use crate::support::document::{At, FileError, Node, Place};
use crate::support::memory::MemoryWatch;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

const MOST_CASES: usize = 100_000;

/// The parameters of a case, by name.
pub type Params = BTreeMap<String, Value>;

/// Such as `BM=64,STAGES=2`.
pub fn spelt(params: &Params) -> String {
    Vec::from_iter(params.iter().map(|(name, value)| format!("{name}={value}"))).join(",")
}

/// One set of parameters. They stay in its table, so that a case takes little more memory than its id.
#[derive(Clone, Debug)]
pub struct Case {
    /// `suite/test/` and the parameters, sorted by name.
    pub id: CaseId,
    table: Arc<Table>,
    /// Which of the table's combinations it is. The last list varies fastest.
    index: usize,
}

/// One entry of `cases` or `bench`: each parameter with its values, of which it has at least one.
#[derive(Debug)]
struct Table {
    lists: Vec<(String, Vec<Value>)>,
    place: Place,
}

impl Case {
    pub(super) fn new(test: &str, params: Params, place: &Place) -> Self {
        let lists = params.into_iter().map(|(name, value)| (name, vec![value])).collect();
        Self::in_table(test, &Arc::new(Table { lists, place: place.clone() }), 0)
    }

    fn in_table(test: &str, table: &Arc<Table>, index: usize) -> Self {
        let mut case = Self { id: CaseId::default(), table: Arc::clone(table), index };
        let spelt: Vec<String> =
            case.values().iter().map(|(name, value)| format!("{name}={value}")).collect();
        case.id = [test, &spelt.join(",")].join("/").into();
        case
    }

    /// A case of the same test, in which `changes` replace the parameters of their names.
    pub fn with(&self, changes: Params) -> Self {
        Self::new(self.id.test(), self.params().into_iter().chain(changes).collect(), self.place())
    }

    pub fn params(&self) -> Params {
        self.values().into_iter().map(|(name, value)| (name.to_owned(), value.clone())).collect()
    }

    /// The names of its parameters.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.table.lists.iter().map(|(name, _)| name.as_str())
    }

    pub fn place(&self) -> &Place {
        &self.table.place
    }

    pub(super) fn shares_table(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.table, &other.table)
    }

    fn values(&self) -> BTreeMap<&str, &Value> {
        let (mut values, mut rest) = (BTreeMap::new(), self.index);
        for (name, list) in self.table.lists.iter().rev() {
            values.insert(name.as_str(), &list[rest % list.len()]);
            rest /= list.len();
        }
        values
    }
}

/// Cases of one test, each with an id of its own.
#[derive(Default)]
pub struct CaseList {
    pub cases: Vec<Case>,
    indexes: HashMap<CaseId, usize>,
}

impl CaseList {
    /// Returns the index of `case`, which is kept once however often it comes up.
    ///
    /// `1`, `1.0` and `"1"` are spelt alike in an id. The first such case keeps that id, and a later one adds
    /// the types in which it differs, as in `v=1,v:string`.
    pub fn add(&mut self, mut case: Case) -> usize {
        let kind = |value: &Value| match value {
            Value::Int(_) => "integer",
            Value::Float(_) => "float",
            Value::Text(_) => "string",
        };
        if let Some(first) = self.indexes.get(&case.id).map(|index| &self.cases[*index]) {
            let pairs = case.values().into_iter().zip(first.values().into_values());
            let differing = pairs.filter(|((_, own), first)| kind(own) != kind(first));
            let types: String = differing.map(|((name, own), _)| format!(",{name}:{}", kind(own))).collect();
            case.id = format!("{}{types}", case.id).into();
        }
        *self.indexes.entry(case.id.clone()).or_insert_with(|| {
            self.cases.push(case);
            self.cases.len() - 1
        })
    }
}

/// How many cases `expand` makes of `list` at most.
pub(super) fn count(list: &Node) -> usize {
    let product = |table: &Node| {
        let lengths = table.entries().unwrap_or_default().iter().map(|(_, values)| values.items().len());
        lengths.fold(1, usize::saturating_mul)
    };
    list.items().iter().map(product).fold(0, usize::saturating_add).min(MOST_CASES)
}

/// Expands `cases` or `bench`.
pub(super) fn expand(test: &str, list: &Node, memory: &mut MemoryWatch) -> Result<Vec<Case>, FileError> {
    let (mut cases, mut listed) = (CaseList::default(), 0);
    for node in list.items() {
        let (mut lists, mut product) = (Vec::new(), 1);
        for (name, node) in node.entries()? {
            let values: Vec<Value> = node.items().iter().map(case_value).collect::<Result<_, _>>()?;
            if values.is_empty() {
                return Err(node.error("an empty list would leave no case to run"));
            }
            product *= values.len();
            if listed + product > MOST_CASES {
                return Err(node.error(format_args!("a test may have at most {MOST_CASES} cases")));
            }
            lists.push((parameter_name(name)?, values));
        }
        listed += product;
        let table = Arc::new(Table { lists, place: node.place.clone() });
        for index in 0..product {
            cases.add(Case::in_table(test, &table, index));
            memory.count_one().map_err(|error| {
                list.error(format_args!("{error}; list fewer, and leave the rest to `vary`"))
            })?;
        }
    }
    cases.cases.shrink_to_fit();
    Ok(cases.cases)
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
    let value = node
        .as_int()
        .or(node.as_flag().map(i64::from))
        .map(Value::Int)
        .or_else(|| node.as_number().map(Value::Float))
        .or_else(text);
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
        Ok(expand("s/t", file.get("cases").unwrap(), &mut MemoryWatch::new(0))?
            .into_iter()
            .map(|case| case.id)
            .collect())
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
    fn values_that_are_spelt_alike_are_all_kept_and_the_first_keeps_its_id() {
        for (list, expected) in [
            ("[{ v = [1, '1', 1.0, 1, '1'] }]", &["s/t/v=1", "s/t/v=1,v:string", "s/t/v=1,v:float"][..]),
            ("[{ v = 'NaN' }, { v = [nan, nan] }]", &["s/t/v=NaN", "s/t/v=NaN,v:float"]),
            (
                "[{ a = ['1', 1], b = [2, 2.0] }]",
                &[
                    "s/t/a=1,b=2",
                    "s/t/a=1,b=2,b:float",
                    "s/t/a=1,b=2,a:integer",
                    "s/t/a=1,b=2,a:integer,b:float",
                ],
            ),
        ] {
            assert_eq!(ids(list).unwrap(), expected);
        }
    }

    #[test]
    fn refuses_a_product_that_is_empty_or_vast() {
        assert!(ids("[{ n = [] }]").unwrap_err().to_string().contains("no case to run"));
        let hundred = format!("{:?}", (0..100).collect::<Vec<_>>());
        let vast = ids(&format!("[{{ a = {hundred}, b = {hundred}, c = {hundred} }}]"));
        assert!(vast.unwrap_err().to_string().contains("at most"));
    }
}
