//! The lines of a suite that rule harsh inputs out, or that ask for them.

use super::passes::{HarshPass, Planner};
use crate::model::problem::{Domain, Family, Fill, Probe, Problem, Special};
use crate::model::status::Fault;
use crate::verify::memory::{Content, Interval, Pattern, Random};
use std::collections::BTreeMap;

/// What a test must declare for `run` to try values like those of a probe.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declaration {
    /// The lowest and highest value of each input that the probe changes, its ordinary values included.
    pub domain: BTreeMap<String, [f64; 2]>,
    pub special: Option<Special>,
}

pub fn declaration(problem: &Problem, probe: Probe) -> Result<Declaration, Fault> {
    let planner = Planner::new(problem, Random(0))?;
    Ok(match probe.family {
        Family::Special(special) => Declaration { special: Some(special), ..Declaration::default() },
        Family::Masks => Declaration { special: Some(Special::NegativeInfinity), ..Declaration::default() },
        _ => {
            let domain = planner.inputs.iter().filter_map(|input| {
                let Interval { low, high } =
                    planner.setting.pattern(input, probe)?.extent()?.with(input.ordinary);
                Some((input.buffer.name.clone(), [low, high]))
            });
            Declaration { domain: domain.collect(), special: None }
        }
    })
}

/// Names the inputs of `pass`, and says how a test that never gets such values can rule them out.
pub(super) fn explain(problem: &Problem, pass: &HarshPass) -> String {
    let names: Vec<String> = pass.probes.iter().map(|probe| probe.family.to_string()).collect();
    let (mut extents, mut domains, mut rules_out) = (Vec::new(), Vec::new(), false);
    let family = pass.probes.last().map_or(Family::Wide, |probe| probe.family);
    for input in Planner::new(problem, Random(0)).map(|planner| planner.inputs).unwrap_or_default() {
        let (name, ordinary) = (&input.buffer.name, input.ordinary);
        let extent = match &pass.inputs.contents[input.index] {
            Some(Content::Harsh { overlay, .. }) => {
                overlay.patterns.iter().filter_map(Pattern::extent).reduce(Interval::with)
            }
            content => content.as_ref().and_then(Content::interval).filter(|values| *values != ordinary),
        };
        let extent = extent.map(|Interval { low, high }| {
            if input.buffer.dtype.is_float() {
                Interval::new(low, high)
            } else {
                Interval::new(low.ceil(), high.floor())
            }
        });
        extents.extend(
            extent.map(|Interval { low, high }| format!("`{name}` from {} to {}", number(low), number(high))),
        );
        let narrower = extent.and_then(|extent| match family {
            // A tie can be anywhere, so no range excludes it.
            Family::Ties | Family::RoundingTies => None,
            Family::Zeros | Family::Tiny if input.buffer.fill == Fill::Seeded && ordinary.high > 0.0 => {
                Some(Interval::new(
                    if input.buffer.dtype.is_float() { ordinary.high / 4.0 } else { 1.0 },
                    ordinary.high,
                ))
            }
            _ => (extent.with(ordinary) != ordinary).then_some(ordinary),
        });
        rules_out |= narrower.is_some();
        // The line replaces the test's own, so it repeats what that says of the other inputs.
        domains.extend(
            match narrower.map(|Interval { low, high }| Domain::Range { low, high }).or(input.buffer.domain) {
                Some(Domain::Range { low, high }) => {
                    Some(format!("{name} = [{}, {}]", number(low), number(high)))
                }
                Some(Domain::Any) => Some(format!("{name} = \"any\"")),
                None => None,
            },
        );
    }
    let advice = match family {
        Family::Special(special) => {
            format!("if the kernel is never given it, take \"{}\" out of `special`", special.name())
        }
        Family::Masks => {
            "if the kernel is never given -inf, a `domain` with finite ends rules it out".to_owned()
        }
        _ if rules_out => format!(
            "if the kernel is never given such values, declare: domain = {{ {} }}",
            domains.join(", ")
        ),
        _ => "such values occur among ordinary ones too, so no `domain` rules them out".to_owned(),
    };
    let extents = if extents.is_empty() || family >= Family::Masks {
        String::new()
    } else {
        format!(" ({})", extents.join(", "))
    };
    format!("the inputs were harsh: {}{extents}\n{advice}", names.join(", "))
}

/// As TOML reads it, and short unless it is a user's own long number.
fn number(value: f64) -> String {
    if value.abs() >= 1e15 || (value != 0.0 && value.abs() < 1e-4) {
        format!("{value:.3e}")
    } else {
        format!("{value}")
    }
}
