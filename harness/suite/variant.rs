//! A `[[test.variant]]` and its launches.

use super::case::{self, parameter_name};
use super::context::{Context, id_part};
use super::{BufferDecl, CodeDecl, Define, Expr, Params, PassDecl, Space, Template, code};
use crate::model::chip::Requirement;
use crate::model::diagnosis::Diagnosis;
use crate::model::number::DType;
use crate::model::problem::{Accumulator, Role, Value};
use crate::support::document::{At, Fields, FileError, Node};
use std::collections::BTreeMap;

pub(super) const LAUNCH_KEYS: [&str; 6] = ["kernel", "call", "pass", "grid", "block", "shared"];
#[rustfmt::skip]
pub(super) const VARIANT_KEYS: [&str; 15] = [
    "name", "requires", "when", "fallback", "vendor", "params", "tune", "defines",
    "scratch", "zero", "launch", "prepare", "accumulator", "instructions", "unchecked",
];

/// One way to solve a test.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub requires: Vec<Requirement>,
    pub when: Option<At<(Expr, String)>>,
    pub fallback: bool,
    /// It is the vendor's library, which the others are measured against.
    pub vendor: bool,
    pub code: CodeDecl,
    pub params: Vec<(At<String>, Value)>,
    /// The values that `tune` tries for some of `params`.
    pub tune: Space,
    /// What `tune --save` has chosen, by machine class.
    pub tuned: BTreeMap<String, Params>,
    pub defines: Vec<(String, At<Define>)>,
    pub scratch: Vec<At<BufferDecl>>,
    pub zero: Vec<At<String>>,
    pub prepare: Vec<LaunchDecl>,
    pub launches: Vec<LaunchDecl>,
    pub accumulator: Option<Accumulator>,
    pub instructions: Vec<String>,
    pub unchecked: Vec<Diagnosis>,
}

/// One kernel launch, or one call of a host function, as written.
#[derive(Clone, Debug)]
pub struct LaunchDecl {
    pub kernel: At<Template>,
    /// `kernel` is a host function, so there is no grid or block.
    pub is_call: bool,
    /// `None` passes the test's `args`.
    pub pass: Option<Vec<PassDecl>>,
    pub grid: Vec<At<Expr>>,
    pub block: Vec<At<Expr>>,
    pub shared: Option<At<Expr>>,
}

impl Variant {
    pub(super) fn read(node: &Node, context: &Context<'_>) -> Result<Self, FileError> {
        let fields = node.fields(&[&VARIANT_KEYS[..], &code::KEYS, &LAUNCH_KEYS].concat())?;
        let launch_list = |node: &Node| LaunchDecl::read(node.fields(&LAUNCH_KEYS)?);
        let launches = match (fields.get("launch"), LAUNCH_KEYS.iter().find_map(|key| fields.get(key))) {
            (None, _) => vec![LaunchDecl::read(fields)?],
            (Some(_), Some(stray)) => {
                return Err(stray.error("with `launch`, this belongs in each of its entries"));
            }
            (Some(list), None) if list.items().is_empty() => return Err(list.error("`launch` is empty")),
            (Some(_), None) => fields.each("launch", launch_list)?,
        };
        let (prepare, is_called) = (fields.each("prepare", launch_list)?, launches[0].is_call);
        if let Some(odd) = prepare.iter().chain(&launches).find(|launch| launch.is_call != is_called) {
            return Err(odd
                .kernel
                .place
                .error("a variant has either kernels or calls; launch the kernel from a host function"));
        }
        let params: Vec<_> = fields.each_entry("params", |name, node| {
            parameter_name(name)?;
            Ok((name.clone(), case::value(node)?))
        })?;
        let trimmed = |text: &str| Ok::<_, std::convert::Infallible>(text.trim().to_owned());
        Ok(Self {
            name: id_part(fields.require("name")?)?,
            requires: fields.each("requires", |node| context.requirement(node))?,
            when: fields.optional("when", condition)?,
            fallback: fields.optional("fallback", Node::flag)?.unwrap_or(false),
            vendor: fields.optional("vendor", Node::flag)?.unwrap_or(false),
            code: CodeDecl::read(node, fields, is_called, context)?,
            tune: fields.optional("tune", |node| Space::read(node, &params))?.unwrap_or_default(),
            tuned: BTreeMap::new(),
            params,
            defines: fields
                .each_entry("defines", |name, node| Ok((parameter_name(name)?, Define::read(node)?)))?,
            scratch: fields
                .each("scratch", |node| node.parsed(|text| BufferDecl::parse(Role::Scratch, text)))?,
            zero: fields.each("zero", |node| node.parsed(trimmed))?,
            prepare,
            launches,
            unchecked: unchecked(fields)?,
            accumulator: fields.optional("accumulator", accumulator)?,
            instructions: fields.each("instructions", |node| {
                Ok(node.parsed(|text| globset::Glob::new(text.trim()))?.glob().to_owned())
            })?,
        })
    }
}

