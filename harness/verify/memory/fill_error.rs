//! Why an input cannot be filled as its suite asks.

use super::npy::NpyError;
use crate::model::number::DType;
use crate::model::problem::Buffer;
use crate::model::status::Fault;
use crate::toolchain::python::PythonError;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum FillError {
    #[error("{asked} is not within the range of {dtype}, {least:?} to {most:?}")]
    OutOfRange { asked: String, dtype: DType, least: f64, most: f64 },
    #[error("no {dtype} lies from {low} to {high}")]
    NoInteger { dtype: DType, low: f64, high: f64 },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: NpyError },
    #[error("it differs in elements that share an address")]
    AliasesDiffer,
    #[error("{function} {cause}")]
    Python { function: String, cause: PythonError },
}

impl FillError {
    /// Refuses a value that `dtype` cannot hold. A float may be rounded.
    pub(super) fn check(value: f64, dtype: DType) -> Result<(), Self> {
        let (least, most) = dtype.range();
        if dtype.is_float() && !value.is_finite() {
            Ok(())
        } else if !(least..=most).contains(&value) {
            Err(Self::OutOfRange { asked: format!("{value:?}"), dtype, least, most })
        } else if !dtype.is_float() && value.fract() != 0.0 {
            Err(Self::NoInteger { dtype, low: value, high: value })
        } else {
            Ok(())
        }
    }

    pub fn for_buffer(self, buffer: &Buffer) -> Fault {
        Fault::error(format!("the fill of `{}`: {self}", buffer.name))
    }
}
