//! The text of a wrong result.

use super::{place, symptom};
use crate::model::number::DType;
use crate::model::problem::Role;
use crate::verify::element_rule::ElementRule;
use crate::verify::judge::{Findings, WrongElement};
use crate::verify::memory::{Array, Memory, Poison, Zone, coordinates};

/// The cause and count, the worst elements, and then any patterns, for the buffer at `index`.
pub fn message(memory: &Memory, index: usize, rule: ElementRule, findings: &Findings) -> String {
    let got = memory.output(index);
    let (name, dtype, wrong) = (&got.buffer.name, got.buffer.dtype, findings.wrong);
    let poison = memory.poisoned_with().element(dtype, index, Zone::Elements);
    let before =
        |at: usize| if got.buffer.role == Role::InOut { memory.input(index).element(at) } else { &poison };
    let count = |holds: &dyn Fn(usize) -> bool| findings.wrong_indexes().filter(|at| holds(*at)).count();
    let unwritten = count(&|at| got.element(at) == before(at));
    let written_as = |is: fn(f64) -> bool| count(&|at| got.element(at) != before(at) && is(got.value(at)));
    let kinds = [
        (unwritten, "unwritten"),
        (written_as(f64::is_nan), "NaN"),
        (written_as(f64::is_infinite), "infinite"),
    ];
    let cause = match kinds.iter().find(|(count, _)| *count == wrong) {
        Some((_, kind)) => (*kind).to_owned(),
        None => {
            let parts: Vec<String> = kinds
                .iter()
                .filter(|kind| kind.0 > 0)
                .map(|(count, kind)| format!("{count} {kind}"))
                .collect();
            if parts.is_empty() { "wrong".to_owned() } else { format!("wrong ({})", parts.join(", ")) }
        }
    };
    let verb = if wrong == 1 { "is" } else { "are" };
    let mut lines = vec![format!("{wrong} of {} elements of `{name}` {verb} {cause}", got.buffer.elements())];
    lines.extend(findings.worst.iter().map(|worst| element(got, rule, worst)));
    let mut patterns: Vec<String> = place::describe(&got.buffer.shape, findings).into_iter().collect();
    if unwritten < wrong {
        patterns.extend(source_of_poison(memory, index, &poison, findings));
        let has_fp8 = memory.buffers().any(|(_, buffer)| buffer.dtype.is_float() && buffer.dtype.size() == 1);
        patterns.extend(symptom::describe(got, rule, &findings.samples, has_fp8));
    }
    lines.extend(patterns.into_iter().map(|pattern| format!("pattern: {pattern}")));
    lines.join("\n")
}

fn element(got: Array, rule: ElementRule, wrong: &WrongElement) -> String {
    let WrongElement { index, expected, error, .. } = *wrong;
    let dtype = got.buffer.dtype;
    let value = if dtype.is_float() { number(dtype, wrong.got) } else { got.integer(index).to_string() };
    let mut line = format!(
        "  {}{:?} = {value}, expected {}",
        got.buffer.name,
        coordinates(&got.buffer.shape, index),
        wrong.wide.map_or_else(|| number(dtype, expected), |wide| wide.to_string()),
    );
    let (distance, bound) = ((wrong.got - expected).abs(), rule.bound(expected, error));
    if distance.is_finite() && distance > 0.0 {
        line += &format!(", off by {distance:.2e}");
    }
    match rule.is_exact(error) || !bound.is_finite() {
        true => line + ", bound 0 (exact)",
        false => line + &format!(", bound {bound:.2e}"),
    }
}

/// With enough digits to tell the type's neighbours apart.
fn number(dtype: DType, value: f64) -> String {
    match value as f32 {
        short if dtype.is_float() && dtype != DType::F64 && short.is_normal() => format!("{short:?}"),
        _ if !dtype.is_float() && value.abs() < 1e21 => format!("{value}"),
        _ => format!("{value:?}"),
    }
}

/// The memory whose poison reached the output, where that can be told.
fn source_of_poison(memory: &Memory, index: usize, poison: &[u8], findings: &Findings) -> Option<String> {
    let got = memory.output(index);
    let dtype = got.buffer.dtype;
    let written = || findings.samples.iter().filter(|wrong| got.element(wrong.index) != poison);
    let added_to = |wrong: &WrongElement| {
        let (start, modulus) = (dtype.decode(poison), 256_f64.powi(dtype.size() as i32));
        wrong.got != start && ((wrong.got - wrong.expected - start) % modulus).abs() <= start.abs() * 1e-15
    };
    let traced = match dtype.is_float() {
        true => written().find_map(|wrong| Poison::traced(dtype, got.element(wrong.index))),
        false => (got.buffer.role == Role::Out && written().all(added_to)).then_some((index, Zone::Elements)),
    };
    match traced.and_then(|(source, zone)| Some((&memory.buffers().nth(source)?.1.name, zone))) {
        Some((name, Zone::Elements)) => Some(format!(
            "`{name}` was read before it was written: its poison is in the result (a variant's `zero` clears a buffer first)"
        )),
        Some((name, Zone::Outside)) if memory.buffers().any(|(_, buffer)| buffer.name == *name && buffer.valid.is_some()) => {
            Some(format!("memory outside the `valid` part of `{name}` was used: its poison is in the result"))
        }
        Some((name, Zone::Outside)) => Some(format!("memory outside `{name}` was read: the poison around it is in the result")),
        None => written().any(|wrong| wrong.got.is_nan()).then(|| {
            "NaN comes from invalid arithmetic, or from reading outside a buffer or an output before writing it".to_owned()
        }),
    }
}