impl Variant {
    /// The same variant, with `values` in place of those of its `params`.
    pub fn with_values(&self, values: &Params) -> Self {
        let param = |(name, own): &(At<String>, Value)| {
            (name.clone(), values.get(&name.value).unwrap_or(own).clone())
        };
        Self { params: self.params.iter().map(param).collect(), tuned: BTreeMap::new(), ..self.clone() }
    }
}

impl LaunchDecl {
    fn read(fields: Fields<'_>) -> Result<Self, FileError> {
        let call = fields.get("call");
        if let Some(node) =
            call.and(["kernel", "grid", "block", "shared"].into_iter().find_map(|key| fields.get(key)))
        {
            return Err(node.error("the function in `call` launches its own kernels, so leave this key out"));
        }
        let extent = |key| {
            if call.is_some() {
                return Ok(Vec::new());
            }
            let node = fields.require(key)?;
            if !(1..=3).contains(&node.items().len()) {
                return Err(node.error(format_args!("`{key}` has one to three entries")));
            }
            fields.each(key, integer_expression)
        };
        let kernel = call.map_or_else(|| fields.require("kernel"), Ok)?;
        if kernel.text()?.trim().is_empty() {
            return Err(kernel.error(if call.is_some() { "name a function" } else { "name a kernel" }));
        }
        Ok(Self {
            kernel: kernel.parsed(Template::parse_code)?,
            is_call: call.is_some(),
            pass: fields.optional("pass", |_| fields.each("pass", PassDecl::read))?,
            grid: extent("grid")?,
            block: extent("block")?,
            shared: fields.optional("shared", integer_expression)?,
        })
    }
}

/// A `when`, with its text for the reason of a skip.
pub(super) fn condition(node: &Node) -> Result<At<(Expr, String)>, FileError> {
    node.parsed(|text| text.parse().map(|expr| (expr, text.trim().to_owned())))
}

/// The diagnoses that `unchecked` turns off, each once.
pub(super) fn unchecked(fields: Fields<'_>) -> Result<Vec<Diagnosis>, FileError> {
    let names = Diagnosis::ALL.map(|diagnosis| (diagnosis.name(), diagnosis));
    let named = fields.each("unchecked", |node| node.choice("diagnosis", &names))?;
    Ok(Diagnosis::ALL.into_iter().filter(|diagnosis| named.contains(diagnosis)).collect())
}

pub(super) fn integer_expression(node: &Node) -> Result<At<Expr>, FileError> {
    match (node.as_int(), node.as_text()) {
        (Some(value), _) => Ok(At { value: Expr::Literal(Value::Int(value)), place: node.place.clone() }),
        (_, Some(_)) => node.parsed(str::parse),
        _ => Err(node.expected("an integer, or an expression in a string")),
    }
}

fn accumulator(node: &Node) -> Result<Accumulator, FileError> {
    if node.as_text().is_some() {
        let types =
            [DType::F32, DType::F16, DType::Bf16].map(|dtype| (dtype.name(), Accumulator::Type(dtype)));
        return node.choice("accumulator", &types);
    }
    match node.count()? {
        bits @ 8..=53 => Ok(Accumulator::Bits(bits)),
        _ => Err(node.error("an accumulator keeps 8 to 53 bits")),
    }
}
