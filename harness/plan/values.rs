//! Evaluates what a test says of the values in its inputs.

use super::evaluator::Evaluator;
use crate::model::number::DType;
use crate::model::problem::{Arg, Buffer, Domain, Fill, PythonFunction, Value};
use crate::suite::{Expr, FileName, FillDecl, FillForm, Kernel};
use crate::support::document::{At, FileError};
use std::path::{Path, PathBuf};

/// What a test's Python functions have in common.
pub(super) struct Scripts<'a> {
    include: &'a [PathBuf],
    values: std::collections::BTreeMap<String, Value>,
}

impl Scripts<'_> {
    pub fn function(&self, source: &Path, function: &str) -> PythonFunction {
        let (include, values) = (self.include.to_vec(), self.values.clone());
        PythonFunction { source: source.to_owned(), function: function.to_owned(), include, values }
    }
}

impl Evaluator<'_> {
    pub fn scripts<'a, 'b>(
        &self,
        include: &'a [PathBuf],
        args: impl Iterator<Item = &'b Arg>,
    ) -> Scripts<'a> {
        let mut values = self.case.params();
        for scalar in args.filter_map(Arg::as_scalar) {
            let received =
                if scalar.dtype.is_float() { Value::Float(scalar.received()) } else { scalar.value.clone() };
            values.insert(scalar.name.clone(), received);
        }
        Scripts { include, values }
    }

    /// Adds what the test says of the values in `buffer`.
    pub fn with_values(
        &self,
        mut buffer: Buffer,
        test: &Kernel,
        scripts: &Scripts,
    ) -> Result<Buffer, FileError> {
        let domain = test.domain.get(&buffer.name);
        buffer.domain = domain.map(|domain| domain.value);
        if buffer.role.is_input() && buffer.dtype.is_float() {
            buffer.special.clone_from(&test.special);
        }
        if let Some(declared) = test.fill.get(&buffer.name) {
            buffer.fill = self.fill(&declared.form, &buffer, scripts)?;
            buffer.valid = self.valid(declared, &buffer)?;
        }
        let Some(&At { value: Domain::Range { low, high }, ref place }) = domain else { return Ok(buffer) };
        let Buffer { name, dtype, .. } = &buffer;
        if !has_value_between(*dtype, low, high) {
            return Err(self.error(place, format_args!("no {dtype} lies in the domain of `{name}`")));
        }
        // A domain's infinite ends have become the largest numbers.
        let is_outside = |value: &f64| !(low..=high).contains(&value.clamp(f64::MIN, f64::MAX));
        match extremes(&buffer).into_iter().find(is_outside) {
            Some(value) => Err(self.error(
                place,
                format_args!("the `fill` of `{name}` reaches {value}, which is outside this domain"),
            )),
            None => Ok(buffer),
        }
    }

    fn fill(&self, form: &FillForm, buffer: &Buffer, scripts: &Scripts) -> Result<Fill, FileError> {
        Ok(match form {
            FillForm::Seeded => Fill::Seeded,
            FillForm::Uniform([first, last]) => match (self.number(first)?, self.number(last)?) {
                (low, high) if low <= high => Fill::Uniform { low, high },
                // Such as the indexes [0, "n - 1"] when there are none.
                _ if buffer.elements() == 0 => Fill::Seeded,
                (low, high) => {
                    return Err(self.error(
                        &first.place,
                        format_args!("the lowest value, {low}, is above the highest, {high}"),
                    ));
                }
            },
            FillForm::Constant(value) => Fill::Constant(self.number(value)?),
            FillForm::Normal([mean, deviation]) => {
                let (low, high) = match buffer.domain {
                    Some(Domain::Range { low, high }) => (low, high),
                    Some(Domain::Any) | None => (f64::MIN, f64::MAX),
                };
                match self.number(deviation)? {
                    deviation if deviation > 0.0 => {
                        Fill::Normal { mean: self.number(mean)?, deviation, low, high }
                    }
                    _ => return Err(self.error(&deviation.place, "a standard deviation must be above 0")),
                }
            }
            FillForm::Choice(values) => {
                Fill::Choice(values.iter().map(|value| self.number(value)).collect::<Result<_, _>>()?)
            }
            FillForm::Iota => Fill::Iota,
            FillForm::Permutation => Fill::Permutation,
            FillForm::File(name) => Fill::File(self.path(name)?),
            FillForm::Python { source, function } => Fill::Python(scripts.function(source, function)),
        })
    }

    fn valid(&self, declared: &FillDecl, buffer: &Buffer) -> Result<Option<Vec<usize>>, FileError> {
        let length = |(expr, axis): (&At<Expr>, &usize)| match self.size(
            "a length in `valid`",
            expr,
            0,
            &expr.place,
        )? {
            length if length <= *axis => Ok(length),
            length => Err(self.error(
                &expr.place,
                format_args!("`valid` has {length}, and this axis of `{}` only {axis}", buffer.name),
            )),
        };
        let Some(valid) = &declared.valid else { return Ok(None) };
        if crate::model::problem::Coverage::of(buffer).overlaps {
            return Err(self.error(&valid.place, "`valid` is not for a buffer whose elements overlap"));
        }
        valid.iter().zip(&buffer.shape).map(length).collect::<Result<_, _>>().map(Some)
    }

    fn number(&self, expr: &At<Expr>) -> Result<f64, FileError> {
        let value = match &expr.value {
            // It may be infinite, which no computed value may.
            Expr::Literal(value) => value.clone(),
            computed => self.locate(&expr.place, self.scope.value(computed))?,
        };
        value
            .as_f64()
            .ok_or_else(|| self.error(&expr.place, format_args!("the string `{value}` is no number")))
    }

    pub fn path(&self, name: &FileName) -> Result<PathBuf, FileError> {
        let text =
            |hole: &At<Expr>| self.locate(&hole.place, self.scope.value(hole)).map(|value| value.to_string());
        Ok(name.with(&name.holes.iter().map(text).collect::<Result<Vec<_>, _>>()?))
    }
}

/// Values that the fill is known to reach, its least and greatest among them.
fn extremes(buffer: &Buffer) -> Vec<f64> {
    match &buffer.fill {
        Fill::Uniform { low, high } => vec![*low, *high],
        Fill::Constant(value) | Fill::Normal { mean: value, .. } => vec![*value],
        Fill::Choice(values) => values.clone(),
        Fill::Iota | Fill::Permutation => {
            buffer.elements().checked_sub(1).map_or(Vec::new(), |last| vec![0.0, last as f64])
        }
        Fill::Seeded | Fill::File(_) | Fill::Python(_) => Vec::new(),
    }
}

fn has_value_between(dtype: DType, low: f64, high: f64) -> bool {
    let (least, most) = dtype.range();
    let low = low.max(least);
    let step = dtype.format().map_or(1.0, |format| format.ulp(low.min(most)));
    (low / step).ceil() * step <= high.min(most)
}
