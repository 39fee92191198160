//! A test of kernels: its problem, and the variants that solve it.

use super::context::Context;
use super::variant::integer_expression;
use super::{Case, Declaration, Expr, ReferenceDecl, Variant, Variation, harsh, judging};
use crate::model::problem::{Domain, Fill, Role, Special, Tolerance};
use crate::support::document::{At, Fields, FileError, Node};
use crate::support::wording;
use std::collections::BTreeMap;

pub(super) const KEYS: &[&str] =
    &["args", "reference", "tolerance", "fill", "domain", "special", "vary", "flops", "bytes", "variant"];

#[derive(Clone, Debug)]
pub struct Kernel {
    pub args: Vec<At<Declaration>>,
    pub reference: At<ReferenceDecl>,
    pub tolerance: Option<Tolerance>,
    pub fill: BTreeMap<String, Fill>,
    pub domain: BTreeMap<String, At<Domain>>,
    pub special: Vec<Special>,
    pub vary: Vec<Variation>,
    pub flops: Option<At<Expr>>,
    pub bytes: Option<At<Expr>>,
    pub variants: Vec<Variant>,
}

impl Kernel {
    pub(super) fn read(
        test: &Node,
        fields: Fields<'_>,
        [cases, bench]: [&[Case]; 2],
        context: &Context<'_>,
    ) -> Result<Self, FileError> {
        let args = args(fields)?;
        let reference = judging::reference(fields.require("reference")?, context.folder)?;
        let tolerance = fields.optional("tolerance", judging::tolerance)?;
        if tolerance.is_none() && !reference.has_derived_bound() {
            return Err(reference
                .place
                .error("a reference of your own has no derived bound, so add a `tolerance`"));
        }
        let inputs: Vec<&str> =
            args.iter().filter(|arg| arg.role().is_some_and(Role::is_input)).map(|arg| arg.name()).collect();
        let fill = fields.each_entry("fill", |name, node| {
            match args.iter().find(|arg| arg.name() == name.value) {
                _ if inputs.contains(&name.as_str()) => {
                    Ok((name.value.clone(), judging::fill(node, context.folder)?))
                }
                Some(_) => Err(name
                    .place
                    .error("only `in` and `inout` buffers are filled; an `out` buffer starts poisoned")),
                None => Err(name.place.error(wording::unknown("input", name, &inputs))),
            }
        })?;
        let special = |node| harsh::special(node, &args, cases.iter().chain(bench));
        Ok(Self {
            domain: fields.optional("domain", |node| harsh::domains(node, &args, &fill))?.unwrap_or_default(),
            special: fields.optional("special", special)?.unwrap_or_default(),
            vary: fields.each_entry("vary", |name, node| Variation::read(name, node, cases))?,
            flops: fields.optional("flops", integer_expression)?,
            bytes: fields.optional("bytes", integer_expression)?,
            variants: variants(test, fields, context)?,
            args,
            reference,
            tolerance,
            fill,
        })
    }
}

fn args(fields: Fields<'_>) -> Result<Vec<At<Declaration>>, FileError> {
    let list = fields.require("args")?;
    let args = fields.each("args", |node| node.parsed(Declaration::parse))?;
    for (index, arg) in args.iter().enumerate() {
        if args[..index].iter().any(|earlier| earlier.name() == arg.name()) {
            return Err(arg.place.error(format_args!("two arguments are named `{}`", arg.name())));
        }
    }
    if !args.iter().any(|arg| arg.role().is_some_and(Role::is_output)) {
        return Err(list.error("there is no `out` or `inout` buffer, so this test has no output to check"));
    }
    Ok(args)
}

fn variants(test: &Node, fields: Fields<'_>, context: &Context<'_>) -> Result<Vec<Variant>, FileError> {
    let mut variants: Vec<Variant> = Vec::new();
    for node in fields.get("variant").map_or(&[][..], Node::items) {
        let variant = Variant::read(node, context)?;
        if variants.iter().any(|earlier| earlier.name == variant.name) {
            return Err(node.error(format_args!("two variants are named `{}`", variant.name)));
        }
        variants.push(variant);
    }
    if variants.is_empty() {
        return Err(test.error("this test has no [[test.variant]]"));
    }
    Ok(variants)
}
