//! Matches a built-in's operands with a case's buffers and scalars.

use super::catalog::{BuiltinSpec, CATALOG};
use super::error::{BindError, OperandError, OperandOrder};
use super::scalars::{Binding, Scalars};
use super::{operation::Builtin, shapes};
use crate::model::problem::{Arg, Buffer, Role, Value};
use crate::support::wording::UnknownWord;
use std::collections::BTreeMap;

impl Builtin {
    /// Binds the built-in `name`. Buffers that `bindings` leaves out are taken in declared order.
    pub fn bind(
        name: &str,
        bindings: &BTreeMap<String, Binding>,
        args: &[Arg],
        params: &BTreeMap<String, Value>,
    ) -> Result<Self, BindError> {
        let buffers: Vec<&Buffer> = args.iter().filter_map(Arg::as_buffer).collect();
        let bind = |spec: &BuiltinSpec| -> Result<Self, OperandError> {
            let keys = || spec.buffers.iter().chain(spec.scalars);
            if let Some(key) = bindings.keys().find(|key| !keys().any(|known| known == key)) {
                return Err(UnknownWord::new("operand", key, keys()).into());
            }
            let (mut inputs, output) = assign_buffers(spec, bindings, &buffers)?;
            let mut results = inputs.split_off(spec.buffers.len() - spec.results);
            results.push(output);
            check_roles(spec, &inputs, &results, &buffers)?;
            let operands: Vec<&Buffer> = inputs.iter().map(|index| buffers[*index]).collect();
            let depth = operands[0].shape.last().copied().unwrap_or(1);
            let operation = (spec.operation)(&Scalars { bindings, args, params }, depth)?;
            shapes::check(operation, &operands, buffers[output])?;
            shapes::expect(buffers[results[0]], &buffers[output].shape, &[buffers[output]])?;
            Ok(Self { operation, inputs, output })
        };
        let mut failures = Vec::new();
        for spec in CATALOG.iter().filter(|spec| spec.name == name) {
            match bind(spec) {
                Ok(bound) => return Ok(bound),
                Err(cause) => failures.push((spec, cause)),
            }
            // A form whose buffers are all there is the one that was meant. A smaller one would leave an input out.
            if failures.last().is_some_and(|(_, cause)| !cause.is_about_which_buffers()) {
                break;
            }
        }
        let likeliest = failures.into_iter().min_by_key(|(spec, cause)| {
            (cause.is_about_which_buffers(), spec.buffers.len().abs_diff(buffers.len()))
        });
        let mut names: Vec<&str> = CATALOG.iter().map(|spec| spec.name).collect();
        names.dedup();
        Err(match likeliest {
            Some((spec, cause)) => BindError::Operand(spec.name, cause),
            None => BindError::UnknownReference(UnknownWord::new("reference", name, names)),
        })
    }
}

/// The indexes of the inputs and of the result.
fn assign_buffers(
    spec: &BuiltinSpec,
    bindings: &BTreeMap<String, Binding>,
    buffers: &[&Buffer],
) -> Result<(Vec<usize>, usize), OperandError> {
    let names = || buffers.iter().map(|buffer| buffer.name.as_str());
    let by_key = |key: &&'static str| match bindings.get(*key) {
        None => Ok(None),
        Some(Value::Text(name)) => match names().position(|declared| declared == name) {
            None => Err(UnknownWord::new("buffer", name, names()).into()),
            found => Ok(found),
        },
        Some(number) => Err(OperandError::NumberForBuffer { key, number: number.to_string() }),
    };
    let bound: Vec<Option<usize>> = spec.buffers.iter().map(by_key).collect::<Result<_, _>>()?;
    let mut free = (0..buffers.len()).filter(|index| !bound.contains(&Some(*index)));
    let miscounted = |surplus| OperandError::BufferCount {
        keys: spec.buffers,
        declared: names().map(str::to_owned).collect(),
        surplus,
    };
    let (inputs, result) = bound.split_at(bound.len() - 1);
    let inputs: Option<Vec<usize>> = inputs.iter().map(|index| index.or_else(|| free.next())).collect();
    let inputs = inputs.ok_or_else(|| miscounted(false))?;
    let in_place = inputs.iter().copied().find(|index| spec.in_place && buffers[*index].role == Role::InOut);
    let output = result[0].or_else(|| free.next()).or(in_place).ok_or_else(|| miscounted(false))?;
    if free.next().is_some() && !bound.iter().any(Option::is_some) {
        return Err(miscounted(true));
    }
    Ok((inputs, output))
}

fn check_roles(
    spec: &BuiltinSpec,
    inputs: &[usize],
    results: &[usize],
    buffers: &[&Buffer],
) -> Result<(), OperandError> {
    let order = OperandOrder { name: spec.name, keys: spec.buffers };
    for (key, index) in spec.buffers.iter().zip(inputs) {
        if !buffers[*index].role.is_input() {
            return Err(OperandError::InputIsOut { key, buffer: buffers[*index].name.clone(), order });
        }
    }
    if let Some(index) = results.iter().find(|index| !buffers[**index].role.is_output()) {
        return Err(OperandError::ResultIsIn { buffer: buffers[*index].name.clone(), order });
    }
    let output = results[results.len() - 1];
    let result = buffers[output].name.clone();
    if inputs.contains(&output) && !spec.in_place {
        return Err(OperandError::InPlace(result));
    }
    match buffers
        .iter()
        .enumerate()
        .find(|(index, buffer)| !results.contains(index) && buffer.role.is_output())
    {
        None => Ok(()),
        Some((_, other)) => Err(OperandError::UncheckedOutput { result, other: other.name.clone() }),
    }
}
