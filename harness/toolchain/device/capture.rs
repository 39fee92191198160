//! Reads a capture: a survey that `doctor --capture` saved to a file.

use crate::support::exit::ExitError;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::path::Path;

/// The newest format of capture that this release reads, and the one it writes.
pub const FORMAT: u32 = 1;
const LARGEST: u64 = 256 << 20;
/// Reads the part of a capture that `T` describes.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T, ExitError> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let bad = |cause: &dyn std::fmt::Display| {
        ExitError::usage(format!(
            "WAVECHECK_SYSROOT names {}, which is neither a folder nor a capture by `wavecheck doctor --capture`: {cause}",
            path.display()
        ))
    };
    let text = crate::support::files::read_text(path, LARGEST).map_err(|error| bad(&error))?;
    match serde_json::from_str(&text).map_err(|error| bad(&error))? {
        Head { format: ..=FORMAT } => serde_json::from_str(&text).map_err(|error| bad(&error)),
        Head { format } => Err(ExitError::usage(format!(
            "the capture {} has format {format}; upgrade wavecheck to read it",
            path.display()
        ))),
    }
}
