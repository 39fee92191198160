//! The keys that say how a test is judged: `reference` and `tolerance`.

use super::{FileName, case, context::existing_file};
use crate::model::problem::{Binding, Tolerance};
use crate::support::document::{At, Fields, FileError, Node};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A test's `reference`.
#[derive(Clone, Debug)]
pub enum ReferenceDecl {
    Builtin {
        name: String,
        bindings: BTreeMap<String, Binding>,
    },
    Source {
        source: PathBuf,
        function: String,
    },
    Closure(String),
    Python {
        source: PathBuf,
        function: String,
    },
    /// A golden file for each output.
    Files(Vec<(At<String>, FileName)>),
}

impl ReferenceDecl {
    /// Whether wavecheck can derive an error bound, so that the test needs no `tolerance`.
    pub(super) fn has_derived_bound(&self) -> bool {
        match self {
            Self::Builtin { .. } => true,
            Self::Source { .. } | Self::Closure(_) | Self::Python { .. } | Self::Files(_) => false,
        }
    }
}

pub(super) fn reference(node: &Node, folder: &Path) -> Result<At<ReferenceDecl>, FileError> {
    let builtin = |name: &Node, bindings| {
        Ok(ReferenceDecl::Builtin { name: name.text()?.trim().to_lowercase(), bindings })
    };
    let value = if node.as_text().is_some() {
        builtin(node, BTreeMap::new())?
    } else if let Some(name) = node.get("builtin") {
        let entries = node.entries()?;
        // Any key may be an operand, but none may be given twice in different letter case.
        node.fields(&entries.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>())?;
        let operands = entries.iter().filter(|(key, _)| !key.eq_ignore_ascii_case("builtin"));
        builtin(
            name,
            operands
                .map(|(key, node)| Ok((key.to_lowercase(), case::value(node)?)))
                .collect::<Result<_, _>>()?,
        )?
    } else if let Some(name) = node.get("closure") {
        node.fields(&["closure"])?;
        ReferenceDecl::Closure(name.text()?.to_owned())
    } else if node.get("files").is_some() {
        let file = |name: &At<String>, node: &Node| Ok((name.clone(), FileName::read(node, folder)?));
        ReferenceDecl::Files(node.fields(&["files"])?.each_entry("files", file)?)
    } else {
        match function_in(node.fields(&["builtin", "source", "function", "closure", "files"])?, folder)? {
            (source, function) if is_python(&source) => ReferenceDecl::Python { source, function },
            (source, function) => ReferenceDecl::Source { source, function },
        }
    };
    Ok(At { value, place: node.place.clone() })
}

/// The `source` and the `function` of a table.
pub(super) fn function_in(fields: Fields<'_>, folder: &Path) -> Result<(PathBuf, String), FileError> {
    let function = fields.require("function")?;
    let function = At { value: function.text()?.trim().to_owned(), place: function.place.clone() };
    Ok((existing_file(fields.require("source")?, folder)?, case::parameter_name(&function)?))
}

pub(super) fn is_python(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py"))
}

pub(super) fn tolerance(node: &Node) -> Result<Tolerance, FileError> {
    if node.as_text().is_some() {
        return node.choice("tolerance", &[("exact", Tolerance::Exact)]);
    }
    let forms = "\"exact\", { ulps = 4 } or { rtol = 1e-5, atol = 1e-7 }";
    node.entries().map_err(|_| node.expected(forms))?;
    let fields = node.fields(&["ulps", "rtol", "atol"])?;
    let size = |node: &Node| {
        Some(node.number()?)
            .filter(|size| *size >= 0.0)
            .ok_or_else(|| node.error("a tolerance cannot be negative"))
    };
    match (fields.optional("ulps", size)?, fields.optional("rtol", size)?, fields.optional("atol", size)?) {
        (Some(ulps), None, None) => Ok(Tolerance::Ulps(ulps)),
        (None, rtol, atol) if rtol.or(atol).is_some() => {
            Ok(Tolerance::Relative { rtol: rtol.unwrap_or(0.0), atol: atol.unwrap_or(0.0) })
        }
        _ => Err(node.error(format_args!("a tolerance is one of {forms}"))),
    }
}
