//! The lines of a suite with which `run` shows a failure that a hunt found.

use super::hunted_test::{Draw, Failure, HuntedTest, problem};
use crate::model::problem::{Domain, Fill, Probe, Value};
use crate::run::Executor;
use crate::run::request::SEEDS;
use crate::suite::{Body, Case, Kernel, Test};
use crate::support::document::At;
use crate::support::process::interrupted;
use crate::verify::{Declaration, Random, declaration};
use std::time::Instant;

/// `run` takes a new seed each time, so lines must fail under this many to be relied on.
const SEEDS_TRIED: usize = 4;

/// Lines with which the passes of `run` were seen to fail.
pub struct Paste {
    pub lines: Vec<String>,
    /// Under how many seeds they failed, and how many were tried.
    pub failed: usize,
    pub tried: usize,
}

/// The first lines that fail under every seed, or else those that fail under most.
/// Lines with the `smallest` shape come before those with the `first` one, and fewer declarations before more.
pub fn paste(
    hunted: &HuntedTest<'_>,
    executor: &mut Executor<'_>,
    [smallest, first]: [&Failure; 2],
    until: Instant,
) -> Option<Paste> {
    let (mut best, mut seen) = (None::<Paste>, Vec::new());
    for Draw { planned, seed, probe } in [&smallest.draw, &first.draw] {
        let at_full_strength = probe.map(|probe| Probe { strength: Probe::FULL, ..probe });
        for declared in [None, *probe, at_full_strength, probe.map(|probe| Probe::of(probe.family))] {
            let kernel = declaring(hunted.kernel, &smallest.draw, declared);
            let lines = lines(&planned.case, hunted.kernel, &kernel);
            if seen.contains(&lines) {
                continue;
            }
            seen.push(lines.clone());
            let test = Test { body: Body::Kernel(kernel), ..hunted.test.clone() };
            let Some(planned) = hunted.plan_like(&test, &planned.case, planned) else { continue };
            // The hunt has seen the passes of `run` fail under this seed already.
            let known = usize::from(probe.is_none());
            let (mut draw, mut paste) =
                (Draw { planned, seed: *seed, probe: None }, Paste { lines, failed: known, tried: known });
            while paste.tried < SEEDS_TRIED && Instant::now() < until && !interrupted() {
                draw.seed = if paste.tried == 0 { *seed } else { Random(*seed).at(paste.tried) % SEEDS };
                paste.failed += usize::from(draw.run(executor).status.is_failure());
                paste.tried += 1;
            }
            if paste.failed == SEEDS_TRIED {
                return Some(paste);
            }
            if paste.failed > best.as_ref().map_or(0, |best| best.failed) {
                best = Some(paste);
            }
        }
    }
    best
}

/// `kernel`, with what it must declare for `run` to try values like those of `probe`. Its own domains stay.
fn declaring(kernel: &Kernel, draw: &Draw, probe: Option<Probe>) -> Kernel {
    let (mut kernel, problem) = (kernel.clone(), problem(&draw.planned));
    let Declaration { domain, special } =
        probe.and_then(|probe| declaration(problem, probe).ok()).unwrap_or_default();
    for buffer in problem.buffers() {
        let Some(&[low, high]) = domain.get(&buffer.name) else { continue };
        // A fill is a domain too, and rounding must not leave it.
        let value = match buffer.fill == Fill::Seeded && buffer.dtype.is_float() {
            true => Domain::Range { low: -rounded_up(-low), high: rounded_up(high) },
            false => Domain::Range { low, high },
        };
        kernel
            .domain
            .entry(buffer.name.clone())
            .or_insert(At { value, place: draw.planned.case.place().clone() });
    }
    kernel.special.extend(special.filter(|special| !kernel.special.contains(special)));
    kernel
}

/// `value` or a little more, in two digits.
fn rounded_up(value: f64) -> f64 {
    let short = |value: f64| format!("{value:.1e}").parse().unwrap_or(value);
    let rounded = if short(value) >= value { short(value) } else { short(value + value.abs() / 16.0) };
    if rounded.is_finite() { rounded } else { value }
}

/// `case`, and the keys in which `new` differs from `old`. Each is whole, since it replaces the test's own.
fn lines(case: &Case, old: &Kernel, new: &Kernel) -> Vec<String> {
    let table = |entries: Vec<String>| format!("{{ {} }}", entries.join(", "));
    let params = case.params().into_iter().map(|(name, value)| format!("{name} = {}", as_toml(value)));
    let mut lines = vec![format!("cases = [{}]", table(params.collect()))];
    if new.domain.len() > old.domain.len() {
        let end = |end: f64| Value::Float(if end.abs() == f64::MAX { end * f64::INFINITY } else { end });
        let entries = new.domain.iter().map(|(name, domain)| match domain.value {
            Domain::Any => format!("{name} = \"any\""),
            Domain::Range { low, high } => format!("{name} = [{}, {}]", end(low), end(high)),
        });
        lines.push(format!("domain = {}", table(entries.collect())));
    }
    if new.special != old.special {
        lines.push(format!(
            "special = {:?}",
            Vec::from_iter(new.special.iter().map(|special| special.name()))
        ));
    }
    lines
}

fn as_toml(value: Value) -> String {
    match value {
        Value::Text(text) => toml::Value::String(text).to_string(),
        // TOML spells NaN in lower case.
        number => number.to_code().to_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_of_a_domain_is_only_ever_widened() {
        for (value, rounded) in [
            (1.0, 1.0),
            (0.0, 0.0),
            (131_072.0, 140_000.0),
            (-3.26, -3.1),
            (2049.0, 2200.0),
            (f64::MAX, f64::MAX),
        ] {
            assert_eq!(rounded_up(value), rounded);
        }
    }

    #[test]
    fn a_parameter_keeps_its_type() {
        let values = [Value::Int(1), Value::Float(1.0), Value::Text("1".into()), Value::Float(f64::NAN)];
        assert_eq!(values.map(as_toml), ["1", "1.0", "\"1\"", "nan"]);
    }
}
