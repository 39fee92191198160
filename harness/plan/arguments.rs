//! Evaluates a test's `args` and `reference` for one case.

use crate::model::chip::Platform;
use crate::model::number::DType;
use crate::model::problem::{Arg, Arithmetic, Buffer, Builtin, Problem, Reference, Scalar, Value};
use crate::suite::{BufferDecl, Case, Declaration, Expr, Kernel, ReferenceDecl, ScalarDecl, Scope, TypeName};
use crate::support::document::{FileError, Place};
use crate::support::wording;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// More than any GPU holds, and small enough that sizes cannot overflow.
const LARGEST_BUFFER: u128 = 1 << 40;

/// Evaluates expressions for one case on one platform.
#[derive(Clone)]
pub(super) struct Evaluator<'a> {
    case: &'a Case,
    platform: &'a Platform,
    pub scope: Scope,
    /// The parameters used as types so far.
    pub types: BTreeMap<String, DType>,
}

impl<'a> Evaluator<'a> {
    pub fn new(case: &'a Case, platform: &'a Platform) -> Self {
        Self { case, platform, scope: Scope::new(platform, &case.params), types: BTreeMap::new() }
    }

    /// Places a message, and says which case brought it out.
    pub fn blame<T>(&self, place: &Place, outcome: Result<T, String>) -> Result<T, FileError> {
        outcome.map_err(|message| {
            place.error(format_args!("{message} (in case {} on {})", self.case.id, self.platform.target.id))
        })
    }

    /// The problem that every variant shares.
    pub fn problem(&mut self, test: &Kernel, include: &[PathBuf]) -> Result<Problem, FileError> {
        // Scalars come first, because a shape or a stride may use one that is declared after it.
        let mut args: Vec<(usize, Arg)> = Vec::new();
        for (position, arg) in test.args.iter().enumerate() {
            if let Declaration::Scalar(declared) = &arg.value {
                let scalar = self.scalar(declared);
                let scalar = self.blame(&arg.place, scalar)?;
                // A plain scalar leaves its parameter alone, so `f32 n` does not make `n` a float.
                if declared.is_computed() {
                    self.scope.set(&scalar.name, scalar.value.clone());
                }
                args.push((position, Arg::Scalar(scalar)));
            }
        }
        for (position, arg) in test.args.iter().enumerate() {
            if let Declaration::Buffer(declared) = &arg.value {
                let buffer = self.buffer(declared);
                let fill = test.fill.get(&declared.name).cloned().unwrap_or_default();
                args.push((position, Arg::Buffer(Buffer { fill, ..self.blame(&arg.place, buffer)? })));
            }
        }
        args.sort_by_key(|(position, _)| *position);
        let args: Vec<Arg> = args.into_iter().map(|(_, arg)| arg).collect();
        if !args
            .iter()
            .filter_map(Arg::as_buffer)
            .any(|buffer| buffer.role.is_output() && buffer.elements() > 0)
        {
            return self.blame(&self.case.place, Err("there is no output element to check".to_owned()));
        }
        let params = self.case.params.clone();
        let reference = match &test.reference.value {
            ReferenceDecl::Builtin { name, bindings } => Reference::Builtin(
                self.blame(&test.reference.place, Builtin::bind(name, bindings, &args, &params))?,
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

    fn dtype(&mut self, name: &TypeName) -> Result<DType, String> {
        match name {
            TypeName::Fixed(dtype) => Ok(*dtype),
            TypeName::Parameter(parameter) => {
                let word = self.scope.get(parameter)?.to_string();
                let dtype = DType::from_name(word.trim())
                    .ok_or_else(|| wording::unknown("type", &word, DType::ALL.map(DType::name)))?;
                self.types.insert(parameter.clone(), dtype);
                Ok(dtype)
            }
        }
    }

    pub fn scalar(&mut self, declared: &ScalarDecl) -> Result<Scalar, String> {
        let (name, dtype) = (declared.name.clone(), self.dtype(&declared.dtype)?);
        let value = match (self.scope.value(&declared.value)?, dtype.integer_range()) {
            (Value::Text(text), _) => return Err(format!("`{name}` is the string `{text}`, not a number")),
            (Value::Int(value), None) => Value::Float(value as f64),
            (Value::Int(value), Some(range)) if range.contains(&value.into()) => Value::Int(value),
            (float @ Value::Float(_), None) => float,
            (Value::Float(value), Some(_)) => {
                return Err(format!("`{name}` is the float {value:?}, but {dtype} holds integers"));
            }
            (Value::Int(value), Some(_)) => {
                return Err(format!("`{name}` is {value}, which does not fit in {dtype}"));
            }
        };
        if let (Value::Float(float), Some(format)) = (&value, dtype.format())
            && format.overflows(*float)
        {
            return Err(format!("`{name}` is {value}, which does not fit in {dtype}"));
        }
        Ok(Scalar { name, dtype, value })
    }

    /// An integer from `least` up to what `T` holds.
    pub fn size<T: TryFrom<i64>>(&self, what: &str, expr: &Expr, least: i64) -> Result<T, String> {
        match self.scope.integer(expr)? {
            value if value < least => Err(format!("{what} is {value}, and must be at least {least}")),
            value => T::try_from(value).map_err(|_| format!("{what} is {value}, which is too large")),
        }
    }

    pub fn buffer(&mut self, declared: &BufferDecl) -> Result<Buffer, String> {
        let (name, dtype) = (&declared.name, self.dtype(&declared.dtype)?);
        let sizes = |what: &str, exprs: &[Expr]| -> Result<Vec<usize>, String> {
            exprs.iter().map(|expr| self.size(&format!("{what} of `{name}`"), expr, 0)).collect()
        };
        let mut buffer = Buffer::dense(name, declared.role, dtype, &sizes("an axis", &declared.shape)?);
        if let Some(strides) = &declared.strides {
            buffer.strides = sizes("a stride", strides)?;
        }
        let mut axes: Vec<(u128, u128)> = buffer
            .strides
            .iter()
            .zip(&buffer.shape)
            .map(|(stride, size)| (*stride as u128, *size as u128))
            .collect();
        axes.retain(|(_, size)| *size > 1);
        axes.sort_unstable();
        let (mut elements, mut extent) = (1_u128, 1_u128);
        for (stride, size) in axes {
            if stride < extent && buffer.role.is_output() && !buffer.shape.contains(&0) {
                return Err(format!("the strides of the output `{name}` make its elements overlap"));
            }
            elements = elements.saturating_mul(size);
            extent = extent.saturating_add(stride * (size - 1));
            if elements.max(extent).saturating_mul(dtype.size() as u128) > LARGEST_BUFFER {
                return Err(format!("`{name}` is larger than the limit of 1 TiB for a buffer"));
            }
        }
        Ok(buffer)
    }
}
