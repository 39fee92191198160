//! A call that a runtime refused.

use crate::model::status::Fault;
use std::fmt::Display;

/// What went wrong in a runtime.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// The device faulted, and this process can no longer use it.
    pub sticky: bool,
}

impl Error {
    pub(super) fn recoverable(message: impl Display) -> Self {
        Self { message: message.to_string(), sticky: false }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        if error.sticky { Self::crash(error) } else { Self::error(error) }
    }
}

/// Whether `code` reports a fault in a kernel, which every later call repeats. HIP numbers its errors as CUDA does.
pub(super) fn is_sticky(code: i32) -> bool {
    // Uncorrectable ECC; a contained fault; illegal address; watchdog; assertion; stack, instruction and address
    // faults; launch failure; leaked tensor memory; a client that MPS ended.
    matches!(code, 214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810)
}
