//! Reads fields with bounds checks, since a file may be cut short or state wrong sizes.

use super::FormatError;
use std::fmt::Display;

/// The `size` bytes at `offset`, which hold `what`.
pub fn slice(bytes: &[u8], offset: u64, size: u64, what: impl Display) -> Result<&[u8], FormatError> {
    check_range(bytes.len() as u64, offset, size, what)?;
    Ok(&bytes[offset as usize..][..size as usize])
}

pub fn check_range(length: u64, offset: u64, size: u64, what: impl Display) -> Result<(), FormatError> {
    match offset.checked_add(size) {
        Some(end) if end <= length => Ok(()),
        _ => Err(FormatError::PastTheEnd { what: what.to_string(), size, offset, length }),
    }
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number(bytes: &[u8], offset: u64, size: u64, what: &str) -> Result<u64, FormatError> {
    Ok(slice(bytes, offset, size, what)?.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
}
