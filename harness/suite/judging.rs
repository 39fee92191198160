//! The keys that say how a test is judged: `reference`, `tolerance` and `fill`.

use super::{case, context::existing_file};
use crate::model::problem::{Binding, Fill, Tolerance};
use crate::support::document::{At, FileError, Node};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A test's `reference`.
#[derive(Clone, Debug)]
pub enum ReferenceDecl {
    Builtin { name: String, bindings: BTreeMap<String, Binding> },
    Source { source: PathBuf, function: String },
    Closure(String),
}

impl ReferenceDecl {
    /// Whether wavecheck can derive an error bound, so that the test needs no `tolerance`.
    pub(super) fn has_derived_bound(&self) -> bool {
        match self {
            Self::Builtin { .. } => true,
            Self::Source { .. } | Self::Closure(_) => false,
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
    } else {
        let fields = node.fields(&["builtin", "source", "function", "closure"])?;
        let function = fields.require("function")?;
        let function = At { value: function.text()?.trim().to_owned(), place: function.place.clone() };
        ReferenceDecl::Source {
            source: existing_file(fields.require("source")?, folder)?,
            function: case::parameter_name(&function)?,
        }
    };
    Ok(At { value, place: node.place.clone() })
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

pub(super) fn fill(node: &Node, folder: &Path) -> Result<Fill, FileError> {
    if node.as_text().is_some() {
        return node.choice("fill", &[("zeros", 0.0), ("ones", 1.0)]).map(Fill::Constant);
    }
    let fields = node.fields(&["uniform", "constant", "file"])?;
    match (fields.get("uniform"), fields.get("constant"), fields.get("file")) {
        (Some(range), None, None) => match range.as_list() {
            Some([low, high]) if low.number()? <= high.number()? => {
                Ok(Fill::Uniform { low: low.number()?, high: high.number()? })
            }
            _ => Err(range.error("`uniform` takes the lowest value and then the highest, such as [0, 1]")),
        },
        (None, Some(value), None) => {
            value.as_number().map(Fill::Constant).ok_or_else(|| value.expected("a number"))
        }
        (None, None, Some(file)) => existing_file(file, folder).map(Fill::File),
        _ => Err(node.error("a fill has exactly one of `uniform`, `constant` and `file`")),
    }
}
