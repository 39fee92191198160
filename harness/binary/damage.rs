//! Reading fields from bytes that may be cut short, or may lie.

use std::fmt::Display;

/// What is wrong with a file, as the rest of a sentence that starts with its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub(super) String);

impl Damage {
    pub(super) fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// The `size` bytes at `offset`, which hold `what`.
pub fn slice(bytes: &[u8], offset: u64, size: u64, what: impl Display) -> Result<&[u8], Damage> {
    check_range(bytes.len() as u64, offset, size, what)?;
    Ok(&bytes[offset as usize..][..size as usize])
}

pub fn check_range(length: u64, offset: u64, size: u64, what: impl Display) -> Result<(), Damage> {
    match offset.checked_add(size) {
        Some(end) if end <= length => Ok(()),
        _ => Err(Damage(format!(
            "truncated or corrupt: {what} needs {size} bytes at offset {offset}, and there are {length} in all"
        ))),
    }
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number(bytes: &[u8], offset: u64, size: u64, what: &str) -> Result<u64, Damage> {
    Ok(slice(bytes, offset, size, what)?.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
}
