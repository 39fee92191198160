//! A test that runs an existing program.

use super::context::Context;
use super::variant::{condition, unchecked};
use super::{Expr, Template};
use crate::model::chip::Requirement;
use crate::model::diagnosis::Diagnosis;
use crate::support::document::{At, Fields, FileError, Node};
use std::path::PathBuf;

pub(super) const KEYS: &[&str] = &[
    "command",
    "requires",
    "when",
    "env",
    "fail_on",
    "must_print",
    "on_simulator",
    "on_emulator",
    "allow_idle",
    "unchecked",
    "depends",
];

#[derive(Clone, Debug)]
pub struct Command {
    /// The program and its arguments.
    pub words: Vec<At<Template>>,
    pub requires: Vec<Requirement>,
    pub when: Option<At<(Expr, String)>>,
    pub env: Vec<(String, At<Template>)>,
    /// Regular expressions that no line of output may match.
    pub fail_on: Vec<String>,
    /// Regular expressions, each of which must match some line of output.
    pub must_print: Vec<String>,
    /// It needs no GPU, so it may run where the device is simulated.
    pub on_simulator: bool,
    /// It is quick enough for a virtual card.
    pub on_emulator: bool,
    /// On a virtual card, it may pass with no kernel launched.
    pub allow_idle: bool,
    pub unchecked: Vec<Diagnosis>,
    /// The files and folders that its result rests on, where it lists them.
    pub depends: Option<Vec<PathBuf>>,
}

impl Command {
    /// What records give as its variant.
    pub const VARIANT: &str = "command";
    /// The names that its words can use beside a case's own.
    pub const NAMES: [&str; 3] = ["target", "results", "timings"];

    pub(super) fn read(fields: Fields<'_>, context: &Context<'_>) -> Result<Self, FileError> {
        let list = fields.require("command")?;
        if list.as_list().is_none_or(<[Node]>::is_empty) {
            return Err(list.error(
                "a command is a list of arguments, such as [\"ctest\", \"-j\", \"1\"]; no shell reads it",
            ));
        }
        let pattern = |node: &Node| Ok(node.parsed(regex::Regex::new)?.as_str().to_owned());
        Ok(Self {
            words: fields.each("command", |node| node.parsed(Template::parse))?,
            requires: fields.each("requires", |node| context.requirement(node))?,
            when: fields.optional("when", condition)?,
            env: fields.each_entry("env", |name, node| match name.ends_with("_VISIBLE_DEVICES") {
                true => Err(name
                    .place
                    .error("wavecheck pins the command to the device under test; choose that with --device")),
                false => Ok((super::case::parameter_name(name)?, node.parsed(Template::parse)?)),
            })?,
            unchecked: unchecked(fields)?,
            depends: fields
                .optional("depends", |_| fields.each("depends", |node| dependency(node, context)))?,
            fail_on: fields.each("fail_on", pattern)?,
            must_print: fields.each("must_print", pattern)?,
            on_emulator: fields.optional("on_emulator", Node::flag)?.unwrap_or(true),
            allow_idle: fields.optional("allow_idle", Node::flag)?.unwrap_or(false),
            on_simulator: fields.optional("on_simulator", Node::flag)?.unwrap_or(false),
        })
    }
}

/// A name that leads nowhere is refused, since no patch would ever touch it.
fn dependency(node: &Node, context: &Context<'_>) -> Result<PathBuf, FileError> {
    let path = context.folder.join(node.text()?);
    match path.exists() || context.older.is_some() {
        true => Ok(path),
        false => Err(node.error(format_args!("{} does not exist; name a file or a folder", path.display()))),
    }
}
