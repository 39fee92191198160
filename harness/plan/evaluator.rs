//! Evaluates a test's `args` and `reference` for one case.

use crate::model::chip::Platform;
use crate::model::number::DType;
use crate::model::problem::{Arg, Arithmetic, Buffer, Builtin, Operation, Problem, Reference, Scalar, Value};
use crate::suite::{
    BufferDecl, Case, Declaration, Expr, Kernel, ReferenceDecl, ScalarDecl, Scope, TypeName, Variant,
};
use crate::support::document::{FileError, Place};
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

    pub fn with_params(mut self, variant: &Variant) -> Self {
        variant.params.iter().for_each(|(name, value)| self.scope.set(name, value.clone()));
        self
    }

    /// An error at `place` that also names the case and the target.
    pub fn error(&self, place: &Place, message: impl Display) -> FileError {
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
        let scripts = self.scripts(include, args.iter().map(|(_, arg)| arg));
        for (position, arg) in test.args.iter().enumerate() {
            if let Declaration::Buffer(declared) = &arg.value {
                let buffer = self.buffer(declared, &arg.place)?;
                args.push((position, Arg::Buffer(self.with_values(buffer, test, &scripts)?)));
            }
        }
        args.sort_by_key(|(position, _)| *position);
        let args: Vec<Arg> = args.into_iter().map(|(_, arg)| arg).collect();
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
            ReferenceDecl::Python { source, function } => {
                Reference::Python(scripts.function(source, function))
            }
            ReferenceDecl::Files(files) => {
                let paths = files.iter().map(|(name, file)| Ok((name.value.clone(), self.path(file)?)));
                Reference::Files(paths.collect::<Result<_, FileError>>()?)
            }
        };
        if let Reference::Builtin(builtin) = &reference
            && !matches!(builtin.operation, Operation::Sum | Operation::Gemm { .. } | Operation::Conv2d(_))
            && let Some(valid) = test.fill.values().find_map(|fill| fill.valid.as_ref())
        {
            return Err(valid.place.error(
                "this built-in would count what lies beyond `valid` as zeros; write a reference of your own",
            ));
        }
        let arithmetic = Arithmetic::default();
        Ok(Problem { args, scratch: Vec::new(), params, reference, tolerance: test.tolerance, arithmetic })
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
        if dtype.is_packed() {
            return Err(
                self.error(place, format_args!("{dtype} is packed, so only a buffer can have that type"))
            );
        }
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
        let is_whole =
            |(last, rows): (&usize, &[usize])| *last == 1 && rows.iter().all(|stride| stride % 2 == 0);
        if dtype.is_packed() && !buffer.strides.split_last().is_some_and(is_whole) {
            let rule = "so its last axis needs the stride 1, and the others even strides";
            return Err(self.error(place, format_args!("`{name}` is packed along its last axis, {rule}")));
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
