//! Matches a built-in's operands with a case's buffers and scalars.

use super::catalog::{BuiltinSpec, CATALOG};
use super::{Builtin, shapes};
use crate::model::number::DType;
use crate::model::problem::{Arg, Buffer, Role, Scalar, Value};
use crate::support::wording;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The right side of one key in `reference = { builtin = "gemm", a = "a", alpha = 2.0 }`.
/// Text names a buffer, a scalar or a case parameter.
pub type Binding = Value;

impl Builtin {
    /// Binds the built-in `name`. Buffers that `bindings` leaves out are taken in declared order.
    ///
    /// The error is a message for the suite's author.
    pub fn bind(
        name: &str,
        bindings: &BTreeMap<String, Binding>,
        args: &[Arg],
        params: &BTreeMap<String, Value>,
    ) -> Result<Self, String> {
        let Some(entry) = CATALOG.iter().find(|entry| entry.name == name) else {
            return Err(wording::unknown("reference", name, CATALOG.iter().map(|entry| entry.name)));
        };
        let bind = || {
            let keys = || entry.buffers.iter().chain(entry.scalars);
            if let Some(key) = bindings.keys().find(|key| !keys().any(|known| known == key)) {
                return Err(wording::unknown("operand", key, keys()));
            }
            let buffers: Vec<&Buffer> = args.iter().filter_map(Arg::as_buffer).collect();
            let (inputs, output) = assign(entry, bindings, &buffers)?;
            check_roles(entry, &inputs, output, &buffers)?;
            let operands: Vec<&Buffer> = inputs.iter().map(|index| buffers[*index]).collect();
            let depth = operands[0].shape.last().copied().unwrap_or(1);
            let operation = (entry.operation)(&Scalars { bindings, args, params }, depth)?;
            shapes::check(operation, &operands, buffers[output])?;
            Ok(Self { operation, inputs, output })
        };
        bind().map_err(|message| format!("reference `{name}`: {message}"))
    }
}

/// The indexes of the inputs and of the result.
fn assign(
    entry: &BuiltinSpec,
    bindings: &BTreeMap<String, Binding>,
    buffers: &[&Buffer],
) -> Result<(Vec<usize>, usize), String> {
    let names = || buffers.iter().map(|buffer| buffer.name.as_str());
    let by_key = |key: &&str| match bindings.get(*key) {
        None => Ok(None),
        Some(Value::Text(name)) => match names().position(|declared| declared == name) {
            None => Err(wording::unknown("buffer", name, names())),
            found => Ok(found),
        },
        Some(number) => Err(format!("`{key}` must name a buffer, not the number {number}")),
    };
    let bound: Vec<Option<usize>> = entry.buffers.iter().map(by_key).collect::<Result<_, _>>()?;
    let mut free = (0..buffers.len()).filter(|index| !bound.contains(&Some(*index)));
    let miscounted = || {
        format!(
            "it takes {} buffers ({}), but `args` has {} ({})",
            entry.buffers.len(),
            entry.buffers.join(", "),
            buffers.len(),
            names().collect::<Vec<_>>().join(", ")
        )
    };
    let (inputs, result) = bound.split_at(bound.len() - 1);
    let inputs: Option<Vec<usize>> = inputs.iter().map(|index| index.or_else(|| free.next())).collect();
    let inputs = inputs.ok_or_else(miscounted)?;
    let in_place = inputs.iter().copied().find(|index| entry.in_place && buffers[*index].role == Role::InOut);
    let output = result[0].or_else(|| free.next()).or(in_place).ok_or_else(miscounted)?;
    if free.next().is_some() && !bound.iter().any(Option::is_some) {
        return Err(format!("{}; to leave an input out, bind the others by key", miscounted()));
    }
    Ok((inputs, output))
}

