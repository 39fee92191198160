//! The entries of a test's `fill`.

use super::Expr;
use super::FileName;
use super::judging::{function_in, is_python};
use crate::model::problem::Value;
use crate::support::document::{At, FileError, Node};
use std::path::{Path, PathBuf};

const FORMS: [&str; 6] = ["uniform", "constant", "normal", "choice", "file", "source"];

/// One input's fill, as written.
#[derive(Clone, Debug)]
pub struct FillDecl {
    pub form: FillForm,
    /// The length along each axis of the part that holds values.
    pub valid: Option<At<Vec<At<Expr>>>>,
}

#[derive(Clone, Debug)]
pub enum FillForm {
    Seeded,
    Uniform([At<Expr>; 2]),
    Constant(At<Expr>),
    /// The mean and the standard deviation.
    Normal([At<Expr>; 2]),
    Choice(Vec<At<Expr>>),
    Iota,
    Permutation,
    File(FileName),
    Python {
        source: PathBuf,
        function: String,
    },
}

impl FillDecl {
    pub(super) fn read(node: &Node, folder: &Path) -> Result<Self, FileError> {
        if node.as_text().is_some() {
            let constant = |value| FillForm::Constant(literal(node, value));
            let (zeros, ones) = (&constant(0.0), &constant(1.0));
            let words = [
                ("zeros", zeros),
                ("ones", ones),
                ("iota", &FillForm::Iota),
                ("permutation", &FillForm::Permutation),
            ];
            return Ok(Self { form: node.choice("fill", &words)?.clone(), valid: None });
        }
        let fields = node.fields(&[&FORMS[..], &["function", "valid"]].concat())?;
        let valid = fields.optional("valid", |list| {
            Ok(At {
                value: fields.each("valid", super::variant::integer_expression)?,
                place: list.place.clone(),
            })
        })?;
        let given: Vec<_> = FORMS.into_iter().filter_map(|key| Some((key, fields.get(key)?))).collect();
        let form = match (&given[..], fields.get("function")) {
            ([], None) if valid.is_some() => FillForm::Seeded,
            ([("uniform", range)], None) => FillForm::Uniform(uniform(range)?),
            ([("constant", value)], None) => FillForm::Constant(number(value)?),
            ([("normal", list)], None) => FillForm::Normal(pair(
                list,
                "`normal` takes the mean and then the standard deviation, such as [0, 1]",
            )?),
            ([("choice", list)], None) if list.items().is_empty() => {
                return Err(list.error("`choice` is empty"));
            }
            ([("choice", _)], None) => FillForm::Choice(fields.each("choice", number)?),
            ([("file", file)], None) => FillForm::File(FileName::read(file, folder)?),
            ([("source", _)] | [], Some(_)) | ([("source", _)], None) => match function_in(fields, folder)? {
                (source, function) if is_python(&source) => FillForm::Python { source, function },
                _ => return Err(node.error("a fill's `source` is a .py file")),
            },
            _ => return Err(node.error(
                "a fill has exactly one of `uniform`, `constant`, `normal`, `choice`, `file` and `source`",
            )),
        };
        Ok(Self { form, valid })
    }

    /// Whether each seed is known to give other values.
    pub(super) fn is_random(&self) -> bool {
        match self.form {
            FillForm::Seeded
            | FillForm::Uniform(_)
            | FillForm::Normal(_)
            | FillForm::Choice(_)
            | FillForm::Permutation => true,
            FillForm::Constant(_) | FillForm::Iota | FillForm::File(_) | FillForm::Python { .. } => false,
        }
    }

    pub(super) fn expressions(&self) -> impl Iterator<Item = &At<Expr>> {
        let own = match &self.form {
            FillForm::Uniform(pair) | FillForm::Normal(pair) => pair,
            FillForm::Constant(value) => std::slice::from_ref(value),
            FillForm::Choice(values) => values,
            FillForm::File(name) => &name.holes,
            FillForm::Seeded | FillForm::Iota | FillForm::Permutation | FillForm::Python { .. } => &[],
        };
        own.iter().chain(self.valid.iter().flat_map(|valid| &valid.value))
    }
}

fn literal(node: &Node, value: f64) -> At<Expr> {
    At { value: Expr::Literal(Value::Float(value)), place: node.place.clone() }
}

fn number(node: &Node) -> Result<At<Expr>, FileError> {
    match (node.as_number(), node.as_text()) {
        (Some(value), _) => Ok(literal(node, value)),
        (_, Some(_)) => node.parsed(str::parse),
        _ => Err(node.expected("a number, or an expression in a string")),
    }
}

fn pair(node: &Node, usage: &str) -> Result<[At<Expr>; 2], FileError> {
    let finite =
        |end: &Node| if end.as_number().is_some() { Ok(literal(end, end.number()?)) } else { number(end) };
    let Some([first, second]) = node.as_list() else { return Err(node.error(usage)) };
    Ok([finite(first)?, finite(second)?])
}

fn uniform(range: &Node) -> Result<[At<Expr>; 2], FileError> {
    const USAGE: &str = "`uniform` takes the lowest value and then the highest, such as [0, 1]";
    match range.items().iter().map(Node::as_number).collect::<Vec<_>>()[..] {
        [Some(low), Some(high)] if low > high => Err(range.error(USAGE)),
        _ => pair(range, USAGE),
    }
}
