//! A test of kernels: its problem, and the variants that solve it.

use super::context::Context;
use super::variant::integer_expression;
use super::{Case, Declaration, Expr, FileName, FillDecl, ReferenceDecl, Variant, Variation, harsh, judging};
use crate::model::problem::{Domain, Role, Special, Tolerance};
use crate::support::document::{At, Fields, FileError, Node, Place};
use crate::support::wording;
use std::collections::BTreeMap;

pub(super) const KEYS: &[&str] =
    &["args", "reference", "tolerance", "fill", "domain", "special", "vary", "flops", "bytes", "variant"];

#[derive(Clone, Debug)]
pub struct Kernel {
    pub args: Vec<At<Declaration>>,
    pub reference: At<ReferenceDecl>,
    pub tolerance: Option<Tolerance>,
    pub fill: BTreeMap<String, FillDecl>,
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
                Some(arg) if inputs.contains(&name.as_str()) => {
                    let fill = FillDecl::read(node, context.folder)?;
                    check_valid(&fill, arg).map(|()| (name.value.clone(), fill))
                }
                Some(_) => Err(name
                    .place
                    .error("only `in` and `inout` buffers are filled; an `out` buffer starts poisoned")),
                None => Err(name.place.error(wording::unknown("input", name, &inputs))),
            }
        })?;
        if let ReferenceDecl::Files(files) = &reference.value {
            check_golden(files, &reference.place, &args, &fill, fields)?;
        }
        let special = |node| harsh::special(node, &args, cases.iter().chain(bench));
        Ok(Self {
            domain: fields.optional("domain", |node| harsh::domains(node, &args))?.unwrap_or_default(),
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

fn check_valid(fill: &FillDecl, arg: &Declaration) -> Result<(), FileError> {
    match (&fill.valid, arg) {
        (Some(valid), Declaration::Buffer(buffer)) if buffer.role != Role::In => {
            Err(valid.place.error("`valid` is for `in` buffers, since every element of an output is checked"))
        }
        (Some(valid), Declaration::Buffer(buffer)) if valid.len() != buffer.shape.len() => {
            Err(valid.place.error(format_args!(
                "`valid` needs a length for each axis, and `{}` has {}",
                buffer.name,
                buffer.shape.len()
            )))
        }
        _ => Ok(()),
    }
}

/// Golden files answer for one set of inputs, and must answer for every output.
fn check_golden(
    files: &[(At<String>, FileName)],
    place: &Place,
    args: &[At<Declaration>],
    fill: &BTreeMap<String, FillDecl>,
    fields: Fields<'_>,
) -> Result<(), FileError> {
    let names = |is: fn(Role) -> bool| {
        args.iter().filter(move |arg| arg.role().is_some_and(is)).map(|arg| arg.name())
    };
    if let Some((name, _)) =
        files.iter().find(|(name, _)| !names(Role::is_output).any(|output| output == name.value))
    {
        return Err(name.place.error(wording::unknown("output", name, names(Role::is_output))));
    }
    if let Some(output) =
        names(Role::is_output).find(|output| files.iter().all(|(name, _)| name.value != *output))
    {
        return Err(place.error(format_args!("the output `{output}` has no file")));
    }
    if let Some(input) = names(Role::is_input).find(|input| fill.get(*input).is_none_or(FillDecl::is_random))
    {
        return Err(place.error(format_args!("golden files need fixed inputs, and `{input}` is random; give it a `fill` such as {{ file = \"{input}.npy\" }}")));
    }
    match fields.get("domain").or(fields.get("special")) {
        Some(node) => Err(node.error("golden files need fixed inputs, and this would change them")),
        None => Ok(()),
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