fn check_roles(
    entry: &BuiltinSpec,
    inputs: &[usize],
    output: usize,
    buffers: &[&Buffer],
) -> Result<(), String> {
    let order = || {
        let keys: Vec<String> = entry.buffers.iter().map(|key| format!("{key} = \"..\"")).collect();
        format!(
            "buffers are taken in the order {}, unless bound as in {{ builtin = \"{}\", {} }}",
            entry.buffers.join(", "),
            entry.name,
            keys.join(", ")
        )
    };
    for (key, index) in entry.buffers.iter().zip(inputs) {
        if !buffers[*index].role.is_input() {
            return Err(format!(
                "its input {key} is `{}`, an `out` buffer; {}",
                buffers[*index].name,
                order()
            ));
        }
    }
    let result = &buffers[output].name;
    if !buffers[output].role.is_output() {
        return Err(format!("its result is `{result}`, an `in` buffer; {}", order()));
    }
    if inputs.contains(&output) && !entry.in_place {
        return Err(format!("`{result}` cannot be both an input and the result"));
    }
    match buffers.iter().enumerate().find(|(index, buffer)| *index != output && buffer.role.is_output()) {
        None => Ok(()),
        Some((_, unchecked)) => Err(format!(
            "it computes only `{result}`, so the output `{}` would go unchecked; declare that as `in` or \
             as the variant's `scratch`, or use a C++ reference",
            unchecked.name
        )),
    }
}

/// Where a built-in's scalar operands come from.
pub struct Scalars<'a> {
    bindings: &'a BTreeMap<String, Binding>,
    args: &'a [Arg],
    params: &'a BTreeMap<String, Value>,
}

/// A value, and the type in which the kernel receives it, if it does.
type Typed = (f64, Option<DType>);

impl Scalars<'_> {
    /// The operand `key`, or `default`.
    pub fn or(&self, key: &str, default: f64) -> Result<f64, String> {
        Ok(self.find(key)?.map_or(default, |(value, _)| value))
    }

    /// An integer operand, whose default is the lowest that is allowed.
    pub fn whole(&self, key: &str, allowed: RangeInclusive<usize>) -> Result<usize, String> {
        let (low, high) = allowed.into_inner();
        let value = self.or(key, low as f64)?;
        if value.fract() != 0.0 || value < low as f64 || value > high as f64 {
            return Err(format!("`{key}` is {value}; it must be an integer from {low} to {high}"));
        }
        Ok(value as usize)
    }

    /// The operand `key`, or else the test's only floating-point scalar.
    pub fn required(&self, key: &str) -> Result<Typed, String> {
        let floats: Vec<&Scalar> = self.declared().filter(|scalar| scalar.dtype.is_float()).collect();
        let found = match (self.find(key)?, &floats[..]) {
            (None, [only]) => self.named(&only.name, key)?,
            (found, _) => found,
        };
        found.ok_or_else(|| {
            format!("it needs `{key}`: add `f32 {key}` to `args`, or bind `{key}` to a name or a number")
        })
    }

    fn declared(&self) -> impl Iterator<Item = &Scalar> {
        self.args.iter().filter_map(Arg::as_scalar)
    }

    fn find(&self, key: &str) -> Result<Option<Typed>, String> {
        match self.bindings.get(key) {
            None => self.named(key, key),
            Some(Value::Text(name)) => self.named(name, key)?.map(Some).ok_or_else(|| {
                let valid = self.declared().map(|scalar| &scalar.name).chain(self.params.keys());
                wording::unknown("scalar", name, valid.collect::<std::collections::BTreeSet<_>>())
            }),
            Some(number) => finite(number, key).map(|value| Some((value, None))),
        }
    }

    /// A scalar comes before a parameter, since its value is the rounded one that the kernel sees.
    fn named(&self, name: &str, key: &str) -> Result<Option<Typed>, String> {
        match self.declared().find(|scalar| scalar.name == name) {
            Some(scalar) => Ok(Some((finite(&Value::Float(scalar.received()), key)?, Some(scalar.dtype)))),
            None => self.params.get(name).map(|value| Ok((finite(value, key)?, None))).transpose(),
        }
    }
}

fn finite(value: &Value, key: &str) -> Result<f64, String> {
    let number = value.as_f64().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("`{key}` is `{value}`; it must be a finite number"))
}
