//! Toolchain versions, and a target together with the toolchain that builds for it.

use super::table::{Target, Vendor};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

#[derive(Debug, thiserror::Error)]
pub enum VersionError {
    #[error("`{0}` is no version; one looks like 6, 6.3 or 6.3.42134")]
    Malformed(String),
    #[error(
        "{0}.{1}.{2} is a ROCm release, but HIP's patch numbers look like 42134 \
         (ROCm 6.3.3 has HIP 6.3.42134); write {0}.{1}, or the version that `hipconfig --version` prints"
    )]
    RocmRelease(u32, u32, u32),
}

/// A HIP version such as 6.3.42134, or a CUDA version such as 13.0.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub [u32; 3]);

impl Version {
    /// Decodes what `hipRuntimeGetVersion` returns.
    pub fn from_hip(number: u32) -> Self {
        Self([number / 10_000_000, number / 100_000 % 100, number % 100_000])
    }

    /// Decodes what `cuDriverGetVersion` returns.
    pub fn from_cuda(number: u32) -> Self {
        Self([number / 1000, number % 1000 / 10, 0])
    }

    /// Parses one to three dotted numbers of `vendor`'s toolchain.
    pub fn parse_parts(text: &str, vendor: Vendor) -> Result<Vec<u32>, VersionError> {
        let parts: Vec<u32> = match text.trim().split('.').map(str::parse).collect::<Result<Vec<_>, _>>() {
            Ok(parts) if parts.len() <= 3 => parts,
            _ => return Err(VersionError::Malformed(text.trim().to_owned())),
        };
        match parts[..] {
            [major, minor, patch @ 1..100] if vendor == Vendor::Amd => {
                Err(VersionError::RocmRelease(major, minor, patch))
            }
            _ => Ok(parts),
        }
    }

    /// Parses a version of `vendor`'s toolchain. Parts left out are 0.
    pub fn parse(text: &str, vendor: Vendor) -> Result<Self, VersionError> {
        let parts = Self::parse_parts(text, vendor)?;
        Ok(Self(std::array::from_fn(|index| parts.get(index).copied().unwrap_or(0))))
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}

/// All that planning needs to know of a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub target: Target,
    pub cus: u32,
    /// The version of HIP or CUDA, by the target's vendor; `None` where neither is in use.
    pub toolchain: Option<Version>,
}

impl Platform {
    /// A typical card of `target`, with no toolchain.
    pub fn typical(target: Target) -> Self {
        Self { cus: target.processor.cus, target, toolchain: None }
    }
}
