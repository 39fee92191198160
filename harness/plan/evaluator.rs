//! Evaluates a test's `args` and `reference` for one case.

use crate::model::chip::Platform;
use crate::model::number::DType;
use crate::model::problem::{Arg, Arithmetic, Buffer, Builtin, Domain, Problem, Reference, Scalar, Value};
use crate::suite::{BufferDecl, Case, Declaration, Expr, Kernel, ReferenceDecl, ScalarDecl, Scope, TypeName};
use crate::support::document::{At, FileError, Place};
use crate::support::wording;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

/// More than any GPU holds, and small enough that sizes cannot overflow.
const LARGEST_BUFFER: u128 = 1 << 40;

/// Evaluates expressions for one case on one platform.
#[derive(Clone)]
pub(super) struct Evaluator<'a> {
    pub case: &'a Case,
    pub platform: &'a Platform,
    pub scope: Scope,
    /// The parameters used as types so far.
    pub types: BTreeMap<String, DType>,
}

impl<'a> Evaluator<'a> {
    pub fn new(case: &'a Case, platform: &'a Platform) -> Self {
        Self { case, platform, scope: Scope::new(platform, case.params()), types: BTreeMap::new() }
    }

    /// An error at `place` that also names the case and the target.
    fn error(&self, place: &Place, message: impl Display) -> FileError {
        place.error(format_args!("{message} (in case {} on {})", self.case.id, self.platform.target.id))
    }

    /// Turns the error of `outcome` into one at `place`.
    pub fn locate<T>(&self, place: &Place, outcome: Result<T, impl Display>) -> Result<T, FileError> {
        outcome.map_err(|cause| self.error(place, cause))
    }

    /// The problem that every variant shares.
    pub fn problem(&mut self, test: &Kernel, include: &[PathBuf]) -> Result<Problem, FileError> {
        // Scalars come first, because a shape or a stride may use one that is declared after it.
        let mut args: Vec<(usize, Arg)> = Vec::new();
        for (position, arg) in test.args.iter().enumerate() {
            if let Declaration::Scalar(declared) = &arg.value {
                let scalar = self.scalar(declared, &arg.place)?;
                // A plain scalar leaves its parameter alone, so `f32 n` does not make `n` a float.
                if declared.is_computed() {
                    self.scope.set(&scalar.name, scalar.value.clone());
                }
                args.push((position, Arg::Scalar(scalar)));
            }
        }
        for (position, arg) in test.args.iter().enumerate() {
            if let Declaration::Buffer(declared) = &arg.value {
                let buffer = self.buffer(declared, &arg.place)?;
                args.push((position, Arg::Buffer(self.with_values(buffer, test)?)));
            }
        }
        args.sort_by_key(|(position, _)| *position);
        let args: Vec<Arg> = args.into_iter().map(|(_, arg)| arg).collect();
        let mut buffers = args.iter().filter_map(Arg::as_buffer);
        if !buffers.any(|buffer| buffer.role.is_output() && buffer.elements() > 0) {
            return Err(self.error(self.case.place(), "there is no output element to check"));
        }
        let params = self.case.params();
        let reference = match &test.reference.value {
            ReferenceDecl::Builtin { name, bindings } => Reference::Builtin(
                self.locate(&test.reference.place, Builtin::bind(name, bindings, &args, &params))?,
            ),
            ReferenceDecl::Source { source, function } => Reference::Source {
                source: source.clone(),
                function: function.clone(),
                include: include.to_vec(),
            },
            ReferenceDecl::Closure(name) => Reference::Closure(name.clone()),
        };
        let arithmetic = Arithmetic::default();
        Ok(Problem { args, scratch: Vec::new(), params, reference, tolerance: test.tolerance, arithmetic })
    }

    /// Adds what the test says of the values in `buffer`.
    fn with_values(&self, buffer: Buffer, test: &Kernel) -> Result<Buffer, FileError> {
        let (dtype, domain) = (buffer.dtype, test.domain.get(&buffer.name));
        if let Some(At { value: Domain::Range { low, high }, place }) = domain
            && !has_value_between(dtype, *low, *high)
        {
            return Err(self.error(place, format_args!("no {dtype} lies in the domain of `{}`", buffer.name)));
        }
        Ok(Buffer {
            fill: test.fill.get(&buffer.name).cloned().unwrap_or_default(),
            domain: domain.map(|domain| domain.value),
            special: if buffer.role.is_input() && dtype.is_float() {
                test.special.clone()
            } else {
                Vec::new()
            },
            ..buffer
        })
    }

