//! `tuned.toml`, beside a suite's file: the `params` that `tune --save` has chosen for each machine class.

use super::{Body, Params, Test, Variant, case};
use crate::model::problem::Value;
use crate::support::document::{FileError, Node};
use crate::support::{files, wording};
use std::fmt::Write;
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
const HEADING: &str =
    "# Written by `wavecheck tune --save`. Each entry replaces some `params` on one class of machine.\n";

pub fn tuned_file(suite_folder: &Path) -> PathBuf {
    suite_folder.join("tuned.toml")
}

fn variants(test: &mut Test) -> &mut [Variant] {
    if let Body::Kernel(kernel) = &mut test.body { &mut kernel.variants } else { &mut [] }
}

fn short_name(test: &Test) -> &str {
    test.id.split_once('/').map_or(&test.id, |(_, name)| name)
}

/// Gives the variants of `tests` their entries, if the suite has such a file.
pub(super) fn read(suite_folder: &Path, tests: &mut [Test]) -> Result<(), FileError> {
    let file = tuned_file(suite_folder);
    if file.symlink_metadata().is_err() {
        return Ok(());
    }
    let top = Node::read(&file)?;
    top.check_format(FORMAT)?;
    for entry in top.fields(&["format", "tuned"])?.get("tuned").map_or(&[][..], Node::items) {
        let fields = entry.fields(&["test", "variant", "class", "params"])?;
        let stale = |node: &Node, what: &str, name: &str, known: Vec<String>| {
            node.error(format_args!(
                "{}; correct this entry or remove it",
                wording::unknown(what, name, known)
            ))
        };
        let (test, variant) = (fields.require("test")?, fields.require("variant")?);
        let position = |node: &Node, what, known: Vec<String>| {
            let name = node.text()?.trim();
            known.iter().position(|own| own == name).ok_or_else(|| stale(node, what, name, known))
        };
        let test = position(test, "test", tests.iter().map(|test| short_name(test).to_owned()).collect())?;
        let all = variants(&mut tests[test]);
        let variant =
            &mut all[position(variant, "variant", all.iter().map(|variant| variant.name.clone()).collect())?];
        let known: Vec<String> = variant.tune.names().cloned().collect();
        let mut params = Params::new();
        for (name, node) in fields.require("params")?.entries()? {
            if !known.contains(name) {
                return Err(stale(node, "parameter of `tune`", name, known));
            }
            params.insert(name.value.clone(), case::value(node)?);
        }
        if variant.tuned.insert(fields.require("class")?.text()?.trim().to_owned(), params).is_some() {
            return Err(entry.error("an earlier entry has the same test, variant and class"));
        }
    }
    Ok(())
}

/// Sets one entry of a suite's file. The others stay, even if they were written since the suite was read.
pub fn save_tuned(
    suite_folder: &Path,
    tests: &[Test],
    test: &str,
    variant: &str,
    class: &str,
    params: &Params,
) -> Result<PathBuf, FileError> {
    let mut tests = tests.to_vec();
    tests.iter_mut().flat_map(variants).for_each(|variant| variant.tuned.clear());
    read(suite_folder, &mut tests)?;
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let spelt = |(name, value): (&String, &Value)| match value {
        Value::Text(text) => format!("{name} = {}", quoted(text)),
        Value::Int(number) => format!("{name} = {number}"),
        Value::Float(number) => format!("{name} = {}", toml::Value::from(*number)),
    };
    let mut text = format!("{HEADING}format = {FORMAT}\n");
    for own in &mut tests {
        let (name, is_it) = (quoted(short_name(own)), own.id == test);
        for one in variants(own) {
            one.tuned.extend((is_it && one.name == variant).then(|| (class.to_owned(), params.clone())));
            for (class, params) in &one.tuned {
                let (variant, class, params) =
                    (quoted(&one.name), quoted(class), Vec::from_iter(params.iter().map(spelt)).join(", "));
                let _ = write!(
                    text,
                    "\n[[tuned]]\ntest = {name}\nvariant = {variant}\nclass = {class}\nparams = {{ {params} }}\n"
                );
            }
        }
    }
    let file = tuned_file(suite_folder);
    files::replace(&file, text.as_bytes()).map_err(|error| FileError::in_file(&file, error))?;
    Ok(file)
}
