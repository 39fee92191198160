//! The keys that say which values beyond their fill the inputs may hold: `domain` and `special`.

use super::{Case, Declaration, TypeName};
use crate::model::number::DType;
use crate::model::problem::{Domain, Role, Special};
use crate::support::document::{At, FileError, Node};
use crate::support::wording;
use std::collections::BTreeMap;

/// The domain of each input that has one.
pub(super) fn domains(
    node: &Node,
    args: &[At<Declaration>],
) -> Result<BTreeMap<String, At<Domain>>, FileError> {
    let names: Vec<&str> = inputs(args).map(Declaration::name).collect();
    if node.as_text().is_some() {
        return names.iter().map(|name| Ok(((*name).to_owned(), domain(node)?))).collect();
    }
    let entries =
        node.entries().map_err(|_| node.expected("\"any\", or a table such as { x = [0, 1e4] }"))?;
    let entry = |(name, node): &(At<String>, Node)| match args.iter().any(|arg| arg.name() == name.value) {
        _ if names.contains(&name.as_str()) => Ok((name.value.clone(), domain(node)?)),
        true => Err(name.place.error("only `in` and `inout` buffers have a domain")),
        false => Err(name.place.error(wording::unknown("input", name, &names))),
    };
    entries.iter().map(entry).collect()
}

fn domain(node: &Node) -> Result<At<Domain>, FileError> {
    let placed = |value| At { value, place: node.place.clone() };
    if node.as_text().is_some() {
        return node.choice("domain", &[("any", Domain::Any)]).map(placed);
    }
    let end = |end: &Node| match end.as_number() {
        Some(value) if value.is_nan() => {
            Err(end.error("an end of a domain cannot be nan; `special` asks for NaN"))
        }
        number => number.ok_or_else(|| end.expected("a number")),
    };
    let (low, high) = match node.as_list() {
        Some([low, high]) if end(low)? <= end(high)? => (end(low)?, end(high)?),
        _ => {
            return Err(
                node.error("a domain is \"any\", or the lowest value and then the highest, such as [0, 1e4]")
            );
        }
    };
    // An infinite end means no limit on that side. Only `special` brings in infinities.
    Ok(placed(Domain::Range { low: low.max(f64::MIN), high: high.min(f64::MAX) }))
}

/// The kinds in `special`, each once. Some input must be a float in one of `cases`.
pub(super) fn special<'a>(
    node: &Node,
    args: &[At<Declaration>],
    mut cases: impl Iterator<Item = &'a Case>,
) -> Result<Vec<Special>, FileError> {
    let words = Special::ALL.map(|special| (special.name(), special));
    let kind = |item: &Node| match item.as_text() {
        Some(_) => item.choice("special value", &words),
        None => Err(item.expected("\"-inf\", \"inf\", \"nan\" or \"subnormal\", in quotes")),
    };
    let mut kinds: Vec<Special> = node.items().iter().map(kind).collect::<Result<_, _>>()?;
    kinds.sort();
    kinds.dedup();
    let has_float = |case: &Case| {
        inputs(args).any(|input| match input.dtype() {
            TypeName::Fixed(dtype) => dtype.is_float(),
            // A name that is no type has an error of its own.
            TypeName::Parameter(name) => {
                let dtype =
                    case.params().get(name).and_then(|word| DType::from_name(word.to_string().trim()));
                dtype.is_none_or(DType::is_float)
            }
        })
    };
    if !kinds.is_empty() && !cases.any(has_float) {
        return Err(node.error("`special` values go into floating-point inputs, and this test has none"));
    }
    Ok(kinds)
}

fn inputs(args: &[At<Declaration>]) -> impl Iterator<Item = &Declaration> {
    args.iter().map(|arg| &arg.value).filter(|arg| arg.role().is_some_and(Role::is_input))
}