    fn dtype(&mut self, name: &TypeName, place: &Place) -> Result<DType, FileError> {
        match name {
            TypeName::Fixed(dtype) => Ok(*dtype),
            TypeName::Parameter(parameter) => {
                let word = self.locate(place, self.scope.get(parameter))?.to_string();
                let dtype = DType::from_name(word.trim()).ok_or_else(|| {
                    self.error(place, wording::unknown("type", &word, DType::ALL.map(DType::name)))
                })?;
                self.types.insert(parameter.clone(), dtype);
                Ok(dtype)
            }
        }
    }

    pub fn scalar(&mut self, declared: &ScalarDecl, place: &Place) -> Result<Scalar, FileError> {
        let (name, dtype) = (declared.name.clone(), self.dtype(&declared.dtype, place)?);
        let value = match self.locate(place, self.scope.value(&declared.value))? {
            Value::Int(value) if dtype.is_float() => Value::Float(value as f64),
            value => value,
        };
        let complaint = match (&value, dtype.format()) {
            (Value::Text(text), _) => format!("the string `{text}`, not a number"),
            (Value::Float(float), None) => format!("the float {float:?}, but {dtype} holds integers"),
            (Value::Float(float), Some(format)) if !format.overflows(*float) => {
                return Ok(Scalar { name, dtype, value });
            }
            (Value::Int(int), _)
                if dtype.integer_range().is_some_and(|range| range.contains(&(*int).into())) =>
            {
                return Ok(Scalar { name, dtype, value });
            }
            _ => format!("{value}, which does not fit in {dtype}"),
        };
        Err(self.error(place, format_args!("`{name}` is {complaint}")))
    }

    /// An integer from `least` up to what `T` holds.
    pub fn size<T: TryFrom<i64>>(
        &self,
        what: &str,
        expr: &Expr,
        least: i64,
        place: &Place,
    ) -> Result<T, FileError> {
        let size = match self.locate(place, self.scope.integer(expr))? {
            value if value < least => Err(format!("{what} is {value}, and must be at least {least}")),
            value => T::try_from(value).map_err(|_| format!("{what} is {value}, which is too large")),
        };
        self.locate(place, size)
    }

    pub fn buffer(&mut self, declared: &BufferDecl, place: &Place) -> Result<Buffer, FileError> {
        let (name, dtype) = (&declared.name, self.dtype(&declared.dtype, place)?);
        let sizes = |what: &str, exprs: &[Expr]| -> Result<Vec<usize>, FileError> {
            exprs.iter().map(|expr| self.size(&format!("{what} of `{name}`"), expr, 0, place)).collect()
        };
        let mut buffer = Buffer::dense(name, declared.role, dtype, &sizes("an axis", &declared.shape)?);
        if let Some(strides) = &declared.strides {
            buffer.strides = sizes("a stride", strides)?;
        }
        let axes = buffer.strides.iter().zip(&buffer.shape).filter(|(_, size)| **size > 1);
        let mut axes = Vec::from_iter(axes.map(|(stride, size)| (*stride as u128, *size as u128)));
        axes.sort_unstable();
        let (mut elements, mut extent) = (1_u128, 1_u128);
        for (stride, size) in axes {
            if stride < extent && buffer.role.is_output() && !buffer.shape.contains(&0) {
                return Err(self
                    .error(place, format!("the strides of the output `{name}` make its elements overlap")));
            }
            elements = elements.saturating_mul(size);
            extent = extent.saturating_add(stride * (size - 1));
            if elements.max(extent).saturating_mul(dtype.size() as u128) > LARGEST_BUFFER {
                return Err(
                    self.error(place, format!("`{name}` is larger than the limit of 1 TiB for a buffer"))
                );
            }
        }
        Ok(buffer)
    }
}

fn has_value_between(dtype: DType, low: f64, high: f64) -> bool {
    let (least, most) = dtype.range();
    let low = low.max(least);
    let step = dtype.format().map_or(1.0, |format| format.ulp(low.min(most)));
    (low / step).ceil() * step <= high.min(most)
}
