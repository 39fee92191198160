//! Finds the values of a built-in's scalar operands, such as `alpha`.

use super::error::OperandError;
use crate::model::number::DType;
use crate::model::problem::{Arg, Scalar, Value};
use crate::support::wording::UnknownWord;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The right side of one key in `reference = { builtin = "gemm", a = "a", alpha = 2.0 }`.
/// Text names a buffer, a scalar or a case parameter.
pub type Binding = Value;

/// Where a built-in's scalar operands come from.
pub struct Scalars<'a> {
    pub bindings: &'a BTreeMap<String, Binding>,
    pub args: &'a [Arg],
    pub params: &'a BTreeMap<String, Value>,
}

/// A value, with its type if it is one of the kernel's arguments.
type TypedValue = (f64, Option<DType>);

impl Scalars<'_> {
    /// The operand `key`, or `default`.
    pub fn or(&self, key: &str, default: f64) -> Result<f64, OperandError> {
        Ok(self.find(key)?.map_or(default, |(value, _)| value))
    }

    /// An integer operand, whose default is the lowest that is allowed.
    pub fn integer(&self, key: &str, allowed: RangeInclusive<usize>) -> Result<usize, OperandError> {
        let (low, high) = allowed.into_inner();
        let value = self.or(key, low as f64)?;
        if value.fract() != 0.0 || value < low as f64 || value > high as f64 {
            return Err(OperandError::OutOfRange { key: key.into(), value, low, high });
        }
        Ok(value as usize)
    }

    /// The operand `key`, or else the test's only floating-point scalar.
    pub fn required(&self, key: &str) -> Result<TypedValue, OperandError> {
        let floats: Vec<&Scalar> = self.declared().filter(|scalar| scalar.dtype.is_float()).collect();
        let found = match (self.find(key)?, &floats[..]) {
            (None, [only]) => self.named(&only.name, key)?,
            (found, _) => found,
        };
        found.ok_or_else(|| OperandError::MissingScalar(key.into()))
    }

    fn declared(&self) -> impl Iterator<Item = &Scalar> {
        self.args.iter().filter_map(Arg::as_scalar)
    }

    fn find(&self, key: &str) -> Result<Option<TypedValue>, OperandError> {
        match self.bindings.get(key) {
            None => self.named(key, key),
            Some(Value::Text(name)) => self.named(name, key)?.map(Some).ok_or_else(|| {
                let valid = self.declared().map(|scalar| &scalar.name).chain(self.params.keys());
                UnknownWord::new("scalar", name, BTreeSet::from_iter(valid)).into()
            }),
            Some(number) => finite(number, key).map(|value| Some((value, None))),
        }
    }

    /// A scalar comes before a parameter, since its value is the rounded one that the kernel sees.
    fn named(&self, name: &str, key: &str) -> Result<Option<TypedValue>, OperandError> {
        match self.declared().find(|scalar| scalar.name == name) {
            Some(scalar) => Ok(Some((finite(&Value::Float(scalar.received()), key)?, Some(scalar.dtype)))),
            None => self.params.get(name).map(|value| Ok((finite(value, key)?, None))).transpose(),
        }
    }
}

fn finite(value: &Value, key: &str) -> Result<f64, OperandError> {
    let number = value.as_f64().filter(|number| number.is_finite());
    number.ok_or_else(|| OperandError::NotFinite { key: key.into(), value: value.to_string() })
}
